"""The changed files, and one file's diff."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import NamedTuple

from textual import work

from fleet_tui.core.authorship import FileWork
from fleet_tui.core.commands import ReadDiff, Result
from fleet_tui.core.facts import facts
from fleet_tui.core.text import listing, one_line, plural, revealed
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Block, Lines, Para, Row, line, para, toned, width_of
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.code import code_lines
from fleet_tui.ui.widgets.pager import START, Chooser

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_PEN = (("     ✎ ", "warn"),)
_HEADER = re.compile(r"^diff --git .*\n(?:(?!@@|diff --git ).*\n)*", re.MULTILINE)
_NOISE = ("diff --git ", "index ", "--- ", "+++ ")


class Item(NamedTuple):
    owner: str
    """Empty in the list by file."""
    file: FileWork

    @property
    def key(self) -> tuple[str, str]:
        return self.owner, self.file.path


def sizes(added: int, removed: int) -> Row:
    return (f" +{added}" * bool(added), "ok"), (f" −{removed}" * bool(removed), "bad")


class Files(Chooser):
    ABOUT = (
        "The changed files, under the todo that changed them or by name. ✓ marks one that you have seen as it is now."
    )

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="files")
        self.fleet, self.by_todo = fleet, True
        self.items: list[Item] = []
        self._listed: Hashable = None

    @property
    def chosen(self) -> Item | None:
        return self.items[min(self.cursor, len(self.items) - 1)] if self.count() else None

    def count(self) -> int:
        run = self.fleet.run
        if (listed := (run, run.version, self.by_todo)) != self._listed:
            old = self.items[self.cursor].key if self.cursor < len(self.items) else (self.fleet.selection.todo, "")
            whole = (Item("", FileWork(path, *size)) for path, size in sorted(run.history.totals.items()))
            by_todo = (Item(owner, file) for owner, files in facts(run).work.items() for file in files)
            self._listed, self.items = listed, list(by_todo if self.by_todo else whole)
            likeness = [(item.key[1] == old[1], item.key[0] == old[0]) for item in self.items]
            self.cursor = likeness.index(max(likeness)) if any(map(any, likeness)) else self.cursor
        return len(self.items)

    def mark_of(self, item: Item) -> Hashable:
        """It is no longer seen once it has changed again."""
        history = self.fleet.run.history
        return item.key, history.edits[item.file.edits[-1]].after if item.file.edits else history.whole(item.file.path)

    def block(self, index: int) -> Block:
        owner, file = item = self.items[index]
        comments = sum(key[1] == file.path and owner in ("", key[0]) for key in self.fleet.line_comments)
        seen = self.mark_of(item) in self.fleet.seen
        room = (
            self.room[0]
            - 7
            - width_of(sizes(file.added, file.removed))
            - 3 * bool(comments)
            - 7 * bool(file.shared_with)
        )
        path = one_line(file.path) if len(file.path) <= room else "…" + one_line(file.path)[1 - room :]
        name = ("  ✓ " if seen else "    ", "ok"), (path, "dim" * seen), (f" ✎{comments}" * bool(comments), "warn")
        row = line(*name, (" shared" * bool(file.shared_with), "warn"), tail=sizes(file.added, file.removed))
        if not owner or (index and self.items[index - 1].owner == owner):
            return [row]
        state = facts(self.fleet.run).states.get(owner)
        return [line(marks.glyph(state or "idle"), (one_line(owner), "bold")), row]

    def heading(self) -> Row:
        return (("Changes by todo" if self.by_todo else "Changes by file", "bold"),)

    def footing(self) -> Row:
        totals = self.fleet.run.history.totals
        seen = sum(self.mark_of(item) in self.fleet.seen for item in self.items) if self.fleet.seen else 0
        whole = sizes(sum(size[0] for size in totals.values()), sum(size[1] for size in totals.values()))
        return (
            (plural(len(totals), "file"), "dim"),
            *whole,
            (f" · {seen} of {len(self.items)} seen" * bool(seen), "dim"),
        )

    def nothing(self) -> Block:
        return [para("No file has changed.", "dim")]


class DiffLine(NamedTuple):
    text: str
    number: int = 0
    """In the file after the change; of a removed line, the one that now stands there. 0 for what is no line of it."""


def _language(path: str) -> str:
    return path.rpartition(".")[2].lower()


class Parsed(Sequence[DiffLine]):
    """A line's number is worked out when it is looked at."""

    def __init__(self, diff: str = "") -> None:
        self.texts = _HEADER.sub(_without_noise, diff).removesuffix("\n").split("\n") if diff else []
        self.hunks = [place for place, text in enumerate(self.texts) if text[:1] == "@"]
        self._kept: list[int] = []

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: int) -> DiffLine:  # type: ignore[override]  # no slices
        text, after = self.texts[index], bisect_right(self.hunks, index)
        if not (after and text[:1] in ("+", "-", " ") and (hunk := _HUNK.match(self.texts[self.hunks[after - 1]]))):
            return DiffLine(text)
        if len(self._kept) <= index:
            self._kept = list(accumulate(one[:1] in "+ " for one in self.texts[: 2 * index + 200]))
        return DiffLine(text, max(1, int(hunk[2]) + self._kept[index - 1] - self._kept[self.hunks[after - 1]]))


