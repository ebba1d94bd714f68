"""Links, streamed words, and the fold under damage."""

import copy
import json
import random

import pytest

from fleet_tui.core import events
from fleet_tui.core.facts import facts
from fleet_tui.core.text import diff_size
from fleet_tui.output.report import FORMATS, as_text
from fleet_tui.session.session import Session
from fleet_tui.ui.views import summary, todo
from tests.support.record import Record, Recording, healthy, troubled

UPDATE = "UPDATE todos SET status = 'done' WHERE id"


@pytest.mark.parametrize(
    ("name", "prompt", "own_update", "todos", "certain"),
    [
        ("api", f"After db. {UPDATE} = 'api-client'", "db", ("api-client",), True),
        ("w", f"{UPDATE} IN ('api', 'db')", None, ("api", "db"), True),
        ("api", "See api-client and db.", "db", ("api",), True),
        ("w", "Do api-client.", "db", ("db",), True),
        ("w", "Write rapid apis in db.py", "api", ("api",), True),
        ("w", "Do db; release comes later.", None, ("db",), True),
        ("build-the-release-now", "Go.", None, ("release",), False),
        ("w", f"{UPDATE} = 'api'\nDo not touch the row with id = 'db'.", None, ("api",), True),
        (
            "w",
            "UPDATE todos\n  SET description = 'a; b'\n  WHERE id = 'db' OR id = 'api'; see release",
            None,
            ("db", "api"),
            True,
        ),
        ("w", "UPDATE OR IGNORE todos SET status = CASE id WHEN 'release' THEN 'done' END", None, ("release",), True),
        ("w", "INSERT OR REPLACE INTO todos VALUES ('release', 'db')", None, ("release",), True),
        ("w", "Do step #1 now", None, ("step #1",), True),
        ("build-the-api-release", "Go.", None, (), False),
        ("check-release-notes-for-typos", "Go.", None, (), False),
        ("explorer", "Look around.", None, (), False),
    ],
)
def test_the_strongest_evidence_links_a_worker(name, prompt, own_update, todos, certain):
    record = (
        Record()
        .plan(**{"api": "", "api-client": "", "db": "", "release": "db", "step #1": ""})
        .start(name, prompt, "w", False)
    )
    if own_update:
        record.mark(own_update, "done", "w")
    link = record.run().workers["call_w"].link
    assert (link.todos, link.certain) == (todos, certain)


def test_links_follow_later_evidence_and_later_todos():
    record = Record().plan(a="", b="").start("w", claim=False).start("late", claim=False)
    workers = record.mark("a", "done", "w").mark("b", "done", "w").plan(late="").run().workers
    assert [worker.link.todos for worker in workers.values()] == [("a", "b"), ("late",)]


def test_a_conversation_that_used_a_helper_is_no_fleet():
    record = Record().plan(a="").start("explorer", claim=False)
    assert (record.run().stage, record.start("a").run().stage) == ("interactive", "autopilot_fleet")


def state_of(record, alive=False):
    return record.run(alive).workers["call_a"].state


def at_work():
    return Record().plan(a="").start("a")


def test_how_a_worker_ends():
    assert state_of(at_work().end("a", cancelled=True)) == "cancelled"
    assert state_of(at_work().end("a").end("a", cancelled=True)) == "completed"
    assert state_of(at_work().emit("session.error", "a", message="500")) == "failed"
    assert state_of(at_work().emit("session.resume"), alive=True) == "interrupted"
    assert state_of(at_work().emit("session.resume", sessionWasActive=True), alive=True) == "running"


def test_how_a_woken_worker_ends():
    def woken():
        return at_work().end("a").emit("assistant.turn_start", "a")

    assert state_of(woken()) == "interrupted"
    assert state_of(woken().emit("session.error", "a", message="500"), alive=True) == "failed"
    assert state_of(woken().tool("view", "a").emit("assistant.turn_end", "a")) == "completed"


