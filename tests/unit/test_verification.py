"""The rules of verification, one by one."""

import json

import pytest

from fleet_tui.core.agents import PARENT
from fleet_tui.core.change import Change, deleting, marking
from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Todo
from fleet_tui.core.verification import inputs
from fleet_tui.output.report import as_json, as_text
from tests.support.bench import Bench


def chain(**rules):
    return Bench({"api": "test-api", "client": "test-client"}, [("client", "api")], **rules)


def refusal(bench, ticket):
    return bench.answers[ticket].refusal


def reported(bench, todo):
    return next(one["check"] for one in json.loads(as_json(bench.run))["todos"] if one["id"] == todo)


# A claim


@pytest.mark.parametrize(
    ("retries", "outcomes", "standing", "told"),
    [
        (2, ["passed"], ("done", "passed"), ""),
        (2, ["failed"], ("pending", "sent back"), "api is not done: its check `test-api` failed with exit code 1"),
        (2, ["failed", "failed", "passed"], ("done", "passed"), ""),
        (2, ["failed", "failed", "failed"], ("blocked", "failed"), "api is NOT done, and is now blocked"),
        (0, ["failed"], ("blocked", "failed"), "api is NOT done, and is now blocked"),
        (2, ["not allowed"], ("blocked", "failed"), "api is NOT done, and is now blocked"),
    ],
)
def test_a_claim_is_held_until_its_check_has_decided(retries, outcomes, standing, told):
    bench = chain(retries=retries)
    for outcome in outcomes:
        ticket = bench.claim("api")
        assert ticket in bench.held
        assert bench.standing("api") == ("pending", "checking")
        bench.end("test-api", outcome)
    assert bench.standing("api") == standing
    assert refusal(bench, ticket).startswith(told)
    assert bool(refusal(bench, ticket)) == bool(told)
    assert bench.run.checks["api"].runs == len(outcomes)


def test_each_command_runs_by_itself_and_the_first_failure_ends_the_run():
    bench = Bench({"api": "false # lint\ntrue"}, each="every", retries=0)
    bench.claim("api")
    bench.end("false # lint", "failed")
    assert bench.started == ["false # lint"]
    assert bench.standing("api") == ("blocked", "failed")
    bench.feed(inputs.CheckAsked("api"))
    for command in ("false # lint", "true", "every"):
        assert bench.standing("api") == ("blocked", "checking")
        bench.end(command)
    assert bench.standing("api") == ("done", "passed")


@pytest.mark.parametrize("what", ["starts", "finishes"])
@pytest.mark.parametrize("outcome", [None, "failed"])
def test_a_dependent_is_refused_until_the_check_has_passed(what, outcome):
    bench = chain()
    bench.claim("api")
    if outcome:
        bench.end("test-api", outcome)
    assert "the check of api has not passed" in refusal(bench, bench.call(PARENT, **{what: ("client",)}))


def test_a_dependent_waits_for_a_check_that_no_agent_waits_for():
    bench = chain()
    bench.slip_through(marking(bench.plan, "done", "api"))
    assert bench.standing("api") == ("in_progress", "checking")
    ticket = bench.call(PARENT, starts=("client",))
    assert ticket in bench.held
    bench.end("test-api")
    assert bench.plan.status("client") == "in_progress"


@pytest.mark.parametrize("second_claim", ["call", "stop"])
@pytest.mark.parametrize(("outcome", "standing"), [("passed", "done"), ("failed", "in_progress")])
def test_of_two_claims_on_one_todo_the_later_check_decides(second_claim, outcome, standing):
    bench = chain()
    first = bench.call(PARENT, finishes=("api",))
    bench.change_files("api")
    second = bench.claim("api") if second_claim == "call" else bench.stop("api", "api")
    bench.end("test-api")
    assert refusal(bench, first) == ""
    assert second in bench.held
    assert bench.standing("api") == ("in_progress", "checking")
    bench.end("test-api", outcome)
    assert bench.plan.status("api") == standing


def test_of_two_todos_in_one_claim_the_one_that_passed_is_done():
    bench = chain()
    ticket = bench.call(PARENT, finishes=("api", "client"))
    bench.end("test-api")
    bench.end("test-client", "failed")
    assert bench.standing("api") == ("done", "passed")
    assert refusal(bench, ticket).startswith("client is not done")


def test_a_second_claim_after_more_changes_is_checked_anew():
    bench = chain(retries=0)
    bench.pass_check("api")
    bench.call("api", starts=("api",))
    bench.change_files("api")
    bench.claim("api")
    bench.end("test-api", "failed")
    assert bench.standing("api") == ("blocked", "failed")


def test_a_worker_that_ends_without_a_claim_is_checked_and_sent_back():
    bench = chain()
    first = bench.stop("api", "api")
    bench.end("test-api", "failed")
    assert refusal(bench, first).startswith("api is not done")
    second = bench.stop("api", "api")
    bench.end("test-api")
    assert refusal(bench, second) == ""
    assert bench.standing("api") == ("done", "passed")


