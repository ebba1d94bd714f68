"""Which rows fold away where not all of them fit."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

Worth = Literal["finished", "idle", "kept"]


def folded(rows: Sequence[Worth], height: int) -> list[range]:
    """A range for each line. Finished stretches go first; then whatever keeps the kept rows from showing together."""
    folds = _enough(_stretches(rows, {"finished"}, range(len(rows))), len(rows) - height)
    kept = [number for number, worth in enumerate(rows) if worth == "kept"]
    between = range(kept[0], kept[-1] + 1) if kept else range(0)
    if len(between) - sum(len(fold) - 1 for fold in folds if fold.start in between) > height:
        outside = [fold for fold in folds if fold.start not in between]
        folds = outside + _enough(_stretches(rows, {"finished", "idle"}, between), len(between) - height)
    starts, lines, row = {fold.start: fold for fold in folds}, list[range](), 0
    while row < len(rows):
        lines.append(starts.get(row) or range(row, row + 1))
        row = lines[-1].stop
    return lines


def _stretches(rows: Sequence[Worth], kinds: set[Worth], within: range) -> Iterator[range]:
    for foldable, group in groupby(within, key=lambda number: rows[number] in kinds):
        if foldable and len(numbers := list(group)) > 1:
            yield range(numbers[0], numbers[-1] + 1)


def _enough(stretches: Iterator[range], excess: int) -> list[range]:
    folds = []
    for stretch in stretches:
        if excess > 0:
            folds.append(stretch[: excess + 1])
            excess -= len(folds[-1]) - 1
    return folds
