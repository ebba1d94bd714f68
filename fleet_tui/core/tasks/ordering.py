"""Works out what each item waits for: from its place, from Kiro's waves, and from its own words."""

import re
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import chain, groupby

from fleet_tui.core.tasks.items import Item, todos_in
from fleet_tui.core.tasks.limits import MOST_TASKS

DEPENDS = re.compile(r"\(depends(?: on)?:? ([^()]*)\)", re.IGNORECASE)
_DEPENDS_LINE = re.compile(r"(?<!\w)[_*]{1,2}Depends(?: on)?[_*]{0,2}[:：][_*]{0,2}([^_*\n]*)", re.IGNORECASE)
_NAME = re.compile(r"\w+(?:[.-]\w+)*|[–…]")
_RANGE = re.compile(r"\b([A-Z]+|\d+\.)(\d+)\s*(?:[-–—~〜]|\.\.|to|through)\s*\1(\d+)\b")
_PART_OF_THE_FILE = re.compile(r"\b(?:phase|story|section)\s+\d+", re.IGNORECASE)
_NUMBER_AT_THE_END = re.compile(r"[\d.]+[a-z]?$")

ItemsById = dict[str, list[Item]]
"""An id has several items if the file repeats it."""


def in_sequence(items: list[Item], parallel_under: Mapping[Item, int] = {}, after: Sequence[Item] = ()) -> list[Item]:
    """Make each item wait for the one before it. Neighbours that are marked parallel under one heading run together.

    The first items wait for those in `after`. Return the items that whatever follows must wait for.
    """
    for _, together in groupby(items, key=lambda item: parallel_under.get(item, item)):
        last_items = []
        for item in together:
            last_parts = in_sequence(item.children, parallel_under, after)
            if item.is_todo:
                item.needs += last_parts
                last_items += _following([item], last_parts)
            else:
                last_items += last_parts
        after = list(dict.fromkeys(last_items))
    return list(after)


def dependencies_first(items: list[Item]) -> list[Item]:
    """Return the items in their order, except that each is put off until those that it depends on have come."""
    place = {item: number for number, item in enumerate(items)}
    sorter = TopologicalSorter({place[item]: [place[one] for one in _open_needs(item)] for item in items})
    try:
        sorter.prepare()
    except CycleError:
        return items  # The plan will be refused, with the cycle.
    ordered = []
    ready: list[int] = []
    while sorter.is_active():
        for number in sorter.get_ready():
            heappush(ready, number)
        first = heappop(ready)
        ordered.append(items[first])
        sorter.done(first)
    return ordered


def _open_needs(item: Item) -> list[Item]:
    if item.done:
        return []
    return [needed for needed in item.needs if isinstance(needed, Item) and not needed.done]


def _following(step: list[Item], before: list[Item]) -> list[Item]:
    """Return what to wait for after a step. A step that is done holds nothing up, so what it waited for counts too."""
    if all(item.done for item in step):
        return step + [item for item in before if not item.done]
    return step


def by_waves(items: list[Item], waves: list[list[str]], by_id: ItemsById) -> None:
    """Make the tasks of each wave wait for those of the wave before it."""
    items_of_waves = [_items_named(wave, by_id) for wave in waves]
    listed = set(chain.from_iterable(items_of_waves))
    placed: set[Item] = set()
    previous_wave: list[Item] = []
    for wave_items in items_of_waves:
        wave = [todo for todo in _todos_of_wave(wave_items, listed) if todo not in placed]
        for todo in wave:
            todo.needs += previous_wave
        placed.update(wave)
        if wave:
            previous_wave = _following(wave, previous_wave)

    # A task in no wave, such as a checkpoint, waits for all that stands before it.
    earlier: list[Item] = []
    for todo in todos_in(items):
        if todo in placed:
            earlier.append(todo)
        else:
            todo.needs += earlier
            earlier = _following([todo], earlier)


def _items_named(names: list[str], by_id: ItemsById) -> list[Item]:
    return [item for name in names for item in by_id.get(name, ())]


def _todos_of_wave(items: list[Item], listed: set[Item]) -> list[Item]:
    """Return a wave's tasks. A group stands for those of its tasks that no wave lists themselves."""
    todos = [todo for item in items for todo in item.todos if todo is item or todo not in listed]
    return list(dict.fromkeys(todos))


def add_written_dependencies(items: list[Item], by_id: ItemsById) -> None:
    """Add the dependencies that the items state themselves, as in `(depends on T001)` and `_Depends: 1.1, 1.2_`."""
    id_prefixes = {_prefix(name) for name in by_id if name[-1].isdigit()}
    for item in items:
        statements = DEPENDS.findall(item.text)
        if id_prefixes:
            statements += _DEPENDS_LINE.findall(item.text)
        for written in statements:
            _add_needs(item, _names_in(written, by_id), by_id, id_prefixes)


def _add_needs(item: Item, names: list[str], by_id: ItemsById, id_prefixes: set[str]) -> None:
    for name in dict.fromkeys(names):
        if name in by_id:
            above = [needed for needed in by_id[name] if needed.line < item.line]
            item.needs += above or by_id[name][:1]
            continue
        # A word that names no task is prose, unless it looks like this file's ids, or stands alone where it has none.
        looks_like_an_id = _prefix(name) in id_prefixes if id_prefixes else len(names) == 1
        if looks_like_an_id:
            item.needs.append(name)


def _prefix(name: str) -> str:
    """Return an id without its number, such as `T` for `T012`."""
    return _NUMBER_AT_THE_END.sub("", name)


def _names_in(written: str, by_id: ItemsById) -> list[str]:
    """Return the words of a written dependency, with each range such as `T001-T004` spelled out."""
    text = _PART_OF_THE_FILE.sub("", written)
    text = _RANGE.sub(lambda match: _spelled_out(match, by_id), text)
    return _NAME.findall(text)


def _spelled_out(id_range: re.Match[str], by_id: ItemsById) -> str:
    """Return the two ends of a range, and between them each id in it that the file has."""
    prefix, first, last = id_range.groups()
    names = [prefix + first]
    for number in range(int(first[:6]), int(last[:6]) + 1)[:MOST_TASKS]:
        name = prefix + str(number).zfill(len(first))
        if name in by_id:
            names.append(name)
    names.append(prefix + last)
    return " ".join(names)
