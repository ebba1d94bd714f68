"""Markdown with checkboxes, as written by hand, spec-kit, Kiro and OpenSpec."""

import json
import re
import textwrap
import unicodedata
from itertools import accumulate, groupby

from markdown_it import MarkdownIt

from fleet_tui.core.tasks.items import Item, Parsed, every, make_ids_unique
from fleet_tui.core.text import listing, one_line

_PARSER = MarkdownIt("commonmark", {"maxNesting": 60}).disable(["inline", "text_join", "reference"])
_BOX = re.compile(r"[\s>\ufeff]*(?:[-*+]|\d+[.)])\s+\[([xX~/-]|\s?)\](\\?\*(?!\*))?(?:\s+|$)")
_LIKE_A_BOX = re.compile(r"(?:\s|\x1b\[[\d;]*m)*[-*+•]?\s*\[[ xX]\]\s")
_ID = re.compile(r"(?:\*\*|\[)?([A-Z]{1,6}-?\d+(?:\.\d+)*[a-z]?|\d+(?:\.\d+)*[a-z]?)([.:)]?)(?:\*\*|\])?([.:]?)\s+")
_TAGS = re.compile(r"(?:\[[\w :-]{1,24}\](?!\()\s*)*")
_DEPENDS = re.compile(r"\(depends(?: on)?:? ([^()]*)\)", re.IGNORECASE)
_NAME = re.compile(r"\w+(?:[.-]\w+)*|[–…]")
_RANGE = re.compile(r"\b([A-Z]+)(\d+)\s*(?:[-–—]|\.\.|to|through)\s*\1(\d+)\b")


def _slug(title: str) -> str:
    return "-".join(re.findall(r"\w+", unicodedata.normalize("NFC", title).lower())[:8])[:60].strip("-") or "task"


