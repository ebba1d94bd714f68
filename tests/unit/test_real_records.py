"""Records as real models and older runtimes leave them: who did what, whether it was done, and what it cost."""

import json

import pytest

from fleet_tui.core import notes
from fleet_tui.core.facts import facts
from fleet_tui.core.text import exactly, one_line
from tests.support.record import Record


def links(record):
    """Map each worker's name to its todos, and to whether those are certain."""
    workers = record.run().workers.values()
    return {worker.name: (list(worker.link.todos), worker.link.certain) for worker in workers}


def dispatch(record, name, prompt="Do your part."):
    return record.start(name, prompt, claim=False)


def claim(record, *todos):
    ids = ", ".join(f"'{todo}'" for todo in todos)
    return record.emit("assistant.turn_start").sql(f"UPDATE todos SET status = 'in_progress' WHERE id IN ({ids})")


def test_a_claim_in_the_same_reply_links_a_worker_and_a_finished_todo_in_its_prompt_does_not():
    record = claim(Record().plan(parser="", guide="parser").work("parser"), "guide")
    dispatch(record, "writer", "The todo parser is finished. Describe the syntax.")
    dispatch(record.emit("assistant.turn_start"), "reviewer", "Review the todo `parser`.")
    assert links(record)["writer"] == (["guide"], True)
    assert links(record)["reviewer"] == ([], False)


@pytest.mark.parametrize(
    ("prompt", "todos"),
    [
        ("Read the 2 biggest modules, say how to test them, in 1 paragraph.", []),
        ("Do todo 2: port the rules. Keep to 1 file.", ["2"]),
        ("Handle todos 1 and 2.", ["1", "2"]),
        ("You own `test`.", ["test"]),
        ("Your todo is test. Report in 1 line.", ["test"]),
        ("Work on test-data, with Python 3.2.", ["test-data"]),
    ],
)
def test_an_id_that_is_a_word_or_a_number_counts_only_where_it_is_used_as_an_id(prompt, todos):
    record = Record().plan(**{"1": "", "2": "", "test": "", "test-data": ""})
    dispatch(record, "scout", prompt)
    assert links(record)["scout"] == (todos, bool(todos))


def test_several_claims_are_told_apart_by_files_and_shown_as_guesses():
    record = claim(Record().plan(token_vault="", pdf_totals="", other=""), "token_vault", "pdf_totals")
    dispatch(record, "first", "Fix the sums in billing/pdf_totals.py.")
    dispatch(record, "second")
    record.write("billing/token_vault.py", "second")
    assert links(record) == {"first": (["pdf_totals"], False), "second": (["token_vault"], False)}


def test_the_one_claim_that_no_other_worker_has_is_certain_and_an_earlier_replys_is_a_guess():
    record = Record().plan(a="", b="", c="")
    claim(record, "a", "b")
    dispatch(record, "nameless")
    dispatch(record, "a")
    claim(record, "c")
    record.emit("assistant.turn_start")
    dispatch(record, "late")
    assert links(record) == {"nameless": (["b"], True), "a": (["a"], True), "late": (["c"], False)}


def test_the_users_correction_outweighs_everything_and_a_damaged_note_nothing():
    record = dispatch(Record().plan(a="", b=""), "a")
    correction = notes.LinkCorrected("call_a", ["b"]).message
    damaged = ['{"worker": 3', json.dumps({"worker": "call_a"})]
    for message in [correction, *damaged]:
        record.emit("session.info", infoType=notes.LinkCorrected.TOPIC, message=message)
    assert links(record.mark("a", "done", "a")) == {"a": (["b"], True)}


FAILS = "1 failed, 4 passed in 0.3s"
PASSES = "5 passed in 0.3s"


@pytest.mark.parametrize(
    ("runs", "against"),
    [
        ([("pytest -q", 1, FAILS), ("git diff --stat", 0, "")], "`pytest -q`: 1 failed, 4 passed (exit 1)"),
        ([("pytest", 1, FAILS), ("sed -i s/a/b/ x.py", 0, ""), ("ruff check", 0, "")], "`pytest`"),
        ([("pytest", 1, FAILS), ("pytest tests/test_a.py", 0, PASSES)], "`pytest`"),
        ([("cd api && pytest 2>&1 | tail -5", 0, FAILS)], "1 failed, 4 passed"),
        ([("npm test; echo done", 0, "Tests: 2 failed, 1 passed")], "2 failed"),
        ([("pytest", 1, FAILS), ("pytest | head -1", 0, "collecting")], "`pytest`"),
        ([("make lint", 2, ""), ("make test", 0, "")], "`make lint`: exit 2"),
        ([("./check.sh", 1, ""), ("cat log", 0, "")], "`./check.sh`"),
        ([("pip install x", 1, ""), ("ls", 0, "")], "`pip install x`"),
        ([("python - <<EOF\nassert 1 == 2\nEOF", 1, ""), ("mkdir a", 0, "")], "assert 1 == 2"),
        ([("pytest tests/a.py::x -x", 1, FAILS), ("uv run python -m pytest -q > out 2>&1", 0, "")], None),
        ([("pytest tests/api/a.py", 1, FAILS), ("pytest tests/api", 0, PASSES)], None),
        ([("pytest", 0, PASSES), ("grep -rn old src", 1, ""), ("git diff --exit-code", 1, "")], None),
        ([("pytest | grep FAILED", 1, "")], None),
        ([("pytest && grep -r old src", 1, PASSES)], None),
        ([("ruff check && pytest", 1, FAILS), ("pytest", 0, PASSES)], None),
        ([("pytest", 127, "not found"), ("python3 -m unittest", 0, "OK")], None),
        ([("mkdir a", 1, ""), ("touch a/b", 0, "")], None),
        ([("echo 'unbalanced", 2, "")], None),
    ],
)
def test_a_done_todo_is_judged_by_the_last_run_of_each_command_that_verifies(runs, against):
    record = Record().plan(a="").start("a")
    for command, code, output in runs:
        record.shell(command, code, "a", output)
    record.mark("a", "done", "a").say("All pass.", "a").end("a").turn()
    known = facts(record.run())
    if against is None:
        assert known.problems == []
        assert known.succeeded
    else:
        (problem,) = known.problems
        assert problem.kind == "unverified"
        assert against in problem.message
        assert "“All pass.”" in problem.message
        assert not known.succeeded


