"""Plain lines and reports, printed from the same state as the screens."""
