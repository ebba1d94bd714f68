"""A session on the real runtime. The only package that imports the SDK."""
