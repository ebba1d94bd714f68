"""The review of the work: the changed files beside a diff, with comments that go back to the todos."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from textual.widget import Widget

from fleet_tui.core.agents import PARENT
from fleet_tui.core.commands import Reopen
from fleet_tui.core.edits import LineComment
from fleet_tui.core.facts import facts
from fleet_tui.core.text import one_line, plural
from fleet_tui.ui import external_editor
from fleet_tui.ui.bindings import bind_to_part, combined
from fleet_tui.ui.fleet_view import FleetView, Selection
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, para
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.parts.part import Target
from fleet_tui.ui.screens.parts.steering import STEERING_BINDINGS, steering_parts
from fleet_tui.ui.screens.sender import Sender
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.widgets.changes import Diff, Files
from fleet_tui.ui.widgets.prompt import Question
from fleet_tui.ui.widgets.suggestions import Suggestions

ONLY_TOOLS = "This folder is not in a git repository, so what shell commands changed is not listed."
NO_FILE = "No file is selected."


class FileTarget(Target):
    """The keys act on the todo that changed the chosen file, and on the parent if no todo did."""

    def __init__(self, page: Page[Any], fleet: FleetView, files: Files) -> None:
        super().__init__(page, fleet)
        self._files = files

    @property
    def selection(self) -> Selection:
        agent = None if self.todo else PARENT
        return Selection(self.todo, agent, following=False)

    @property
    def todo(self) -> str:
        item = self._files.chosen
        return item.owner if item and item.owner in self.fleet.run.plan.todos else ""


class Changes(Page[None]):
    BINDINGS = combined(
        STEERING_BINDINGS,
        bind("next_file next_hunk seen comment", show=True),
        bind_to_part("take_back commit", show=True),
        bind("request_changes", show="send comments"),
        bind("changes", show="since comments"),
        bind("view", show="by file or todo"),
        bind("previous_file previous_hunk edit"),
        bind("open right", "read"),
        bind("left", "list"),
    )
    ABOUT = "Every change since the run began, without what you had uncommitted before it."

    def __init__(self, fleet: FleetView, path: str = "") -> None:
        super().__init__(FleetStatus(self.app, self, fleet), Suggestions(fleet))
        self.fleet = fleet
        self.files = Files(fleet, path)
        self.diff = Diff(fleet)
        self.parts = steering_parts(FileTarget(self, fleet, self.files))
        self._sender = Sender(self.app, fleet.session)
        self.follow_state()  # This lets git run while the screen is laid out.

    def body(self) -> Iterable[Widget]:
        return self.files, self.diff

    def follow_state(self) -> None:
        item = self.files.chosen
        mark = self.files.mark_of(item) if item else None
        self.diff.show(item, mark)

    def state_news(self) -> Sequence[Para]:
        if self.fleet.line_comments:
            unsent = plural(len(self.fleet.line_comments), "comment")
            return [para(self.app.keymap.fill_in(f"Not sent yet: {unsent}. {{request_changes}} sends."), "dim")]
        changed = self.fleet.run.history.changed_since_the_comments
        if changed and not (self.files.since_comments or self.fleet.run.requests or self.fleet.run.fault):
            news = f"Changed since your comments: {plural(len(changed), 'file')}. {{changes}} shows only that."
            return [para(self.app.keymap.fill_in(news), "accent")]
        if self.fleet.run.history.scope != "all":
            return [para(ONLY_TOOLS, "warn"), *super().state_news()]
        return super().state_news()

    # Moving

    def action_read(self) -> None:
        self.set_focus(self.diff)

    def action_list(self) -> None:
        self.set_focus(self.files)

    def action_view(self) -> None:
        self.files.by_todo = not self.files.by_todo
        self.files.since_comments = False

    def cannot_changes(self) -> str:
        return "" if self.fleet.run.history.comments else "You have sent no comment yet."

    def action_changes(self) -> None:
        self.files.since_comments = not self.files.since_comments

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
        item = self.files.chosen
        if item is None:
            return
        mark = self.files.mark_of(item)
        if mark in self.fleet.seen:
            self.fleet.seen.remove(mark)
            self.files.move_to(self.files.cursor)
        else:
            self.fleet.seen.add(mark)
            self.action_next_file()

    # Comments and edits

    def _chosen_line(self) -> int | None:
        """Return the index of the line under the cursor or, on a heading, of the first changed one after it."""
        lines = self.diff.lines
        cursor = self.diff.cursor
        for index in range(cursor, len(lines)):
            is_changed = not lines[index].text.startswith(" ")
            if lines[index].number and (index == cursor or is_changed):
                return index
        return None

    def cannot_comment(self) -> str:
        return "" if self.files.chosen else NO_FILE

    def action_comment(self) -> None:
        item = self.files.chosen
        if item is None:
            return
        comments = self.fleet.line_comments
        index = self._chosen_line()
        if index is None:
            # The file has no lines to show, so the comment is on the whole of it.
            owner, path = item.key
            key = (owner, path, 1, "")
            label = f"Comment on {one_line(path, 60)}"
        else:
            key = self.diff.key_at(index)
            _owner, path, number, _text = key
            label = f"Comment on {one_line(path, 60)}:{number}"

        def keep(text: str) -> None:
            comments.pop(key, None)
            if text:
                comments[key] = text

        self.diff.move_to(index or 0)
        self.questions.ask(Question(label, keep, key, comments.get(key, ""), empty=True))

    def cannot_request_changes(self) -> str:
        if self.fleet.line_comments:
            return ""
        return self.app.keymap.fill_in("There is no comment; {comment} makes one.")

    def action_request_changes(self) -> None:
        if self._sender.is_pending(Reopen):
            return
        app = self.app
        comments = []
        for (owner, path, number, code), text in self.fleet.line_comments.items():
            comments.append(LineComment(self._todos_to_reopen(owner, path), path, number, code, text))

        def sent(_: None) -> None:
            self.fleet.line_comments.clear()
            app.say("The comments are sent, and their todos are open again.")

        self._sender.send(Reopen(tuple(comments)), sent)

    def _todos_to_reopen(self, owner: str, path: str) -> tuple[str, ...]:
        """Return the todo whose diff was commented on or, for the diff of a whole file, each that changed it."""
        run = self.fleet.run
        todos = []
        if owner:
            todos.append(owner)
        else:
            for todo, files in facts(run).work.items():
                if any(file.path == path for file in files):
                    todos.append(todo)
        return tuple(todo for todo in todos if todo in run.plan.todos)

    def cannot_edit(self) -> str:
        if not external_editor.editor():
            return "Set $VISUAL or $EDITOR to open a file."
        return "" if self.files.chosen else NO_FILE

    def action_edit(self) -> None:
        item = self.files.chosen
        if item is None:
            return
        index = self._chosen_line()
        number = 1 if index is None else self.diff.lines[index].number
        path = Path(self.fleet.run.cwd, item.file.path)
        self.app.run_worker(external_editor.open_at(self.app, path, number))
