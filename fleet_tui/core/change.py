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
    """Where in the plan the todos that come or go stand, so that one that returns has its old place."""

    @classmethod
    def between(cls, old: Plan, new: Plan) -> "Change":
        old_edges, new_edges = set(old.graph.edges), set(new.graph.edges)
        return cls(
            tuple(todo for todo in new.todos.values() if todo.id not in old.todos),
            tuple(todo for todo in old.todos.values() if todo.id not in new.todos),
            tuple((old.todos[i], todo) for i, todo in new.todos.items() if old.todos.get(i, todo) != todo),
            tuple(edge for edge in new.graph.edges if edge not in old_edges),
            tuple(edge for edge in old.graph.edges if edge not in new_edges),
            tuple((i, n) for a, b in ((old, new), (new, old)) for n, i in enumerate(a.todos) if i not in b.todos),
        )

    def __bool__(self) -> bool:
        return any((self.added, self.removed, self.altered, self.linked, self.unlinked))

    def inverse(self) -> "Change":
        altered = tuple((b, a) for a, b in self.altered)
        return Change(self.removed, self.added, altered, self.unlinked, self.linked, self.places)

    def applied_to(self, plan: Plan) -> Plan:
        """The plan with this change, which may have been made for an earlier one."""
        gone = {todo.id for todo in self.removed}
        todos = {i: todo for i, todo in plan.todos.items() if i not in gone}
        for todo in self.added:
            if todo.id in todos:
                raise BadInput(f"There is already a todo {todo.id}.")
            todos[todo.id] = todo
        for before, after in self.altered:
            if after.id in todos:
                todos[after.id] = todos[after.id]._replace(**differences(before, after))
        kept = [edge for edge in plan.graph.edges if edge not in self.unlinked and not gone.intersection(edge)]
        new = [edge for edge in self.linked if edge not in kept and all(end in todos for end in edge)]
        rows = [todo for todo in todos.values() if todo not in self.added]
        for place, todo in sorted((dict(self.places).get(todo.id, len(todos)), todo) for todo in self.added):
            rows.insert(place, todo)
        return Plan.of(rows, kept + new)

    def lines(self) -> list[str]:
        """One line for each difference, starting with +, - or ~."""
        return [
            *(
                f"+ added the todo {t.id}: {t.title}" + (f"\n  {t.description}" if t.description else "")
                for t in self.added
            ),
            *(f"- deleted the todo {todo.id}: {todo.title}" for todo in self.removed),
            *(
                f"~ todo {after.id}: its {name} is now: {value}"
                for before, after in self.altered
                for name, value in differences(before, after).items()
            ),
            *(f"+ {todo} depends on {needed}" for todo, needed in self.linked),
            *(f"- {todo} no longer depends on {needed}" for todo, needed in self.unlinked),
        ]

    def brief(self) -> str:
        counts = [("+", len(self.added)), ("−", len(self.removed)), ("~", len(self.altered))]
        return ", ".join(sign + plural(count, "todo") for sign, count in counts if count)


def differences(before: Todo, after: Todo) -> dict[str, str]:
    return {name: getattr(after, name) for name in _FIELDS if getattr(before, name) != getattr(after, name)}


def text_diff(old: str, new: str) -> str:
    return "\n".join(list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=2, lineterm=""))[2:])


def saving(plan: Plan, old: Todo | None, new: Todo, needs: list[str]) -> Change:
    """The change that stores a new or edited todo. With no id, it gets one from its title. A new cycle is refused."""
    if not new.title.strip():
        raise BadInput("A todo needs a title.")
    new = new._replace(id=new.id or _free_id(plan, new.title))
    had = plan.graph.needs.get(old.id, []) if old else []
    for needed in needs:
        if needed not in plan.todos and needed != new.id and needed not in had:
            near = difflib.get_close_matches(needed, plan.todos, n=1)
            raise BadInput(f"There is no todo {needed}." + (f" Did you mean {near[0]}?" if near else ""))
        itself = old.id if old else new.id
        if needed not in had and (cycle := plan.graph.route(itself, itself if needed == new.id else needed)):
            raise BadInput(f"That would make a cycle: {ring(cycle)}")
    if old and old.id == new.id:
        linked = tuple((new.id, needed) for needed in needs if needed not in had)
        unlinked = tuple((new.id, needed) for needed in had if needed not in needs)
        return Change(altered=((old, new),) if old != new else (), linked=linked, unlinked=unlinked)
    replaced = deleting(plan, old.id) if old else Change()
    waiting = plan.graph.needed_by.get(old.id, []) if old else []
    linked = (*((new.id, needed) for needed in needs), *((todo, new.id) for todo in waiting))
    return Change((new,), replaced.removed, linked=linked, unlinked=replaced.unlinked)


def deleting(plan: Plan, todo: str) -> Change:
    return Change(removed=(plan.todos[todo],), unlinked=tuple(edge for edge in plan.graph.edges if todo in edge))


def dropping(plan: Plan, todos: Iterable[str]) -> Change:
    """Without these todos, and with what waited for them waiting for what they waited for."""
    gone, needs = set(todos), dict[str, list[str]]()
    for todo in plan.graph.walk.order:
        needs[todo] = list(
            dict.fromkeys(
                one for need in plan.graph.needs[todo] for one in (needs.get(need, []) if need in gone else [need])
            )
        )
    kept = [todo for todo in plan.todos.values() if todo.id not in gone]
    return Change.between(plan, Plan.of(kept, ((todo.id, need) for todo in kept for need in needs[todo.id])))


def marking(plan: Plan, status: str, *todos: str) -> Change:
    return Change(altered=tuple((plan.todos[todo], plan.todos[todo]._replace(status=status)) for todo in todos))


def slug(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower())[:4])[:32] or "todo"


def _free_id(plan: Plan, title: str) -> str:
    stem = slug(title)
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(plan.todos) + 2))
    return next(candidate for candidate in candidates if candidate not in plan.todos)
