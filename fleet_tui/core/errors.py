"""The failures that a user is told about in a sentence, each with its exit code."""


class Failure(Exception):
    """Something could not be done; the message says why."""

    exit_code = 1


class BadInput(Failure):
    """The call was wrong, or its input cannot be read."""

    exit_code = 2


class RuntimeFault(Failure):
    """The runtime, the sign-in or the provider failed."""

    exit_code = 3


def failure(message: str, exit_code: int) -> Failure:
    """Rebuild a failure from its message and exit code, which are what passes between processes."""
    kinds = {kind.exit_code: kind for kind in (Failure, BadInput, RuntimeFault)}
    return kinds[exit_code](message)
