"""The changed files, and one file's diff."""

import asyncio
from collections.abc import Hashable
from typing import NamedTuple

from textual import work

from fleet_tui.core.authorship import FileWork
from fleet_tui.core.commands import ReadDiff, Result
from fleet_tui.core.edits import LineComment
from fleet_tui.core.facts import facts
from fleet_tui.core.text import listing, one_line, plural
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Block, Lines, Para, Row, cut_start, line, para, phrase, width_of
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.diff import ParsedDiff, draw_line
from fleet_tui.ui.widgets.chooser import Chooser
from fleet_tui.ui.widgets.pager import START

_COMMENT_SIGN = (("     ✎ ", "warn"),)
_SENT_SIGN = (("     ✎ ", "dim"),)
_AROUND_A_PATH = 7
"""The cursor, the mark of a seen file and the gap before the sizes take this many cells."""


class Item(NamedTuple):
    owner: str
    """This is empty in the list by file."""
    file: FileWork
    since_comments: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.owner, self.file.path


def sizes(added: int, removed: int) -> Row:
    added_text = f" +{added}" if added else ""
    removed_text = f" −{removed}" if removed else ""
    return (added_text, "ok"), (removed_text, "bad")


def _sent_comments(fleet: FleetView, item: Item) -> list[LineComment]:
    on_the_file = [comment for comment in fleet.run.history.comments if comment.path == item.file.path]
    return [comment for comment in on_the_file if not item.owner or not comment.todos or item.owner in comment.todos]


class Files(Chooser):
    ABOUT = (
        "The changed files, under the todo that changed them or by name. ✓ marks one that you have seen as it is now."
    )

    def __init__(self, fleet: FleetView, first_path: str = "") -> None:
        super().__init__(id="files")
        self.fleet = fleet
        self.by_todo = True
        self.since_comments = False
        self._first_path = first_path
        self.items: list[Item] = []
        self._listed_for: Hashable = None

    @property
    def chosen(self) -> Item | None:
        if not self.count():
            return None
        return self.items[min(self.cursor, len(self.items) - 1)]

    def count(self) -> int:
        run = self.fleet.run
        wanted = run, run.version, self.by_todo, self.since_comments
        if wanted != self._listed_for:
            self._listed_for = wanted
            self._list_again()
        return len(self.items)

    def _current_items(self) -> list[Item]:
        run = self.fleet.run
        if self.since_comments:
            return [Item("", FileWork(path, 0, 0), True) for path in run.history.changed_since_the_comments]
        if self.by_todo:
            return [Item(owner, file) for owner, files in facts(run).work.items() for file in files]
        inferred = {file.path for files in facts(run).work.values() for file in files if file.inferred}
        totals = sorted(run.history.totals.items())
        return [Item("", FileWork(path, *size, inferred=path in inferred)) for path, size in totals]

    def _list_again(self) -> None:
        """Take the current items. The cursor stays on its item, or else on its file, or else with its todo."""
        owner = self.fleet.selection.todo
        path = self._first_path
        if self.cursor < len(self.items):
            owner, path = self.items[self.cursor].key
        self.items = self._current_items()
        same_file = [place for place, item in enumerate(self.items) if item.file.path == path]
        same_owner = [place for place, item in enumerate(self.items) if item.owner == owner]
        same_item = [place for place in same_file if self.items[place].owner == owner]
        best_first = same_item + same_file + same_owner
        if best_first:
            self.cursor = best_first[0]

    def mark_of(self, item: Item) -> Hashable:
        """Return what marks the item as seen. It has the file's version, so a file that changes again is unseen."""
        history = self.fleet.run.history
        if item.since_comments:
            return item.key, history.since_the_comments(item.file.path)
        if item.file.edits:
            last_edit = history.edits[item.file.edits[-1]]
            return item.key, last_edit.after
        return item.key, history.whole(item.file.path)

    def block(self, index: int) -> Block:
        item = self.items[index]
        row = self._file_row(item)
        continues_owner = index > 0 and self.items[index - 1].owner == item.owner
        if not item.owner or continues_owner:
            return [row]
        state = facts(self.fleet.run).states.get(item.owner, "idle")
        return [line(marks.glyph(state), (one_line(item.owner), "bold")), row]

    def _comment_count(self, item: Item) -> int:
        owners = [owner for owner, path, _, _ in self.fleet.line_comments if path == item.file.path]
        return owners.count(item.owner) if item.owner else len(owners)

    def _file_row(self, item: Item) -> Para:
        file = item.file
        tail = sizes(file.added, file.removed)
        remarks: Row = ()
        if comments := self._comment_count(item):
            remarks += phrase(f" ✎{comments}", "warn")
        elif _sent_comments(self.fleet, item):
            remarks += phrase(" ✎", "dim")
        if file.shared_with:
            remarks += phrase(" shared", "warn")
        elif file.inferred:
            remarks += phrase(" inferred", "dim")
        room = self.room[0] - _AROUND_A_PATH - width_of(remarks) - width_of(tail)
        path = cut_start(one_line(file.path), room)
        if self.mark_of(item) in self.fleet.seen:
            return line(("  ✓ ", "ok"), (path, "dim"), *remarks, tail=tail)
        return line(("    ", "ok"), (path, ""), *remarks, tail=tail)

    def heading(self) -> Row:
        if self.since_comments:
            return phrase("Changed since your comments", "bold")
        return phrase("Changes by todo" if self.by_todo else "Changes by file", "bold")

    def footing(self) -> Row:
        if self.since_comments:
            return phrase(plural(len(self.items), "file"), "dim")
        totals = self.fleet.run.history.totals
        lines_added = sum(added for added, _ in totals.values())
        lines_removed = sum(removed for _, removed in totals.values())
        row = (plural(len(totals), "file"), "dim"), *sizes(lines_added, lines_removed)
        if not self.fleet.seen:
            return row
        seen = [item for item in self.items if self.mark_of(item) in self.fleet.seen]
        if not seen:
            return row
        return *row, (f" · {len(seen)} of {len(self.items)} seen", "dim")

    def nothing(self) -> Block:
        return [para("No file has changed since." if self.since_comments else "No file has changed.", "dim")]


