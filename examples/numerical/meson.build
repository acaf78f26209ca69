# Targets of examples/numerical.
