"""The calls to the Copilot runtime, and the ways round its quirks. Nothing else imports the SDK."""
