"""`--screen-reader`: the printer's lines, and one question at a time, which the user answers by typing.

A text counts only for the question that was open when it was typed. While a question is open the news waits, so that
the question stays the last thing said.
"""

import asyncio
import gc
import time
from typing import Any

import anyio

from fleet_tui.commands.printer import Printer
from fleet_tui.commands.typed_input import TypedInput
from fleet_tui.core import commands
from fleet_tui.core.absence import what_happened
from fleet_tui.core.authorship import losses
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.phase import agents_are_at_work
from fleet_tui.core.plan import Plan
from fleet_tui.core.records import Approval
from fleet_tui.core.text import without_diff_headers
from fleet_tui.output import branch_summary, questions, reading, summary, typed_commands
from fleet_tui.output.questions import Question, Response
from fleet_tui.session.session import Session

REST_SECONDS = 0.4
"""A question is asked only this long after the last typed line, so that one line too many does not answer it."""
NOTHING_IS_ASKED = "Nothing is asked now, so that was not used. Type /help for the commands."
WITHDRAWN = "That question no longer waits for your answer."
ANOTHER_WAITS = "Another question waits. Press Enter for it."
NO_MORE_INPUT = "The input has ended, so the question has no answer."
_ANSWERED_AT_ONCE = (
    commands.Reply,
    commands.DecideTrust,
    commands.ChoosePlace,
    commands.ReadDiff,
    commands.TryTakeBack,
)
"""No question is asked until these have their result. Any other command may itself be waiting for an answer."""


