"""The conversation with the parent: the goal, planning, and work with the user in the loop."""

from collections.abc import Hashable, Iterable, Sequence

from textual import on
from textual.containers import Container
from textual.widget import Widget

from fleet_tui.core import commands, messages
from fleet_tui.core.agents import PARENT, Request
from fleet_tui.core.asking import answer_to
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.text import one_line
from fleet_tui.ui.bindings import combined
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, para
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.parts.part import Target
from fleet_tui.ui.screens.parts.steering import STEERING_BINDINGS, steering_parts
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.screens.welcome import Welcome
from fleet_tui.ui.views import request
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.pager import Text
from fleet_tui.ui.widgets.plan import PlanText
from fleet_tui.ui.widgets.prompt import Prompt
from fleet_tui.ui.widgets.suggestions import Suggestions
from fleet_tui.ui.widgets.todos import Todos

DRAFT = "talk"


class Talk(Page[None]):
    BINDINGS = combined(
        STEERING_BINDINGS,
        bind("message", show="type"),
        bind("open", "message"),
        bind("plan inbox workers", "app.", show=True),
        bind("next_pane", show=True),
        bind("worktree", "app.", show=True, priority=True),
    )
    ABOUT = "The conversation with the agent, beside its plan and todos."

    def __init__(self, fleet: FleetView, text: str = "", *, to_read: bool = False) -> None:
        """With `to_read` the composer does not take the keys, so that the key that led here leads back."""
        self._suggestions = Suggestions(fleet)
        super().__init__(FleetStatus(self.app, self, fleet), self._suggestions)
        self.fleet = fleet
        self.parts = steering_parts(Target(self, fleet))
        self.welcome = Welcome(fleet)
        self.conversation = LogPane(fleet, "Conversation", id="conversation")
        self.todos = Todos(fleet)
        self.composer = Prompt(id="composer")
        self.composer.completer = self._suggestions
        self._plan = PlanText(fleet)
        self._beside = Container(self._plan, self.todos, id="beside")
        self._work = Container(self.conversation, self._beside, id="work")
        self._question_pane = Text("The agent asks", self._question_blocks, lambda: self.parents_question, id="asked")
        self._first_text = text
        self._to_read = to_read and fleet.run.began > 0
        self._focused_for: Hashable = None
        """The stage of the run for which the focus was last set."""

    def body(self) -> Iterable[Widget]:
        return self.welcome, self._work, self._question_pane

    def foot(self) -> Iterable[Widget]:
        return self._suggestions, self.composer, self.prompt

    def start(self) -> None:
        self.composer.put(self._first_text or self.app.drafts.pop(DRAFT, ""))
        if self.composer.text:
            self.set_focus(self.composer)

    @property
    def parents_question(self) -> Request | None:
        waiting = facts(self.fleet.run).asking.get(PARENT)
        return waiting if waiting and waiting.kind == "question" else None

    def _question_blocks(self) -> Sequence[Sequence[Para]]:
        question = self.parents_question
        if question is None:
            return []
        return request.details(self.fleet.run, question, self._question_pane.room[0])

    # Following the run

    def follow_state(self) -> None:
        run = self.fleet.run
        question = self.parents_question
        narrow = self.has_class("-narrow")
        plan_gives_way = narrow and run.carrying_out and run.plan.todos
        todos_give_way = narrow and question
        self.fleet.selection.follow(run)
        self.show_if(self._beside, run.plan_text or run.plan.todos)
        self.show_if(self._plan, run.plan_text and not plan_gives_way)
        self.show_if(self.welcome, not run.began)
        self.show_if(self._work, run.began)
        self.show_if(self.todos, run.plan.todos and not todos_give_way)
        self.show_if(self._question_pane, question)
        self.composer.relabel(self._composer_label())
        self._focus_for_stage()

    def _composer_label(self) -> str:
        if question := self.parents_question:
            return "Your answer: a number, or your own words" if question.choices else "Your answer"
        if not self.fleet.run.began:
            return "What is the goal?"
        return "Request changes" if self.fleet.run.approval else "Message the agent"

    def _waits_for_a_key(self) -> bool:
        """Return whether the user's next step is a key, to review the plan or to continue, rather than a message."""
        run = self.fleet.run
        if run.fault and run.began:
            return True
        if not run.reviewable:
            return False
        return run.approval is not None or run.tasks is not None or run.stage == "exit_only" or bool(run.resumed)

    def _focus_for_stage(self) -> None:
        """At each new stage, focus the composer. An empty one lets go of the keyboard where keys are wanted."""
        run = self.fleet.run
        waits_for_a_key = self._waits_for_a_key()
        stage = (waits_for_a_key, run.stage, run.approval)
        is_first = self._focused_for is None
        if stage == self._focused_for or self.questions.is_open:
            return
        if self.app.keyboard.busy and not is_first:
            return
        self._focused_for = stage
        keys_wanted = waits_for_a_key or run.stage.startswith("autopilot") or (is_first and self._to_read)
        if keys_wanted and not self.composer.text:
            self.set_focus(self.conversation)
        else:
            self.set_focus(self.composer)

    def leave_composer_for_review(self) -> None:
        """Move the focus off the composer, so that keys work when the user comes back from the review."""
        if self.fleet.run.reviewable and self.focused is self.composer:
            self.set_focus(self.conversation)

    def state_news(self) -> Sequence[Para]:
        run = self.fleet.run
        if self.parents_question and not run.fault:
            return ()
        waiting = self.fleet.first_request
        if waiting and self.focused is self.composer:
            hint = self.app.keymap.fill_in("  {submit} on an empty line opens the inbox")
            return [Para(((f"Waits for you: {one_line(waiting.summary, 28)}", "warn"), (hint, "dim")))]
        known = facts(run)
        paused = known.ended and not (known.stop_reason or run.fault or run.resumed)
        if paused and run.stage == "interactive" and run.has_todos_left:
            return [para(f"Your turn. {known.headline}.", "dim")]
        return super().state_news()

    # The composer

    @property
    def typing(self) -> bool:
        return super().typing or bool(self.composer.text)

    def keep_drafts(self) -> None:
        super().keep_drafts()
        if self.composer.text:
            self.app.drafts[DRAFT] = self.composer.text

    def unsent(self) -> list[str]:
        return [*super().unsent(), self.composer.text]

    def cannot_back(self) -> bool:
        return not (self.focused is self.composer or self.questions.is_open or self.maximized or self.fleet.waiting_for)

    def leave(self) -> None:
        if self.focused is self.composer:
            self.set_focus(self.conversation if self.fleet.run.began else None)

    def action_message(self) -> None:
        self.questions.put_aside()
        self.minimize()
        self.set_focus(self.composer)

    @on(Prompt.Submitted, "#composer")
    async def _submit_composer(self) -> None:
        text = self.composer.text.strip()
        question = self.parents_question
        if not text:
            if self.fleet.run.requests and not question:
                await self.app.run_action("inbox")
            return
        answer = None
        if question:
            try:
                answer = commands.Answer(question.id, answer_to(question, text))
            except Failure as failure:
                self.app.say(str(failure), "bad")
                return
        self.conversation.top = None
        self.send_text(self.composer.take(), answer)

    def send_text(self, text: str, answer: commands.Answer | None = None) -> None:
        """Send a message to the parent, or the answer that the text stands for. If that fails, the text comes back."""
        # While a plan waits for approval the message is feedback, and the comments go along.
        comments = self.fleet.comments if self.fleet.run.approval else {}
        command = answer or commands.Send(messages.review(text, comments.values()), mentions(text))
        drafts = self.app.drafts

        def give_back() -> None:
            if not self.is_attached:
                drafts[DRAFT] = text
            elif self.composer.text:
                self.composer.put(f"{text}\n{self.composer.text}")
            else:
                self.composer.put(text)

        self.app.when_done(self.fleet.session.send(command), lambda _: comments.clear(), give_back)
