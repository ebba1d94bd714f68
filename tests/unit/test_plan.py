"""A plan's shape, the advice on it, and edits to it."""

import random
from collections import Counter
from itertools import pairwise

import pytest

from fleet_tui.core import change
from fleet_tui.core.advice import advise, shape_line
from fleet_tui.core.change import Change
from fleet_tui.core.checks import described, with_check
from fleet_tui.core.errors import BadInput
from fleet_tui.core.plan import Plan, Todo
from tests.support.plans import random_graph


def plan(texts=None, **needs):
    todos = [Todo(todo, todo, (texts or {}).get(todo, "Described.")) for todo in needs]
    return Plan.of(todos, [(todo, n) for todo, needed in needs.items() for n in needed.split()])


def test_the_shape_matches_playing_the_rounds_out():
    for seed in range(400):
        graph, done, rounds = random_graph(seed), set(), []
        while ready := {t for t in graph.ids if t not in done and all(b in done for a, b in graph.edges if a == t)}:
            rounds.append(ready)
            done |= ready
        shape = graph.shape
        assert (shape.width, len(shape.chain)) == (max(map(len, rounds), default=0), len(rounds)), seed
        assert Counter(shape.rounds.values()) == dict(enumerate(map(len, rounds)))
        assert all((later, earlier) in graph.edges for earlier, later in pairwise(shape.chain))
        assert bool(graph.walk.cycles or graph.missing) == (done != set(graph.ids))


def test_the_shape_line():
    assert shape_line(plan(a="", b="a", c="a", d="b c")) == "4 todos · up to 2 at once · longest chain 3"


@pytest.mark.parametrize(
    ("given", "cap", "expected"),
    [
        (plan(a="", b=""), 2, None),
        (plan(), 32, "no todos"),
        (plan(a=""), 32, "A single todo gains nothing"),
        (plan(a="", b="a", c="b"), 32, "one chain"),
        (plan(a="b", b="a"), 32, "A cycle can never finish: a → b → a"),
        (plan(a="", b="nope"), 32, "b depends on nope, which is missing"),
        (plan(a="", b="", c=""), 2, "3 todos can run at once, but the cap is 2"),
        (plan({"a": " "}, a="", b=""), 32, "a has no description"),
        (plan({"a": "Edit `./src/app.py`.", "b": "Split src/app.py"}, a="", b=""), 32, "same file, src/app.py"),
        (plan({"a": "Edit app.py", "c": "Test app.py"}, a="", b="a", c="b", d=""), 32, None),
        (plan({"a": "Use Node.js 1.2, e.g. v2.0", "b": "Use Node.js 1.2, e.g. v2.0"}, a="", b=""), 32, None),
    ],
)
def test_advice_is_given_only_when_it_applies(given, cap, expected):
    assert [expected in advice.sentence for advice in advise(given, cap)] == [True] * bool(expected)


def test_any_edit_and_its_inverse_leave_the_plan_as_it_was():
    for seed in range(200):
        dice, graph = random.Random(seed), random_graph(seed)
        if graph.walk.cycles or graph.missing:
            continue
        before, todo = Plan.of([Todo(t, t) for t in graph.ids], graph.edges), dice.choice(graph.ids)
        renamed = change.saving(before, before.todos[todo], Todo("new", "Title"), graph.needs[todo][1:])
        for edit in (change.deleting(before, todo), change.marking(before, "done", todo), renamed):
            after = edit.applied_to(before)
            assert Change.between(before, after)
            assert not Change.between(before, Change.between(before, after).inverse().applied_to(after))


def test_a_todo_in_a_cycle_can_be_renamed_and_its_deletion_undone():
    before = plan(a="b", b="a")
    assert change.saving(before, before.todos["a"], Todo("x", "X"), ["b"]).applied_to(before).graph.needs == {
        "b": ["x"],
        "x": ["b"],
    }
    deletion = change.deleting(before, "a")
    assert not Change.between(before, deletion.inverse().applied_to(deletion.applied_to(before)))


def test_renaming_an_id_keeps_what_waits_for_it():
    before = plan(a="", b="a", c="b")
    after = change.saving(before, before.todos["b"], Todo("x", "X"), ["a"]).applied_to(before)
    assert after.graph.needs == {"a": [], "c": ["x"], "x": ["a"]}


@pytest.mark.parametrize(
    ("todo", "needs", "error"),
    [
        (Todo("x", " "), [], "needs a title"),
        (Todo("x", "X"), ["shema"], "Did you mean schema"),
        (Todo("x", "X"), ["x"], "cycle: x → x"),
        (Todo("schema", "X"), [], "already a todo schema"),
    ],
)
def test_a_wrong_todo_is_refused_with_its_cause(todo, needs, error):
    with pytest.raises(BadInput, match=error):
        change.saving(plan(schema=""), None, todo, needs).applied_to(plan(schema=""))


@pytest.mark.parametrize(
    ("description", "command"),
    [
        ("Do it.\r\nCheck: `pytest -q`\r\n", "pytest -q"),
        ("- **Check:** `make test`.", "make test"),
        ("check: ``test `id -u` = 0``", "test `id -u` = 0"),
        ("Check: `a`\nCheck: `b`", "a && b"),
        ("Check: `a` or else `b`", ""),
        ("Check that `a` is there.\nThen Check: `b`", ""),
    ],
)
def test_a_check_is_a_line_of_its_own(description, command):
    assert described(description) == command
    assert described(with_check(description, "echo `id`")) == "echo `id`"
