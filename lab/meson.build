# Targets of lab.
