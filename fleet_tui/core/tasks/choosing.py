"""Decides which of a task file's todos are run: the part that the user has chosen, less what is held back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fleet_tui.core.errors import BadInput
from fleet_tui.core.plan import Plan
from fleet_tui.core.tasks.items import Item, every, todos_in
from fleet_tui.core.text import listing, one_line, plural


class Choice(NamedTuple):
    plan: Plan
    held: list[str]
    notes: list[str]
    title: str
    """It is that of the one task or group that was chosen, or else empty."""


def choose(whole: Plan, items: list[Item], part: Sequence[str], held_as: Mapping[str, str]) -> Choice:
    """`held_as` has the status of each todo that cannot be worked on. The user overrules it by naming the todo."""
    plan = whole
    notes = []
    all_items = every(items)
    named = [item for name in part for item in _items_named(name, all_items)]
    if part:
        chosen = {todo.id for todo in todos_in(named)}
        needed = _open_todos_reached(whole, chosen, whole.graph.needs)
        plan = whole.without(whole.todos.keys() - chosen - set(needed))
        notes.append(_note_on_part(part, needed, plan, whole))

    typed = {name.casefold() for name in part}
    held = [todo for todo in held_as if todo in plan.todos and todo.casefold() not in typed]
    waiting = _open_todos_reached(plan, held, plan.graph.needed_by)
    if held:
        statuses = listing((f"{todo} ({one_line(held_as[todo], 30)})" for todo in held), 12)
        notes.append(f"Not run because of their status: {statuses}. To run one all the same, name it with --only.")
    if waiting:
        notes.append(f"Not run because they wait for one of those: {listing(waiting, 12)}.")
    title = named[0].title if len(named) == 1 else ""
    return Choice(plan.without({*held, *waiting}), held + waiting, notes, title)


def _items_named(name: str, items: list[Item]) -> list[Item]:
    """Find a task or a group by its id. Where there is no such item, `2` stands for `2.1`, `2.2` and so on."""
    folded = name.casefold().removesuffix(".")
    found = [item for item in items if item.id == name]
    found = found or [item for item in items if item.id.casefold() == folded]
    found = found or [item for item in items if item.id.casefold().startswith(f"{folded}.")]
    if not found:
        open_ids = listing((item.id for item in items if not item.done), 12) or "none"
        raise BadInput(f"--only names {one_line(name, 60)}, which is no task or group. These are open: {open_ids}.")
    return found


def _open_todos_reached(plan: Plan, starts: Iterable[str], neighbours: Mapping[str, list[str]]) -> list[str]:
    """Return the other open todos that can be reached from these, in the plan's order. A done todo ends the way."""
    first = {todo for todo in starts if plan.status(todo) == "pending"}
    seen = set(first)
    queue = list(first)
    for todo in queue:
        for neighbour in neighbours[todo]:
            if neighbour not in seen and plan.status(neighbour) == "pending":
                seen.add(neighbour)
                queue.append(neighbour)
    return [todo for todo in plan.todos if todo in seen and todo not in first]


def _note_on_part(part: Sequence[str], needed: list[str], plan: Plan, whole: Plan) -> str:
    note = f"Only {listing(part, 12)}: {len(plan.todos):,} of the {plural(len(whole.todos), 'todo')}."
    if needed:
        note += f" That includes what has to be done first: {listing(needed, 12)}."
    return note
