"""What the user has allowed ahead is granted, and nothing more."""

import pytest

from fleet_tui.core import events, fold, notes, updates
from tests.support.record import CWD, Record


def is_granted(update, **request):
    """Tell whether a request that follows this update is granted without asking the user."""
    record = Record().plan(a="")
    run = record.run(alive=True)
    fold.apply(run, update)
    record.ask(None, **request)
    fold.apply(run, events.from_dict(record.events[-1]))
    assert len(run.granted) + len(run.requests) == 1
    return bool(run.granted)


@pytest.mark.parametrize(
    ("consented", "more", "granted"),
    [(True, {}, True), (False, {}, False), (True, {"requestSandboxBypass": True}, False)],
)
def test_a_check_is_granted_if_it_was_approved_and_stays_in_the_sandbox(consented, more, granted):
    note = notes.CheckBegan("call", ["a"], "make test", "", True, consented)
    asked = {"kind": "shell", "fullCommandText": "make test", "toolCallId": "call", **more}
    assert is_granted(updates.NoteMade(note.TOPIC, note.message), **asked) == granted


@pytest.mark.parametrize(
    ("path", "more", "granted"),
    [("a.py", {}, True), (".git/config", {}, False), ("../a.py", {}, False), ("a.py", {"warning": "Careful"}, False)],
)
def test_an_edit_is_granted_in_the_folder_alone_and_with_no_warning(path, more, granted):
    assert is_granted(updates.EditsAllowed(True), kind="write", fileName=f"{CWD}/{path}", **more) == granted


@pytest.mark.parametrize(
    ("command", "programs", "more", "granted"),
    [
        ("pytest -k one", ["pytest"], {}, True),
        ("pytest && curl x", ["pytest", "curl"], {}, False),
        ("pytest > setup.py", ["pytest"], {"hasWriteFileRedirection": True}, False),
        ("git reset --hard", ["git reset"], {}, False),
    ],
)
def test_a_command_is_granted_if_it_only_runs_allowed_programs(command, programs, more, granted):
    run = Record().plan(a="").run(alive=True)
    fold.apply(run, updates.ProgramsAllowed(("pytest", "git")))
    asked = {"kind": "shell", "fullCommandText": command, **more}
    prompt = {"kind": "commands", "canOfferSessionApproval": True, "commandIdentifiers": programs}
    data = {"requestId": "r", "permissionRequest": asked, "promptRequest": prompt}
    fold.apply(run, events.from_dict({"type": "permission.requested", "data": data}))
    assert (bool(run.granted), bool(run.requests)) == (granted, not granted)


@pytest.mark.parametrize(
    ("programs", "granted"), [(["python3"], True), (["pytest"], False), (["python3", "curl"], False), ([], False)]
)
def test_where_the_runtime_offers_no_rule_only_an_allowed_interpreter_is_granted(programs, granted):
    run = Record().plan(a="").run(alive=True)
    fold.apply(run, updates.ProgramsAllowed(("pytest", "python3")))
    prompt = {"kind": "commands", "canOfferSessionApproval": False, "commandIdentifiers": programs}
    data = {"requestId": "r", "permissionRequest": {"kind": "shell", "fullCommandText": "x"}, "promptRequest": prompt}
    fold.apply(run, events.from_dict({"type": "permission.requested", "data": data}))
    assert bool(run.granted) == granted


def test_the_request_of_a_finished_workers_check_ends_with_the_process():
    record = Record().plan(a="").work("a").note(notes.CheckBegan("call", ["a"], "make test", "call_a", True, False))
    run = record.run(alive=True)
    data = {"requestId": "r", "permissionRequest": {"kind": "shell", "toolCallId": "call"}}
    fold.apply(run, events.from_dict({"type": "permission.requested", "data": data}))
    assert run.requests["r"].agent == "call_a"
    fold.apply(run, updates.CutOff())
    assert (run.requests, run.agent("call_a").calls) == ({}, {})
