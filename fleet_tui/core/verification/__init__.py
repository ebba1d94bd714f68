"""Decides when a todo counts as done. `machine.advance` is the whole of it, and has no I/O."""
