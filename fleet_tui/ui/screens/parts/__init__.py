"""The parts that screens hold. Each owns the bindings and the actions of one feature."""
