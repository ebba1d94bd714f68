"""A scripted model and the story that it plays to the real runtime."""
