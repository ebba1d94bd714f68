"""Plans that people already have. `files` reads one with a reader from `formats`, and `ticks` marks what is done."""
