"""The difference between two plans: what the user edits, undoes, compares and tells the agent of."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from fleet_tui.core.errors import BadInput
from fleet_tui.core.plan import Edge, Plan, Todo, ring
from fleet_tui.core.text import plural

_FIELDS = ("title", "description", "status")


@dataclass(frozen=True)
class Change:
    added: tuple[Todo, ...] = ()
    removed: tuple[Todo, ...] = ()
    altered: tuple[tuple[Todo, Todo], ...] = ()
    linked: tuple[Edge, ...] = ()
    unlinked: tuple[Edge, ...] = ()
    places: tuple[tuple[str, int], ...] = field(default=(), compare=False)
    """The positions of the todos that come or go are kept, so that one that returns has its old place."""

    @classmethod
    def between(cls, old: Plan, new: Plan) -> "Change":
        old_edges = set(old.graph.edges)
        new_edges = set(new.graph.edges)
        in_both = [(old.todos[todo.id], todo) for todo in new.todos.values() if todo.id in old.todos]
        return cls(
            added=tuple(todo for todo in new.todos.values() if todo.id not in old.todos),
            removed=tuple(todo for todo in old.todos.values() if todo.id not in new.todos),
            altered=tuple((before, after) for before, after in in_both if before != after),
            linked=tuple(edge for edge in new.graph.edges if edge not in old_edges),
            unlinked=tuple(edge for edge in old.graph.edges if edge not in new_edges),
            places=_places_only_in(old, new) + _places_only_in(new, old),
        )

    def __bool__(self) -> bool:
        return any((self.added, self.removed, self.altered, self.linked, self.unlinked))

    def inverse(self) -> "Change":
        return Change(
            added=self.removed,
            removed=self.added,
            altered=tuple((after, before) for before, after in self.altered),
            linked=self.unlinked,
            unlinked=self.linked,
            places=self.places,
        )

    def applied_to(self, plan: Plan) -> Plan:
        """Return the plan with this change, which may have been made for an earlier version of it."""
        removed_ids = {todo.id for todo in self.removed}
        todos = {todo.id: todo for todo in plan.todos.values() if todo.id not in removed_ids}
        for todo in self.added:
            if todo.id in todos:
                raise BadInput(f"There is already a todo {todo.id}.")
            todos[todo.id] = todo
        for before, after in self.altered:
            if after.id in todos:
                todos[after.id] = todos[after.id]._replace(**differences(before, after))

        kept_edges = [edge for edge in plan.graph.edges if edge not in self.unlinked and removed_ids.isdisjoint(edge)]
        new_edges = [edge for edge in self.linked if edge not in kept_edges and all(end in todos for end in edge)]
        return Plan.of(self._in_order(todos), kept_edges + new_edges)

    def _in_order(self, todos: dict[str, Todo]) -> list[Todo]:
        """Put each added todo in its place among the others, or at the end if it has none."""
        places = dict(self.places)
        placed = [(places.get(todo.id, len(todos)), todo) for todo in self.added]
        ordered = [todo for todo in todos.values() if todo not in self.added]
        for place, todo in sorted(placed):
            ordered.insert(place, todo)
        return ordered

    def lines(self) -> list[str]:
        """Return one line for each difference, starting with +, - or ~."""
        lines = []
        for todo in self.added:
            line = f"+ added the todo {todo.id}: {todo.title}"
            if todo.description:
                line += f"\n  {todo.description}"
            lines.append(line)
        for todo in self.removed:
            lines.append(f"- deleted the todo {todo.id}: {todo.title}")
        for before, after in self.altered:
            for name, value in differences(before, after).items():
                lines.append(f"~ todo {after.id}: its {name} is now: {value}")
        for dependent, needed in self.linked:
            lines.append(f"+ {dependent} depends on {needed}")
        for dependent, needed in self.unlinked:
            lines.append(f"- {dependent} no longer depends on {needed}")
        return lines

    def brief(self) -> str:
        """Count the changed todos, as in `+2 todos, ~1 todo`."""
        counts = {"+": len(self.added), "−": len(self.removed), "~": len(self.altered)}
        return ", ".join(sign + plural(count, "todo") for sign, count in counts.items() if count)


def _places_only_in(plan: Plan, other: Plan) -> tuple[tuple[str, int], ...]:
    """Return the id and the position of each todo that the other plan does not have."""
    return tuple((todo, place) for place, todo in enumerate(plan.todos) if todo not in other.todos)


def differences(before: Todo, after: Todo) -> dict[str, str]:
    """Return the new value of each field that has changed."""
    return {name: getattr(after, name) for name in _FIELDS if getattr(before, name) != getattr(after, name)}


def text_diff(old: str, new: str) -> str:
    """Return a unified diff, without the two lines that would name the files."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))
    return "\n".join(lines[2:])


