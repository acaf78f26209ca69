# Targets of bench.
