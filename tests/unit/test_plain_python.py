"""The code has none of the lines that a tired reader would stumble over."""

from pathlib import Path

import pytest

from tests.support.plainness import faults_in, faults_under

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("folder", ["fleet_tui", "benchmarks", "tests", "screenshots"])
def test_the_code_is_plain(folder):
    assert faults_under(ROOT / folder) == []


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("words = ['late'] * is_late", "arithmetic on a condition"),
        ("total += size > 3", "arithmetic on a condition"),
        ("word = ('no', 'yes')[size > 3]", "a condition as an index"),
        ("width, height = 1, 2", "several assignments in a line"),
        ("word = 'a' if one else 'b' if two else 'c'", "a nested conditional"),
    ],
)
def test_each_kind_of_fault_is_found(source, fault):
    assert faults_in(source) == [(1, fault)]
