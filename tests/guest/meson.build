# Targets of tests/guest.
