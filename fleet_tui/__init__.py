"""A terminal dashboard for GitHub Copilot's plan-to-fleet workflow. Its interface is the command, not these modules."""

__version__ = "0.1.0"
