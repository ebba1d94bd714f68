"""The panes of the branch's preview: its commits, its checks, and one commit's files and message."""

from collections.abc import Hashable, Sequence

from fleet_tui.core.branch import BranchCommit, Draft
from fleet_tui.core.branch_parts import Part, PartFile, files_of, parts_of
from fleet_tui.core.text import listing, one_line, plural
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.previewer import Previewer
from fleet_tui.ui.rows import Block, Lines, Para, Row, joined, para, phrase, width_of
from fleet_tui.ui.views import branch as view
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.changes import sizes
from fleet_tui.ui.widgets.chooser import Chooser
from fleet_tui.ui.widgets.pager import START, Pager

NARROWEST_HOW = 12
"""This is the width of `check, hooks`."""
WIDEST_HOW = 30


class Commits(Chooser):
    ABOUT = "The commits that the branch will get, oldest first, and below them what is left out."

    def __init__(self, fleet: FleetView, previewer: Previewer) -> None:
        super().__init__(id="commits")
        self.fleet = fleet
        self.previewer = previewer
        self.parts: list[Part] = []
        self.draft: Draft | None = None
        self._sizes_width = 0

    @property
    def chosen(self) -> Part | None:
        return self.parts[self.cursor] if self.parts else None

    def show(self, draft: Draft) -> None:
        """The cursor stays on its part, if the draft still has that."""
        before = self.chosen
        self.draft = draft
        self.parts = parts_of(draft)
        self._sizes_width = max((width_of(sizes(one.added, one.removed)) for one in draft.commits), default=0)
        names = [part.name for part in self.parts]
        if before and before.name in names:
            self.cursor = names.index(before.name)
        else:
            self.move_to(self.cursor)

    def count(self) -> int:
        return len(self.parts)

    def block(self, index: int) -> Block:
        part = self.parts[index]
        if part.commit:
            return [self._commit_row(part.commit)]
        row = view.left_out_row(part.left_out, self.text_width)
        if index == 0:
            return [para("Left out", "accent bold"), row]
        if self.parts[index - 1].commit:
            return [*marks.section("Left out"), row]
        return [row]

    def marked_para(self, index: int) -> int:
        return len(self.block(index)) - 1

    def _commit_row(self, commit: BranchCommit) -> Para:
        how_width = max(NARROWEST_HOW, min(WIDEST_HOW, self.text_width // 5))
        how = view.outcome(commit, is_settled=self.draft is not None and self.draft.is_settled)
        if self.draft and commit.verdict == "checking":
            how = view.running(self.draft, self.fleet.now(), how_width)
        subject = self.previewer.message_of(commit).partition("\n")[0]
        widths = (self._sizes_width, how_width)
        return view.commit_row(commit.verdict, subject, sizes(commit.added, commit.removed), how, widths)

    def heading(self) -> Row:
        draft = self.draft
        if draft is None:
            return phrase("Branch", "bold")
        name = phrase(f"Branch {one_line(draft.name)}", "bold")
        if draft.base == draft.name:
            return joined([name, phrase(plural(len(draft.commits), "new commit"), "dim")])
        base = phrase(f"from {one_line(draft.base)}", "dim") if draft.base else ()
        return joined([name, base, phrase(plural(len(draft.commits), "commit"), "dim")])

    def footing(self) -> Row:
        return phrase(self.app.keymap.fill_in("{rename_branch} rename"), "dim")

    def nothing(self) -> Block:
        if self.draft and self.draft.base == self.draft.name:
            return [para(f"{one_line(self.draft.name)} has all of the work already.", "dim")]
        if self.draft:
            return [para("There is nothing to commit.", "dim")]
        return [] if self.previewer.error else [para("Working out the branch…", "dim")]


class Verdicts(Pager):
    ABOUT = "How the branch as a whole was checked, and what else you should know before you make it."

    def __init__(self, fleet: FleetView, previewer: Previewer) -> None:
        super().__init__(id="verdicts")
        self.fleet = fleet
        self.previewer = previewer

    def count(self) -> int:
        return 1

    def block(self, index: int) -> Block:
        if self.previewer.error:
            return [para(self.previewer.error, "bad", (marks.glyph("failed"),))]
        if self.previewer.draft:
            return view.verdict_lines(self.previewer.draft)
        return [marks.BLANK]

    def heading(self) -> Row:
        draft = self.previewer.draft
        title = phrase("Checks", "bold")
        if draft is None:
            return title
        return joined([title, view.running(draft, self.fleet.now(), self.size.width - 18)])

    def footing(self) -> Row:
        hint = "{check_branch} skip them" if self.previewer.is_checking else "{check_branch} check again"
        return super().footing() or phrase(self.app.keymap.fill_in(hint), "dim")


class PartFiles(Chooser):
    ABOUT = f"The files that go in, and those that you could take in. A file may be {marks.INFERRED}."

    def __init__(self, fleet: FleetView, previewer: Previewer) -> None:
        super().__init__(id="part-files")
        self.fleet = fleet
        self.previewer = previewer
        self.part: Part | None = None
        self.files: list[PartFile] = []

    @property
    def chosen(self) -> PartFile | None:
        return self.files[self.cursor] if self.files else None

    def show(self, draft: Draft, part: Part | None) -> None:
        """The cursor stays on its file while the part is the same."""
        before = self.chosen
        is_same_part = bool(part and self.part and part.name == self.part.name)
        self.part = part
        self.files = files_of(self.fleet.run, draft, part) if part else []
        if not (before and is_same_part):
            self.top = START
            self.move_to(0)
        elif self.files[self.cursor : self.cursor + 1] != [before] and not self.move_to_file(before):
            self.move_to(self.cursor)

    def move_to_file(self, file: PartFile) -> bool:
        """Say whether the file is here."""
        for place, one in enumerate(self.files):
            if (one.path, one.whose) == (file.path, file.whose):
                self.move_to(place)
                return True
        return False

    def count(self) -> int:
        return len(self.files)

    def block(self, index: int) -> Block:
        file = self.files[index]
        return [view.file_row(file, self.previewer.is_in(file), sizes(file.added, file.removed), self.text_width)]

    def may_hold(self, index: int, sought: str) -> bool:
        return sought in self.files[index].path.lower()

    def heading(self) -> Row:
        if self.part is None:
            return ()
        title = listing(self.part.commit.owners) if self.part.commit else "Left out"
        count = plural(len(self.files), "file") if self.files else ""
        return joined([phrase(one_line(title, 24), "bold"), phrase(count, "dim")])

    def footing(self) -> Row:
        file = self.chosen
        if file is None or self.sought:
            return super().footing()
        hint = "{read_file} diff"
        if file.whose:
            verb = "drop" if self.previewer.is_in(file) else "take in"
            hint = f"{{toggle_file}} {verb} · {hint}"
        return phrase(self.app.keymap.fill_in(hint), "dim")


class PartText(Pager):
    ABOUT = "The selected commit's message, or why the selected files are left out."

    def __init__(self, previewer: Previewer) -> None:
        super().__init__(id="part-text")
        self.previewer = previewer
        self.part: Part | None = None

    def show(self, part: Part | None) -> None:
        if not (part and self.part and part.name == self.part.name):
            self.top = START
        self.part = part

    def _text(self) -> str:
        if self.part is None:
            return ""
        if self.part.commit:
            return self.previewer.message_of(self.part.commit)
        first = self.part.left_out[0]
        text = f"Left out: {first.why}. The working folder keeps these changes."
        if first.can_be_taken:
            text += " If you take a file in, your own edits to it are committed."
        return text

    def version(self) -> Hashable:
        return self._text()

    def build(self) -> Sequence[Block]:
        if self.part is None or self.part.commit is None:
            return [Lines(self._text(), "dim")]
        subject, _, body = self._text().partition("\n")
        return [Lines(body, head=[para(subject, "bold")])]

    def heading(self) -> Row:
        if self.part is None:
            return ()
        return phrase("Message" if self.part.commit else "Why", "bold")

    def footing(self) -> Row:
        if self.part and self.part.commit and not self.sought:
            return phrase(self.app.keymap.fill_in("{edit} edit"), "dim")
        return super().footing()
