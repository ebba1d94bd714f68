"""Pure functions from state to rows of styled text."""
