"""The todos, their dependencies, and what follows from the shape of that graph alone."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

Edge = tuple[str, str]
"""A todo, and the todo that it depends on."""

MOST_CYCLES = 20


class Todo(NamedTuple):
    id: str
    title: str = ""
    description: str = ""
    status: str = "pending"


class Walk(NamedTuple):
    """What a depth-first walk of the graph finds."""

    order: list[str]
    """Each todo comes after those that it depends on, if the edges in `closing` are left aside."""
    closing: set[Edge]
    """Without these edges the graph has no cycle."""
    cycles: list[list[str]]


class Shape(NamedTuple):
    rounds: dict[str, int]
    """The earliest round of each todo that can ever start."""
    width: int
    """The most todos in one round."""
    chain: list[str]
    """The longest chain of todos in which each waits for the one before it."""


@dataclass(frozen=True)
class Graph:
    """A plan's structure. It outlives changes of status, so what is derived from it is derived once."""

    ids: tuple[str, ...] = ()
    edges: tuple[Edge, ...] = ()

    @cached_property
    def needs(self) -> dict[str, list[str]]:
        """Map each todo to those that it depends on, missing todos included."""
        needs: dict[str, list[str]] = {todo: [] for todo in self.ids}
        for todo, needed in dict.fromkeys(self.edges):
            if todo in needs:
                needs[todo].append(needed)
        return needs

    @cached_property
    def needed_by(self) -> dict[str, list[str]]:
        needed_by: dict[str, list[str]] = {todo: [] for todo in self.ids}
        for todo, needs in self.needs.items():
            for needed in needs:
                needed_by.setdefault(needed, []).append(todo)
        return needed_by

    @cached_property
    def missing(self) -> list[Edge]:
        """Return the dependencies on todos that do not exist."""
        missing = []
        for todo, needs in self.needs.items():
            missing += [(todo, needed) for needed in needs if needed not in self.needs]
        return missing

    @cached_property
    def walk(self) -> Walk:
        walk = Walk(order=[], closing=set(), cycles=[])
        seen: set[str] = set()
        for root in self.ids:
            if root not in seen:
                self._walk_from(root, seen, walk)
        walk.order.reverse()
        return walk

    def _walk_from(self, root: str, seen: set[str], walk: Walk) -> None:
        """Add to the walk all that waits for `root`. It does not recurse, because a chain can be very long."""
        seen.add(root)
        stack = [(root, iter(self.needed_by[root]))]
        depth_on_stack = {root: 0}
        while stack:
            todo, dependents = stack[-1]
            dependent = next(dependents, None)
            if dependent is None:
                walk.order.append(todo)
                stack.pop()
                del depth_on_stack[todo]
            elif dependent in depth_on_stack:
                walk.closing.add((dependent, todo))
                if len(walk.cycles) < MOST_CYCLES:
                    path = list(depth_on_stack)
                    walk.cycles.append(path[depth_on_stack[dependent] :])
            elif dependent not in seen:
                seen.add(dependent)
                depth_on_stack[dependent] = len(stack)
                stack.append((dependent, iter(self.needed_by[dependent])))

    @cached_property
    def shape(self) -> Shape:
        rounds: dict[str, int] = {}
        for todo in self.walk.order:
            needs = self.needs[todo]
            if all(needed in rounds for needed in needs):
                rounds[todo] = max((rounds[needed] + 1 for needed in needs), default=0)
        todos_in_round = Counter(rounds.values())
        width = max(todos_in_round.values(), default=0)
        return Shape(rounds, width, self._longest_chain(rounds))

    def _longest_chain(self, rounds: dict[str, int]) -> list[str]:
        chain = []
        choices = [todo for todo in self.ids if todo in rounds]
        while choices:
            latest = max(choices, key=lambda todo: rounds[todo])
            chain.append(latest)
            choices = self.needs[latest]
        chain.reverse()
        return chain

    def behind(self, todos: Iterable[str]) -> list[str]:
        """Return every todo that waits for one of these, directly or not, nearest first."""
        return _reachable(list(todos), self.needed_by)

    def before(self, todo: str) -> list[str]:
        """Return every todo that this one waits for, directly or not, nearest first."""
        return _reachable([todo], self.needs)

    def route(self, start: str, end: str) -> list[str]:
        """Return the todos from `start` to an `end` that waits for it, or nothing if it does not."""
        came_from = {start: start}
        queue = [start]
        for todo in queue:
            if todo == end:
                break
            for dependent in self.needed_by.get(todo, ()):
                if dependent not in came_from:
                    came_from[dependent] = todo
                    queue.append(dependent)
        if end not in came_from:
            return []
        route = [end]
        while route[-1] != start:
            route.append(came_from[route[-1]])
        route.reverse()
        return route


def _reachable(starts: list[str], neighbours: dict[str, list[str]]) -> list[str]:
    """Return the other todos that can be reached from these, nearest first."""
    queue = list(starts)
    seen = set(starts)
    for todo in queue:
        for neighbour in neighbours.get(todo, ()):
            if neighbour not in seen:
                seen.add(neighbour)
                queue.append(neighbour)
    return queue[len(starts) :]


@dataclass(frozen=True)
class Plan:
    todos: dict[str, Todo] = field(default_factory=dict)
    graph: Graph = field(default_factory=Graph)

    @classmethod
    def of(cls, todos: Iterable[Todo], edges: Iterable[Edge] = ()) -> "Plan":
        by_id = {todo.id: todo for todo in todos}
        return cls(by_id, Graph(tuple(by_id), tuple(edges)))

    def updated(self, todos: Iterable[Todo], new_edges: Iterable[Edge] = ()) -> "Plan":
        """Return the plan with these todos added or replaced. It keeps its graph unless that has to grow."""
        by_id = {todo.id: todo for todo in todos}
        added_ids = tuple(todo for todo in by_id if todo not in self.todos)
        added_edges = tuple(new_edges)
        graph = self.graph
        if added_ids or added_edges:
            graph = Graph(graph.ids + added_ids, graph.edges + added_edges)
        return Plan(self.todos | by_id, graph)

    def without(self, todos: Collection[str]) -> "Plan":
        """Return the plan less these todos, and less the dependencies on them."""
        if not todos:
            return self
        rows = [todo for todo in self.todos.values() if todo.id not in todos]
        return Plan.of(rows, [edge for edge in self.graph.edges if edge[0] not in todos and edge[1] not in todos])

    @cached_property
    def done(self) -> int:
        """Count the todos that are done."""
        return sum(1 for todo in self.todos.values() if todo.status == "done")

    def status(self, todo: str) -> str:
        if todo not in self.todos:
            return "missing"
        return self.todos[todo].status

    def unmet(self, todo: str) -> list[str]:
        """Return the todos that this one depends on and that are not done."""
        return [needed for needed in self.graph.needs[todo] if self.status(needed) != "done"]


def ring(cycle: list[str]) -> str:
    """Word a cycle, as in `a → b → a`. The middle of a long one is left out."""
    shown = cycle
    if len(cycle) > 12:
        shown = [*cycle[:6], "…", *cycle[-5:]]
    return " → ".join([*shown, cycle[0]])