def test_the_parent_is_told_the_truth_of_a_worker_whose_check_failed():
    bench = chain(retries=0)
    ticket = bench.stop("api", "api")
    bench.end("test-api", "failed")
    assert bench.answers[ticket].truth.startswith("api is NOT done")


@pytest.mark.parametrize(
    ("outcome", "standing", "told"),
    [("passed", ("done", "passed"), ""), ("failed", ("pending", "sent back"), "api is not done")],
)
@pytest.mark.parametrize("next_step", ["call", "stop"])
def test_a_claim_beside_edits_is_checked_after_them(outcome, standing, told, next_step):
    bench = chain()
    bench.begin_reply("api")
    assert "runs once the other calls" in refusal(bench, bench.claim("api", beside_edits=True))
    assert refusal(bench, bench.call("api")) == ""
    bench.change_files("api")
    assert bench.started == []
    bench.begin_reply("api")
    ticket = bench.call("api") if next_step == "call" else bench.stop("api", "api")
    assert ticket in bench.held
    bench.end("test-api", outcome)
    assert bench.standing("api") == standing
    assert refusal(bench, ticket).partition(":")[0] == told
    assert not bench.run.has_expired("api")


# A verdict belongs to its subject


def test_a_done_todo_whose_check_the_user_changes_is_checked_again():
    bench = chain()
    bench.pass_check("api")
    bench.edit(bench.rewriting("api", "false"))
    assert bench.running == ["false"]
    assert reported(bench, "api")["state"] == "checking"
    bench.end("false", "failed")
    assert bench.standing("api") == ("blocked", "failed")


def test_a_check_that_is_changed_while_it_runs_does_not_pass_for_the_new_one():
    bench = chain()
    ticket = bench.claim("api")
    bench.edit(bench.rewriting("api", "false"))
    assert len(bench.stopping) == 1
    bench.end("test-api")
    assert bench.standing("api") == ("pending", "checking")
    bench.end("false", "failed")
    assert "`false` failed" in refusal(bench, ticket)


@pytest.mark.parametrize(("proposal", "standing"), [("passed", "done"), ("not allowed", "done"), ("failed", "blocked")])
def test_what_an_agent_writes_in_place_of_a_check_only_adds_to_it(proposal, standing):
    bench = chain(retries=0)
    bench.slip_through(bench.rewriting("api", "true"))
    bench.claim("api")
    bench.end("test-api")
    bench.end("true", proposal)
    assert bench.plan.status("api") == standing
    assert (bench.run.check_state("api") == "passed") == (standing == "done")


def test_a_todo_that_was_done_before_the_work_began_is_not_checked():
    bench = Bench({"api": "test-api", "client": "test-client"}, [("client", "api")], done=["api"])
    assert refusal(bench, bench.call(PARENT, starts=("client",))) == ""
    assert bench.end_work() in bench.answers
    assert bench.started == []


# Removing a todo


def test_an_agent_is_refused_the_removal_of_a_todo_with_a_check():
    bench = chain()
    assert "Only the user can delete api" in refusal(bench, bench.call(PARENT, removes=("api",)))
    assert "api" in bench.plan.todos


def test_a_todo_with_a_check_that_an_agent_removes_unseen_is_put_back():
    bench = chain(retries=0)
    bench.claim("api")
    bench.end("test-api", "failed")
    renamed = Change(added=(Todo("api2", status="done"),), removed=(bench.plan.todos["api"],))
    bench.slip_through(renamed)
    assert bench.standing("api") == ("blocked", "failed")
    assert bench.plan.graph.needs["client"] == ["api"]
    assert not facts(bench.run).succeeded


def test_a_todo_without_a_check_that_an_agent_removes_stays_in_the_summary():
    bench = Bench({"api": "test-api", "docs": ""})
    bench.call(PARENT, removes=("docs",))
    assert "Removed by an agent\n  docs: docs" in as_text(bench.run)
    assert json.loads(as_json(bench.run))["removed_todos"] == [{"id": "docs", "title": "docs"}]


def test_the_user_can_drop_a_todo_and_its_check():
    bench = chain()
    bench.claim("api")
    bench.edit(deleting(bench.plan, "api"))
    assert list(bench.plan.todos) == ["client"]
    assert bench.held == {}
    assert facts(bench.run).removed_by_agents == []


# The user's keys


@pytest.mark.parametrize("status", ["blocked", "pending"])
def test_a_status_that_the_user_sets_during_a_check_stays(status):
    bench = chain()
    bench.call("api", starts=("api",))
    ticket = bench.claim("api")
    bench.set_status("api", status)
    bench.end("test-api")
    assert bench.standing("api") == (status, "cut off")
    assert f"it is now {status}" in refusal(bench, ticket)


