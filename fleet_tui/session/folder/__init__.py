"""A session read from its folder, without a runtime and without writing to it."""
