# Targets of examples/demo.