class Dialogue(Printer):
    def __init__(self, session: Session, goal: str = "", *, send: bool = False) -> None:
        """With `send` the goal is sent at once. Otherwise it is proposed."""
        super().__init__(session)
        self._goal = goal
        self._sends_the_goal = send and bool(goal)
        self._changed = asyncio.Event()
        self.typed = TypedInput(self._changed.set)
        self._question: Question | None = None
        self._put_aside: Question | None = None
        """A command interrupted this question. If it still waits afterwards, its prompt is enough."""
        self._confirmation: Question | None = None
        """A typed command waits for the answer to this."""
        self._may_answer_late = False
        """A question was withdrawn, and the user has typed nothing since. Their next line may be meant for it."""
        self._has_called = False
        """The user has been told that another question waits."""
        self._answered_approval: Approval | None = None
        """The agent's request for approval that was answered last, which may stay in the run a little longer."""
        self._is_open = False
        self._has_seen_work = False
        self._has_had_a_turn = False
        """From then on, the checks that follow a typed command are no work whose end would end the dialogue."""
        self._wants_to_quit = False
        self._has_quit = False
        self._has_left = False
        self._saw_the_end = False
        self._entries_told = 0
        self._has_told_of_the_pause = False
        self._summed_up_plan: Plan | None = None
        session.source.leaving = "hang up"
        session.listen(self._changed.set)

    def requests_wait_elsewhere(self) -> bool:
        return bool(self.session.traits.read_only)

    def _say_lines(self, lines: list[str]) -> None:
        if lines:
            self.say("\n".join(lines))

    async def drive(self) -> None:
        gc.enable()  # It was switched off for the sake of a first screen.
        self.typed.start()
        try:
            await self._converse()
        finally:
            self._has_left = True

    async def _converse(self) -> None:
        if not self.session.traits.read_only:
            self.session.send(commands.Open())
        if self._sends_the_goal:
            self._send(commands.Send(self._goal, mentions(self._goal)))
        while not (self._has_quit or self.run.fault):
            self._changed.clear()
            self._follow_the_run()
            if self._is_over():
                self.session.source.leaving = "quit"
                self._saw_the_end = True
                return
            text = await self.typed.take()
            if text is not None:
                self._take(text)
                continue
            seconds_to_rest = self.typed.last_typed_at + REST_SECONDS - time.monotonic()
            if seconds_to_rest <= 0:
                self._ask_what_is_due()
            if self._question and self.typed.has_ended:
                self._leave_unanswered()
                return
            with anyio.move_on_after(seconds_to_rest if seconds_to_rest > 0 else None):
                await self._changed.wait()

    # Following the run

    def _follow_the_run(self) -> None:
        run = self.run
        if not self._is_open and not run.progress and (run.alive or self.session.traits.read_only):
            self._begin()
        is_at_work = agents_are_at_work(run, facts(run).active) if self._has_had_a_turn else facts(run).running
        if self._is_open and is_at_work:
            self._has_seen_work = True
        if self._question and not self._question.is_same_as(self._due_question()):
            self.say(WITHDRAWN)
            self._question = None
            self._may_answer_late = True
        is_reading_a_record = (self.session.traits.read_only or self.session.traits.resumes) and not self._is_open
        if not (self._question or is_reading_a_record):
            self._tell_the_news()

    def _begin(self) -> None:
        run = self.run
        self._is_open = True
        self._entries_told = len(run.parent.log)
        if run.unseen_since and not self.session.traits.read_only:
            self._say_lines([reading.on_one_line(line) for line in what_happened(run, time.time())])
            self.session.send(commands.NotePresence(is_away=False))

    def _tell_the_news(self) -> None:
        run = self.run
        if self._is_open:
            self._tell_the_parents_words()
        self.narrate()
        if run.pause and not (self._has_told_of_the_pause or self.session.traits.read_only):
            when = "" if run.pause.waits_for_the_user else " at once, or wait"
            self.say(f"Type /continue to go on{when}.")
        self._has_told_of_the_pause = run.pause is not None

    def _tell_the_parents_words(self) -> None:
        """In autopilot the parent talks to itself, and its closing words are in the summary."""
        log = self.run.parent.log
        while self._entries_told < len(log):
            entry = log[self._entries_told]
            if entry.kind == "say" and self._entries_told in log.open:
                return
            self._entries_told += 1
            if entry.kind == "say" and entry.text.strip() and not self.run.stage.startswith("autopilot"):
                self._say_lines(["The agent says:", *reading.indented(entry.text)])

    def _is_over(self) -> bool:
        run = self.run
        if self.session.traits.read_only:
            return self._is_open and not run.alive
        if facts(run).running or any(self.session.outbox) or self._confirmation:
            return False
        return self._has_seen_work and (run.stage == "exit_only" or run.stage.startswith("autopilot"))

    # Asking

    def _due_question(self) -> Question | None:
        run = self.run
        traits = self.session.traits
        pending = [one.command for one in self.session.outbox if not isinstance(one.command, commands.Open)]
        allowed_ahead = traits.allowed + run.rights.saved
        if traits.read_only:
            return None
        if self._wants_to_quit:
            return questions.quitting(run, allowed_ahead, can_be_left=traits.in_background)
        if self._confirmation:
            return self._confirmation
        if not (run.began or traits.resumes or pending or self._has_seen_work):
            return questions.Goal(self._goal)
        if any(isinstance(one, _ANSWERED_AT_ONCE) for one in pending):
            return None
        if run.untrusted:
            return questions.trust(run)
        if run.other_fleet:
            return questions.place(run, offers_worktree=traits.offers_worktree)
        if not self._is_open:
            return None
        if run.requests:
            request = next(iter(run.requests.values()))
            kind = questions.AgentsQuestion if request.kind == "question" else questions.Permission
            return kind(run, request)
        if pending or (run.approval and run.approval == self._answered_approval):
            return None
        if run.reviewable and not run.parent.error:
            return questions.PlanDecision(run, allowed_ahead)
        return None if facts(run).running else questions.Turn(run)

    def _ask_what_is_due(self) -> None:
        question = None if self._question else self._due_question()
        if question is None:
            return
        if self._may_answer_late and not self.typed.has_ended:
            if not self._has_called:
                self.say(ANOTHER_WAITS)
            self._has_called = True
            return
        self.typed.forget_what_is_half_typed()
        if self._put_aside and self._put_aside.is_same_as(question):
            self._question = self._put_aside
            self.say(self._question.prompt())
        else:
            if isinstance(question, questions.Turn):
                self._has_had_a_turn = True
                self._sum_up_if_all_is_done()
            self._question = question
            self._say_lines(["", *question.lines(), question.prompt()])
        self._put_aside = None

    def _sum_up_if_all_is_done(self) -> None:
        run = self.run
        if run.plan.todos and not run.has_todos_left and run.plan != self._summed_up_plan:
            self._summed_up_plan = run.plan
            super().say_summary()

    def _leave_unanswered(self) -> None:
        """The end of the input is a way to quit where nothing waits."""
        if not isinstance(self._question, questions.Turn | questions.Goal):
            raise Failure(NO_MORE_INPUT)
        self._has_quit = True

    # Taking what is typed

    def _take(self, text: str) -> None:
        question = self._question
        self._may_answer_late = False
        self._has_called = False
        try:
            if text.startswith("/"):
                self._put_aside = question or self._put_aside
                self._question = None
                self._respond(typed_commands.respond(self.run, text))
            elif question is None:
                if text:
                    self.say(NOTHING_IS_ASKED)
            elif not text:
                self._say_lines([*question.lines(), question.prompt()])
            else:
                self._answer(question, text)
        except Failure as failure:
            self.say(reading.on_one_line(str(failure)))
        if self._question and text:
            self.say(self._question.prompt())

    def _answer(self, question: Question, text: str) -> None:
        if not question.is_same_as(self._due_question()):
            self._question = None
            raise Failure(WITHDRAWN)
        response = question.answer(text)
        if response.settles:
            self._question = None
            if question is self._confirmation:
                self._confirmation = None
        self._respond(response)

    def _respond(self, response: Response) -> None:
        if response.confirmation:
            if self.session.traits.read_only:
                raise Failure(self.session.traits.read_only)
            self._confirmation = response.confirmation
        self._say_lines(list(response.lines))
        if response.command:
            for command in (response.command, *response.further_commands):
                self._send(command)
        if response.leaving is None:
            return
        is_at_work = facts(self.run).running and self.run.began and not self.session.traits.read_only
        self._wants_to_quit = response.leaving == "quit" and bool(is_at_work)
        if response.leaving != "stay" and not self._wants_to_quit:
            self.session.source.leaving = response.leaving
            self._has_quit = True

    def _send(self, command: commands.Command[Any]) -> None:
        is_a_decision = isinstance(command, commands.Approve | commands.RequestChanges | commands.Send)
        if is_a_decision:
            self._answered_approval = self.run.approval

        def report(done: "asyncio.Task[commands.Result[Any]]") -> None:
            if done.cancelled():
                return
            result = done.result()
            if result.error and is_a_decision:
                self._answered_approval = None
            lines = [reading.on_one_line(result.error)] if result.error else self._outcome_of(command, result.value)
            if lines and not (self._has_left or self.run.fault):
                self._say_lines(lines)
                if self._question:
                    self.say(self._question.prompt())
            self._changed.set()

        self.session.send(command).add_done_callback(report)

    def _outcome_of(self, command: commands.Command[Any], value: Any) -> list[str]:
        if isinstance(command, commands.Approve):
            self._has_seen_work = True
        if isinstance(command, commands.ReadDiff):
            return [
                reading.on_one_line(f"The changes to {command.path}:"),
                *reading.indented(without_diff_headers(value)),
            ]
        if isinstance(command, commands.TryTakeBack):
            response = questions.taking_back(self.run, command.todo, value)
            self._confirmation = response.confirmation
            return list(response.lines)
        if isinstance(command, commands.TakeBack):
            return [reading.on_one_line(f"Took back the changes of {command.todo}. /undo restores them.")]
        if isinstance(command, commands.UndoEdit):
            return ["The changes are restored."]
        if isinstance(command, commands.PutBack):
            return ["The wiped edits are back."]
        if isinstance(command, commands.Commit):
            return [reading.on_one_line(line) for line in branch_summary.branch_lines(self.run)]
        if isinstance(command, commands.Send):
            return reading.indented(value or "")
        return []

    # Ending

    def say_summary(self) -> None:
        """Whoever leaves before the end gets only the verdict."""
        if self._saw_the_end:
            super().say_summary()
            if losses(self.run):
                self.say("To put back the edits that were wiped, resume the session and type /putback.")
        elif self._is_open and self.run.carrying_out:
            self.say(reading.on_one_line(summary.verdict(self.run)))

    def exit_code(self) -> int:
        if self._has_quit or self.session.traits.read_only:
            return 0
        return super().exit_code()
