"""A worker that fails because of the sign-in, the quota or the provider is the reason why its run fell short."""

import pytest

from fleet_tui.core.facts import facts
from tests.support.record import Record

GAVE_UP = "Failed to get response from the AI model; retried 5 times"


def with_a_failed_worker(message, **status):
    record = Record().plan(api="").start("api")
    record.emit("session.error", "api", message=message, **status)
    return record.end("api", error=message)


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (401, "the sign-in or the key was refused"),
        (402, "the quota has run out"),
        (403, "the account was refused"),
        (429, "the rate limit was reached"),
        (503, "the provider failed"),
    ],
)
def test_the_stop_reason_names_the_cause(status, cause):
    run = with_a_failed_worker("No.", statusCode=status).turn().run()
    assert facts(run).stop_reason == f"The worker api failed because {cause}: No."


def test_a_provider_that_never_answers_is_an_outage():
    run = with_a_failed_worker(GAVE_UP).turn().run()
    assert "the provider did not answer" in facts(run).stop_reason


def test_a_request_that_the_provider_finds_wrong_is_no_outage():
    run = with_a_failed_worker("Too long.", statusCode=400).turn().run()
    assert facts(run).stop_reason == ""


def test_an_outage_no_longer_counts_once_another_worker_has_taken_the_todo():
    record = with_a_failed_worker("No.", statusCode=503)
    record.start("api", worker="again").mark("api", "blocked", "again").end("again")
    assert facts(record.turn().run()).stop_reason == ""
