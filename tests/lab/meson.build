# Targets of tests/lab.
