"""The branch before it is made: its commits, their files and checks, and what is left out."""

from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from textual.containers import Container
from textual.widget import Widget

from fleet_tui.core.authorship import FileWork
from fleet_tui.core.branch import Draft
from fleet_tui.core.branch_parts import PartFile, edits_of, files_of
from fleet_tui.core.text import listing, one_line, plural
from fleet_tui.output.branch_summary import branch_lines
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.previewer import NAME_DRAFT, Previewer
from fleet_tui.ui.rows import Para, para
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.views import branch as view
from fleet_tui.ui.views import marks
from fleet_tui.ui.widgets.branch import Commits, PartFiles, PartText, Verdicts
from fleet_tui.ui.widgets.changes import Diff, Item
from fleet_tui.ui.widgets.prompt import Question

BEING_MADE = "The branch is being made."
NO_FILE = "No file is selected."
WHILE_IT_IS_MADE = ("make_branch", "switch_branch", "toggle_file", "edit", "rename_branch", "check_branch")
"""These actions are off then."""


class Intent(NamedTuple):
    """The user has asked for the branch, which waits for its checks."""

    switches: bool
    seen: Draft | None
    """It is None until the draft has the user's last choice."""


class FileDiff(Page[None]):
    def __init__(self, fleet: FleetView, file: FileWork) -> None:
        super().__init__(FleetStatus(self.app, self, fleet))
        self._diff = Diff(fleet)
        self._diff.show(Item("", file), file)

    def body(self) -> Iterable[Widget]:
        yield self._diff

    def news(self) -> Sequence[Para]:
        return ()


