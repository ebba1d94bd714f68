"""Reviewing the work: the changed files beside a diff, with comments that go back to the todos."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from textual.widget import Widget

from fleet_tui.core.commands import Reopen
from fleet_tui.core.facts import facts
from fleet_tui.core.messages import LineComment
from fleet_tui.core.text import one_line, plural
from fleet_tui.ui import external_editor
from fleet_tui.ui.fleet_view import FleetView, Selection
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, para
from fleet_tui.ui.screens.steering import Steering
from fleet_tui.ui.widgets.changes import Diff, Files
from fleet_tui.ui.widgets.prompt import Question

ONLY_TOOLS = "This folder is not in a git repository, so what shell commands changed is not listed."


class Changes(Steering):
    BINDINGS = [
        *bind("next_file next_hunk seen comment take_back commit", show=True),
        *bind("request_changes", show="send comments"),
        *bind("view", show="by file or todo"),
        *bind("previous_file previous_hunk edit"),
        *bind("open right", "read"),
        *bind("left", "list"),
    ]
    ABOUT = "Every change since the run began, without what you had uncommitted before it."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self.files, self.diff = Files(fleet), Diff(fleet)
        self.follow_state()  # so that git runs while the screen is laid out

    def body(self) -> Iterable[Widget]:
        return self.files, self.diff

    def follow_state(self) -> None:
        item = self.files.chosen
        self.diff.show(item, item and self.files.mark_of(item))

    @property
    def selection(self) -> Selection:
        return Selection(self.todo, None if self.todo else "", following=False)

    @property
    def todo(self) -> str:
        item = self.files.chosen
        return item.owner if item and item.owner in self.run.plan.todos else ""

    def state_news(self) -> Sequence[Para]:
        if comments := self.fleet.line_comments:
            return [
                para(
                    self.app.keymap.fill_in(
                        f"Not sent yet: {plural(len(comments), 'comment')}. {{request_changes}} sends."
                    ),
                    "dim",
                )
            ]
        return [*[para(ONLY_TOOLS, "warn")] * (self.run.history.scope != "all"), *super().state_news()]

    def action_read(self) -> None:
        self.set_focus(self.diff)

    def action_list(self) -> None:
        self.set_focus(self.files)

    def action_view(self) -> None:
        self.files.by_todo = not self.files.by_todo

    def action_next_file(self) -> None:
        self.files.move_to(self.files.cursor + 1)

    def action_previous_file(self) -> None:
        self.files.move_to(self.files.cursor - 1)

    def action_next_hunk(self) -> None:
        self.set_focus(self.diff)
        if not self.diff.to_hunk(1):
            self.action_next_file()

    def action_previous_hunk(self) -> None:
        self.set_focus(self.diff)
        if not self.diff.to_hunk(-1):
            self.action_previous_file()

    def action_seen(self) -> None:
        if item := self.files.chosen:
            self.fleet.seen ^= {mark := self.files.mark_of(item)}
            self.files.move_to(self.files.cursor + (mark in self.fleet.seen))

    def _line(self) -> int | None:
        """The line under the cursor or, on a heading, the first changed one after it."""
        lines, at = self.diff.lines, self.diff.cursor
        if at < len(lines) and lines[at].number:
            return at
        return next((n for n in range(at, len(lines)) if lines[n].number and lines[n].text[:1] != " "), None)

    def cannot_comment(self) -> str:
        return "" if self.files.chosen else "No file is selected."

    def action_comment(self) -> None:
        comments, item, index = self.fleet.line_comments, self.files.chosen, self._line()
        whole = (*(item.key if item else ("", "")), 1, "")  # for a file with no lines to show
        key = whole if index is None else self.diff.key_at(index)

        def keep(text: str) -> None:
            comments.pop(key, None)
            comments.update({key: text} if text else {})

        self.diff.move_to(index or 0)
        label = f"Comment on {one_line(key[1], 60)}" + f":{key[2]}" * (index is not None)
        self.ask(Question(label, keep, key, comments.get(key, ""), empty=True))

    def cannot_request_changes(self) -> str:
        return "" if self.fleet.line_comments else self.app.keymap.fill_in("There is no comment; {comment} makes one.")

    def action_request_changes(self) -> None:
        app, comments, work = self.app, self.fleet.line_comments, facts(self.run).work

        def todos(owner: str, path: str) -> tuple[str, ...]:
            names = [owner] if owner else [one for one, files in work.items() if any(f.path == path for f in files)]
            return tuple(name for name in names if name in self.run.plan.todos)

        def sent(_: None) -> None:
            comments.clear()
            app.say("The comments are sent, and their todos are open again.")

        if not self.on_its_way(Reopen):
            self.send(
                Reopen(tuple(LineComment(todos(*key[:2]), *key[1:], text) for key, text in comments.items())), sent
            )

    def cannot_edit(self) -> str:
        if not external_editor.editor():
            return "Set $VISUAL or $EDITOR to open a file."
        return "" if self.files.chosen else "No file is selected."

    def action_edit(self) -> None:
        if item := self.files.chosen:
            number = 1 if (index := self._line()) is None else self.diff.lines[index].number
            self.app.run_worker(external_editor.open_at(self.app, Path(self.run.cwd, item.file.path), number))
