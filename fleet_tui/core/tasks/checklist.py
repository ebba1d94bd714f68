"""Reads Markdown with checkboxes, as written by hand, spec-kit, Kiro and OpenSpec."""

import json
import re
import textwrap
import unicodedata
from itertools import accumulate, chain

from markdown_it import MarkdownIt
from markdown_it.token import Token

from fleet_tui.core.tasks import ordering
from fleet_tui.core.tasks.items import Item, Parsed, every, make_ids_unique
from fleet_tui.core.text import listing, one_line

_PARSER = MarkdownIt("commonmark", {"maxNesting": 60}).disable(["inline", "text_join", "reference"])
_BOX = re.compile(r"[\s>\ufeff]*(?:[-*+]|\d+[.)])\s+\[([xX~/-]|\s?)\](\\?\*(?!\*))?(?:\s+|$)")
_LIKE_A_BOX = re.compile(r"(?:\s|\x1b\[[\d;]*m)*[-*+•]?\s*\[[ xX]\]\s")
_ID = re.compile(r"(?:\*\*|\[)?([A-Z]{1,6}-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)*[a-z]?)([.:)]?)(?:\*\*|\])?([.:]?)\s+")
_TAGS = re.compile(r"(?:\[[\w :-]{1,24}\](?!\()\s*)*")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_NO_BREAK_SPACE = "\u00a0"


def _slug(title: str) -> str:
    words = re.findall(r"\w+", unicodedata.normalize("NFC", title).lower())
    if not words:
        return "task"
    return "-".join(words[:8])[:60].strip("-")


def _split_id(text: str) -> tuple[str, str]:
    """Split a task's line into the id that it starts with, if it has one, and the rest."""
    match = _ID.match(text)
    if match is None:
        return "", text
    name, inner_punctuation, outer_punctuation = match.groups()
    rest = text[match.end() :]
    is_bare_number = name.isdigit() and not inner_punctuation and not outer_punctuation
    if is_bare_number and not rest[0].isupper():
        return "", text  # It is the title's first word, as in "3 retries for each call".
    return name, rest


def _leading_tags(text: str) -> str:
    """Return the tags at the start of a text, such as `[P] [US1] `."""
    match = _TAGS.match(text)
    return match[0] if match else ""


def _title(text: str) -> str:
    """Return a task's line without its tags and its dependencies, unless those are all that it has."""
    untagged = text.removeprefix(_leading_tags(text))
    title = ordering.DEPENDS.sub("", untagged).strip() or text
    if title.count("**") % 2 == 1:  # The bold text began before the id.
        title = title.removesuffix("**")
    return title


class _Reader:
    """Finds a checklist's items, and what the file says of their order. Lines are counted from 0 here."""

    def __init__(self, text: str) -> None:
        lines_with_ends = _LINE.findall(text)
        self._line_starts = [0, *accumulate(len(line) for line in lines_with_ends)]
        self._lines = [line.rstrip("\r\n") for line in lines_with_ends]
        self._lines_of: dict[Item, range] = {}
        self._verbatim_lines: set[int] = set()
        self.title = ""
        self.items: list[Item] = []
        self.notes: list[str] = []
        self.parallel_under: dict[Item, int] = {}
        """Each item that is marked `[P]`, and the number of the heading that it stands under."""
        self.waves: list[list[str]] = []
        self.waves_line = 0

    def read(self) -> None:
        # A no-break space, as pasted from a web page, would keep a list from being one.
        text = "\n".join(self._lines).replace(_NO_BREAK_SPACE, " ").removeprefix("\ufeff")
        self._read_tokens(_PARSER.parse(text))
        self._note_stray_boxes()
        for item in self._lines_of:
            item.text = f"{item.text}\n{self._description(item)}".strip()

    def _read_tokens(self, tokens: list[Token]) -> None:
        heading = 0
        # A list item that has no box stands here as None.
        enclosing: list[Item | None] = []
        for number, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "heading_open":
                heading += 1
                if token.tag == "h1" and not self.title:
                    self.title = tokens[number + 1].content
            elif token.type in ("fence", "html_block"):
                self._verbatim_lines.update(range(start, end))
                if '"waves"' in token.content:
                    self._read_waves(token.content, start + 1)
            elif token.type == "list_item_open":
                item = self._item_on(start, heading)
                if item:
                    self._lines_of[item] = range(start, end)
                    self._siblings_within(enclosing).append(item)
                enclosing.append(item)
            elif token.type == "list_item_close":
                enclosing.pop()

    def _siblings_within(self, enclosing: list[Item | None]) -> list[Item]:
        """Return the children of the nearest enclosing task, or the items of the top level if there is none."""
        for item in reversed(enclosing):
            if item:
                return item.children
        return self.items

    def _item_on(self, line: int, heading: int) -> Item | None:
        box = _BOX.match(self._lines[line])
        if box is None:
            return None
        after_box = self._lines[line][box.end() :].strip()
        if not after_box:
            return None
        tick, optional_star = box.groups()
        own_id, text = _split_id(after_box)
        title = _title(text)
        line_start = self._line_starts[line]
        item = Item(
            id=own_id or _slug(title),
            title=one_line(title, 200),
            text=text,
            line=line + 1,
            done=tick in ("x", "X"),
            mark=(line_start + box.start(1), line_start + box.end(1)),
            marks=(" ", "x"),
            optional=bool(optional_star),
        )
        if "[P]" in _leading_tags(text):
            self.parallel_under[item] = heading
        return item

    def _read_waves(self, text: str, line_number: int) -> None:
        waves = []
        try:
            for wave in json.loads(text, parse_float=str)["waves"]:
                tasks = wave["tasks"] if isinstance(wave, dict) else wave
                waves.append([str(task) for task in tasks])
        except (ValueError, LookupError, TypeError, RecursionError):
            self.notes.append(f"The waves on line {line_number} cannot be read, so the file's own order holds.")
            return
        self.waves = waves
        self.waves_line = line_number

    def _note_stray_boxes(self) -> None:
        understood = self._verbatim_lines | {lines.start for lines in self._lines_of.values()}
        stray = []
        for line, text in enumerate(self._lines):
            if line not in understood and _LIKE_A_BOX.match(text):
                stray.append(str(line + 1))
        if stray:
            self.notes.append(f"A box that starts no list item is not a task. Check line {listing(stray, 8)}.")

    def _description(self, item: Item) -> str:
        """Return the lines under an item's first, without those of its children."""
        of_children = {line for child in item.children for line in self._lines_of[child]}
        own = [self._lines[line] for line in self._lines_of[item][1:] if line not in of_children]
        return textwrap.dedent("\n".join(own).replace(_NO_BREAK_SPACE, " "))


def parse(text: str) -> Parsed:
    reader = _Reader(text)
    reader.read()
    all_items = every(reader.items)
    # Waves and dependencies name an item by the id that the file gives it, even if that repeats.
    by_id: ordering.ItemsById = {}
    for item in all_items:
        by_id.setdefault(item.id, []).append(item)
    notes = reader.notes + make_ids_unique(all_items)

    if reader.waves:
        ordering.by_waves(reader.items, reader.waves, by_id)
        unknown = [name for name in chain.from_iterable(reader.waves) if name not in by_id]
        if unknown:
            names = listing(unknown)
            notes.append(f"The waves on line {reader.waves_line} name {names}, which the file does not have.")
    else:
        ordering.in_sequence(reader.items, reader.parallel_under, after=[])
    ordering.add_written_dependencies(all_items, by_id)

    markdown = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Parsed(reader.title, markdown, reader.items, notes)
