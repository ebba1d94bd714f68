"""A worktree for each fleet: making it, setting it up, and removing it."""
