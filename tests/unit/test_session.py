"""The seam between a session and whoever uses it."""

import ast
from pathlib import Path

import anyio
import pytest

import fleet_tui
from fleet_tui.core import commands, events, fold, updates
from fleet_tui.core.branch import Choices
from fleet_tui.core.change import Change
from fleet_tui.core.edits import LineComment
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Todo
from fleet_tui.session.session import Session
from fleet_tui.session.task_owner import TaskOwner
from tests.support.record import Recording, diamond, healthy, troubled
from tests.support.wire import through_json

pytestmark = pytest.mark.anyio
EDIT = Change(added=(Todo("a", "請求書"),), altered=((Todo("b"), Todo("b", "B")),), linked=(("a", "b"),))
EVERY_COMMAND = [
    commands.UndoEdit(),
    commands.Continue(),
    commands.StopAll(),
    commands.ReadChanges(),
    commands.ListWorkerTypes(),
    commands.ListModels(),
    commands.Open(),
    commands.ListFiles(),
    commands.ListSlashCommands(),
    commands.Send("x"),
    commands.PlanAgain("x"),
    commands.Approve("x", checks=("true",)),
    commands.Dismiss("x", "y"),
    commands.RequestChanges("x"),
    commands.WritePlan("x"),
    commands.Retry("x"),
    commands.ReadDiff("x"),
    commands.TakeBack("x"),
    commands.PauseAll(),
    commands.RestartStalled("x"),
    commands.NotePresence(is_away=True),
    commands.ChoosePlace("worktree"),
    commands.TryTakeBack("x"),
    commands.HaveRemoved("x"),
    commands.Commit("x", Choices({"a": "b"}, ("c",))),
    commands.PreviewBranch("x"),
    commands.ClosePreview(),
    commands.TryChecks(("true",)),
    commands.RunCheck("x"),
    commands.StopCheck("x"),
    commands.Accept("x"),
    commands.UseModel("x"),
    commands.StopWorker("x"),
    commands.LinkWorker("x", ("y",)),
    commands.Deny("x", "y"),
    commands.Answer("x", "y"),
    commands.MessageWorker("x", "y"),
    commands.Allow("x", for_session=True),
    commands.EditTodos(EDIT),
    commands.DecideTrust("session"),
    commands.Seek(-1),
    commands.PutBack(),
    commands.Reopen((LineComment(("a",), "a.py", 3, "+x", "Why?"),)),
]


def stalled(*kinds):
    """Return a session whose source never answers these kinds of command."""
    source = Recording(diamond().run(alive=True))

    async def answer(command):
        if isinstance(command, kinds):
            await anyio.sleep_forever()

    source.answer = answer
    return Session(source)


def test_every_command_and_result_survives_json():
    kinds = {kind for kind in vars(commands).values() if hasattr(kind, "DOING")} - {commands.Reply}
    assert {type(command) for command in EVERY_COMMAND} == kinds
    for command in EVERY_COMMAND:
        copy = through_json(command)
        assert copy == command
        assert copy.id == command.id
        assert copy.seconds == command.seconds
    assert through_json(commands.Result("1", EDIT), commands.Result[Change]).unwrap() == EDIT
    with pytest.raises(BadInput, match="no such todo"):
        through_json(commands.Result("1", None, "no such todo", 2), commands.Result[None]).unwrap()


async def test_a_command_that_is_never_answered_fails_at_its_time_limit():
    session = stalled(commands.ReadChanges)
    with pytest.raises(RuntimeFault, match=r"did not answer in 0\.01 seconds while reading the diff"):
        await session.ask(commands.ReadChanges(seconds=0.01))
    assert list(session.outbox) == []


async def test_an_approval_waits_for_the_edit_before_it_but_a_stop_waits_for_nothing():
    session = stalled(commands.EditTodos)
    edit = session.send(commands.EditTodos(EDIT))
    approval = session.send(commands.Approve("autopilot"))
    await session.ask(commands.StopAll())
    assert session.source.commands == [commands.EditTodos(EDIT), commands.StopAll()]
    assert [pending.result for pending in session.outbox] == [edit, approval]
    edit.cancel()
    await approval
    assert session.source.commands[-1] == commands.Approve("autopilot")


async def test_the_end_of_a_session_withdraws_what_is_on_its_way():
    session = stalled(commands.StopAll)
    stop = session.send(commands.StopAll())
    with anyio.move_on_after(0):
        await session.serve()
    assert stop.cancelled()


async def test_a_task_that_fails_ends_no_other_and_the_owner_ends_the_rest():
    async def fail():
        raise BadInput("no")

    async with TaskOwner() as tasks:
        waiting = tasks.start(anyio.sleep_forever())
        with pytest.raises(BadInput):
            await tasks.start(fail())
        assert not waiting.done()
    assert waiting.cancelled()


def prompted(run, text, receipt, **envelope):
    data = {"content": text, "messageId": receipt, "delivery": "steering"}
    fold.apply(run, events.from_dict({"type": "user.message", "data": data, **envelope}))


def test_a_message_for_the_parent_is_read_only_when_the_runtime_names_its_id():
    run = diamond().run(alive=True)
    for key, text in [("1", "Do not stop"), ("2", "stop"), ("3", "stop")]:
        fold.apply(run, updates.MessageQueued(key, "", text))
    fold.apply(run, updates.MessageHandedOver("1", "first"))
    prompted(run, "Do not stop", "first")
    assert list(run.parent.unread) == ["2", "3"]
    prompted(run, "stop", "second")  # before the runtime's answer
    fold.apply(run, updates.MessageHandedOver("2", "second"))
    assert list(run.parent.unread) == ["3"]


def test_a_worker_reads_one_message_at_a_time():
    run = diamond().start("schema").run(alive=True)
    for key, text in [("1", "Use tabs"), ("2", "tabs"), ("3", "Use tabs")]:
        fold.apply(run, updates.MessageQueued(key, "call_schema", text))
    prompted(run, "Use tabs", "any", agentId="agent_schema")
    assert list(run.workers["call_schema"].unread) == ["2", "3"]


def test_each_run_keeps_its_own_facts():
    healthy_run = healthy().run()
    troubled_run = troubled().run()
    first = facts(healthy_run)
    assert facts(troubled_run).outcome == "incomplete"
    assert facts(healthy_run) is first


def assigns_to_the_state(node):
    if not isinstance(node, ast.Attribute | ast.Subscript) or isinstance(node.ctx, ast.Load):
        return False
    owners = ast.unparse(node.value).partition("[")[0].split(".")
    return any(owner in ("run", "_run", "agent", "worker") for owner in owners)


def test_only_the_fold_assigns_to_the_state():
    root = Path(fleet_tui.__file__).parent
    allowed = {*root.glob("core/fold/*.py"), root / "core" / "facts.py", root / "core" / "state.py"}
    writes = []
    for path in set(root.rglob("*.py")) - allowed:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if assigns_to_the_state(node):
                writes.append(f"{path.name}: {ast.unparse(node)}")
    assert writes == []
