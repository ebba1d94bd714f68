"""The failures that a user is told about in a sentence, each with its exit code."""


class Failure(Exception):
    """Something could not be done; the message says why."""

    exit_code = 1


class BadInput(Failure):
    """A wrong call, or input that cannot be read."""

    exit_code = 2


class RuntimeFault(Failure):
    """The runtime, the sign-in or the provider failed."""

    exit_code = 3


def failure(message: str, exit_code: int) -> Failure:
    """A failure that has travelled as data."""
    return {kind.exit_code: kind for kind in (Failure, BadInput, RuntimeFault)}[exit_code](message)
