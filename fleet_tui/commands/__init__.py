"""One module a command: each joins a source to a screen or a printer."""