def _without_noise(header: re.Match[str]) -> str:
    return "".join(one for one in header[0].splitlines(keepends=True) if not one.startswith(_NOISE))


class Diff(Chooser):
    ABOUT = "One file's changes. Comments stay here until you send them."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="diff")
        self.fleet = fleet
        self.item: Item | None = None
        self.lines = Parsed()
        self._asked: asyncio.Task[Result[str]] | None = None
        self._wanted: Hashable = None

    def show(self, item: Item | None, mark: Hashable) -> None:
        if mark != self._wanted:
            if not (item and self.item and item.key == self.item.key):
                self.lines, self.top = Parsed(), START
                self.move_to(0)
            self.item, self._wanted = item, mark
            self._asked = item and self.fleet.session.send(ReadDiff(item.file.path, item.file.edits))
            if self.is_mounted:
                self._load()

    def on_mount(self) -> None:
        self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        if self._asked:
            result = await self._asked
            self.lines = Parsed(result.value or result.error)
            self.repaint()

    def count(self) -> int:
        return len(self.lines)

    def key_at(self, index: int) -> tuple[str, str, int, str]:
        """What a comment on that line is filed under."""
        owner, path = self.item.key if self.item else ("", "")
        return owner, path, self.lines[index].number, self.lines[index].text

    def block(self, index: int) -> Block:
        text, number = self.lines[index]
        on_the_file = "" if index else self.fleet.line_comments.get((*self.key_at(0)[:2], 1, ""), "")
        if not number:
            return [para(text, "accent" if text.startswith("@@") else "dim"), *Lines(on_the_file, "warn", _PEN)]
        language = _language(self.key_at(index)[1])
        code = code_lines(revealed(text[1:4000].removesuffix("\r")) + "…" * (len(text) > 4000), language)[0]
        tone, shade = {"+": ("ok", "added"), "-": ("bad", "removed")}.get(text[:1], ("dim", ""))
        lead = ("     " if text[:1] == "-" else f"{number:>4} ", "dim"), (text[:1] + " ", f"{tone} {shade}")
        comment = self.fleet.line_comments.get(self.key_at(index), "")
        return [Para(toned(code, shade), lead), *Lines(comment, "warn", _PEN)]

    def may_hold(self, index: int, sought: str) -> bool:
        return sought in self.lines.texts[index].lower()

    def whole_text(self) -> str:
        return "\n".join(self.lines.texts)

    def to_hunk(self, step: int) -> bool:
        if (place := next((n for n in self.lines.hunks[::step] if (n - self.cursor) * step > 0), None)) is not None:
            self.reveal((place, 0, 0))
        return place is not None

    def heading(self) -> Row:
        return ((one_line(self.item.file.path), "bold"),) if self.item else ()

    def footing(self) -> Row:
        shared = self.item and self.item.file.shared_with
        return ((one_line(f"{listing(shared)} may have made some of this"), "warn"),) if shared else super().footing()
