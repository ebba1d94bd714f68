"""Foreign text made harmless, and figures made readable."""

import difflib
import io
import json
import re
import unicodedata
from collections.abc import Iterable

from fleet_tui.core.errors import BadInput

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INVISIBLE = re.compile("[\u00ad\u180e\u200b\u2060-\u2064\ufeff\U000e0000-\U000e01ef]")
_NOT_PLAIN = re.compile(r"[^\n\t -~]")
_LONG_BLANK = re.compile(r"[ \t]{17,}")
_EMPTY_LINES = re.compile(r"\n(?:[ \t]*\n){3,}")
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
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


def exactly(command: str) -> str:
    """For what is about to be allowed: each invisible character or odd blank is named, and long blanks are counted."""
    named = _NOT_PLAIN.sub(_named_if_unseen, command)
    named = _LONG_BLANK.sub(lambda match: f" <{len(match[0]):,} blanks> ", named)
    return _EMPTY_LINES.sub(lambda match: f"\n<{match[0].count(chr(10)) - 1:,} empty lines>\n", named).replace(
        "\t", "⇥"
    )


def _named_if_unseen(match: re.Match[str]) -> str:
    char = match[0]
    unseen = (
        unicodedata.category(char)[0] in "CZ" or char in _BLANK_LETTERS or "VARIATION" in unicodedata.name(char, "")
    )
    # A combining mark belongs on a letter of its script. On a blank or a sign it can only disguise that.
    stray = unicodedata.category(char)[0] == "M" and re.fullmatch(
        r"[\x00-@\[-`{-\x7f]?", match.string[match.start() - 1 : match.start()]
    )
    return f"<U+{ord(char):04X}>" if unseen or stray else char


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
    whole = len(flat) <= limit and (len(text) <= limit * 4 or text[limit * 4 :].isspace())
    return clean(flat if whole else flat[: limit - 1] + "…")


def terminal_output(text: str) -> str:
    """A command's output without its colours, and with only the last state of each redrawn line."""
    lines = _COLOUR.sub("", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip("\n")


def joined(*parts: str) -> str:
    """As paragraphs."""
    return "\n\n".join(filter(None, parts))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Iterable[str], most: int = 4) -> str:
    items = list(names)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def nearest(word: str, words: Iterable[str]) -> str:
    return difflib.get_close_matches(word[:100].lower(), list(words), n=1, cutoff=0)[0]


def version_numbers(version: str) -> tuple[int, ...]:
    """Return a version such as `1.2.3-4` as its first three numbers, which can be compared."""
    return tuple(int(number) for number in re.findall(r"\d{1,6}", version)[:3])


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
