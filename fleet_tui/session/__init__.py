"""Where events come from: a live session or a session folder."""
