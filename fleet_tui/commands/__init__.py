"""Each command has a module, which joins a source to a screen or a printer."""
