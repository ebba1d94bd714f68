"""Recording who changed what in the working folder, and taking back, showing and committing that work."""