class Diff(Chooser):
    ABOUT = "One file's changes. A comment stays under its line, and turns grey once you have sent it."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="diff")
        self.fleet = fleet
        self.item: Item | None = None
        self.lines = ParsedDiff()
        self._reading: asyncio.Task[Result[str]] | None = None
        self._shown_mark: Hashable = None
        self._sent: dict[int, list[LineComment]] = {}
        """The comments that have been sent, by the place of the line that each stands under."""
        self._sent_placed_for: Hashable = None

    def show(self, item: Item | None, mark: Hashable) -> None:
        """Read the item's diff if its mark is new. A new version of the same file keeps the cursor where it is."""
        if mark == self._shown_mark:
            return
        is_same_file = item is not None and self.item is not None and item.key == self.item.key
        if not is_same_file:
            self.lines = ParsedDiff()
            self.top = START
            self.move_to(0)
        self.item = item
        self._shown_mark = mark
        self._reading = None
        if item:
            self._reading = self.fleet.session.send(ReadDiff(item.file.path, item.file.edits, item.since_comments))
        if self.is_mounted:
            self._load()

    def on_mount(self) -> None:
        self._load()

    @work(exclusive=True)
    async def _load(self) -> None:
        if self._reading:
            result = await self._reading
            self.lines = ParsedDiff(result.value or result.error)
            self.repaint()

    def count(self) -> int:
        return len(self.lines)

    @property
    def _owner_and_path(self) -> tuple[str, str]:
        return self.item.key if self.item else ("", "")

    def key_at(self, index: int) -> tuple[str, str, int, str]:
        """Return the key that a comment on that line is filed under."""
        owner, path = self._owner_and_path
        text, number = self.lines[index]
        return owner, path, number, text

    def _comment_under(self, index: int) -> str:
        """Return the comment on a line. A comment on the whole file stands under the diff's first heading."""
        comments = self.fleet.line_comments
        if self.lines[index].number:
            return comments.get(self.key_at(index), "")
        if index == 0:
            return comments.get((*self._owner_and_path, 1, ""), "")
        return ""

    def block(self, index: int) -> Block:
        _, path = self._owner_and_path
        paras = [draw_line(self.lines[index], path)]
        for comment in self._sent_under(index):
            is_on_its_line = comment.quoted[1:] in ("", self.lines.texts[index][1:])
            where = "sent" if is_on_its_line else f"sent, on “{one_line(comment.quoted[1:], 60)}”"
            paras += Lines(f"{comment.text} ({where})", "dim italic", _SENT_SIGN)
        return [*paras, *Lines(self._comment_under(index), "warn", _COMMENT_SIGN)]

    def _sent_under(self, index: int) -> list[LineComment]:
        wanted = self.lines, self.item, len(self.fleet.run.history.comments)
        if wanted != self._sent_placed_for:
            self._sent_placed_for = wanted
            self._sent = {}
            for comment in _sent_comments(self.fleet, self.item) if self.item else ():
                self._sent.setdefault(self.lines.place_of(comment.quoted, comment.line), []).append(comment)
        return self._sent.get(index, [])

    def may_hold(self, index: int, sought: str) -> bool:
        return sought in self.lines.texts[index].lower()

    def whole_text(self) -> str:
        return "\n".join(self.lines.texts)

    def to_hunk(self, step: int) -> bool:
        """Go to the next hunk, or with a `step` of -1 to the one before. Say whether there was one."""
        if step > 0:
            nearest_first = [place for place in self.lines.hunks if place > self.cursor]
        else:
            nearest_first = [place for place in reversed(self.lines.hunks) if place < self.cursor]
        if not nearest_first:
            return False
        self.reveal((nearest_first[0], 0, 0))
        return True

    def heading(self) -> Row:
        return ((one_line(self.item.file.path), "bold"),) if self.item else ()

    def footing(self) -> Row:
        if self.item and self.item.file.shared_with:
            return phrase(one_line(f"{listing(self.item.file.shared_with)} may have made some of this"), "warn")
        if self.item and self.item.file.inferred and not self.sought:
            return phrase(marks.INFERRED, "dim")
        return super().footing()
