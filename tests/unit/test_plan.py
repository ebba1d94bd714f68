"""A plan's shape, the advice on it, and edits to it."""

import random
from collections import Counter
from itertools import pairwise

import pytest

from fleet_tui.core import change
from fleet_tui.core.advice import advise, shape_line
from fleet_tui.core.change import Change
from fleet_tui.core.errors import BadInput
from fleet_tui.core.plan import Plan, Todo
from tests.support.plans import random_graph


def plan(descriptions=None, **needs):
    descriptions = descriptions or {}
    todos = [Todo(todo, todo, descriptions.get(todo, "Described.")) for todo in needs]
    edges = [(todo, needed) for todo, listed in needs.items() for needed in listed.split()]
    return Plan.of(todos, edges)


def played_out(graph):
    """Return the todos of each round, if every round finishes all that are ready."""
    rounds = []
    done = set()
    while True:
        waiting = {todo for todo, needed in graph.edges if needed not in done}
        ready = set(graph.ids) - done - waiting
        if not ready:
            return rounds
        rounds.append(ready)
        done |= ready


def test_the_shape_matches_playing_the_rounds_out():
    for seed in range(400):
        graph = random_graph(seed)
        rounds = played_out(graph)
        sizes = [len(todos) for todos in rounds]
        shape = graph.shape
        assert shape.width == max(sizes, default=0), seed
        assert len(shape.chain) == len(rounds), seed
        assert Counter(shape.rounds.values()) == dict(enumerate(sizes))
        assert all((later, earlier) in graph.edges for earlier, later in pairwise(shape.chain))
        some_never_start = sum(sizes) < len(graph.ids)
        assert bool(graph.walk.cycles or graph.missing) == some_never_start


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
    sentences = [advice.sentence for advice in advise(given, cap)]
    if expected is None:
        assert sentences == []
    else:
        assert len(sentences) == 1
        assert expected in sentences[0]


def test_any_edit_and_its_inverse_leave_the_plan_as_it_was():
    for seed in range(200):
        graph = random_graph(seed)
        if graph.walk.cycles or graph.missing:
            continue
        before = Plan.of([Todo(name, name) for name in graph.ids], graph.edges)
        todo = random.Random(seed).choice(graph.ids)
        renamed = change.saving(before, before.todos[todo], Todo("new", "Title"), graph.needs[todo][1:])
        for edit in (change.deleting(before, todo), change.marking(before, "done", todo), renamed):
            after = edit.applied_to(before)
            difference = Change.between(before, after)
            assert difference
            restored = difference.inverse().applied_to(after)
            assert not Change.between(before, restored)


def test_a_todo_in_a_cycle_can_be_renamed_and_its_deletion_undone():
    before = plan(a="b", b="a")
    renamed = change.saving(before, before.todos["a"], Todo("x", "X"), ["b"]).applied_to(before)
    assert renamed.graph.needs == {"b": ["x"], "x": ["b"]}
    deletion = change.deleting(before, "a")
    restored = deletion.inverse().applied_to(deletion.applied_to(before))
    assert not Change.between(before, restored)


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
