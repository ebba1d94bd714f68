"""Which commands the keys send, and what shows while the session is slow or refuses."""

from dataclasses import replace

import anyio
import pytest

from fleet_tui.core import commands as c
from fleet_tui.core.change import Change
from fleet_tui.core.errors import Failure
from fleet_tui.core.messages import reconcile
from fleet_tui.core.plan import Todo
from fleet_tui.core.records import Check
from fleet_tui.ui.bindings import bindings_of
from fleet_tui.ui.keys import KEYS
from fleet_tui.ui.look import Look
from tests.screens.scenes import SCENES, fleet_of, live, showing

pytestmark = pytest.mark.anyio
SCHEMA = Todo("schema", "Build the schema", "All about schema.")
CHECKED = Change(altered=((SCHEMA, SCHEMA._replace(description="All about schema.\nCheck: `ls`")),))
MARKED = Change(altered=((SCHEMA, SCHEMA._replace(status="blocked")),))
API = Todo("api", "Build the api", "All about api.", "in_progress")
DONE = Change(altered=((API, API._replace(status="done")),))
PENDING = "the pending request"
"""In the commands that a test expects, this stands for the id of the scene's request."""


def scene(name, **more):
    return showing(SCENES[name].make_run(), **more)


async def never_answer(command):
    await anyio.sleep_forever()


@pytest.mark.parametrize(
    ("name", "keys", "sent"),
    [
        ("goal", "G o enter", [c.Send("Go")]),
        ("trust", "2 enter", [c.DecideTrust("session")]),
        ("trust", "3 enter", [c.DecideTrust("user")]),
        ("trust", "3 escape", [c.DecideTrust("no")]),
        ("question", "2 enter", [c.Answer("q", "PostgreSQL")]),
        ("review", "enter", [c.Approve("autopilot_fleet")]),
        ("review", "k k enter", [c.Approve("interactive")]),
        ("review", "r N o enter", [c.RequestChanges("No")]),
        ("review", "r N o escape 1 enter a", [c.Approve("exit_only", "No")]),
        ("review", "r N o escape 1 enter d", [c.Approve("exit_only")]),
        ("review", "r N o escape enter x escape", []),
        (
            "review",
            "e G ctrl+s 3 enter",
            [c.WritePlan("G" + SCENES["review"].make_run().plan_text), c.Approve("autopilot")],
        ),
        ("review", "+ N e w enter u", [c.EditTodos(Change(added=(Todo("new", "New"),))), c.UndoEdit()]),
        ("review", "K l s enter", [c.EditTodos(CHECKED)]),
        ("review", "s b", [c.EditTodos(MARKED)]),
        ("dashboard", "0 m x X y enter", [c.Send("xXy")]),
        ("dashboard", "1 m H i enter x y", [c.MessageWorker("call_api", "Hi"), c.StopWorker("call_api")]),
        ("dashboard", "s d + N e w enter", [c.EditTodos(DONE), c.EditTodos(Change(added=(Todo("new", "New"),)))]),
        ("dashboard", "X n X y", [c.StopAll()]),
        ("dashboard", "a y y", [c.Allow(PENDING)]),
        ("dashboard", "a tab y", [c.Allow(PENDING)]),
        ("dashboard", "a Y", [c.Allow(PENDING, for_session=True)]),
        ("dashboard", "a N N o enter", [c.Deny(PENDING, "No")]),
        ("dashboard", ": s t o p space a l l enter y", [c.StopAll()]),
        ("incomplete", "! R O k enter", [c.Retry("staging", "Ok")]),
        ("incomplete", "L N e x t enter", [c.PlanAgain("Next")]),
        ("failed_check", "F", [c.Send(reconcile(Check("pytest", 1, "1 failed, 4 passed")))]),
        ("runtime_died", "C", [c.Open(), c.Continue()]),
    ],
)
async def test_keys_typed_all_at_once_send_these_commands(name, keys, sent):
    async with scene(name) as ui:
        await ui.settle()
        request = next(iter(ui.run.requests), "")
        await ui.press(*keys.split())
        await ui.settle()
        assert [with_placeholder(command, request) for command in ui.commands] == sent


async def test_a_message_says_to_whom_it_went():
    async with scene("dashboard") as ui:
        await ui.settle()
        await ui.press("m", *"quit using xz", "enter")
        await ui.see("Sent to api")
        await ui.press("0", "m", *"Hurry up", "enter")
        await ui.see("Sent to parent")
        assert ui.commands == [c.MessageWorker("call_api", "quit using xz"), c.Send("Hurry up")]