def test_a_worker_whose_start_was_lost_is_still_known():
    record = Record().plan(a="").work("a")
    record.events = [event for event in record.events if event["type"] != "subagent.started"]
    worker = record.run().workers["call_a"]
    assert (worker.name, worker.state, list(worker.files)) == ("a", "completed", ["a.py"])


def test_a_strangers_events_do_not_pass_for_the_parents():
    run = Record().emit("assistant.turn_start").emit("session.idle", "stranger").say("Hi", "stranger").run(alive=True)
    assert (facts(run).running, run.parent.reply) == (True, "")


def test_tokens_are_not_counted_twice():
    record = at_work().emit("assistant.usage", "a", inputTokens=3000, outputTokens=38)
    assert record.end("a").run().workers["call_a"].tokens == 3038
    late = at_work().end("a").emit("session.usage_record", "a", usage={"inputTokens": 3000, "outputTokens": 38})
    assert late.run().workers["call_a"].tokens == 3038


def test_retries_are_counted_until_the_model_answers():
    record = at_work()
    for _ in range(2):
        record.emit("model.call_failure", "a", statusCode=429, errorMessage='{"message": "slow down"}')
    worker = record.run(alive=True).workers["call_a"]
    assert (worker.retries, worker.retry_cause) == (2, "429 slow down")
    assert record.say("Back.", "a").run(alive=True).workers["call_a"].retries == 0


def test_a_continuation_is_not_the_users_and_does_not_hide_the_credit_limit():
    record = Record().emit("session.info", infoType="session_limits", message="Session limit reached.")
    run = (
        record.emit("user.message", isAutopilotContinuation=True)
        .emit("session.autopilot_stopped", reason="cap_reached")
        .run()
    )
    assert (run.halt, [entry.kind for entry in run.parent.log].count("user")) == ("credits", 1)


@pytest.mark.parametrize(
    ("result", "state"),
    [
        ({"content": "x", "contents": [{"type": "shell_exit", "exitCode": 3}]}, "failed"),
        ({"content": "a <b>\n<shellId: 0 completed with exit code 3>"}, "failed"),
        ({"content": "<exited with exit code 3>\nwas printed\n<exited with exit code 0>"}, "ok"),
        ({"content": "<command with shellId: 0 is still running>"}, "background"),
    ],
)
def test_a_commands_success_is_its_exit_code(result, state):
    record = Record(goal="")
    record.emit("tool.execution_complete", toolCallId=record.begin("bash", command="make"), success=True, result=result)
    assert [entry.state for entry in record.run().parent.log] == [state]


def test_a_patch_names_its_files_and_the_plan_is_none_of_the_runs_files():
    patch = "*** Update File: a.py\n*** Move to: b.py\n*** Add File: /elsewhere/c.py"
    record = at_work().tool("apply_patch", "a", input=patch).tool("create", "a", path="/h/session-state/s/plan.md")
    worker = record.run().workers["call_a"]
    assert list(worker.files) == list(worker.tried) == ["a.py", "b.py", "/elsewhere/c.py"]


@pytest.mark.parametrize(
    ("prompt", "scope", "warned"),
    [
        ({"kind": "commands", "commandIdentifiers": ["git"], "canOfferSessionApproval": True}, "git", False),
        ({"kind": "commands", "commandIdentifiers": ["git"], "canOfferSessionApproval": False}, "", False),
        ({"kind": "path"}, "", True),
    ],
)
def test_allowing_for_the_session_is_offered_only_where_the_runtime_does(prompt, scope, warned):
    run = (
        Record()
        .emit("permission.requested", requestId="r", permissionRequest={"kind": "shell"}, promptRequest=prompt)
        .run(True)
    )
    assert (run.requests["r"].session_scope, bool(run.requests["r"].session_rule), bool(run.requests["r"].warning)) == (
        scope,
        bool(scope),
        warned,
    )


def test_a_guess_is_shown_as_one_and_is_no_fact_in_the_report():
    run = Record().plan(release="").start("build-the-release-now", "Go.", "w", False).run()
    (worker,) = json.loads(FORMATS["json"](run))["workers"]
    assert (worker["todos"], worker["guessed_todos"]) == ([], ["release"])
    assert "(a guess)" in as_text(run)


