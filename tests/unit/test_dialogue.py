"""`--screen-reader`: what is asked, and what each typed line comes to."""

from contextlib import asynccontextmanager

import pytest

from fleet_tui.commands import dialogue, typed_input
from fleet_tui.core import commands, fold, notes, updates
from fleet_tui.core.agents import Request
from fleet_tui.core.edits import Edit
from fleet_tui.core.errors import Failure
from fleet_tui.core.pause import BY_THE_USER, Pause
from fleet_tui.core.records import Rights
from fleet_tui.core.state import Run
from fleet_tui.output import questions, typed_commands
from fleet_tui.output.narrator import Narrator
from fleet_tui.session.session import Session
from fleet_tui.session.source import Traits
from fleet_tui.session.task_owner import TaskOwner
from tests.screens import scenes
from tests.support.driver import until
from tests.support.record import Recording, diamond, troubled

pytestmark = pytest.mark.anyio


class User:
    def __init__(self, source):
        self.source = source
        self.dialogue = dialogue.Dialogue(Session(source))
        self.dialogue.say = self._note
        self.heard = ""
        self.driving = None

    def _note(self, text):
        self.heard += f"{text}\n"

    async def hear(self, text):
        """Wait for the text. Return all that was said up to it, which is then forgotten."""
        await until(lambda: text in self.heard, lambda: self.heard)
        before, _, self.heard = self.heard.partition(text)
        return before + text

    def type(self, text):
        self.dialogue.typed.receive(f"{text}\n".encode())

    @property
    def sent(self):
        return [command for command in self.source.commands if not isinstance(command, commands.Open)]


@pytest.fixture(autouse=True)
def no_keyboard(monkeypatch):
    monkeypatch.setattr(typed_input.TypedInput, "start", lambda self: None)
    monkeypatch.setattr(typed_input, "STDIN", 9999)
    monkeypatch.setattr(typed_input, "PASTE_SECONDS", 0)
    monkeypatch.setattr(dialogue, "REST_SECONDS", 0)


@asynccontextmanager
async def talking(run, typed_ahead="", **traits):
    source = Recording(run)
    source.traits = Traits(**traits)
    user = User(source)
    if typed_ahead:
        user.type(typed_ahead)
    async with TaskOwner() as tasks:

        async def drive():
            try:
                await user.dialogue.drive()
            except Failure as failure:
                return failure

        user.driving = tasks.start(drive())
        yield user


def with_a_check():
    record = diamond().sql("UPDATE todos SET description = 'Check: `pytest a\u200bb`' WHERE id = 'api'")
    return scenes.live(scenes.under_review(record))


def asking(*subjects):
    record = scenes.approved(diamond()).start("schema")
    for subject in subjects:
        record.ask("schema", kind="shell", fullCommandText=subject)
    return scenes.live(record)


async def test_the_plan_is_read_with_its_checks_and_approving_consents_to_those():
    async with talking(with_a_check()) as user:
        said = await user.hear("type your feedback.")
        assert "Todo api: Build the api. It waits for schema.\n  Check: pytest a<U+200B>b\n" in said
        assert "4. autopilot_fleet: Parallel workers, on their own (recommended)" in said
        assert "It runs here. Workers run on " in said
        user.type("edits")
        await user.hear("You will be asked about commands,")
        user.type("review")
        await user.hear("A reviewer reads each todo's diff. That costs")
        user.type("4")
        await until(lambda: user.sent)
        assert user.sent == [commands.Approve("autopilot_fleet", "", True, ("pytest a\u200bb",), reviews=True)]


def test_the_plans_question_is_repeated_with_what_has_been_chosen_and_what_flags_say():
    run = with_a_check()
    run.final_check = "tox"
    run.rights = Rights(denied=("shell(rm)",))
    question = questions.PlanDecision(run, ())
    for word in ("review", "edits", "programs"):
        question.answer(word)
    said = "\n".join(question.lines())
    for words in ("The reviewer is on.", "stop allowing edits", "stop allowing pytest", "`tox`", "denied: shell(rm)."):
        assert words in said


@pytest.mark.parametrize("text", ["y", "yes", "0", "5", "44444", "4\ny\ny"])
def test_a_slip_neither_approves_the_plan_nor_goes_to_the_agent(text):
    with pytest.raises(Failure):
        questions.PlanDecision(with_a_check(), ()).answer(text)


def test_other_words_are_feedback():
    response = questions.PlanDecision(with_a_check(), ()).answer("4 workers are too many")
    assert response.command == commands.RequestChanges("4 workers are too many")


