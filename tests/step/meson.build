# Targets of tests/step.
