# Targets of tests/model.
