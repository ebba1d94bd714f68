"""Whether a problem has just arisen, asked again and again while a long record is read.

Finding all problems each time would cost the square of a run's size. So the usual finders are shown a small run, which
has only the workers and todos that have changed since the last time, and those that they share a todo or a file with.
"""

import copy
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from fleet_tui.core import events, problems, tools
from fleet_tui.core.edits import History
from fleet_tui.core.plan import Graph, Plan
from fleet_tui.core.problems import Scene
from fleet_tui.core.state import Agent, Run

MOST_BESIDE = 32
"""Of the workers that run together and write one file."""
_NO_GRAPH, _NO_HISTORY = Graph(), History()


class Onsets:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._heard: dict[str | None, None] = {}
        self._running: dict[Agent, None] = {}
        self._attempts: dict[str, list[Agent]] = defaultdict(list)
        self._writers: dict[str, list[Agent]] = defaultdict(list)
        self._unattended: set[str] = set()
        """Todos in progress with no running worker, which become a problem when the parent moves on."""
        self._known: dict[str | None, set[object]] = defaultdict(set)
        """The keys of each todo's problems. Under None are those that count only once."""
        self._places: dict[str, int] = {}
        self._graph, self._in_order, self._parent_at = run.plan.graph, True, (0.0, 0.0, False)
        self._workers = self._refusals = self._wipes = 0

    def saw(self, event: events.Event) -> None:
        self._heard[event.parent_call or event.agent_id] = None
        if isinstance(event, events.WorkerEnded) or (isinstance(event, events.ToolEnded) and not event.parent_call):
            self._heard[event.call_id] = None
        elif isinstance(event, events.SessionStarted | events.SessionClosed):
            self._heard |= dict.fromkeys(worker.id for worker in self._running)

    def arose(self, changed: Iterable[str]) -> bool:
        """Since the last call. `changed` are the todos whose status has been set since."""
        may_have_broken = self._may_have_broken()  # first, for it notes each todo's place
        scene, whole = self._scene(set(changed)), Scene(self._run, {}, True)
        found = [problem for finder in problems.FINDERS for problem in finder(scene)]
        lasting = [problem for problem in found if problem.kind == "file_collision"]
        if may_have_broken:
            lasting += problems.broken_plan(whole)
        if self._wipes != self._run.history.wipes:
            self._wipes = self._run.history.wipes
            lasting += problems.work_lost(whole)
        new = any(all(one.key not in self._known[todo] for todo in (None, one.todo)) for one in found + lasting)
        for todo in scene.run.plan.todos:
            self._known[todo] = set()
        for problem in found:
            self._known[problem.todo].add(problem.key)
            self._unattended.difference_update([problem.todo] * (problem.kind == "orphaned"))
        self._known[None].update(problem.key for problem in lasting)
        return new

    def _stirred(self) -> list[Agent]:
        run = self._run
        new = [*islice(reversed(run.workers.values()), len(run.workers) - self._workers)][::-1]
        heard = (run.workers.get(name) or run.by_runtime_id.get(name) for name in self._heard if name)
        stirred = list(dict.fromkeys([*new, *filter(None, heard)]))
        self._heard, self._workers = {}, len(run.workers)
        for worker in stirred:
            self._running.pop(worker, None)
            self._running |= dict.fromkeys([worker] * (worker.state == "running"))
            for todo in worker.link.todos:
                self._attempts[todo] += [worker] * (worker not in self._attempts[todo])
        return stirred

    def _beside(self, worker: Agent) -> list[Agent]:
        """Those that wrote one of its files lately."""
        found = []
        for writers in (self._writers[tools.identity(path, self._run.cwd)] for path in worker.tried):
            writers[:] = [*(one for one in writers[-MOST_BESIDE:] if one is not worker), worker]
            found += [one for one in writers if one.ended is None or one.ended > worker.started]
        return found

    def _scene(self, todos: set[str]) -> Scene:
        run, stirred, part = self._run, self._stirred(), copy.copy(self._run)
        part.refusals, self._refusals = run.refusals[self._refusals :], len(run.refusals)
        running = run.alive and (run.parent.in_turn or not run.settled or bool(self._running))
        if self._parent_at != (now := (run.moved_on_at, run.rested_at, running)):
            self._parent_at, todos = now, todos | self._unattended
        todos.update(todo for refusal in part.refusals for todo in refusal.link.todos)
        workers = [*stirred, *(one for worker in stirred for one in self._beside(worker)), *islice(self._running, 1)]
        todos.update(todo for worker in workers for todo in worker.link.todos)
        attempts = {todo: [one for one in self._attempts[todo] if todo in one.link.todos] for todo in todos}
        for todo, tries in attempts.items():
            idle = run.plan.status(todo) == "in_progress" and not any(one.state == "running" for one in tries)
            (self._unattended.add if idle else self._unattended.discard)(todo)
        part.workers = {one.id: one for one in workers if all(one in attempts[todo] for todo in one.link.todos)}
        known = sorted((todo for todo in todos if todo in run.plan.todos), key=lambda todo: self._places.get(todo, 0))
        part.plan = Plan({todo: run.plan.todos[todo] for todo in known}, _NO_GRAPH)
        part.history = _NO_HISTORY
        return Scene(part, {todo: tries for todo, tries in attempts.items() if tries}, running)

    def _may_have_broken(self) -> bool:
        """No plan has a cycle or a gap while each of its edges leads to a todo that was there earlier."""
        old, new = self._graph, self._run.plan.graph
        if new is old:
            return False
        if new.ids[: len(old.ids)] != old.ids or new.edges[: len(old.edges)] != old.edges:
            old, self._places, self._in_order = _NO_GRAPH, {}, True
        self._graph, places = new, self._places
        places.update((todo, place) for place, todo in enumerate(new.ids[len(old.ids) :], len(old.ids)))
        added = new.edges[len(old.edges) :]
        self._in_order &= all(places.get(needed, len(places)) < places.get(todo, 0) for todo, needed in added)
        return not self._in_order
