"""Each kind of problem: when it arises, when it must not, and when it is gone."""

import pytest

from fleet_tui.core import notes
from fleet_tui.core.facts import facts
from fleet_tui.output.narrator import Narrator
from tests.support.bench import Bench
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
        (
            "unverified",
            "keys",
        ): "It is marked done, but its worker's own check did not succeed: `pytest -q`: 1 failed (exit 1)",
        ("file_collision", "keys"): "adapter and keys ran at the same time and wrote, or tried to write, settings.py",
        ("stranded", "rollout"): "It waits for staging, which is blocked.",
    }
    assert known.headline == "Incomplete: 2/6 done, 5 problems, holding 1"


def test_a_blocked_todo_with_no_worker_gives_its_description_and_strands_all_behind_it():
    known = facts(diamond().mark("schema", "blocked").run())
    assert known.problems[0].message == "All about schema."
    assert {p.todo for p in known.problems if p.kind == "stranded"} == {"api", "client", "docs", "e2e"}
    assert known.why("e2e") == "It waits, through api, for schema (blocked). All about schema."


def told_of_problems(narrator):
    return [line.rpartition("problem ")[2].partition(":")[0] for line in narrator.news() if "problem " in line]


@pytest.mark.parametrize(("step", "told"), [("one", "check_failed, a"), ("review", "review_failed, a")])
def test_plain_lines_tell_of_one_cause_as_one_problem(step, told):
    bench = Bench({"a": "one", "b": ""}, [("b", "a")], reviews=True, retries=0)
    bench.run.began = 1
    bench.run.action = "autopilot_fleet"
    bench.claim("a")
    if step == "review":
        bench.end("one")
    bench.end(step, "failed")
    assert told_of_problems(Narrator(lambda: bench.run, lambda: False)) == [told]


def test_a_problem_is_not_called_fixed_because_its_cause_has_turned_up():
    record = pair().start("a").mark("a", "blocked", "a")
    narrator = Narrator(lambda: record.run(alive=True), lambda: False)
    assert told_of_problems(narrator) == ["blocked, a"]
    record.end("a", error="500")
    assert told_of_problems(narrator) == ["worker_failed, a"]
    record.mark("a", "done")
    assert "fixed: problem blocked, a: All about a." in narrator.news()


def test_a_todo_that_is_accepted_is_not_blocked_in_the_moment_before_its_mark():
    assert problems(pair().mark("a", "blocked").note(notes.CheckJudged("a", "accepted")), alive=True) == []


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
    assert problems(record) == ([("unverified", "a")] if unverified else [])


def test_workers_collide_only_if_they_ran_together_and_until_the_parent_reconciles():
    apart = pair().start("a").write("x.py", "a").end("a").start("b").write("x.py", "b")
    assert problems(apart, alive=True) == []
    assert (
        problems(apart.mark("a", "done").mark("b", "done").end("b").emit("assistant.turn_start", "a"), alive=True) == []
    )
    together = pair().start("a").start("b").write("x.py", "a").write("sub/../x.py", "b", error="changed")
    assert problems(together, alive=True) == [("file_collision", "b")]
    assert problems(together.end("a").end("b").write("x.py"), alive=True) == []


def test_workers_that_collided_at_different_times_are_not_said_to_have_run_together():
    record = Record().plan(a="", b="", c="", d="")
    for one, other in ("ab", "cd"):
        record.start(one).start(other).write("x.py", one).write("x.py", other).end(one).end(other)
    collisions = [problem.message for problem in facts(record.run()).problems if problem.kind == "file_collision"]
    assert [message.partition(" ran ")[0] for message in collisions] == ["a and b", "c and d"]


def test_a_todo_does_not_collide_with_a_dependency_whose_worker_only_lingers():
    record = Record().plan(a="", b="a").start("a").write("x.py", "a").mark("a", "done", "a")
    record.start("b").write("x.py", "b").say("Finished.", "a").end("a")
    assert problems(record, alive=True) == []


def test_a_dismissed_warning_stays_away_and_no_other_problem_can_be_dismissed():
    record = troubled()
    before = facts(record.run()).problems
    for problem in before:
        record.note(notes.ProblemDismissed(problem.kind, problem.message))
    assert facts(record.run()).problems == [problem for problem in before if problem.kind != "file_collision"]


