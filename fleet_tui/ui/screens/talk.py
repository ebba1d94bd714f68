"""The conversation with the parent: the goal, planning, and work with the user in the loop."""

from collections.abc import Hashable, Iterable, Sequence

from textual import on
from textual.containers import Container
from textual.widget import Widget

from fleet_tui.core import commands, messages
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.mentions import mentions
from fleet_tui.core.state import PARENT, Request
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, Row, fit, para, wrap
from fleet_tui.ui.screens.steering import Steering
from fleet_tui.ui.views import marks, request
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.pager import Text
from fleet_tui.ui.widgets.panel import Canvas
from fleet_tui.ui.widgets.plan import PlanText
from fleet_tui.ui.widgets.prompt import Prompt
from fleet_tui.ui.widgets.todos import Todos

DRAFT = "talk"
_STEPS = {
    "Plan": "The agent reads the code, and writes a plan with todos.",
    "Review": "You comment, edit, and choose how it is carried out.",
    "Watch": "A live graph, and a log for each worker.",
    "Summary": "What got done, what did not, and why.",
}
_LOGO = ("✓      ", "├─●    ", "├─│─●  ", "○─┴─╯  ")


class Welcome(Canvas):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="welcome")
        self.fleet = fleet

    def _setting(self) -> list[Para]:
        """The rows of the model and the account stand there from the start, so that nothing moves when they fill."""
        run = self.fleet.run
        unknown = "not known" if run.fault else "…"
        model = run.current_model or unknown
        account = unknown
        if run.account and run.account.billing == "own provider":
            account = run.account.name
        elif run.account:
            account = f"{run.account.name}, billed in {run.account.billing}"
            model += self.app.keymap.fill_in(" ({back}, then {model} lists the others)")
        rows = {"Folder": run.cwd or "the runtime's folder", "Model": model, "Account": account}
        return [para(text, "dim", marks.labelled(label, 9)) for label, text in rows.items()]

    def picture(self, width: int, height: int) -> list[Row]:
        traits, room = self.fleet.session.traits, min(70, width - 4)
        tones = {"✓": "ok", "●": "run"}
        logo = [Para(tuple((char, tones.get(char, "dim")) for char in text)) for text in _LOGO]
        logo[1] = Para((*logo[1].body, ("  fleet-tui", "accent bold")))
        steps = list(_STEPS.items())[2 if traits.skips_planning else 0 :]
        paras = [*logo, marks.BLANK, *(para(text, "", ((name.ljust(9), "run bold"),)) for name, text in steps)]
        paras += [marks.BLANK, *self._setting()]
        paras += [marks.BLANK, para(traits.welcome, "warn")] * bool(traits.welcome)
        rows = [row for one in paras for row in wrap(one, room)][-height:]
        rows = [()] * ((height - len(rows)) // 2) + rows
        return [fit(((" " * ((width - room) // 2), ""), *row), width) for row in rows + [()] * (height - len(rows))]


class Talk(Steering):
    BINDINGS = [
        *bind("message", show="type"),
        *bind("open", "message"),
        *bind("plan inbox workers", "app.", show=True),
        *bind("next_pane", show=True),
    ]
    ABOUT = "The conversation with the agent, beside its plan and todos."

    def __init__(self, fleet: FleetView, text: str = "", *, to_read: bool = False) -> None:
        """With `to_read` the prompt does not take the keys, so that the key that led here leads back."""
        super().__init__(fleet)
        self._to_read = to_read and fleet.run.began > 0
        self.welcome, self.conversation = Welcome(fleet), LogPane(fleet, "Conversation", id="conversation")
        self.todos, self.composer = Todos(fleet), Prompt(id="composer")
        self._plan = PlanText(fleet)
        self._beside = Container(self._plan, self.todos, id="beside")
        self._work = Container(self.conversation, self._beside, id="work")
        self._asked = Text("The agent asks", self._question_blocks, lambda: self.asked, id="asked")
        self._text, self.composer.completer = text, self.suggestions
        self._stage: Hashable = None

    def body(self) -> Iterable[Widget]:
        return self.welcome, self._work, self._asked

    def foot(self) -> Iterable[Widget]:
        return self.suggestions, self.composer, self.prompt

    def start(self) -> None:
        self.composer.put(self._text or self.app.drafts.pop(DRAFT, ""))
        self.set_focus(self.composer if self.composer.text else self.focused)

    @property
    def asked(self) -> Request | None:
        waiting = facts(self.run).asking.get(PARENT)
        return waiting if waiting and waiting.kind == "question" else None

    def _question_blocks(self) -> Sequence[Sequence[Para]]:
        return request.details(self.run, self.asked, self._asked.room[0]) if self.asked else []

    def follow_state(self) -> None:
        run, asked = self.run, self.asked
        self.fleet.selection.follow(run)
        self.show_if(self._beside, run.plan_text or run.plan.todos)
        self.show_if(
            self._plan, run.plan_text and not (run.carrying_out and run.plan.todos and self.has_class("-narrow"))
        )
        self.show_if(self.welcome, not run.began)
        self.show_if(self._work, run.began)
        self.show_if(self.todos, run.plan.todos and not (asked and self.has_class("-narrow")))
        self.show_if(self._asked, asked)
        self.composer.relabel(self._label())
        # Where the next step is a key rather than a message, an empty prompt lets go of the keyboard.
        by_key = run.reviewable and (
            run.approval is not None or run.tasks is not None or run.stage == "exit_only" or run.resumed
        )
        stage = by_key or (bool(run.fault) and bool(run.began)), run.stage, run.approval
        if stage != self._stage and not self.question and (self._stage is None or not self.app.keyboard.busy):
            by_key = stage[0] or run.stage.startswith("autopilot") or (self._stage is None and self._to_read)
            self._stage = stage
            self.set_focus(self.conversation if by_key and not self.composer.text else self.composer)

    def let_go_of_keys(self) -> None:
        if self.run.reviewable and self.focused is self.composer:
            self.set_focus(self.conversation)

    def _label(self) -> str:
        if self.asked:
            return "Your answer: a number, or your own words" if self.asked.choices else "Your answer"
        if not self.run.began:
            return "What is the goal?"
        return "Request changes" if self.run.approval else "Message the agent"

    def state_news(self) -> Sequence[Para]:
        run, known = self.run, facts(self.run)
        if self.asked and not run.fault:
            return ()
        if (first := self.fleet.first_request) and self.focused is self.composer:
            way = self.app.keymap.fill_in("  {submit} on an empty line opens the inbox")
            return [Para(((f"Waits for you: {one_line(first.summary, 28)}", "warn"), (way, "dim")))]
        paused = known.ended and not (known.stop_reason or run.fault or run.resumed)
        if paused and run.stage == "interactive" and run.plan.done < len(run.plan.todos):
            return [para(f"Your turn. {known.headline}.", "dim")]
        return super().state_news()

    @property
    def typing(self) -> bool:
        return super().typing or bool(self.composer.text)

    def keep_drafts(self) -> None:
        super().keep_drafts()
        self.app.drafts.update({DRAFT: self.composer.text} if self.composer.text else {})

    def unsent(self) -> list[str]:
        return [*super().unsent(), self.composer.text]

    def cannot_back(self) -> bool:
        return not (self.focused is self.composer or self.question or self.maximized or self.fleet.waiting_for)

    def leave(self) -> None:
        if self.focused is self.composer:
            self.set_focus(self.conversation if self.run.began else None)

    def action_message(self) -> None:
        self.put_aside()
        self.minimize()
        self.set_focus(self.composer)

    @on(Prompt.Submitted, "#composer")
    async def _submitted(self) -> None:
        text, asked = self.composer.text.strip(), self.asked
        if not text:
            if self.run.requests and not asked:
                await self.app.run_action("inbox")
            return
        try:
            answer = commands.Answer(asked.id, request.answer_to(asked, text)) if asked else None
        except Failure as failure:
            self.app.say(str(failure), "bad")
            return
        self.conversation.top = None
        self.say(self.composer.take(), answer)

    def say(self, text: str, answer: commands.Answer | None = None) -> None:
        comments = self.fleet.comments if self.run.approval else {}  # then it is feedback, and they go along
        command, drafts = (
            answer or commands.Send(messages.review(text, comments.values()), mentions(text)),
            self.app.drafts,
        )

        def give_back() -> None:
            if self.is_attached:
                self.composer.put("\n".join(filter(None, [text, self.composer.text])))
            else:
                drafts[DRAFT] = text

        self.app.when_done(self.fleet.session.send(command), lambda _: comments.clear(), give_back)
