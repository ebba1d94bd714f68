"""The conversation with the parent: the goal, planning, and work with the user in the loop."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from textual.widget import Widget

from fleet_tui.core import commands, messages
from fleet_tui.core.facts import facts
from fleet_tui.core.state import PARENT, Request
from fleet_tui.core.text import one_line
from fleet_tui.ui.rows import Para, Row, fit, para, wrap
from fleet_tui.ui.screens.base import RunPage
from fleet_tui.ui.screens.simple import Text
from fleet_tui.ui.views import marks, request
from fleet_tui.ui.widgets.bound import Bound
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.panel import Canvas
from fleet_tui.ui.widgets.plan import PlanText
from fleet_tui.ui.widgets.todos import Todos

_STEPS = {
    "Plan": "The agent reads the code, and writes a plan with todos.",
    "Review": "You comment, edit, and choose how it is carried out.",
    "Watch": "A live graph, and a log for each worker.",
    "Account": "What got done, what did not, and why.",
}
_LOGO = ("       ╭─▶ ● ─╮      ", "  ✓ ───┼─▶ ● ─┼─▶ ○  ", "       ╰─▶ ● ─╯      ")


class Welcome(Bound, Canvas):
    def picture(self, width: int, height: int) -> list[Row]:
        source, room = self.fleet.source, min(70, width - 4)
        tones = {"✓": "ok", "●": "run"}
        logo = [Para(tuple((char, tones.get(char, "dim")) for char in text)) for text in _LOGO]
        logo[1] = Para((*logo[1].body, ("  fleet-tui", "accent bold")))
        steps = list(_STEPS.items())[2 if source.traits.skips_planning else 0 :]
        paras = [*logo, marks.BLANK, *(para(text, "", ((name.ljust(9), "run bold"),)) for name, text in steps)]
        paras += [marks.BLANK, para(self.run.cwd or "the runtime's folder", "dim", marks.labelled("Folder", 9))]
        paras += [marks.BLANK, para(source.traits.welcome, "warn")] * bool(source.traits.welcome)
        rows = [row for one in paras for row in wrap(one, room)][-height:]
        rows = [()] * ((height - len(rows)) // 2) + rows
        return [fit(((" " * ((width - room) // 2), ""), *row), width) for row in rows + [()] * (height - len(rows))]


class Talk(RunPage):
    HINTS = ("message", "plan", "go_on", "inbox", "next_pane", "workers")
    LABELS = {"message": "type"}
    ABOUT = "The conversation with the agent, beside its plan and todos."

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.conversation, self.todos = LogPane("Conversation", id="conversation"), Todos()
        self._text = text
        self._stage: Hashable = None

    def body(self) -> Iterable[Widget]:
        yield Welcome(id="welcome")
        yield self.conversation
        yield PlanText()
        yield self.todos
        yield Text("The agent asks", self._question_blocks, lambda: self.asked, id="asked")

    def start(self) -> None:
        self.add_class("-asking")
        self.prompt.put(self._text or self.shell.drafts.pop("talk", ""))
        self._focus_for_stage()

    @property
    def asked(self) -> Request | None:
        waiting = facts(self.run).asking.get(PARENT)
        return waiting if waiting and waiting.kind == "question" else None

    def _question_blocks(self) -> Sequence[Sequence[Para]]:
        return request.details(self.run, self.asked) if self.asked else []

    def arrange_panes(self) -> None:
        run, (width, height) = self.run, self.app.size
        started, asked = bool(run.began), self.asked
        with_todos = started and not (self.narrow and (asked or not run.plan.todos))
        self.only(welcome=not started, conversation=started, plan=started, todos=with_todos, asked=bool(asked))
        rows: list[int | str] = ["1fr"]
        if with_todos:
            rows.append(self.todos.wanted(width if self.narrow else width // 2, height // 3)[1])
        if asked:
            needed = sum(len(wrap(one, width - 4)) for block in self._question_blocks() for one in block[:height])
            rows.append(min(height // 2, needed + 2))
        self.lay(self.get_widget_by_id("body"), ["1fr"] * (1 + started), rows)
        self._focus_for_stage()

    def _focus_for_stage(self) -> None:
        """Where the next step is a key rather than a message, an empty prompt lets go of the keyboard."""
        run = self.run
        by_key = run.reviewable and (run.approval is not None or run.stage == "exit_only" or run.resumed)
        stage = by_key or (bool(run.fault) and bool(run.began)), run.stage, run.approval
        if stage != self._stage and not self.question:
            self._stage = stage
            self.set_focus(self.conversation if stage[0] and not self.prompt.text else self.prompt)

    def label(self) -> str:
        if self.question:
            return super().label()
        if self.asked:
            return "Your answer: a number, or your own words" if self.asked.choices else "Your answer"
        if not self.run.began:
            return "What is the goal?"
        return "Request changes" if self.run.approval else "Message the agent"

    def news(self) -> Sequence[Para]:
        if self.asked and not self.run.fault:
            return ()
        if self.run.requests and self.focused is self.prompt:
            first = next(iter(self.run.requests.values()))
            way = self.shell.keyed("  {submit} on an empty line opens the inbox")
            return [Para(((f"Waits for you: {one_line(first.summary, 28)}", "warn"), (way, "dim")))]
        run, known = self.run, facts(self.run)
        paused = known.ended and not (known.stop_reason or run.fault or run.resumed)
        if paused and run.stage == "interactive" and run.plan.done < len(run.plan.todos):
            return [para(f"Your turn. {known.headline}.", "dim")]
        return super().news()

    def hints(self) -> list[tuple[str, str, str]]:
        hints = super().hints()
        if self.focused is self.prompt and not (self.choice or self.question):
            hints = [(name, key, "keys" if name == "back" else label) for name, key, label in hints]
            hints.append(("quit", self.shell.keymap.shown("quit", every=True).rpartition(", ")[2], "quit"))
        return hints

    @property
    def typing(self) -> bool:
        return super().typing or bool(self.prompt.text)

    def stops(self) -> list[Widget]:
        return [*super().stops(), *[self.prompt] * (not self.question)]

    def ask(self, *args: Any, **kwargs: Any) -> None:
        if not self.question:
            self._text = self.prompt.text
        super().ask(*args, **kwargs)

    def put_aside(self) -> None:
        asked_something_else = self.question is not None
        super().put_aside()
        if asked_something_else:
            self.add_class("-asking")
            self.prompt.put(self._text)

    async def leave(self) -> None:
        if self.focused is self.prompt:
            self.set_focus(self.conversation if self.run.began else None)

    def do_message(self) -> None:
        self.unzoom()
        self.set_focus(self.prompt)

    async def do_submit(self) -> None:
        text, asked = self.prompt.text.strip(), self.asked
        if self.question:
            await super().do_submit()
        elif self.focused is not self.prompt:
            self.do_message()
        elif text:
            answer = request.answer_to(asked, text) if asked else ""
            self.prompt.put("")
            self.conversation.top = None
            if asked:
                self.hand_over(text, "talk", lambda: self.fleet.command(commands.Answer(asked.id, answer)))
            else:
                self.send(text)
        elif self.run.requests and not asked:
            await self.fleet.navigation.do_inbox()

    def send(self, text: str) -> None:
        comments = self.desk.comments if self.run.approval else {}  # then it is feedback, and they go along

        async def sent() -> None:
            await self.fleet.command(commands.Send(messages.review(text, comments.values())))
            comments.clear()

        self.hand_over(text, "talk", sent)

    def give_back(self, draft: Hashable, text: str) -> None:
        if draft == "talk" and self.is_attached and not self.question:
            self.prompt.put("\n".join(filter(None, [text, self.prompt.text])))
        else:
            super().give_back(draft, text)
