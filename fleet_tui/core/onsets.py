"""Says whether a problem has just arisen, again and again while a long record is read.

Finding all problems each time would cost the square of a run's size. So the usual finders are shown a small run, which
has only the workers and todos that have changed since the last time, and those that they share a todo or a file with.
"""

import copy
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from fleet_tui.core import events, problems, tools
from fleet_tui.core.agents import Agent
from fleet_tui.core.edits import History
from fleet_tui.core.phase import phase_of
from fleet_tui.core.plan import Graph, Plan
from fleet_tui.core.problems import Problem, Scene
from fleet_tui.core.problems.branch import head_moved, not_recorded
from fleet_tui.core.problems.files import work_lost
from fleet_tui.core.problems.todos import broken_plan
from fleet_tui.core.state import Run

MOST_BESIDE = 32
"""Only this many of the workers that run together and write one file are looked at."""
_ABOUT_OTHERS = {events.WorkerEnded, events.ToolEnded, events.SessionStarted, events.SessionClosed}
"""These events can change other agents than the one that they come from."""
_NO_GRAPH = Graph()
_NO_HISTORY = History()


class Onsets:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._heard_from: dict[str | None, None] = {}
        self._running: dict[Agent, None] = {}
        self._attempts: dict[str, list[Agent]] = defaultdict(list)
        self._writers: dict[str, list[Agent]] = defaultdict(list)
        self._unattended: set[str] = set()
        """These todos are in progress with no running worker, and become a problem when the parent moves on."""
        self._known: dict[str | None, set[object]] = defaultdict(set)
        """It has the keys of each todo's problems. Under None are those that count only once."""
        self._places: dict[str, int] = {}
        self._graph = run.plan.graph
        self._is_in_order = True
        self._parents_progress = (0.0, 0.0, False)
        self._workers_seen = 0
        self._refusals_seen = 0
        self._mishaps_seen = (0, 0, 0)

    def saw(self, event: events.Event) -> None:
        self._heard_from[event.parent_call or event.agent_id] = None
        if type(event) not in _ABOUT_OTHERS:  # For these classes `isinstance` is slow, and every event comes by.
            return
        if isinstance(event, events.WorkerEnded) or (isinstance(event, events.ToolEnded) and not event.parent_call):
            self._heard_from[event.call_id] = None
        elif not isinstance(event, events.ToolEnded):
            self._heard_from |= dict.fromkeys(worker.id for worker in self._running)

    def arose(self, changed: Iterable[str]) -> bool:
        """Say whether a problem has arisen since the last call. `changed` has the todos whose status was set since."""
        may_have_broken = self._may_have_broken()  # This comes first, for it notes each todo's place.
        scene = self._scene(set(changed))
        found = [problem for finder in problems.FINDERS for problem in finder(scene)]
        lasting = [problem for problem in found if problem.kind == "file_collision"]
        whole = Scene(self._run, {}, True)
        if may_have_broken:
            lasting += broken_plan(whole)
        history = self._run.history
        mishaps = (history.wipes, len(history.moves), len(history.unrecorded))
        if mishaps != self._mishaps_seen:
            self._mishaps_seen = mishaps
            lasting += [*work_lost(whole), *head_moved(whole), *not_recorded(whole)]
        has_arisen = any(self._is_new(problem) for problem in found + lasting)
        for todo in scene.run.plan.todos:
            self._known[todo] = set()
        for problem in found:
            self._known[problem.todo].add(problem.key)
            if problem.kind == "orphaned" and problem.todo is not None:
                self._unattended.discard(problem.todo)
        self._known[None].update(problem.key for problem in lasting)
        return has_arisen

    def _is_new(self, problem: Problem) -> bool:
        return problem.key not in self._known[None] and problem.key not in self._known[problem.todo]

    def _changed_workers(self) -> list[Agent]:
        """Return the workers that are new or have been heard from, and note how they stand."""
        run = self._run
        newest_first = list(islice(reversed(run.workers.values()), len(run.workers) - self._workers_seen))
        heard = [run.workers.get(name) or run.by_runtime_id.get(name) for name in self._heard_from if name]
        changed = list(dict.fromkeys([*reversed(newest_first), *filter(None, heard)]))
        self._heard_from = {}
        self._workers_seen = len(run.workers)
        for worker in changed:
            self._running.pop(worker, None)
            if worker.state == "running":
                self._running[worker] = None
            for todo in worker.link.todos:
                if worker not in self._attempts[todo]:
                    self._attempts[todo].append(worker)
        return changed

    def _beside(self, worker: Agent) -> list[Agent]:
        """Return the workers that wrote one of its files lately."""
        found = []
        for path in worker.tried:
            identity = tools.identity(path, self._run.cwd)
            others = [other for other in self._writers[identity][-MOST_BESIDE:] if other is not worker]
            self._writers[identity] = [*others, worker]
            found += [one for one in self._writers[identity] if one.ended is None or one.ended > worker.started]
        return found

    def _scene(self, todos: set[str]) -> Scene:
        run = self._run
        changed = self._changed_workers()
        new_refusals = run.refusals[self._refusals_seen :]
        self._refusals_seen = len(run.refusals)
        running = phase_of(run, self._running, checking=False) != "ended"
        parents_progress = (run.moved_on_at, run.rested_at, running)
        if parents_progress != self._parents_progress:
            self._parents_progress = parents_progress
            todos |= self._unattended
        beside = [other for worker in changed for other in self._beside(worker)]
        workers = [*changed, *beside, *islice(self._running, 1)]
        todos.update(todo for refusal in new_refusals for todo in refusal.link.todos)
        todos.update(todo for worker in workers for todo in worker.link.todos)
        attempts = {todo: self._attempts_at(todo) for todo in todos}

        part = copy.copy(run)
        part.refusals = new_refusals
        part.workers = {one.id: one for one in workers if all(one in attempts[todo] for todo in one.link.todos)}
        ids = sorted((todo for todo in todos if todo in run.plan.todos), key=lambda todo: self._places.get(todo, 0))
        part.plan = Plan({todo: run.plan.todos[todo] for todo in ids}, _NO_GRAPH)
        part.history = _NO_HISTORY
        part.removed = {}
        return Scene(part, {todo: tries for todo, tries in attempts.items() if tries}, running)

    def _attempts_at(self, todo: str) -> list[Agent]:
        """Return the todo's workers, and note whether it is left unattended."""
        workers = [worker for worker in self._attempts[todo] if todo in worker.link.todos]
        is_attended = any(worker.state == "running" for worker in workers)
        if self._run.plan.status(todo) == "in_progress" and not is_attended:
            self._unattended.add(todo)
        else:
            self._unattended.discard(todo)
        return workers

    def _may_have_broken(self) -> bool:
        """No plan has a cycle or a gap while each of its edges leads to a todo that was there earlier."""
        old = self._graph
        new = self._run.plan.graph
        if new is old:
            return False
        self._graph = new
        has_only_grown = new.ids[: len(old.ids)] == old.ids and new.edges[: len(old.edges)] == old.edges
        if not has_only_grown:
            old = _NO_GRAPH
            self._places = {}
            self._is_in_order = True
        for place in range(len(old.ids), len(new.ids)):
            self._places[new.ids[place]] = place
        for todo, needed in new.edges[len(old.edges) :]:
            if self._places.get(needed, len(self._places)) >= self._places.get(todo, 0):
                self._is_in_order = False
        return not self._is_in_order
