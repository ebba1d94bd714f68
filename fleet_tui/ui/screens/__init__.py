"""One file a screen, each with a stylesheet of the same name."""
