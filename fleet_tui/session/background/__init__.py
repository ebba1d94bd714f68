"""A fleet in a process of its own, which screens join and leave."""
