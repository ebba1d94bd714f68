"""Panes that describe the selected todo, and the run."""

from collections.abc import Hashable, Sequence

from textual import work

from fleet_tui.core.commands import ListWorkerTypes, ReadChanges
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Block, Row, joined, line, para, phrase
from fleet_tui.ui.views import marks, summary, todo
from fleet_tui.ui.widgets.pager import START, Pager


class Glance(Pager, can_focus=False):
    """The pane under the graph, which describes the selected todo in short."""

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="glance")
        self.fleet = fleet
        self._todo: str | None = None

    def version(self) -> Hashable:
        run = self.fleet.run
        selected = self.fleet.selection.todo_in(run)
        if selected != self._todo:
            self._todo = selected
            self.top = START
        is_busy = selected is not None and facts(run).state(selected) in BUSY
        second = int(self.fleet.clock) if is_busy else 0
        return run, run.version, selected, second

    def stamp(self) -> Hashable:
        return self.version(), self.top, self.sought

    def build(self) -> Sequence[Block]:
        if self._todo is None:
            return [[para("The selected todo is described here.", "dim")]]
        run = self.fleet.run
        blocks = todo.summary(run, self._todo, self.fleet.clock, whole=self.can_focus)
        if not run.carrying_out:
            blocks += todo.rounds(run)
        return blocks

    def heading(self) -> Row:
        if self._todo is None:
            return ()
        name = (one_line(self._todo), "bold")
        state = marks.word(facts(self.fleet.run).state(self._todo))
        return joined([(name,), (state,)])


class Inspector(Glance, can_focus=True):
    ABOUT = "One todo: why it is not running, and for each attempt its prompt, commands, files, report and diffs."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self._attempts: list[Block] = []
        self._attempts_built_for: Hashable = None

    def build(self) -> Sequence[Block]:
        self._update_attempts()
        return [*super().build(), *self._attempts]

    def _update_attempts(self) -> None:
        """Draw the attempts again if they have changed. That reads their logs, so it is not done for every version."""
        workers = facts(self.fleet.run).attempts.get(self._todo or "", [])
        width = self.room[0]
        wanted = tuple((worker, *worker.actions, len(worker.calls), worker.state, width) for worker in workers)
        if wanted == self._attempts_built_for:
            return
        self._attempts = []
        for number, worker in enumerate(workers, 1):
            self._attempts += todo.attempt(worker, number, width)
        self._attempts_built_for = wanted


class RunDiff(Pager):
    """This pane opens at once with what is known, and shows the runtime's own diff when that comes."""

    def __init__(self, fleet: FleetView) -> None:
        super().__init__()
        self.fleet = fleet

    @work
    async def on_mount(self) -> None:
        session = self.fleet.session
        if session.run.alive and not session.traits.read_only:
            result = await session.send(ReadChanges())
            if result.error:
                self.app.say(result.error, "warn")

    def version(self) -> Hashable:
        run = self.fleet.run
        files_written = sum(len(agent.wrote_at) for agent in run.agents)
        return run, tuple(run.changes or ()), files_written

    def build(self) -> Sequence[Block]:
        blocks = summary.diff_blocks(self.fleet.run)
        if not blocks:
            return [[para("No change to a file is known.", "dim")]]
        return blocks

    def _patch(self) -> str:
        return "".join(change.diff for change in self.fleet.run.changes or ())

    def heading(self) -> Row:
        if self._patch():
            return phrase("The run's diff", "bold")
        return phrase("The agents' writes, without edits by shell commands", "bold")

    def whole_text(self) -> str:
        return self._patch() or super().whole_text()


class WorkerTypes(Pager):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__()
        self.fleet = fleet
        self._answer: list[Block] = []

    @work
    async def on_mount(self) -> None:
        result = await self.fleet.session.send(ListWorkerTypes())
        blocks: list[Block] = []
        for worker_type in result.value or ():
            title = line((one_line(worker_type.name), "bold"), (f"  {worker_type.origin}", "accent"))
            blocks.append([title, para(worker_type.description, "dim", phrase("  "))])
        if not blocks:
            blocks.append([para(result.error, "bad")])
        self._answer = blocks
        self.repaint()

    def version(self) -> Hashable:
        return len(self._answer)

    def build(self) -> Sequence[Block]:
        return self._answer

    def heading(self) -> Row:
        return phrase("Worker types", "bold")
