"""One reader for each format. Its `read` takes a `Document`, and returns None if that is in another format."""