def test_a_command_that_is_read_after_it_ended_in_the_background_counts():
    record = Record().plan(a="").start("a")
    record.tool("bash", "a", content="<command started in background with shellId: 7>", command="pytest", mode="async")
    record.tool("read_bash", "a", content=f"{FAILS}\n<shellId: 7 completed with exit code 1>", shellId="7")
    (problem,) = facts(record.mark("a", "done", "a").end("a").run()).problems
    assert "`pytest`: 1 failed" in problem.message


def test_a_worker_that_the_parent_found_idle_has_ended():
    record = Record()
    call = record.begin("task", name="scout", prompt="Look.", mode="background")
    record.emit("subagent.started", toolCallId=call)
    record.emit("tool.execution_complete", toolCallId=call, result={"content": "Started with agent_id: agent-4."})
    run = record.tool("read_agent", content="agent_id: agent-4, status: idle\n\nNothing.", agent_id="agent-4").run()
    assert run.workers[call].state == "completed"
    assert run.workers[call].reply == "Nothing."
    assert facts(run).outcome == "complete"


@pytest.mark.parametrize(
    ("first", "second", "prompt", "retried"),
    [("survey", "survey-2", "Other.", True), ("a", "b", "List.", True), ("shard-1", "shard-2", "Other.", False)],
)
def test_a_failed_worker_whose_job_was_given_again_is_no_problem(first, second, prompt, retried):
    record = Record()
    dispatch(record, first, "List.").end(first, error="500")
    dispatch(record, second, prompt).end(second)
    problems = facts(record.turn().run()).problems
    if retried:
        assert problems == []
    else:
        assert problems


def spent(requests, tokens):
    return {"requests": {"count": requests}, "usage": {"inputTokens": tokens - 100, "outputTokens": 100}}


@pytest.mark.parametrize(
    ("version", "later", "more", "tokens", "credits"),
    [
        ("1.0.10", {"big": spent(5, 50_000)}, {}, 90_000, None),
        ("1.0.40", {"big": spent(2, 30_000)}, {}, 70_000, None),
        ("1.0.78", {"big": spent(5, 50_000)}, {"totalNanoAiu": 7e9}, 50_000, 7),
        ("1.0.78", {"big": spent(3, 40_000), "small": spent(1, 50_000)}, {"totalNanoAiu": 12.5e9}, 90_000, 12.5),
    ],
)
def test_costs_that_are_recorded_only_at_shutdown_are_counted_once(version, later, more, tokens, credits):
    record = Record().emit("session.start", copilotVersion=version).plan(a="").work("a")
    record.emit("session.shutdown", modelMetrics={"big": spent(3, 40_000)}, **dict.fromkeys(more, 5e9))
    record.emit("session.resume").emit("session.shutdown", modelMetrics=later, **more)
    known = facts(record.run())
    assert known.tokens == tokens
    assert known.credits == credits


@pytest.mark.parametrize(
    ("version", "thousands", "total"),
    [
        ("unknown", [40, 50, 10], 100),
        ("unknown", [40, 10, 50], 100),
        ("unknown", [10, 40, 50], 50),
        ("1.0.78", [40, 50, 10, 30], 80),
    ],
)
def test_how_shutdowns_count_is_decided_for_the_record_as_a_whole(version, thousands, total):
    record = Record().emit("session.start", copilotVersion=version)
    for count in thousands:
        record.emit("session.shutdown", modelMetrics={"big": spent(count, count * 1000)}).emit("session.resume")
    assert facts(record.run()).tokens == total * 1000


def test_a_check_that_failed_is_a_problem_and_one_that_was_cut_off_has_not_failed():
    record = Record().plan(a="").work("a").turn().emit("session.info", infoType=notes.CHECK_TOPIC, message="make")
    record.emit("tool.user_requested", toolCallId="c", toolName="local_shell")
    known = facts(record.run())
    assert known.headline == "Complete, but unchecked: 1/1 done, the check was cut off"
    assert known.problems == []
    assert not known.succeeded
    record.emit("tool.execution_complete", toolCallId="c", shellExecution={"exitCode": 2})
    (problem,) = facts(record.run()).problems
    assert problem.kind == "check_failed"
    assert problem.todo is None


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("echo ok \u200b# ; touch H", "echo ok <U+200B># ; touch H"),
        ("a \u200d; b\u00a0c\u3164\r\x1b", "a <U+200D>; b<U+00A0>c<U+3164><U+000D><U+001B>"),
        (";\u0338 \ufe0f", ";<U+0338> <U+FE0F>"),
        ("touch ok" + " " * 60_000 + "; touch H", "touch ok <60,000 blanks> ; touch H"),
        ("a" + "\n" * 500 + "b", "a\n<499 empty lines>\nb"),
        ("echo 請求書 e\u0301\n    x", "echo 請求書 e\u0301\n    x"),
    ],
)
def test_a_command_is_shown_exactly(command, shown):
    assert exactly(command) == shown


def test_a_line_that_is_cut_after_blanks_says_so():
    assert one_line("touch ok" + " " * 60_000 + "; touch H", 40) == "touch ok…"
