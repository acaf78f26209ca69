# Targets of examples/policies.
