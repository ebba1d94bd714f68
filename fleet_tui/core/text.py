"""Makes foreign text harmless, and figures readable."""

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
_NO_LETTER = re.compile(r"[\x00-@\[-`{-\x7f]?")
"""It matches an ASCII character that is not a letter, or no character at all."""
_DIFF_HEADER = re.compile(r"^diff --git .*\n(?:(?!@@|diff --git ).*\n)*", re.MULTILINE)
_DIFF_NOISE = ("diff --git ", "index ", "--- ", "+++ ")
_FENCE = re.compile(r"^ *```[\w+-]* *$", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} +(.*[^\s:.]).*(?=\n)", re.MULTILINE)
_BULLET = re.compile(r"^ *[-*] +", re.MULTILINE)
_STRONG = re.compile(r"(?<!\S)\*\*(?=[\w`])([^*\n]+)(?<=\S)\*\*(?![\w/])")
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
_BLANKS = {"\t": "    ", "\u2028": " ", "\u2029": " "}
_CONTROL_PICTURES = 0x2400


def _picture(match: re.Match[str]) -> str:
    char = match[0]
    if char in _BLANKS:
        return _BLANKS[char]
    if char < " ":
        return chr(_CONTROL_PICTURES + ord(char))
    return "\ufffd"


def clean(text: str) -> str:
    """Show control characters as pictures (ESC as ␛), so that no terminal acts on them. Newlines stay."""
    return _UNSAFE.sub(_picture, text.replace("\r\n", "\n"))


def _code_point(char: str) -> str:
    return f"<U+{ord(char):04X}>"


def revealed(text: str) -> str:
    """Clean the text, and name each character that takes no room: a model reads those, and a person cannot."""
    return _INVISIBLE.sub(lambda match: _code_point(match[0]), clean(text))


def exactly(command: str) -> str:
    """Show what is about to be allowed: each invisible character or odd blank is named, and long blanks are counted."""
    shown = _NOT_PLAIN.sub(_named_if_unseen, command)
    shown = _LONG_BLANK.sub(_counted_blanks, shown)
    shown = _EMPTY_LINES.sub(_counted_empty_lines, shown)
    return shown.replace("\t", "⇥")


def _named_if_unseen(match: re.Match[str]) -> str:
    char = match[0]
    category = unicodedata.category(char)
    is_control_or_space = category.startswith(("C", "Z"))
    if is_control_or_space or char in _BLANK_LETTERS or "VARIATION" in unicodedata.name(char, ""):
        return _code_point(char)
    # A combining mark belongs on a letter of its script. On a blank or a sign it can only disguise that.
    previous = match.string[match.start() - 1 : match.start()]
    if category.startswith("M") and _NO_LETTER.fullmatch(previous):
        return _code_point(char)
    return char


def _counted_blanks(match: re.Match[str]) -> str:
    return f" <{len(match[0]):,} blanks> "


def _counted_empty_lines(match: re.Match[str]) -> str:
    count = match[0].count("\n") - 1
    return f"\n<{count:,} empty lines>\n"


def encoding_of(head: bytes) -> str:
    """Return the encoding that the byte order mark gives, or else UTF-8."""
    # Zeros are left out of the guess: in a log they are damage, not UTF-16.
    return json.detect_encoding(head[:4].replace(b"\0", b" "))


def decoded(raw: bytes, name: str) -> str:
    """Return the text of a file that a person saved."""
    try:
        return io.TextIOWrapper(io.BytesIO(raw), encoding_of(raw)).read()
    except UnicodeError as error:
        raise BadInput(f"{name} is not UTF-8 text. Save it as UTF-8.") from error


def one_line(text: str, limit: int = 2000) -> str:
    """Return the text clean and on one line, cut to `limit` characters with an ellipsis."""
    most_read = limit * 4
    line = " ".join(text[:most_read].split())
    goes_on = len(text) > most_read and not text[most_read:].isspace()
    if len(line) > limit or goes_on:
        line = line[: limit - 1] + "…"
    return clean(line)


def exactly_on_one_line(text: str, limit: int) -> str:
    """Return a command or a path on one line, with each invisible character named as a request names it."""
    return one_line(_NOT_PLAIN.sub(_named_if_unseen, text[: limit * 4]), limit)


def as_prose(markdown: str) -> str:
    """Take away the marks of Markdown that make no sense on one line. Backticks stay, for they set code apart."""
    text = _FENCE.sub("", markdown)
    text = _HEADING.sub(r"\1:", text)
    text = _BULLET.sub("• ", text)
    return _STRONG.sub(r"\1", text)


def terminal_output(text: str) -> str:
    """Return a command's output without its colours, and with only the last state of each redrawn line."""
    lines = _COLOUR.sub("", text).split("\n")
    last_states = [line.rstrip("\r").rpartition("\r")[2] for line in lines]
    return "\n".join(last_states).strip("\n")


def joined(*parts: str) -> str:
    """Join the parts that are not empty as paragraphs."""
    return "\n\n".join(part for part in parts if part)


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def listing(names: Iterable[str], most: int = 4) -> str:
    """Word a list with at most so many items, as in `a, b, c and 5 more`."""
    items = list(names)
    if not items:
        return ""
    if len(items) > most:
        shown = most - 1
        items = [*items[:shown], f"{len(items) - shown} more"]
    all_but_last = ", ".join(items[:-1])
    return " and ".join(part for part in (all_but_last, items[-1]) if part)


def nearest(word: str, words: Iterable[str]) -> str:
    """Return the one of `words` that is most like `word`."""
    return difflib.get_close_matches(word[:100].lower(), list(words), n=1, cutoff=0)[0]


def version_numbers(version: str) -> tuple[int, ...]:
    """Return a version such as `1.2.3-4` as its first three numbers, which can be compared."""
    return tuple(int(number) for number in re.findall(r"\d{1,6}", version)[:3])


def clock(seconds: float) -> str:
    """Word a duration, as in `4:05` or `1:04:05`."""
    minutes, seconds = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}:{minutes:02}:{seconds:02}"
    return f"{minutes}:{seconds:02}"


def amount(count: int) -> str:
    """Word a large number briefly, as in `3.1k`, `31k` or `3.1M`."""
    if count < 1000:
        return str(count)
    if count < 9950:
        return f"{count / 1000:.1f}k"
    if count < 999_500:
        return f"{count / 1000:.0f}k"
    return f"{count / 1e6:.1f}M"


def diff_size(diff: str) -> tuple[int, int]:
    """Count the lines that a unified diff adds and removes."""
    added = 0
    removed = 0
    for part in ("\n" + diff).split("\ndiff --git "):
        hunks = part.partition("\n@@")[2]
        added += hunks.count("\n+")
        removed += hunks.count("\n-")
        if "\n--- a/dev/null" in part:
            # The diff of a new file can remove an empty line, which was never there.
            removed -= hunks.count("\n-\n+")
    return added, removed


def without_diff_headers(diff: str) -> str:
    """Leave out the lines of git's that only name the file. Those about its mode or a move stay."""
    return _DIFF_HEADER.sub(_without_noise, diff)


def _without_noise(header: re.Match[str]) -> str:
    return "".join(line for line in header[0].splitlines(keepends=True) if not line.startswith(_DIFF_NOISE))


def shortened(text: str, limit: int, notice: str = "[…]") -> str:
    """Return the text, or its first `limit` characters and a notice that says so."""
    return text if len(text) <= limit else f"{text[:limit].rstrip()} {notice}"


def quoted(text: str) -> str:
    """Mark each line as somebody else's words, for a model to read."""
    return "\n".join(f"> {line}" for line in text.splitlines())
