"""What the keys do that work on more than one screen."""
