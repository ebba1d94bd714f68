"""The rules for waiting out an outage, on a clock that the test moves."""

import random
import time

import pytest

from fleet_tui.core import pause
from fleet_tui.core.absence import what_happened
from fleet_tui.core.agents import PARENT, CallFailure
from fleet_tui.core.asking import before_leaving
from fleet_tui.core.errors import BadInput
from fleet_tui.core.facts import facts
from fleet_tui.core.notes import CallStalled, Paused, Presence
from fleet_tui.core.outages import reason_to_wait, reset_in
from fleet_tui.core.pause import NO_CONNECTION, QUOTA, RATE_LIMIT, SIGN_IN, Pause
from fleet_tui.core.shell import programs
from fleet_tui.core.waiting import OTHER, TRIES, Waiting
from fleet_tui.session.kept_flags import with_kept
from fleet_tui.session.notifier import Attention
from fleet_tui.session.options import Options, rules
from tests.support.record import Record, diamond

NIGHT = 12 * 3600


def waiting(seconds=NIGHT, *, seed=0, has_a_user=True):
    return Waiting(seconds, random.Random(seed), has_a_user=has_a_user)


@pytest.mark.parametrize("seed", range(20))
def test_one_tries_at_a_time_at_most_30_seconds_apart_and_nobody_uses_a_last_try(seed):
    dice = random.Random(seed)
    rules = waiting(seed=seed)
    tries_left = {f"w{number}": TRIES - 1 for number in range(dice.randint(1, 30))}
    for agent in tries_left:
        rules.call_failed(agent, NO_CONNECTION, TRIES - 1, 1)
    now = 1
    end = dice.uniform(2, 7200)
    while rules.outage:
        assert 0 < rules.next_moment() - now <= 30
        now = rules.next_moment()
        due = rules.take_what_is_due(now)
        let_go = [agent for agent in tries_left if not rules.holds(agent)]
        assert len(let_go) == (0 if due == "try" else 1)
        if now > end:
            rules.call_succeeded(let_go[0] if let_go else OTHER, 0, now)
        elif let_go:
            tries_left[let_go[0]] -= 1
            rules.call_failed(let_go[0], NO_CONNECTION, tries_left[let_go[0]], now)
        else:
            rules.try_failed(now)
    assert now <= end + 30
    assert min(tries_left.values()) >= 1


def test_nothing_is_tried_before_a_known_reset_unless_the_user_asks():
    rules = waiting()
    rules.call_failed("a", RATE_LIMIT, 5, 100)
    rules.call_failed("b", RATE_LIMIT, 5, 100)
    rules.about_to_call("c")
    assert rules.gave_up("a", RATE_LIMIT, 100, 3700, 101)
    assert [rules.holds(agent) for agent in "abc"] == [False, False, True]
    rules.call_succeeded("d", began_at=99, now=102)
    assert (rules.pause(102), rules.take_what_is_due(3699), rules.holds("c")) == (
        Pause(RATE_LIMIT, 3700, True),
        "",
        True,
    )
    rules.try_now(200)
    assert (rules.take_what_is_due(200), rules.pause(200).until) == ("try", 0)
    rules.try_failed(201)
    assert rules.pause(201).until == 3700
    rules.take_what_is_due(3700)
    rules.try_failed(3701, reset=7300)
    assert (rules.pause(3701).until, rules.holds("c")) == (7300, True)


def test_no_held_agent_tries_a_limit_that_has_ended_another():
    rules = waiting()
    rules.call_failed("a", RATE_LIMIT, 5, 100)
    rules.take_what_is_due(100)
    rules.about_to_call("b")
    rules.gave_up("a", RATE_LIMIT, 100, 0, 100)
    assert (rules.take_what_is_due(rules.next_moment()), rules.holds("b")) == ("try", True)


def test_a_failure_from_before_the_recovery_starts_no_new_pause():
    rules = waiting()
    rules.call_failed(PARENT, RATE_LIMIT, 5, 100)
    rules.call_failed("a", RATE_LIMIT, 5, 100)
    rules.take_what_is_due(100)
    rules.call_succeeded(PARENT, 0, 130)
    assert (rules.gave_up("a", RATE_LIMIT, 100, 3700, 131), rules.outage) == (True, None)


def test_work_that_is_cut_off_again_and_again_runs_into_the_bound():
    rules = waiting(600)
    now = 1
    while rules.take_what_is_due(now) != "too long":
        rules.call_succeeded(PARENT, now + 1, now + 1)
        rules.gave_up("a", RATE_LIMIT, now + 2, 0, now + 2)
        rules.relapsed(now + 2)
        now = rules.next_moment()
        assert now < 700