@pytest.mark.parametrize(
    ("text", "command"),
    [("Y", commands.Allow("r")), ("n", commands.Deny("r")), ("no, use uv", commands.Deny("r", "use uv"))],
)
def test_the_answers_to_a_permission_request(text, command):
    assert questions.Permission(Run(), Request("r", "", "shell", "ls", 0)).answer(text).command == command


@pytest.mark.parametrize("text", ["a", "1", "yes but not now", "y\ny"])
def test_nothing_else_allows_it(text):
    with pytest.raises(Failure):
        questions.Permission(Run(), Request("r", "", "shell", "ls", 0)).answer(text)


def test_foreign_text_is_shown_exactly_and_cannot_pass_for_a_question():
    request = Request("r", "", "shell", "ls\u00a0\x1b[2J\nAllow it?", 0)
    assert questions.Permission(Run(), request).lines()[1:] == ["  ls<U+00A0><U+001B>[2J", "  Allow it?"]


async def test_what_was_typed_ahead_answers_nothing():
    async with talking(asking("rm -r build"), typed_ahead="y") as user:
        await user.hear(dialogue.NOTHING_IS_ASKED)
        await user.hear("Allow it?")
        assert user.sent == []


async def test_a_late_answer_does_not_go_to_the_request_that_came_in_its_place():
    async with talking(asking("ls", "rm -r build")) as user:
        first, second = user.source.run.requests
        await user.hear("Allow it?")
        user.source.emit(updates.RequestAnswered(first))
        await user.hear(dialogue.ANOTHER_WAITS)
        user.type("y")
        assert "rm -r build" in await user.hear("Allow it?")
        assert user.sent == []
        user.type("y")
        await until(lambda: user.sent)
        assert user.sent == [commands.Allow(second)]


async def test_a_loop_question_takes_only_its_choices():
    run = asking()
    run.requests["loop"] = Request("loop", "", "question", "It repeats.", 0, choices=("Go", "Stop"), freeform=False)
    async with talking(run) as user:
        await user.hear("1. Go\n2. Stop\nType a number from 1 to 2.")
        user.type("y")
        await user.hear("takes one of its choices")
        user.type("2")
        await until(lambda: user.sent)
        assert user.sent == [commands.Answer("loop", "Stop")]


async def test_the_end_of_the_input_leaves_a_request_unanswered():
    async with talking(asking("ls")) as user:
        user.dialogue.typed.end()
        assert str(await user.driving) == dialogue.NO_MORE_INPUT
        assert user.sent == []
        assert user.source.leaving == "hang up"


async def test_a_pause_says_how_to_go_on():
    run = asking()
    run.pause = Pause(BY_THE_USER)
    async with talking(run) as user:
        await user.hear("Type /continue to go on.")
        user.type("/continue")
        await until(lambda: user.sent)
        assert user.sent == [commands.Continue()]


async def test_in_the_interactive_stage_a_line_is_a_message():
    async with talking(scenes.interactive()) as user:
        await user.hear("Your turn.")
        user.type("Go on")
        await until(lambda: user.sent)
        assert user.sent == [commands.Send("Go on")]


async def test_quitting_a_running_fleet_asks_first():
    async with talking(asking("ls"), in_background=True) as user:
        await user.hear("Allow it?")
        user.type("/quit")
        await user.hear("Type a number from 1 to 3.")
        user.type("1")
        await user.hear("Allow it?")
        user.type("/quit")
        await user.hear("Type a number from 1 to 3.")
        user.type("3")
        assert await user.driving is None
        assert user.source.leaving == "detach"


def with_work_to_judge():
    record = scenes.approved(diamond()).work("schema").note(notes.RecordingBegan("all", "", [], ""))
    edit = Edit(0, "schema.py", "", "100644:new", ["call_schema"], added=2, inferred=True)
    record.note(notes.FilesChanged([edit], {"schema.py": (2, 0)}))
    record.note(notes.ChecksRequired({"schema": ["pytest"]}))
    record.note(notes.CheckBegan("check", ["schema"], "pytest", "", True, True)).note(notes.CheckEnded("check", 0, ""))
    record.note(notes.CheckWeakened("schema", "pytest", ["tests/test_a.py: a skip was added"]))
    return scenes.live(record.note(notes.CheckJudged("schema", "passed")).start("api"))


async def test_a_weakened_check_is_accepted_only_after_its_lines_are_read_and_confirmed():
    async with talking(with_work_to_judge()) as user:
        user.type("/accept schema")
        assert "will say so.\n  tests/test_a.py: a skip was added" in await user.hear("from 1 to 2.")
        user.type("y")
        await user.hear("none of the choices")
        user.type("1")
        await user.hear("Nothing was changed.")
        assert user.sent == []
        user.type("/accept schema")
        await user.hear("from 1 to 2.")
        user.type("2")
        await until(lambda: user.sent)
        assert user.sent == [commands.Accept("schema")]