async def test_only_a_warning_can_be_dismissed():
    async with scene("incomplete") as ui:
        await ui.settle()
        await ui.press("!", "d")
        await ui.see("Only a warning can be dismissed")
        await ui.press("G", "d")
        await ui.settle()
    assert [command.kind for command in ui.commands] == ["file_collision"]


def with_placeholder(command, request):
    if isinstance(command, c.Allow | c.Deny) and command.request == request:
        return replace(command, request=PENDING)
    return command


def bound_ids(screen):
    return {bound.name for bound in bindings_of(screen)}


async def test_every_id_is_bound_on_some_screen():
    bound = set()
    for name in ("goal", "review", "plan_editor", "dashboard", "inbox", "changes", "branch", "problems"):
        async with scene(name) as ui:
            await ui.settle()
            await ui.press(*SCENES[name].keys.split())
            bound |= bound_ids(ui.app.screen)
            if name == "dashboard":
                await ui.press("1")  # A worker's pane has keys of its own.
                bound |= bound_ids(ui.app.screen)
    assert bound | {binding.id for binding in ui.app.BINDINGS} == set(KEYS)


@pytest.mark.parametrize(
    ("key", "waiting"),
    [("D", "reading the diff"), ("T", "listing the worker types"), ("M", "Waiting for the runtime's models")],
)
async def test_a_slow_reading_shows_that_it_waits_and_escape_withdraws_it(key, waiting):
    async with scene("dashboard") as ui:
        await ui.settle()
        ui.app.session.source.answer = never_answer
        await ui.press(key)
        await ui.see(waiting)
        await ui.press("escape")
        await ui.see("Todos")
        await ui.until(lambda: not any(ui.app.session.outbox))


async def test_a_slow_command_takes_no_keys_away_and_goes_on_unseen_after_escape():
    async with scene("dashboard") as ui:
        await ui.settle()
        ui.app.session.source.answer = never_answer
        await ui.press("s", "b")
        await ui.see("Waiting for the runtime: saving the todos")
        await ui.press("X", "y", "escape")
        await ui.gone("saving the todos")
        assert [type(pending.command) for pending in ui.app.session.outbox] == [c.EditTodos, c.StopAll]


@pytest.mark.parametrize(
    ("name", "opening", "sending"),
    [("dashboard", "m", "enter"), ("review", "+", "enter"), ("review", "e", "ctrl+s"), ("incomplete", "L", "enter")],
)
async def test_what_the_session_refuses_is_told_and_its_text_comes_back(name, opening, sending):
    async def refuse(command):
        raise Failure("Not today.")

    async with scene(name) as ui:
        await ui.settle()
        ui.app.session.source.answer = refuse
        await ui.press(opening, *"my own words", sending)
        await ui.see("Not today.")
        assert "my own words" not in ui.text
        await ui.press(opening)
        await ui.see("my own words")


async def test_a_key_whose_action_is_off_says_why():
    async with scene("incomplete") as ui:
        await ui.settle()
        await ui.press("X")
        await ui.see("Nothing is running.")
        assert ui.commands == []


@pytest.mark.parametrize(
    ("keys", "giving_feedback", "approving"),
    [
        ({"newline": ("enter",)}, "r a enter b ctrl+j", "P enter"),
        ({"submit": ("f2",), "open": ("o",), "choose": ("a", "b", "c", "d")}, "r a ctrl+j b f2", "P d o"),
    ],
)
async def test_keys_for_typing_and_for_approving_are_rebound_apart(keys, giving_feedback, approving):
    async with scene("review", look=Look(keys=keys)) as ui:
        await ui.settle()
        await ui.press(*giving_feedback.split())
        await ui.until(lambda: not ui.app.drafts)
        await ui.press(*approving.split())
        await ui.settle()
        assert ui.commands == [c.RequestChanges("a\nb"), c.Approve("autopilot_fleet")]


async def test_a_command_whose_end_has_not_been_on_screen_is_asked_about_again():
    script = "\n".join(f"echo {n} " + "x" * 90 for n in range(40)) + "\ntouch H"
    async with showing(live(fleet_of(1).ask("w00", kind="shell", fullCommandText=script)), size=(80, 24)) as ui:
        await ui.press("a")
        await ui.see("$ echo 0", "↪ xx", "x⏎")
        await ui.press("y")
        await ui.see("You have not seen its end")
        await ui.press("escape", "tab", "G")
        await ui.see("touch H")
        assert ui.commands == []
        await ui.press("y")
        await ui.until(lambda: [type(command) for command in ui.commands] == [c.Allow])


async def test_a_switch_of_model_says_that_it_waits_while_the_run_is_busy():
    async with scene("dashboard") as ui:
        await ui.press("M")
        await ui.see("large")
        await ui.press("enter")
        await ui.see("The switch to small waits until the run is idle")
