"""The moments at which a record's state changes, and a quick way back to each.

While the log is first read, the run is saved now and then. A moment is reached from the last save before it.
"""

import copy
import io
import pickle
import tempfile
import time
from array import array
from bisect import bisect_right
from typing import Any, NamedTuple

from fleet_tui.core import events, fold, updates
from fleet_tui.core.log import Entry, Log
from fleet_tui.core.onsets import Onsets
from fleet_tui.core.plan import Edge, Plan, Todo
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing
from fleet_tui.session.folder.lines import Lines
from fleet_tui.session.folder.record import Reading, Record

LEAST_SECONDS = 0.05
"""The log is read for at least this long between two saves."""
READING_PER_SAVING = 20
"""It is also read for at least this many times as long as the last save took."""


class Save(NamedTuple):
    line: int
    lines: Lines
    plan: Plan
    logs: list[Log]
    """The logs of the whole run. They only grow, so a save needs no more than their lengths."""
    offset: int
    """Where the rest of the run lies in the file of saves."""
    size: int


class Rows(NamedTuple):
    """What a call changed in the todo tables."""

    todos: tuple[Todo, ...]
    new_edges: tuple[Edge, ...]


def _pickled(run: Run) -> tuple[bytes, list[Log]]:
    """Return the run's fields as a pickle, and the logs that the pickle refers to by their numbers."""
    logs: list[Log] = []

    def refer_to(log: Log) -> tuple[Any, ...]:
        logs.append(log)
        return _Loader.log, (len(logs) - 1, len(log), log.open)

    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {Log: refer_to}
    pickler.dump({**vars(run), "memo": None, "log_store": None, "plan": None})
    return buffer.getvalue(), logs


class _Loader(pickle.Unpickler):
    def __init__(self, pickled: bytes, logs: list[Log]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._logs = logs

    def log(self, number: int, length: int, unfinished: dict[int, Entry]) -> Log:
        return self._logs[number].as_of(length, unfinished)

    def find_class(self, module: str, name: str) -> Any:
        if module == __name__:
            return self.log
        return super().find_class(module, name)


class Moments:
    """Observes a record while it is first read."""

    def __init__(self, record: Record) -> None:
        self.found: list[tuple[int, str]] = []
        """The line of each moment, and what changes there."""
        self.troubled = array("q")
        """The indexes of the moments at which a problem has arisen."""
        self._record = record
        self._onsets = Onsets(record.run)
        self._last_plan = record.run.plan
        self._last_tables = record.replay.tables.plan
        self._table_changes: dict[int, Plan | Rows] = {}
        """What each line changed in the todo tables, so that its SQL need not run again."""
        self._repeated_lines: set[int] = set()
        self._file = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115 - see `close`
        self._saves: list[Save] = []
        self._next_save_at = 0.0
        self._last_save_is_needed = False
        """Whether a moment has come after the last save."""
        record.subscribe(self)

    def close(self) -> None:
        self._file.close()

    # Finding the moments

    def after_event(self, event: events.Event, is_new: bool) -> None:
        run = self._record.run
        if not is_new:
            self._repeated_lines.add(self._record.line)
        self._onsets.saw(event)
        if self._record.replay.tables.plan is not self._last_tables:
            self._note_table_change()
        if run.plan is not self._last_plan:
            description = _describe_plan_change(self._last_plan, run.plan, run.last_changed)
            self._last_plan = run.plan
            if description:
                self._add_moment(description, run.last_changed)
        elif type(event) is events.WorkerStarted or type(event) is events.WorkerEnded:
            self._add_moment_of_worker(event.call_id)

    def _add_moment_of_worker(self, call_id: str) -> None:
        if worker := self._record.run.workers.get(call_id):
            state = "started" if worker.state == "running" else worker.state
            self._add_moment(f"worker {worker.label} {state}", [])

    def _note_table_change(self) -> None:
        replay = self._record.replay
        tables = replay.tables.plan
        if replay.touched is None:
            self._table_changes[self._record.line] = tables
        else:
            new_edges = tables.graph.edges[len(self._last_tables.graph.edges) :]
            self._table_changes[self._record.line] = Rows(replay.touched, new_edges)
        self._last_tables = tables

    def _add_moment(self, description: str, changed_todos: list[str]) -> None:
        if self._onsets.arose(changed_todos):
            self.troubled.append(len(self.found))
        self.found.append((self._record.line, description))
        self._last_save_is_needed = True

    # Saving the run

    def before_chunk(self) -> None:
        started = time.perf_counter()
        if started < self._next_save_at:
            return
        self._save()
        ended = time.perf_counter()
        self._next_save_at = ended + max(LEAST_SECONDS, READING_PER_SAVING * (ended - started))

    def _save(self) -> None:
        record = self._record
        pickled, logs = _pickled(record.run)
        if self._saves and not self._last_save_is_needed:
            self._file.truncate(self._saves.pop().offset)
        offset = self._file.seek(0, io.SEEK_END)
        size = self._file.write(pickled)
        self._saves.append(Save(record.line, copy.deepcopy(record.lines), record.run.plan, logs, offset, size))
        self._last_save_is_needed = False

    # Going back

    def before(self, line: int, shown: Reading | None) -> Reading:
        """Return a reading that stands shortly before this line. That is the one that is shown, if it is nearest."""
        saves_before = bisect_right(self._saves, line - 1, key=lambda save: save.line)
        save = self._saves[saves_before - 1]
        if shown and save.line <= shown.line <= line:
            return shown
        run = self._load(save)

        def feed(event: events.Event) -> bool:
            self._fold_again(run, event, past.line)
            return True

        past = Reading(copy.deepcopy(save.lines), run, self._record.secrets, feed, save.line)
        return past

    def _load(self, save: Save) -> Run:
        whole = self._record.run
        self._file.seek(save.offset)
        fields = _Loader(self._file.read(save.size), save.logs).load()
        run = Run()
        vars(run).update(fields, log_store=whole.log_store, plan=save.plan)
        fold.apply(run, updates.PlanRead(whole.plan_text, whole.plan_path))
        return run

    def _fold_again(self, run: Run, event: events.Event, line: int) -> None:
        if line not in self._repeated_lines:
            fold.apply(run, event)
        change = self._table_changes.get(line)
        if isinstance(change, Rows):
            fold.apply(run, updates.TodosRead(run.plan.updated(change.todos, change.new_edges), change.todos))
        elif change:
            fold.apply(run, updates.TodosRead(change))


def _describe_plan_change(old: Plan, new: Plan, changed_todos: list[str]) -> str:
    """Say what has changed. The text is empty if the change is not worth a moment."""
    if not changed_todos:
        return "" if new.graph is old.graph else "the plan changed"
    statuses = set()
    for todo in changed_todos:
        if todo in old.todos:
            statuses.add(new.status(todo).replace("_", " "))
        else:
            statuses.add("added")
    change = statuses.pop() if len(statuses) == 1 else "changed"
    return f"{listing(changed_todos)} {change}"
