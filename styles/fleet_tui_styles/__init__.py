"""The stylesheets of fleet-tui."""
