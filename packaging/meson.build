# Installs the headers.
