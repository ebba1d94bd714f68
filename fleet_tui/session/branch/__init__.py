"""Makes a branch of the recorded work. Git decides what changed, and the record only whose it is."""
