"""Finds the files that the user mentions as `@path`."""

import re

_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))')


def mentions(typed: str) -> tuple[str, ...]:
    """Return the paths that may be meant. A full stop after one may end the sentence, or belong to its name."""
    names = []
    for quoted, bare in _MENTION.findall(typed):
        names += [quoted, bare, bare.rstrip(".,;:!?)")]
    return tuple(dict.fromkeys(name for name in names if name))


def as_mention(path: str) -> str:
    if re.search(r"\s", path):
        return f'@"{path}"'
    return f"@{path}"