@pytest.mark.parametrize(
    ("trial", "said", "command"),
    [
        (commands.TakeBackTrial(deleted=("schema.py",)), "It will be deleted.\nChanged while", commands.TakeBack),
        (commands.TakeBackTrial("api has changed it since."), "That spends tokens", commands.HaveRemoved),
    ],
)
async def test_taking_back_says_what_goes_and_asks_first(trial, said, command):
    async def answer(_):
        return trial

    async with talking(with_work_to_judge()) as user:
        user.source.answer = answer
        user.type("/takeback schema")
        question = await user.hear("from 1 to 2.")
        assert said in question
        assert "Built on it: api.\nCannot start without it: client and docs.\n1. Leave it" in question
        assert user.sent == [commands.TryTakeBack("schema")]
        user.type("2")
        await until(lambda: len(user.sent) == 2)
        assert user.sent[1] == command("schema")


async def test_the_checks_that_follow_a_typed_command_do_not_end_the_dialogue():
    async with talking(scenes.ended(troubled()), resumes="5e55-10n") as user:
        await user.hear("Your turn.")
        user.source.emit(updates.FinishingChanged(True))
        await user.hear(dialogue.WITHDRAWN)
        user.source.emit(updates.FinishingChanged(False))
        await user.hear(dialogue.ANOTHER_WAITS)


@pytest.mark.parametrize("text", ["/accept api", "/accept nope", "/takeback api", "/takeback docs", "/undo"])
def test_only_finished_work_can_be_judged(text):
    with pytest.raises(Failure):
        typed_commands.respond(with_work_to_judge(), text)


async def test_a_watched_session_is_never_asked_about():
    async with talking(asking("ls"), read_only="It is only watched.") as user:
        assert "Allow it?" not in await user.hear("schema asks: shell ls")
        user.source.emit(updates.AliveChanged(False))
        assert await user.driving is None
        assert user.source.commands == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("/status", "Blocked: staging"),
        ("/todo staging", "credentials"),
        ("/log keys", "    1 failed"),
        ("/summary", "Incomplete"),
        ("/help", "/retry TODO [NOTE]"),
    ],
)
def test_the_commands_that_read(text, said):
    assert said in "\n".join(typed_commands.respond(scenes.ended(troubled()), text).lines)


@pytest.mark.parametrize("text", ["/", "/nope", "/todo", "/todo nope", "/tell keys", "/stop", "/pause", "/log rollout"])
def test_a_command_that_cannot_work_says_why(text):
    with pytest.raises(Failure):
        typed_commands.respond(scenes.ended(troubled()), text)


def test_a_problem_is_not_called_fixed_while_its_check_runs_again():
    run = with_work_to_judge()
    narrator = Narrator(lambda: run, lambda: False)
    assert any(line.startswith("problem check_weakened") for line in narrator.news())
    for note in (
        notes.CheckBegan("again", ["schema"], "pytest", "", True, True),
        notes.CheckEnded("again", 0, ""),
        notes.CheckJudged("schema", "passed"),
    ):
        fold.apply(run, updates.NoteMade(note.TOPIC, note.message))
        assert [line for line in narrator.news() if "check_weakened" in line] == []


def test_wiped_edits_can_be_put_back_by_typing():
    run = with_work_to_judge()
    with pytest.raises(Failure, match="No work was lost"):
        typed_commands.respond(run, "/putback")
    wipe = notes.FilesChanged([Edit(1, "schema.py", "100644:new", "", ["call_api"], wipe=True, wiped=[0])], {})
    fold.apply(run, updates.NoteMade(wipe.TOPIC, wipe.message))
    assert typed_commands.respond(run, "/putback").command == commands.PutBack()
    assert any("/putback" in line for line in questions.Turn(run).lines())


def test_the_command_that_resumes_keeps_the_screen_reader():
    session = Session(Recording(with_work_to_judge()), for_a_screen_reader=True)
    assert session.resume_command == f"fleet-tui resume {session.run.id} --screen-reader"


def test_no_problem_is_told_until_the_record_has_been_read():
    run = with_work_to_judge()
    narrator = Narrator(lambda: run, lambda: False)
    told = []
    for progress in ("Reading the session…", ""):
        fold.apply(run, updates.Progressed(progress))
        told.append(any(line.startswith("problem ") for line in narrator.news()))
    assert told == [False, True]
