"""Works out what each item of a checklist waits for: from its place, from Kiro's waves, and from its own words."""

import re
from itertools import chain, groupby

from fleet_tui.core.tasks.items import Item, every

DEPENDS = re.compile(r"\(depends(?: on)?:? ([^()]*)\)", re.IGNORECASE)
_NAME = re.compile(r"\w+(?:[.-]\w+)*|[–…]")
_RANGE = re.compile(r"\b([A-Z]+)(\d+)\s*(?:[-–—]|\.\.|to|through)\s*\1(\d+)\b")
_PART_OF_THE_FILE = re.compile(r"\b(?:phase|story|section)\s+\d+", re.IGNORECASE)
_NUMBER_AT_THE_END = re.compile(r"[\d.]+[a-z]?$")

ItemsById = dict[str, list[Item]]
"""An id has several items if the file repeats it."""


def in_sequence(items: list[Item], parallel_under: dict[Item, int], after: list[Item]) -> list[Item]:
    """Make each item wait for the one before it. Neighbours that are marked parallel under one heading run together.

    The first items wait for those in `after`. Return the items that whatever follows must wait for.
    """
    for _, together in groupby(items, key=lambda item: parallel_under.get(item, item)):
        last_items = []
        for item in together:
            if item.children:
                last_items += in_sequence(item.children, parallel_under, after)
            else:
                item.needs += after
                last_items.append(item)
        after = last_items
    return after


def by_waves(items: list[Item], waves: list[list[str]], by_id: ItemsById) -> None:
    """Make the tasks of each wave wait for those of the wave before it."""
    items_of_waves = [_items_named(wave, by_id) for wave in waves]
    listed = set(chain.from_iterable(items_of_waves))
    placed: set[Item] = set()
    previous_wave: list[Item] = []
    for wave_items in items_of_waves:
        wave = [leaf for leaf in _leaves_of_wave(wave_items, listed) if leaf not in placed]
        for leaf in wave:
            leaf.needs += previous_wave
        placed.update(wave)
        if wave:
            previous_wave = wave

    # A task in no wave, such as a checkpoint, waits for all that stands before it.
    earlier: list[Item] = []
    leaves = [item for item in every(items) if not item.children]
    for leaf in leaves:
        if leaf not in placed:
            leaf.needs += earlier
            earlier = []
        earlier.append(leaf)


def _items_named(names: list[str], by_id: ItemsById) -> list[Item]:
    return [item for name in names for item in by_id.get(name, ())]


def _leaves_of_wave(items: list[Item], listed: set[Item]) -> list[Item]:
    """Return a wave's tasks. A group stands for those of its tasks that no wave lists themselves."""
    leaves = []
    for item in items:
        if item.children:
            leaves += [leaf for leaf in item.leaves if leaf not in listed]
        else:
            leaves.append(item)
    return list(dict.fromkeys(leaves))


def add_written_dependencies(items: list[Item], by_id: ItemsById) -> None:
    """Add the dependencies that the items state themselves, as in `(depends on T001, T002)`."""
    id_prefixes = {_prefix(name) for name in by_id if name[-1].isdigit()}
    for item in items:
        for written in DEPENDS.findall(item.text):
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
    for number in range(int(first[:6]), int(last[:6]) + 1):
        name = prefix + str(number).zfill(len(first))
        if name in by_id:
            names.append(name)
    names.append(prefix + last)
    return " ".join(names)