@pytest.mark.parametrize("key", [inputs.StopAsked("api"), inputs.StopAllAsked(), inputs.Closed()])
def test_a_stopped_check_has_neither_passed_nor_failed(key):
    bench = chain()
    ticket = bench.claim("api")
    bench.feed(key)
    bench.end("test-api")
    assert bench.standing("api") == ("pending", "cut off")
    assert "check was stopped" in refusal(bench, ticket)


def test_a_todo_that_the_user_marks_done_is_accepted_and_its_dependents_start():
    bench = chain()
    bench.set_status("api", "done")
    assert bench.standing("api") == ("done", "accepted")
    assert refusal(bench, bench.call(PARENT, starts=("client",))) == ""


# Checks beside each other


@pytest.mark.parametrize("jobs", [1, 2, 4])
def test_no_more_checks_run_at_once_than_allowed(jobs):
    bench = Bench({f"t{number}": f"test-{number}" for number in range(5)}, jobs=jobs)
    for todo in bench.plan.todos:
        bench.claim(todo)
    for number in range(5):
        assert len(bench.running) == min(jobs, 5 - number)
        bench.end(f"test-{number}")
    assert bench.plan.done == 5


@pytest.mark.parametrize(("alone", "status"), [("passed", "done"), ("failed", "blocked")])
def test_the_last_try_before_a_failure_runs_alone(alone, status):
    bench = Bench({"a": "serve-a", "b": "serve-b", "c": "serve-c"}, retries=0)
    bench.claim("a")
    bench.claim("b")
    bench.end("serve-a", "failed")
    bench.claim("c")
    assert bench.running == ["serve-b"]
    bench.end("serve-b")
    assert bench.running == ["serve-a"]
    bench.end("serve-a", alone)
    assert bench.plan.status("a") == status
    assert bench.running == ["serve-c"]


@pytest.mark.parametrize("ends_by", ["the neighbour", "the timer"])
def test_a_failure_beside_a_neighbour_names_its_files_and_the_last_try_waits_for_it(ends_by):
    bench = chain(retries=1)
    bench.edit_beside("docs", "half.txt")
    ticket = bench.claim("api")
    bench.end("test-api", "failed")
    assert "Other workers are changing files in this folder now: docs (half.txt)" in refusal(bench, ticket)
    bench.claim("api")
    bench.end("test-api", "failed")
    assert bench.standing("api") == ("pending", "not passed")
    if ends_by == "the timer":
        bench.feed(inputs.TimerRanOut(*bench.timers))
    else:
        bench.finish_edits("docs")
    bench.end("test-api")
    assert bench.standing("api") == ("done", "passed")


# The final round


def all_passed(**checks):
    bench = Bench(checks)
    for todo in checks:
        bench.pass_check(todo)
    bench.started.clear()
    return bench


def test_nothing_runs_again_if_no_file_has_changed():
    bench = all_passed(a="test-a")
    assert bench.end_work() in bench.answers
    assert bench.started == []


def test_an_expired_pass_is_repeated_and_todos_share_a_command():
    bench = all_passed(a="suite", twin="suite", own='test "$FLEET_TODO"', other='test "$FLEET_TODO"')
    bench.change_files("the user")
    assert reported(bench, "a")["expired"]
    ticket = bench.end_work()
    assert bench.running == ["suite", 'test "$FLEET_TODO"', 'test "$FLEET_TODO"']
    for command in bench.running:
        bench.end(command)
    assert ticket in bench.answers
    assert not reported(bench, "twin")["expired"]


def test_a_regression_names_who_changed_files_and_leaves_the_todo_done():
    bench = all_passed(a="test-a")
    bench.change_files("b")
    bench.end_work()
    bench.end("test-a", "failed")
    assert bench.standing("a") == ("done", "regressed")
    assert "After changes by b," in facts(bench.run).problems[0].message


def test_a_check_that_always_changes_files_ends_the_round_and_is_named():
    bench = all_passed(a="stamp")
    bench.change_files("the check of a")
    ticket = bench.end_work()
    for _ in range(2):
        bench.change_files("the check of a")
        bench.end("stamp")
    assert ticket in bench.answers
    assert "the checks of a have not run on the very last version" in bench.notices[0]
    assert "passed before later changes" in as_text(bench.run)


@pytest.mark.parametrize(("author", "problems"), [("an agent", ["unverified"]), ("the user", [])])
def test_a_pass_from_before_the_agents_last_changes_is_no_success(author, problems):
    bench = all_passed(a="test-a")
    if author == "an agent":
        bench.run.files.changed_by_agent(PARENT)
    bench.change_files("the user")
    assert [problem.kind for problem in facts(bench.run).problems] == problems


def test_asking_for_a_check_during_the_final_round_leaves_the_todo_done():
    bench = all_passed(a="test-a")
    bench.change_files("b")
    bench.end_work()
    bench.feed(inputs.CheckAsked("a"))
    assert bench.standing("a") == ("done", "checking")
    bench.end("test-a")
    assert bench.standing("a") == ("done", "passed")
    assert bench.started == ["test-a"]
