"""One fleet, with no screen: its source, its state and its outbox of commands."""