def test_collisions_need_no_good_timestamps_and_no_equal_spelling():
    record = Record("C:\\shop").plan(a="", b="").start("a").start("b")
    record.tool("create", "a", path="C:\\shop\\App.py").tool("create", "b", path="app.py")
    record.mark("a", "done").mark("b", "done").end("a").end("b")
    record.events = [event | {"timestamp": "2026-01-01T00:00:00Z"} for event in record.events]
    assert problems(record) == [("file_collision", "b")]


def test_a_worker_does_not_collide_with_its_own_helper_or_after_it_fell_silent():
    record = pair().start("a").write("x.py", "a")
    record.emit("subagent.started", toolCallId=record.begin("task", "a", "call_helper", name="helper"))
    assert problems(record.write("x.py", "helper"), alive=True) == []
    unclosed = pair().start("a").write("x.py", "a").mark("a", "done").start("b").write("x.py", "b").mark("b", "done")
    assert problems(unclosed.end("b")) == []


def test_a_reviewer_does_not_hide_what_the_owner_did_and_a_guess_accuses_nobody():
    record = pair().start("a").shell("make", 1, "a").mark("a", "done").end("a")
    record.start("b").mark("b", "blocked", "b").say("No key.", "b").end("b")
    record.start("review", "Review a and b.", claim=False).say("Looks fine.", "review").end("review")
    assert [(p.kind, p.worker) for p in facts(record.run()).problems] == [
        ("blocked", "call_b"),
        ("unverified", "call_a"),
    ]
    guessed = Record().plan(release="").start("build-the-release-now", claim=False, worker="w").shell("make", 1, "w")
    assert problems(guessed.mark("release", "done").end("w")) == []


def test_a_reason_set_with_the_block_beats_earlier_chatter():
    record = pair().start("a").say("Starting now.", "a")
    record.sql("UPDATE todos SET status = 'blocked', description = 'Needs a key' WHERE id = 'a'", "a").end("a")
    assert facts(record.run()).problems[0].message == "Needs a key"


def test_a_failure_or_a_cycle_is_gone_once_the_todo_is_done_anyway():
    assert problems(pair().start("a").end("a", error="boom").mark("a", "done")) == []
    assert problems(Record().plan(a="b", b="a").mark("a", "done")) == []


def test_a_todo_left_without_a_worker_while_others_run_is_orphaned_and_strands_the_rest():
    record = Record().plan(a="", b="", c="a").mark("a", "in_progress").start("b")
    assert problems(record, alive=True) == []
    assert problems(record.turn(), alive=True) == [("orphaned", "a"), ("stranded", "c")]


def test_a_worker_that_was_cut_off_counts_until_its_work_is_taken_up():
    def cut():
        return Record().plan(a="").start("a").emit("session.resume")

    assert facts(cut().mark("a", "done").run()).outcome == "incomplete"
    assert facts(cut().start("a", worker="again").mark("a", "done").end("again").run()).outcome == "complete"
    assert facts(cut().emit("user.message", content="Go on").mark("a", "done").turn().run()).outcome == "complete"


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
        (Record().emit("abort").turn(), False, "complete"),
        (Record(goal=""), False, "incomplete"),
        (Record().emit("session.error", message="401"), False, "incomplete"),
        (Record().emit("session.error", message="401").emit("user.message", content="Again").turn(), False, "complete"),
        (Record().emit("session.error", "stranger", message="401").turn(), False, "complete"),
    ],
)
def test_the_outcome_whatever_the_agent_says(record, alive, outcome):
    assert facts(record.run(alive)).outcome == outcome


def test_problems_do_not_depend_on_which_of_two_workers_is_announced_first():
    def problems(*order):
        record = Record().plan(a="", b="", c="", d="")
        for todo in order:
            record.start(todo)
        for todo in "ab":
            record.write("x.py", todo).shell("pytest", 1, todo).mark(todo, "done", todo)
        return facts(record.end("a").end("b").end("c", "500").end("d", "500").run()).problems

    assert len(problems(*"abcd")) == 7
    assert problems(*"abcd") == problems(*"badc")
