"""Foreign text made harmless, and figures made readable."""

import difflib
import io
import json
import re
from collections.abc import Iterable

from fleet_tui.core.errors import BadInput

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INVISIBLE = re.compile("[\u00ad\u180e\u200b\u2060-\u2064\ufeff\U000e0000-\U000e01ef]")
_BLANKS = {"\t": "    ", "\u2028": " ", "\u2029": " "}


def _picture(match: re.Match[str]) -> str:
    char = match[0]
    return _BLANKS.get(char) or (chr(0x2400 + ord(char)) if char < " " else "\ufffd")


def clean(text: str) -> str:
    """Show control characters as pictures (ESC as ␛), so that no terminal acts on them. Newlines stay."""
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def revealed(text: str) -> str:
    """Clean, and with a name for each character that takes no room: a model reads those, and a person cannot."""
    return _INVISIBLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", clean(text))


def encoding_of(head: bytes) -> str:
    """What the byte order mark says, else UTF-8. Zeros are left out of it: in a log they are damage, not UTF-16."""
    return json.detect_encoding(head[:4].replace(b"\0", b" "))


def decoded(raw: bytes, name: str) -> str:
    """A file that a person saved."""
    try:
        return io.TextIOWrapper(io.BytesIO(raw), encoding_of(raw)).read()
    except UnicodeError as error:
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def one_line(text: str, limit: int = 2000) -> str:
    flat = " ".join(text[: limit * 4].split())
    return clean(flat if len(flat) <= limit else flat[: limit - 1] + "…")


def terminal_output(text: str) -> str:
    """A command's output without its colours, and with only the last state of each redrawn line."""
    lines = _COLOUR.sub("", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip("\n")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Iterable[str], most: int = 4) -> str:
    items = list(names)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def nearest(word: str, words: Iterable[str]) -> str:
    return difflib.get_close_matches(word[:100].lower(), list(words), n=1, cutoff=0)[0]


def clock(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def amount(count: int) -> str:
    if count < 1000:
        return str(count)
    if count < 999_500:
        return f"{count / 1000:.1f}k" if count < 9950 else f"{count / 1000:.0f}k"
    return f"{count / 1e6:.1f}M"


def diff_size(diff: str) -> tuple[int, int]:
    """Lines added and removed by a unified diff."""
    added = removed = 0
    for part in ("\n" + diff).split("\ndiff --git "):
        hunks = part.partition("\n@@")[2]
        added += hunks.count("\n+")
        removed += hunks.count("\n-") - hunks.count("\n-\n+") * ("\n--- a/dev/null" in part)
    return added, removed