class BranchPreview(Page[None]):
    BINDINGS = [
        *bind("make_branch switch_branch toggle_file", show=True),
        *bind("edit", show="message"),
        *bind("next_pane", show=True),
        *bind("rename_branch check_branch read_file"),
        *bind("inbox", "app.", show=True),
        *bind("left", "commits"),
        *bind("right", "files"),
    ]
    ABOUT = "The branch as it would be made. Nothing is committed until you say so, and nothing is ever pushed."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(FleetStatus(self.app, self, fleet))
        self.fleet = fleet
        self.previewer = Previewer(self.app, fleet)
        self.commits = Commits(fleet, self.previewer)
        self.verdicts = Verdicts(fleet, self.previewer)
        self.files = PartFiles(fleet, self.previewer)
        self.text = PartText(self.previewer)
        self._intent: Intent | None = None
        self._toggled: PartFile | None = None
        """The cursor follows this file if the next draft has it in another part."""
        self.previewer.ask()  # This lets git run while the screen is laid out.

    def body(self) -> Iterable[Widget]:
        yield Container(self.commits, self.verdicts, id="whole")
        yield Container(self.files, self.text, id="part")

    def start(self) -> None:
        self.set_focus(self.commits)

    def leave(self) -> None:
        self.previewer.close()
        super().leave()

    def action_back(self) -> None:
        if self._intent and not self.typing:
            self._intent = None
        else:
            super().action_back()

    def why_not(self, action: str) -> str | bool:
        if self.previewer.is_making and action in WHILE_IT_IS_MADE:
            return BEING_MADE
        return super().why_not(action)

    # Following the draft

    def follow_state(self) -> None:
        self.previewer.follow()
        if self.previewer.needs_another_name:
            self.previewer.needs_another_name = False
            if not self.questions.is_open:  # Otherwise the name's next letters would be taken for keys.
                self.action_rename_branch()
        draft = self.previewer.draft
        if draft is None:
            return
        if draft is not self.commits.draft:
            self.commits.show(draft)
            self._show_the_part(draft)
            self.refresh_bindings()
        elif self.commits.chosen is not self.files.part:
            self._toggled = None
            self._show_the_part(draft)
        if self._toggled and self.previewer.is_current:
            self._keep_in_sight(draft, self._toggled)
            self._toggled = None
        if draft.running:
            self.app.wake(1 - (self.fleet.now() - draft.running_since) % 1)  # Its clock moves then.
        self._make_when_ready(draft)

    def _show_the_part(self, draft: Draft) -> None:
        self.files.show(draft, self.commits.chosen)
        self.text.show(self.commits.chosen)

    def _keep_in_sight(self, draft: Draft, file: PartFile) -> None:
        """Go to the file if it has left the selected part, so that the same key undoes the choice."""
        if any((one.path, one.whose) == (file.path, file.whose) for one in self.files.files):
            return
        for place, part in enumerate(self.commits.parts):
            if any((one.path, one.whose) == (file.path, file.whose) for one in files_of(self.fleet.run, draft, part)):
                self.commits.move_to(place)
                self._show_the_part(draft)
                self.files.move_to_file(file)
                return

    def news(self) -> Sequence[Para]:
        draft = self.previewer.draft
        if self.fleet.run.requests or self.fleet.run.fault:
            return self.state_news()
        if self.previewer.is_making:
            return [para("Making the branch…", "run")]
        if self._intent:
            outcome = "made and switched to" if self._intent.switches else "made"
            hint = self.app.keymap.fill_in("  {check_branch} skips them · {back} cancels")
            return [Para(((f"It will be {outcome} once its checks end.", "run"), (hint, "dim")))]
        if draft is None:
            return ()
        lines = []
        if draft.is_checked_out and not self.fleet.run.worktree:
            lines.append(para(f"You are on {draft.name}, so this adds to the branch that you are on.", "warn"))
        if not self.previewer.is_asking and (finished := self._finished_since(draft)):
            text = f"Done since this preview was made: {one_line(listing(finished))}."
            hint = "" if self.previewer.is_checking else self.app.keymap.fill_in("  {check_branch} renews it")
            lines.append(Para(((text, "warn"), (hint, "dim"))))
        file = self.files.chosen
        if self.previewer.is_asking:
            lines.append(para("Working out the branch…", "dim"))
        elif file and file.inferred:
            lines.append(para(marks.INFERRED, "dim"))
        return lines

    def _finished_since(self, draft: Draft) -> list[str]:
        """Return the done todos whose files the draft leaves out as unfinished."""
        plan = self.fleet.run.plan
        finished: list[str] = []
        for file in draft.left_out:
            if file.reason == "unfinished" and all(plan.status(todo) == "done" for todo in file.todos):
                finished += file.todos
        return list(dict.fromkeys(finished))

    def idle_keys(self) -> set[str]:
        return super().idle_keys() - {"next_pane"}

    # Moving and reading

    def action_commits(self) -> None:
        self.set_focus(self.commits)

    def action_files(self) -> None:
        self.set_focus(self.files)

    def cannot_read_file(self) -> str:
        return "" if self.files.chosen else NO_FILE

    def action_read_file(self) -> None:
        run = self.fleet.run
        file = self.files.chosen
        if file is None or self.files.part is None:
            return
        edits = edits_of(run, self.files.part, file)
        if not edits or (file.whose == "user" and file.path in run.history.dirty):
            self.app.say(f"The run did not record all of this change to {file.path}. `git diff` shows it.", "warn")
        else:
            self.app.push_screen(FileDiff(self.fleet, FileWork(file.path, file.added, file.removed, edits=edits)))

    # Choosing

    def cannot_toggle_file(self) -> str:
        return "" if self.files.chosen else NO_FILE

    def action_toggle_file(self) -> None:
        """From another pane, the key first goes to the files, unless one file alone is left out there."""
        file = self.files.chosen
        part = self.files.part
        if file is None or part is None:
            return
        if self.focused is not self.files and len(part.left_out) != 1:
            self.set_focus(self.files)
        elif not file.whose:
            why = part.left_out[0].why if part.left_out else "you took its todo back"
            self.app.say(f"There is no choice about {file.path}: {why}.", "warn")
        else:
            self._intent = None
            self._toggled = file
            self.set_focus(self.files)
            self._tell_if_shared(file)
            self.previewer.toggle(file)

    def _tell_if_shared(self, file: PartFile) -> None:
        draft = self.previewer.draft
        if draft is None or file.whose != "agents" or not self.previewer.is_in(file):
            return
        holders = [commit for commit in draft.commits if any(one.path == file.path for one in commit.files)]
        if len(holders) > 1:
            self.app.say(f"{file.path} is dropped from all {len(holders)} commits that change it.", "warn")

    def cannot_edit(self) -> str:
        part = self.commits.chosen
        return "" if part and part.commit else "No commit is selected."

    def action_edit(self) -> None:
        part = self.commits.chosen
        if part is None or part.commit is None:
            return
        label = "The commit's message. If you empty it, the proposed one comes back"
        reword = partial(self.previewer.reword, part.commit)
        self._ask(Question(label, reword, ("message", part.name), self.previewer.message_of(part.commit), empty=True))
        self.prompt.move_cursor((0, len(self.prompt.text.partition("\n")[0])))

    def action_rename_branch(self) -> None:
        self._ask(Question("The branch's name", self.previewer.rename, NAME_DRAFT, self.previewer.wish.branch))

    def _ask(self, question: Question) -> None:
        self._intent = None
        question.preview = lambda _: self._forget_if_unchanged(question.draft, question.text)
        self.questions.ask(question)

    def _forget_if_unchanged(self, draft: Hashable, text: str) -> None:
        """A text that the user only looked at is nothing to warn of when they quit."""
        if self.app.drafts.get(draft) == text:
            del self.app.drafts[draft]

    def action_check_branch(self) -> None:
        self.previewer.skip_checks(self.previewer.is_checking)

    # Making it

    def cannot_make_branch(self) -> str:
        draft = self.previewer.draft
        if draft and self.previewer.is_current and not draft.commits and draft.base == draft.name:
            return f"{draft.name} has all of the work already."
        return self._cannot_make()

    def cannot_switch_branch(self) -> str:
        draft = self.previewer.draft
        if draft and draft.is_checked_out:
            return f"You are on {draft.name} already."
        return self._cannot_make()

    def _cannot_make(self) -> str:
        draft = self.previewer.draft
        if self.previewer.error:
            return self.previewer.error
        if draft is None:
            return "The branch is still being worked out."
        branch = self.fleet.run.branch
        exists = branch is not None and branch.name == draft.name
        if self.previewer.is_current and not draft.commits and not exists:
            return "There is nothing to commit."
        return ""

    def action_make_branch(self) -> None:
        self._intent = Intent(switches=False, seen=None)

    def action_switch_branch(self) -> None:
        self._intent = Intent(switches=True, seen=None)

    def _make_when_ready(self, draft: Draft) -> None:
        intent = self._intent
        if intent is None or self.previewer.is_asking or not self.is_active:
            return
        seen = intent.seen or draft
        if reason := self._why_not_now(seen, draft):
            self._intent = None
            self.app.say(reason, "warn")
        elif not draft.is_settled:
            self._intent = intent._replace(seen=seen)
        else:
            self._intent = None
            self._make_unless_it_failed(draft, switches=intent.switches)

    def _why_not_now(self, seen: Draft, draft: Draft) -> str:
        if (seen.name, seen.tree, seen.choices) != (draft.name, draft.tree, draft.choices):
            return "The branch has changed since you asked for it, so it was not made. Look at it again."
        if draft.is_skipped and not seen.is_skipped and not self.previewer.wish.skips_checks:
            return "Its checks were stopped elsewhere, so the branch was not made."
        return self._cannot_make()

    def _make_unless_it_failed(self, draft: Draft, *, switches: bool) -> None:
        def answered(key: str | None) -> None:
            if key:
                self._make(draft, switches=switches)

        failures = view.failures(draft)
        if not failures:
            self._make(draft, switches=switches)
            return
        first = one_line(view.finding_in_words(failures[0]), 200)
        question = f"{plural(len(failures), 'check')} failed. Make the branch all the same? {first}"
        self.app.push_screen(Confirm(question, y="make it and switch" if switches else "make it"), answered)

    def _make(self, draft: Draft, *, switches: bool) -> None:
        sent = self.previewer.make(draft, switches=switches)
        self.app.when_done(sent, self._report, self.previewer.was_not_made)

    def _report(self, _: None) -> None:
        self.previewer.was_made()
        if self in self.app.screen_stack:
            self.pop_until_active()
            self.app.call_later(self.leave)
        branch = self.fleet.run.branch
        is_clean = branch is not None and branch.verdict not in ("failed", "unknown") and not branch.remarks
        self.app.say("\n".join(branch_lines(self.fleet.run)), "done" if is_clean else "warn")
