"""The todos, their dependencies, and what follows from the shape of that graph alone."""

from collections import Counter
from collections.abc import Iterable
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
    order: list[str]
    """Every todo, each after those that it depends on, leaving `closing` aside."""
    closing: set[Edge]
    """Edges without which the graph has no cycle."""
    cycles: list[list[str]]


class Shape(NamedTuple):
    rounds: dict[str, int]
    """The earliest round of each todo that can ever start."""
    width: int
    chain: list[str]


@dataclass(frozen=True)
class Graph:
    """A plan's structure. It outlives changes of status, so what is derived from it is derived once."""

    ids: tuple[str, ...] = ()
    edges: tuple[Edge, ...] = ()

    @cached_property
    def needs(self) -> dict[str, list[str]]:
        """What each todo depends on, missing todos included."""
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
        return [(todo, needed) for todo, needs in self.needs.items() for needed in needs if needed not in self.needs]

    @cached_property
    def walk(self) -> Walk:
        walk = Walk([], set(), [])
        seen: set[str] = set()
        for root in self.ids:
            if root in seen:
                continue
            seen.add(root)
            path, stack = {root: 0}, [(root, iter(self.needed_by[root]))]
            while stack:
                todo, rest = stack[-1]
                after = next(rest, None)
                if after is None:
                    walk.order.append(todo)
                    del path[todo], stack[-1]
                elif after in path:
                    walk.closing.add((after, todo))
                    if len(walk.cycles) < MOST_CYCLES:
                        walk.cycles.append(list(path)[path[after] :])
                elif after not in seen:
                    seen.add(after)
                    path[after] = len(stack)
                    stack.append((after, iter(self.needed_by[after])))
        walk.order.reverse()
        return walk

    @cached_property
    def shape(self) -> Shape:
        rounds: dict[str, int] = {}
        for todo in self.walk.order:
            if all(needed in rounds for needed in self.needs[todo]):
                rounds[todo] = max((rounds[needed] + 1 for needed in self.needs[todo]), default=0)
        chain: list[str] = []
        choices = [todo for todo in self.ids if todo in rounds]
        while choices:
            chain.append(max(choices, key=rounds.__getitem__))
            choices = self.needs[chain[-1]]
        return Shape(rounds, max(Counter(rounds.values()).values(), default=0), chain[::-1])

    def behind(self, todos: Iterable[str]) -> list[str]:
        """Every todo that waits for one of these, directly or not, nearest first."""
        queue = list(todos)
        seen, start = set(queue), len(queue)
        for todo in queue:
            for after in self.needed_by.get(todo, ()):
                if after not in seen:
                    seen.add(after)
                    queue.append(after)
        return queue[start:]

    def before(self, todo: str) -> list[str]:
        """Every todo that this one waits for, directly or not, nearest first."""
        queue, seen = [todo], {todo}
        for one in queue:
            new = [needed for needed in self.needs.get(one, ()) if needed not in seen]
            seen.update(new)
            queue += new
        return queue[1:]

    def route(self, start: str, end: str) -> list[str]:
        """The todos from `start` to an `end` that waits for it, or nothing if it does not."""
        came_from, queue = {start: start}, [start]
        for todo in queue:
            if todo == end:
                route = [end]
                while route[-1] != start:
                    route.append(came_from[route[-1]])
                return route[::-1]
            for after in self.needed_by.get(todo, ()):
                if after not in came_from:
                    came_from[after] = todo
                    queue.append(after)
        return []


@dataclass(frozen=True)
class Plan:
    todos: dict[str, Todo] = field(default_factory=dict)
    graph: Graph = field(default_factory=Graph)

    @classmethod
    def of(cls, todos: Iterable[Todo], edges: Iterable[Edge] = ()) -> "Plan":
        by_id = {todo.id: todo for todo in todos}
        return cls(by_id, Graph(tuple(by_id), tuple(edges)))

    def updated(self, todos: Iterable[Todo], new_edges: Iterable[Edge] = ()) -> "Plan":
        rows, edges, graph = {todo.id: todo for todo in todos}, tuple(new_edges), self.graph
        new = tuple(todo for todo in rows if todo not in self.todos)
        return Plan(self.todos | rows, Graph(graph.ids + new, graph.edges + edges) if new or edges else graph)

    @cached_property
    def done(self) -> int:
        return sum(todo.status == "done" for todo in self.todos.values())

    def status(self, todo: str) -> str:
        return self.todos[todo].status if todo in self.todos else "missing"

    def unmet(self, todo: str) -> list[str]:
        return [needed for needed in self.graph.needs[todo] if self.status(needed) != "done"]


def ring(cycle: list[str]) -> str:
    shown = cycle if len(cycle) <= 12 else [*cycle[:6], "…", *cycle[-5:]]
    return " → ".join([*shown, cycle[0]])
