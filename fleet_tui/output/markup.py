"""Puts foreign text into Markdown so that it stays text."""

import re

from fleet_tui.core.text import clean, one_line

_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])")
_LINE_START = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)])(?=\s|[-=]|$)")
_MENTION = re.compile(r"(?<!\w)@[\w/-]+")


def escaped(text: str) -> str:
    """Put text on one line, with a backslash before whatever Markdown would act on."""
    with_backslashes = _MARKUP.sub(r"\\\g<0>", one_line(text))
    return _LINE_START.sub(r"\1\\\2", with_backslashes)


def without_mentions(text: str) -> str:
    """Escape text for GitHub, which notifies whoever an `@name` outside code stands for."""
    pieces = _MENTION.split(one_line(text))
    mentions = _MENTION.findall(one_line(text))
    written = _piece(pieces[0])
    for mention, piece in zip(mentions, pieces[1:], strict=True):
        written += f"`{mention}`{_piece(piece)}"
    return written


def _piece(text: str) -> str:
    """Escape a part of a line, and keep the spaces at its ends."""
    return re.sub(r"\S(?:.*\S)?", lambda words: escaped(words[0]), text)


def as_code(text: str) -> str:
    """Put text into a code span that the text cannot close."""
    backticks = "`" * (_longest_run_of_backticks(text) + 1)
    padding = " " if "`" in text else ""
    return f"{backticks}{padding}{one_line(text)}{padding}{backticks}"


def fenced(text: str) -> str:
    """Put text in a code block whose fence is too long for the text to close."""
    fence = "`" * max(3, _longest_run_of_backticks(text) + 1)
    return f"{fence}text\n{clean(text)}\n{fence}"


def _longest_run_of_backticks(text: str) -> int:
    return max((len(backticks) for backticks in re.findall("`+", text)), default=0)
