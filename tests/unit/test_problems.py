"""Each kind of problem: when it arises, when it must not, and when it is gone."""

import pytest

from fleet_tui.core.facts import facts
from tests.support.record import Record, diamond, healthy, troubled


def problems(record, alive=False):
    return [(problem.kind, problem.todo) for problem in facts(record.run(alive)).problems]


def pair():
    return Record().plan(a="", b="").emit("assistant.turn_start")


def test_a_healthy_run_has_no_problem_at_any_moment():
    record = healthy()
    every = record.events
    for length in range(len(every) + 1):
        record.events = every[:length]
        assert problems(record, alive=True) == []


def test_a_troubled_run_names_each_with_its_cause():
    known = facts(troubled().run())
    assert {(p.kind, p.todo): p.message for p in known.problems} == {
        ("blocked", "staging"): "The [bold]credentials[/] are missing: 請求書.",
        ("worker_failed", "refunds"): "The worker refunds failed: 500 overloaded",
        ("orphaned", "refunds"): "It is still in progress, but its worker failed.",
        ("orphaned", "invoices"): "It is still in progress, but its worker ended without marking it.",
        ("unverified", "keys"): "It is marked done, but its worker's last command did not succeed: `pytest -q`: exit 1",
        ("file_collision", "keys"): "adapter and keys ran at the same time and wrote, or tried to write, settings.py",
        ("stranded", "rollout"): "It waits for staging, which is blocked.",
    }
    assert known.headline == "Incomplete: 2/6 done, 7 problems"


def test_a_blocked_todo_with_no_worker_gives_its_description_and_strands_all_behind_it():
    known = facts(diamond().mark("schema", "blocked").run())
    assert known.problems[0].message == "All about schema."
    assert {p.todo for p in known.problems if p.kind == "stranded"} == {"api", "client", "docs", "e2e"}
    assert known.why("e2e") == "It waits, through api, for schema (blocked). All about schema."


def test_there_is_no_alarm_in_the_moment_before_the_parent_marks_a_todo():
    record = pair().start("a").start("b").end("a").emit("assistant.turn_end")
    assert problems(record, alive=True) == []
    assert problems(record.emit("assistant.turn_start").sql("SELECT 1").emit("assistant.turn_end"), alive=True) == []
    assert problems(record.turn(), alive=True) == [("orphaned", "a")]
    assert problems(record.mark("a", "done"), alive=True) == []


def test_a_todo_that_the_parent_works_on_is_orphaned_only_once_it_stops():
    record = pair().mark("a", "in_progress")
    assert (problems(record, alive=True), problems(record)) == ([], [("orphaned", "a")])


def test_a_failure_is_gone_once_another_worker_has_the_todo():
    record = pair().start("a").end("a", error="boom")
    assert problems(record, alive=True) == [("worker_failed", "a")]
    assert problems(record.start("a", worker="a2"), alive=True) == []


@pytest.mark.parametrize(
    ("steps", "unverified"),
    [
        (lambda r: r.shell("make", 2, "a"), True),
        (lambda r: r.shell("make", 2, "a").shell("make", 0, "a"), False),
        (lambda r: r.write("x.py", "a", error="denied").shell("make", 0, "a"), True),
        (lambda r: r.write("x.py", "a", error="no match").write("x.py", "a"), False),
        (lambda r: r.tool("view", "a", error="no such file", path="x"), False),
    ],
)
def test_only_the_last_write_and_the_last_command_decide_on_unverified(steps, unverified):
    record = steps(pair().start("a")).mark("a", "done", "a").end("a")
    assert problems(record) == [("unverified", "a")] * unverified


def test_workers_collide_only_if_they_ran_together_and_until_the_parent_reconciles():
    apart = pair().start("a").write("x.py", "a").end("a").start("b").write("x.py", "b")
    assert problems(apart, alive=True) == []
    together = pair().start("a").start("b").write("x.py", "a").write("sub/../x.py", "b", error="changed")
    assert problems(together, alive=True) == [("file_collision", "b")]
    assert problems(together.end("a").end("b").write("x.py"), alive=True) == []


def test_a_plan_that_can_never_finish():
    record = Record().plan(a="b", b="a", c="nope")
    assert problems(record) == [("cycle", "a"), ("missing_dependency", "c")]
    assert facts(record.run()).why("a") == "It waits on a cycle, so it can never start."


def test_a_refused_dispatch_clears_once_the_todo_gets_a_worker():
    record = pair().tool("task", name="a", prompt="Go", error="Maximum concurrent agent limit reached")
    assert problems(record, alive=True) == [("dispatch_refused", "a")]
    assert problems(record.start("a"), alive=True) == []


@pytest.mark.parametrize(
    ("record", "alive", "outcome"),
    [
        (healthy(), False, "complete"),
        (healthy(), True, "running"),
        (healthy().emit("session.idle"), True, "complete"),
        (diamond().emit("session.task_complete", success=True), False, "incomplete"),
        (Record().plan(a="").start("a").mark("a", "done", "a"), False, "incomplete"),
        (Record().turn(), False, "complete"),
        (Record().emit("assistant.turn_start"), False, "incomplete"),
        (Record().emit("abort"), False, "incomplete"),
        (Record().emit("session.error", message="401"), False, "incomplete"),
        (Record().emit("session.error", message="401").emit("user.message", content="Again").turn(), False, "complete"),
        (Record().emit("session.error", "stranger", message="401").turn(), False, "complete"),
    ],
)
def test_the_outcome_whatever_the_agent_says(record, alive, outcome):
    assert facts(record.run(alive)).outcome == outcome