class _Reader:
    def __init__(self, text: str) -> None:
        pieces = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", text)
        self._starts = [0, *accumulate(map(len, pieces))]
        self._lines = [piece.rstrip("\r\n") for piece in pieces]
        self.title, self.items, self.notes = "", list[Item](), list[str]()
        self._headings: dict[Item, int] = {}
        self._parallel: set[Item] = set()
        self._waves: list[list[str]] = []
        self._waves_line = 0
        self._read()

    def _read(self) -> None:
        # A no-break space, as pasted from a web page, would keep a list from being one.
        tokens = _PARSER.parse("\n".join(self._lines).replace("\u00a0", " ").removeprefix("\ufeff"))
        around, ends, heading = list[Item | None](), dict[Item, int](), 0
        read: set[int] = set()
        for number, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "heading_open":
                heading = start + 1
                self.title = self.title or tokens[number + 1].content * (token.tag == "h1")
            elif token.type in ("fence", "html_block"):
                read.update(range(start, end))
                if '"waves"' in token.content:
                    self._read_waves(token.content, start + 1)
            elif token.type == "list_item_close":
                around.pop()
            elif token.type == "list_item_open":
                item, parent = self._item(start), next(filter(None, reversed(around)), None)
                around.append(item)
                if item:
                    (parent.children if parent else self.items).append(item)
                    ends[item], self._headings[item] = end, heading
        read.update(item.line - 1 for item in ends)
        if odd := [str(n + 1) for n, line in enumerate(self._lines) if n not in read and _LIKE_A_BOX.match(line)]:
            self.notes.append(f"A box that starts no list item is not a task. Check line {listing(odd, 8)}.")
        for item, end in ends.items():
            others = {number for child in item.children for number in range(child.line - 1, ends[child])}
            below = "\n".join(self._lines[number] for number in range(item.line, end) if number not in others)
            item.text = f"{item.text}\n{textwrap.dedent(below.replace(chr(0xA0), ' '))}".strip()

    def _item(self, line: int) -> Item | None:
        if not (box := _BOX.match(self._lines[line])) or not (text := self._lines[line][box.end() :].strip()):
            return None
        own = _ID.match(text)
        if own and own[1].isdigit() and not (own[2] or own[3] or text[own.end()].isupper()):
            own = None  # it is the title's first word, as in "3 retries for each call"
        rest = text[own.end() if own else 0 :]
        tags = (_TAGS.match(rest) or [""])[0]
        title = _DEPENDS.sub("", rest[len(tags) :]).strip() or rest
        title = title.removesuffix("**") if title.count("**") % 2 else title
        at = self._starts[line]
        mark = at + box.start(1), at + box.end(1)
        item = Item(
            own[1] if own else _slug(title),
            one_line(title, 200),
            rest,
            line + 1,
            box[1] in ("x", "X"),
            mark,
            (" ", "x"),
            bool(box[2]),
        )
        self._parallel.update([item] * ("[P]" in tags))
        return item

    def _read_waves(self, text: str, line: int) -> None:
        try:
            waves = [
                wave["tasks"] if isinstance(wave, dict) else wave for wave in json.loads(text, parse_float=str)["waves"]
            ]
            self._waves, self._waves_line = [[str(task) for task in wave] for wave in waves], line
        except (ValueError, LookupError, TypeError, RecursionError):
            self.notes.append(f"The waves on line {line} cannot be read, so the file's own order holds.")

    def order(self) -> None:
        items, named = every(self.items), dict[str, list[Item]]()
        for item in items:
            named.setdefault(item.id, []).append(item)
        self.notes += make_ids_unique(items)
        if self._waves:
            self._by_waves(named)
        else:
            self._in_sequence(self.items, [])
        shapes = {re.sub(r"[\d.]+[a-z]?$", "", name) for name in named if name[-1].isdigit()}
        for item in items:
            for listed in _DEPENDS.findall(item.text):
                self._add_needs(item, listed, named, shapes)

    def _in_sequence(self, items: list[Item], before: list[Item]) -> list[Item]:
        """Return those that whatever follows must wait for."""
        for _, together in groupby(items, lambda item: self._headings[item] if item in self._parallel else item):
            ends = []
            for item in together:
                ends += self._in_sequence(item.children, before) if item.children else [item]
                item.needs += [] if item.children else before
            before = ends
        return before

    def _by_waves(self, named: dict[str, list[Item]]) -> None:
        before, placed = list[Item](), set[Item]()
        listed = {item for wave in self._waves for name in wave for item in named.get(name, ())}
        for wave in self._waves:
            found = (
                leaf
                for name in wave
                for item in named.get(name, ())
                for leaf in item.leaves
                if leaf is item or leaf not in listed
            )
            own = [leaf for leaf in dict.fromkeys(found) if leaf not in placed]
            for leaf in own:
                leaf.needs += before
            placed.update(own)
            before = own or before
        if unknown := [name for wave in self._waves for name in wave if name not in named]:
            self.notes.append(
                f"The waves on line {self._waves_line} name {listing(unknown)}, which the file does not have."
            )
        earlier: list[Item] = []
        for leaf in (leaf for item in self.items for leaf in item.leaves):
            if leaf not in placed:  # such as a checkpoint: it waits for all that stands before it
                leaf.needs += earlier
                earlier = []
            earlier.append(leaf)

    def _add_needs(self, item: Item, listed: str, named: dict[str, list[Item]], shapes: set[str]) -> None:
        def spelled_out(span: re.Match[str]) -> str:
            numbers = range(int(span[2][:6]), int(span[3][:6]) + 1)
            return " ".join(
                [
                    span[1] + span[2],
                    *(one for n in numbers if (one := f"{span[1]}{n:0{len(span[2])}}") in named),
                    span[1] + span[3],
                ]
            )

        names = _NAME.findall(_RANGE.sub(spelled_out, re.sub(r"(?i)\b(?:phase|story|section)\s+\d+", "", listed)))
        for name in dict.fromkeys(names):
            if name in named:
                item.needs += [one for one in named[name] if one.line < item.line] or named[name][:1]
            elif re.sub(r"[\d.]+[a-z]?$", "", name) in shapes or (len(names) == 1 and not shapes):
                item.needs.append(name)


def parse(text: str) -> Parsed:
    reader = _Reader(text)
    reader.order()
    plain = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Parsed(reader.title, plain, reader.items, reader.notes)
