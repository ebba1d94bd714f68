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

LEAST_SECONDS = 0.025
"""Of reading, between two saves."""
READING_PER_SAVING = 4


class Save(NamedTuple):
    line: int
    lines: Lines
    plan: Plan
    logs: list[Log]
    """Those of the whole run. They only grow, so a save needs no more than their lengths."""
    offset: int
    size: int


class Rows(NamedTuple):
    """What a call changed in the todo tables."""

    todos: tuple[Todo, ...]
    new_edges: tuple[Edge, ...]


class _Loader(pickle.Unpickler):
    logs: list[Log]

    def log(self, number: int, length: int, unfinished: dict[int, Entry]) -> Log:
        return self.logs[number].as_of(length, unfinished)

    def find_class(self, module: str, name: str) -> Any:
        return self.log if module == __name__ else super().find_class(module, name)


class Moments:
    def __init__(self, record: Record) -> None:
        self.found: list[tuple[int, str]] = []
        """Each one's line, and what changes there."""
        self.troubled = array("q")
        """The numbers of those at which a problem has arisen."""
        self._record, self._plan, self._onsets = record, record.run.plan, Onsets(record.run)
        self._tables, self._changes = record.replay.tables.plan, dict[int, Plan | Rows]()
        self._repeats: set[int] = set()
        self._file = tempfile.SpooledTemporaryFile(1 << 20)  # noqa: SIM115 - see `close`
        self._saves: list[Save] = []
        self._due, self._needed = 0.0, False
        record.after_event, record.before_stretch = self._note, self._save

    def close(self) -> None:
        self._file.close()

    def _note(self, event: events.Event, is_new: bool) -> None:
        record, run, what, changed = self._record, self._record.run, "", list[str]()
        if not is_new:
            self._repeats.add(record.line)
        self._onsets.saw(event)
        if (tables := record.replay.tables.plan) is not self._tables:
            rows, edges = record.replay.touched, tables.graph.edges[len(self._tables.graph.edges) :]
            self._tables, self._changes[record.line] = tables, tables if rows is None else Rows(rows, edges)
        if run.plan is not self._plan:
            old, self._plan, changed = self._plan, run.plan, run.last_changed
            statuses = {run.plan.status(todo).replace("_", " ") if todo in old.todos else "added" for todo in changed}
            what = "the plan changed" * (run.plan.graph is not old.graph)
            what = f"{listing(changed)} {statuses.pop() if len(statuses) == 1 else 'changed'}" if changed else what
        elif isinstance(event, events.WorkerStarted | events.WorkerEnded) and event.call_id in run.workers:
            worker = run.workers[event.call_id]
            what = f"worker {worker.label} {'started' if worker.state == 'running' else worker.state}"
        if what:
            self.troubled.extend([len(self.found)] * self._onsets.arose(changed))
            self.found.append((record.line, what))
            self._needed = True

    def _save(self) -> None:
        if (start := time.process_time()) < self._due:
            return
        record, logs, saved = self._record, list[Log](), io.BytesIO()

        def reduced(log: Log) -> tuple[Any, ...]:
            logs.append(log)
            return _Loader.log, (len(logs) - 1, len(log), log.open)

        pickler = pickle.Pickler(saved, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {Log: reduced}
        pickler.dump({**vars(record.run), "memo": None, "log_store": None, "plan": None})
        if self._saves and not self._needed:  # no moment came after the last
            self._file.truncate(self._saves.pop().offset)
        offset = self._file.seek(0, io.SEEK_END)
        size = self._file.write(saved.getbuffer())
        self._saves.append(Save(record.line, copy.deepcopy(record.lines), record.run.plan, logs, offset, size))
        self._needed, now = False, time.process_time()
        self._due = now + max(LEAST_SECONDS, READING_PER_SAVING * (now - start))

    def before(self, line: int, shown: Reading | None) -> Reading:
        """A reading that stands shortly before this line: the one that is shown, if that is nearest."""
        save = self._saves[bisect_right(self._saves, line - 1, key=lambda save: save.line) - 1]
        if shown and save.line <= shown.line <= line:
            return shown
        whole, run = self._record.run, Run()
        self._file.seek(save.offset)
        loader = _Loader(io.BytesIO(self._file.read(save.size)))
        loader.logs = save.logs
        vars(run).update(loader.load(), log_store=whole.log_store, plan=save.plan)
        fold.apply(run, updates.PlanRead(whole.plan_text, whole.plan_path))

        def feed(event: events.Event) -> bool:
            if past.line not in self._repeats:
                fold.apply(run, event)
            if isinstance(change := self._changes.get(past.line), Rows):
                fold.apply(run, updates.TodosRead(run.plan.updated(*change), change.todos))
            elif change:
                fold.apply(run, updates.TodosRead(change))
            return True

        past = Reading(copy.deepcopy(save.lines), run, self._record.secrets, feed, save.line)
        return past
