# Targets of bench/model.