@pytest.mark.parametrize(
    ("rules", "reason", "reset", "is_paused"),
    [
        (waiting(0), NO_CONNECTION, 0, False),
        (waiting(), QUOTA, 0, False),
        (waiting(), QUOTA, NIGHT + 200, False),
        (waiting(), QUOTA, NIGHT, True),
        (waiting(has_a_user=False), SIGN_IN, 0, False),
        (waiting(), SIGN_IN, 0, True),
    ],
)
def test_it_pauses_only_where_waiting_can_help(rules, reason, reset, is_paused):
    rules.call_failed("a", reason, 5, 100, reset)
    assert (rules.pause(100) is not None) == is_paused
    assert rules.take_what_is_due(5000) == ""
    assert rules.gave_up("a", reason, 100, 0, 101) == is_paused


@pytest.mark.parametrize(
    ("status", "is_transport", "is_proven", "reason"),
    [
        (None, True, True, NO_CONNECTION),
        (None, True, False, ""),
        (401, False, False, ""),
        (503, False, False, pause.SERVER_ERROR),
        (400, False, True, ""),
        (403, False, True, ""),
    ],
)
def test_a_wrong_address_key_or_request_is_no_outage(status, is_transport, is_proven, reason):
    assert reason_to_wait(CallFailure(status, is_transport, 0, 0), is_proven=is_proven) == reason


@pytest.mark.parametrize(
    ("words", "reset"),
    [
        ("reset in 4 minutes. Learn", 340),
        ("reset in 1 hour or switch", 3700),
        ("reset in 1 hour 30 minutes.", 5500),
        ("reset in under a minute.", 0),
        ("reset on January 5, 2027 at 1:41 AM.", time.mktime((2027, 1, 5, 1, 42, 0, 0, 0, -1))),
        ("reset on Never 5, 2027 at 1:41 AM.", 0),
    ],
)
def test_the_end_of_a_limit_is_read_from_the_runtimes_words(words, reset):
    assert reset_in(f"Please wait for your limit to {words}", 100) == reset


@pytest.mark.parametrize(
    ("between", "times"),
    [
        (lambda record: record.tool("report_intent", "api"), 6),
        (lambda record: record.write("a.py", "api"), 1),
        (lambda record: record.shell("pytest", 1, "api", "another failure"), 1),
        (lambda record: record.tool("read_bash", "api", content="<exited with exit code 1>"), 1),
    ],
)
def test_only_the_same_failure_in_a_row_counts_as_a_repeat(between, times):
    record = diamond().start("api")
    for number in range(6):
        between(record).shell("pytest", 1, "api", f"1 failed in 0.{number}s")
    assert record.run().workers["call_api"].repeat.times == times


def test_a_long_pause_and_a_stall_each_notify_once():
    record = diamond().start("api").emit("assistant.turn_start", "api")
    attention = Attention()
    news = []
    for note in (Paused(RATE_LIMIT), Paused(RATE_LIMIT, 5, True), Paused(RATE_LIMIT, 9, True), CallStalled("call_api")):
        news.append([alert.event for alert in attention.news(record.note(note).run(alive=True))])
    assert news == [[], ["paused"], [], ["needs_you"]]
    assert facts(record.say("Back.", "api").run(alive=True)).problems == []


def test_whoever_comes_back_is_told_what_happened_and_what_needs_them():
    record = diamond().work("schema").note(Presence(True)).work("api").note(Paused(RATE_LIMIT)).note(Paused(""))
    run = record.start("docs").ask("docs", kind="shell", fullCommandText="make").run(alive=True)
    assert what_happened(run, run.unseen_since + 3600) == [
        "While you were away, for 1:00:00:",
        "Done: api.",
        "It was paused 1 time, for 0:01 in all: rate limit.",
        "It needs you: 1 request, first docs: shell make",
    ]
    assert what_happened(record.note(Presence(False)).run(), 0) == []


def test_before_leaving_the_user_learns_what_would_ask():
    run = Record().run()
    run.allowed_programs = tuple(programs("CI=1 uv run pytest -q | tail -1 && test -f x; ./lint.sh"))
    assert run.allowed_programs == ("uv", "./lint.sh")
    assert "allow other commands, URLs, MCP tools" in before_leaving(run, ["write"])


def test_before_leaving_the_user_learns_that_the_fleet_waits_for_them_already():
    record = diamond().start("api").note(Paused(pause.BY_THE_USER))
    assert "stays so until you come back" in before_leaving(record.run(alive=True), ["*"])
    record.note(Paused(RATE_LIMIT)).ask("api", kind="shell", fullCommandText="make")
    assert "your answer to 1 request" in before_leaving(record.run(alive=True), ["*"])


def test_a_resume_keeps_restrictions_unless_they_are_given_anew():
    first = Options("", {}, allow_all=True, denied=rules(["shell(rm)"]), check="make 'a b'", max_workers=3, switch=True)
    second = Options("", {}, denied=rules(["url"]), max_workers=None, given=frozenset({"max-workers"}))
    kept = with_kept(second, first.masked_flags).options
    assert (kept.allow_all, kept.switch, kept.max_workers) == (False, False, None)
    assert (kept.check, kept.denied) == ("make 'a b'", rules(["shell(rm)", "url"]))
    with pytest.raises(BadInput, match="held a secret"):
        with_kept(second, ["--check 'curl -u [secret]'"])