def saving(plan: Plan, old: Todo | None, new: Todo, needs: list[str]) -> Change:
    """Return the change that stores a new or edited todo. One with no id gets an id from its title."""
    if not new.title.strip():
        raise BadInput("A todo needs a title.")
    if not new.id:
        new = new._replace(id=free_id(plan, slug(new.title)))
    old_needs = plan.graph.needs.get(old.id, []) if old else []
    added_needs = [needed for needed in needs if needed not in old_needs]
    for needed in added_needs:
        _refuse_bad_dependency(plan, old, new, needed)

    linked = tuple((new.id, needed) for needed in added_needs)
    if old is None:
        return Change(added=(new,), linked=linked)
    if old.id != new.id:
        return _renaming(plan, old, new, needs)
    altered = ((old, new),) if old != new else ()
    unlinked = tuple((new.id, needed) for needed in old_needs if needed not in needs)
    return Change(altered=altered, linked=linked, unlinked=unlinked)


def _refuse_bad_dependency(plan: Plan, old: Todo | None, new: Todo, needed: str) -> None:
    """Refuse a new dependency on a todo that does not exist, or one that would make a cycle."""
    # The graph still knows an edited todo by its old id.
    id_in_graph = old.id if old else new.id
    if needed == new.id:
        needed = id_in_graph
    elif needed not in plan.todos:
        message = f"There is no todo {needed}."
        if close_matches := difflib.get_close_matches(needed, plan.todos, n=1):
            message += f" Did you mean {close_matches[0]}?"
        raise BadInput(message)
    if cycle := plan.graph.route(id_in_graph, needed):
        raise BadInput(f"That would make a cycle: {ring(cycle)}")


def _renaming(plan: Plan, old: Todo, new: Todo, needs: list[str]) -> Change:
    """Return the change that replaces a todo by one with another id. What waited for the old waits for the new."""
    deletion = deleting(plan, old.id)
    linked = [(new.id, needed) for needed in needs]
    linked += [(dependent, new.id) for dependent in plan.graph.needed_by.get(old.id, [])]
    return Change(added=(new,), removed=deletion.removed, linked=tuple(linked), unlinked=deletion.unlinked)


def deleting(plan: Plan, todo: str) -> Change:
    """Return the change that removes a todo, and every dependency to it or from it."""
    edges = tuple(edge for edge in plan.graph.edges if todo in edge)
    return Change(removed=(plan.todos[todo],), unlinked=edges)


def dropping(plan: Plan, todos: Iterable[str]) -> Change:
    """Return the change that removes these todos. What waited for one of them then waits for what that waited for."""
    dropped = set(todos)
    needs: dict[str, list[str]] = {}
    for todo in plan.graph.walk.order:
        remaining = []
        for needed in plan.graph.needs[todo]:
            if needed in dropped:
                remaining += needs.get(needed, [])
            else:
                remaining.append(needed)
        needs[todo] = list(dict.fromkeys(remaining))
    kept = [todo for todo in plan.todos.values() if todo.id not in dropped]
    edges = [(todo.id, needed) for todo in kept for needed in needs[todo.id]]
    return Change.between(plan, Plan.of(kept, edges))


def marking(plan: Plan, status: str, *todos: str) -> Change:
    """Return the change that gives these todos a status."""
    rows = [plan.todos[todo] for todo in todos]
    return Change(altered=tuple((row, row._replace(status=status)) for row in rows))


def slug(title: str) -> str:
    """Make an id from the first words of a title."""
    words = re.findall(r"\w+", title.lower())
    if not words:
        return "todo"
    return "-".join(words[:4])[:32]


def free_id(plan: Plan, stem: str) -> str:
    candidate = stem
    number = 1
    while candidate in plan.todos:
        number += 1
        candidate = f"{stem}-{number}"
    return candidate
