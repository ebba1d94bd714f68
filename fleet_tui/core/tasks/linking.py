"""Links the items of a format in which tasks name their dependencies and their parents by id."""

from collections.abc import Callable, Mapping

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import limits
from fleet_tui.core.tasks.items import Item, every, make_ids_unique
from fleet_tui.core.text import listing

Spelling = Callable[[str], str]
"""It returns the same text for all the ways to write one id."""


def nested(items: list[Item], parent_of: Mapping[Item, str], spelling: Spelling = str) -> list[Item]:
    """Put each item under its parent, if the file has that. Return those that are left at the top."""
    by_id = _by_id([item for item in items if not item.cancelled], spelling)
    parents = {item: by_id[spelling(name)] for item, name in parent_of.items() if spelling(name) in by_id}
    for item, parent in parents.items():
        _require_a_top(item, parents)
        parent.children.append(item)
    return [item for item in items if item not in parents]


def _require_a_top(item: Item, parents: Mapping[Item, Item]) -> None:
    above = item
    for _ in range(limits.MOST_LEVELS):
        if above not in parents:
            return
        above = parents[above]
        if above is item:
            raise BadInput(f"{item.place}: {item.id} is a part of itself.")
    raise BadInput(limits.TOO_DEEP)


def link(items: list[Item], spelling: Spelling = str) -> tuple[list[Item], list[str]]:
    """Find the item for each id that is depended on, and leave out what is cancelled. Return the rest, and notes."""
    all_items = every(items)
    if len(all_items) > limits.MOST_TASKS:
        raise BadInput(limits.TOO_MANY_TASKS)
    if sum(len(item.needs) for item in all_items) > limits.MOST_EDGES:
        raise BadInput(limits.TOO_MANY_EDGES)
    by_id = _by_id(all_items, spelling)
    for item in all_items:
        item.needs = [by_id.get(spelling(name), name) for name in item.needs if isinstance(name, str)]
        for child in item.children:
            if item.cancelled:
                child.cancelled = True

    notes = _notes_on_cancelled(all_items)
    kept = [item for item in all_items if not item.cancelled]
    for item in kept:
        item.children = [child for child in item.children if not child.cancelled]
        item.needs = _through_cancelled(item.needs)
    return [item for item in items if not item.cancelled], notes + make_ids_unique(kept)


def _by_id(items: list[Item], spelling: Spelling) -> dict[str, Item]:
    """Map each id to the first item that has it."""
    return {spelling(item.id): item for item in reversed(items)}


def _is_cancelled(needed: Item | str) -> bool:
    return isinstance(needed, Item) and needed.cancelled


def _through_cancelled(needs: list[Item | str]) -> list[Item | str]:
    """Replace each cancelled task by those that it waited for."""
    queue = list(dict.fromkeys(needs))
    seen = set(queue)
    for needed in queue:
        if isinstance(needed, Item) and needed.cancelled:
            further = [one for one in needed.needs if isinstance(one, Item) and one not in seen]
            seen.update(further)
            queue += further
    return [needed for needed in queue if not _is_cancelled(needed)]


def _notes_on_cancelled(items: list[Item]) -> list[str]:
    cancelled = [item.id for item in items if item.cancelled]
    if not cancelled:
        return []
    notes = [f"Cancelled or deferred, and so left out: {listing(cancelled, 20)}."]
    open_items = [item for item in items if not (item.cancelled or item.done)]
    if dependents := [item.id for item in open_items if any(map(_is_cancelled, item.needs))]:
        notes.append(f"{listing(dependents, 20)} depended on one of those, and will run without it.")
    return notes
