"""Which rows fold away where not all of them fit."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

Worth = Literal["finished", "idle", "kept"]
"""This says how readily a row folds: finished rows fold first, then idle ones, and kept rows never."""


def folded(rows: Sequence[Worth], height: int) -> list[range]:
    """Return the range of rows that each line stands for.

    Finished stretches fold first. If the kept rows still do not show together, the idle rows between them fold too.
    """
    finished = _stretches(rows, {"finished"}, range(len(rows)))
    folds = _just_enough(finished, excess=len(rows) - height)
    around_kept = _from_first_to_last_kept(rows)
    lines_saved = sum(len(fold) - 1 for fold in folds if fold.start in around_kept)
    if len(around_kept) - lines_saved > height:
        folds = [fold for fold in folds if fold.start not in around_kept]
        between_kept = _stretches(rows, {"finished", "idle"}, around_kept)
        folds += _just_enough(between_kept, excess=len(around_kept) - height)
    return _lines(len(rows), folds)


def _from_first_to_last_kept(rows: Sequence[Worth]) -> range:
    kept = [number for number, worth in enumerate(rows) if worth == "kept"]
    return range(kept[0], kept[-1] + 1) if kept else range(0)


def _stretches(rows: Sequence[Worth], kinds: set[Worth], within: range) -> Iterator[range]:
    """Yield each run of two or more rows of these kinds."""
    for can_fold, group in groupby(within, key=lambda number: rows[number] in kinds):
        numbers = list(group)
        if can_fold and len(numbers) > 1:
            yield range(numbers[0], numbers[-1] + 1)


def _just_enough(stretches: Iterator[range], excess: int) -> list[range]:
    """Fold the stretches, from the top, until `excess` lines are saved."""
    folds = []
    for stretch in stretches:
        if excess <= 0:
            break
        fold = stretch[: excess + 1]
        folds.append(fold)
        excess -= len(fold) - 1
    return folds


def _lines(row_count: int, folds: list[range]) -> list[range]:
    fold_at = {fold.start: fold for fold in folds}
    lines = []
    row = 0
    while row < row_count:
        line = fold_at.get(row, range(row, row + 1))
        lines.append(line)
        row = line.stop
    return lines
