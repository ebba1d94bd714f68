"""The seam between a session and whoever uses it."""

import ast
import asyncio
from pathlib import Path

import anyio
import pytest

import fleet_tui
from fleet_tui.core import commands, events, fold, updates
from fleet_tui.core.change import Change
from fleet_tui.core.errors import BadInput, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.messages import LineComment
from fleet_tui.core.plan import Todo
from fleet_tui.session.session import Session
from tests.support.record import Recording, diamond, healthy, troubled
from tests.support.wire import through_json

pytestmark = pytest.mark.anyio
EDIT = Change(added=(Todo("a", "請求書"),), altered=((Todo("b"), Todo("b", "B")),), linked=(("a", "b"),))
EVERY_COMMAND = [
    *(kind() for kind in (commands.UndoEdit, commands.Continue, commands.StopAll, commands.ReadChanges)),
    *(kind() for kind in (commands.ListWorkerTypes, commands.ListModels, commands.Open)),
    *(kind() for kind in (commands.ListFiles, commands.ListSlashCommands)),
    *(kind("x") for kind in (commands.Send, commands.PlanAgain, commands.Approve, commands.RequestChanges)),
    *(
        kind("x")
        for kind in (
            commands.WritePlan,
            commands.Retry,
            commands.ReadDiff,
            commands.TakeBack,
            commands.Commit,
            commands.RunCheck,
            commands.StopCheck,
            commands.Accept,
            commands.UseModel,
            commands.StopWorker,
        )
    ),
    commands.LinkWorker("x", ("y",)),
    *(kind("x", "y") for kind in (commands.Deny, commands.Answer, commands.MessageWorker)),
    commands.Allow("x", for_session=True),
    commands.EditTodos(EDIT),
    commands.DecideTrust("session"),
    commands.Seek(-1),
    commands.PutBack(),
    commands.Reopen((LineComment(("a",), "a.py", 3, "+x", "Why?"),)),
]


def stalled(*kinds):
    """A session whose source never answers these kinds of command."""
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
        assert (copy, copy.id, copy.seconds) == (command, command.id, command.seconds)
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
    edit, approval = session.send(commands.EditTodos(EDIT)), session.send(commands.Approve("autopilot"))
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
    await asyncio.wait([stop])
    assert stop.cancelled()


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
    one, other = healthy().run(), troubled().run()
    first = facts(one)
    assert (facts(other).outcome, facts(one) is first) == ("incomplete", True)


def test_only_the_fold_assigns_to_the_state():
    root, writes = Path(fleet_tui.__file__).parent, []
    for path in set(root.rglob("*.py")) - {*root.glob("core/fold/*.py"), root / "core" / "facts.py"}:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
                owners = ast.unparse(node.value).partition("[")[0].split(".")
                if {"run", "_run", "agent", "worker"}.intersection(owners):
                    writes.append(f"{path.name}: {ast.unparse(node)}")
    assert writes == []