def test_words_stream_into_one_entry_and_late_ones_are_dropped():
    record = Record(goal="")
    for words in ("Hel", "lo"):
        record.emit("assistant.message_delta", messageId="m", deltaContent=words)
    assert [entry.text for entry in record.run(alive=True).parent.log] == ["Hello"]
    record.emit("assistant.message", messageId="m", content="Hello there")
    record.emit("assistant.message_delta", messageId="m", deltaContent=" there")
    assert [entry.text for entry in record.run(alive=True).parent.log] == ["Hello there"]


def test_a_finished_worker_that_is_messaged_wakes_and_rests_again():
    record = Record().plan(a="").work("a").emit("assistant.turn_start", "a")
    assert record.run(alive=True).workers["call_a"].state == "running"
    assert record.emit("assistant.turn_end", "a").run(alive=True).workers["call_a"].state == "completed"


def test_a_request_belongs_to_its_worker_and_one_that_a_hook_resolved_is_none():
    record = Record().plan(a="").start("a").ask("a", kind="shell", fullCommandText="rm -r x")
    record.emit("permission.requested", requestId="h", resolvedByHook=True)
    run = record.run(alive=True)
    assert [(request.agent, request.subject, request.session_rule) for request in run.requests.values()] == [
        ("call_a", "rm -r x", None)
    ]
    assert facts(run).state("a") == "needs you"
    assert record.end("a").run(alive=True).requests == {}


def test_a_selected_and_a_deselected_agent_show_in_its_own_log():
    record = Record().plan(a="").start("a").emit("subagent.selected", "a", agentName="tiny:helper")
    worker = record.emit("subagent.deselected", "a").run(alive=True).workers["call_a"]
    assert (worker.kind, [entry.text for entry in worker.log]) == (
        "tiny:helper",
        ["agent tiny:helper selected", "agent deselected"],
    )


def test_a_diffs_size_counts_lines_that_look_like_headers():
    assert diff_size("diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n--- rule\n+++i\n+\n same\n") == (2, 1)


def mangle(value, dice):
    odd = [None, 7, -1, 1e308, True, "", "x\x1b", [], [1], {}, {"a": None}, "call_keys"]
    if isinstance(value, dict) and value and dice.random() < 0.85:
        key = dice.choice(sorted(value))
        return (
            {k: v for k, v in value.items() if k != key}
            if dice.random() < 0.2
            else {**value, key: mangle(value[key], dice)}
        )
    return dice.choice(odd)


def test_no_order_loss_or_change_of_events_crashes_the_fold_or_a_printer():
    whole = [*troubled().ask("keys", kind="write", fileName="x", diff="").events, *healthy().events]
    fields = {"toolCallId": "call_keys", "requestId": "r", "messageId": "m", "content": "x", "deltaContent": "y"}
    whole += [
        {"type": kind, "data": dict(fields), "agentId": agent}
        for kind in events.MODELS
        for agent in (None, "agent_keys")
    ]
    for seed in range(150):
        dice = random.Random(seed)
        record = Record()
        picked = [copy.deepcopy(event) | {"id": ""} for event in whole if dice.random() < 0.8]
        for _ in range(dice.choice([0, 10, 200])):
            picked.insert(dice.randrange(len(picked)), picked.pop(dice.randrange(len(picked))))
        picked = [mangle(event, dice) if dice.random() < 0.2 else event for event in picked]
        record.events = [event for event in picked if events.from_line(json.dumps(event))][: dice.randrange(400)]
        run = record.run(alive=seed % 2)
        assert len(json.loads(FORMATS["json"](run))["todos"]) == len(run.plan.todos)
        shown = [
            *summary.blocks(Session(Recording(run)), 80, str),
            *(block for name in run.plan.todos for block in todo.summary(run, name, 0, whole=True)),
        ]
        texts = [text for block in shown for one in block for text, _ in one.body]
        assert "\x1b" not in "".join([*texts, FORMATS["md"](run), FORMATS["mermaid"](run), as_text(run)])
