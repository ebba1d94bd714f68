"""`@path` in what the user types."""

import re

_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))')


def mentions(typed: str) -> tuple[str, ...]:
    """The paths that may be meant. A full stop after one may end the sentence, or belong to its name."""
    names = (name for quoted, bare in _MENTION.findall(typed) for name in (quoted, bare, bare.rstrip(".,;:!?)")))
    return tuple(dict.fromkeys(filter(None, names)))


def as_mention(path: str) -> str:
    return f'@"{path}"' if re.search(r"\s", path) else f"@{path}"
