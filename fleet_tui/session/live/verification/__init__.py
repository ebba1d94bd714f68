"""Feeds `core.verification`, and carries out what it decides."""
