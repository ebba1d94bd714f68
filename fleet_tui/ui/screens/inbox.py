"""Every request that waits for the user."""

import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

from textual.containers import Container
from textual.widget import Widget

from fleet_tui.core.commands import Allow, Answer, Deny, Reply
from fleet_tui.core.errors import Failure
from fleet_tui.core.state import Request
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView, Selection
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Para, Row, para, size
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.run_page import Navigating
from fleet_tui.ui.views import request as view
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.menu import Menu
from fleet_tui.ui.widgets.pager import START, Pager
from fleet_tui.ui.widgets.prompt import Question
from fleet_tui.ui.widgets.sidebar import Sidebar
from fleet_tui.ui.widgets.todos import Todos

LEAST_HEIGHT = 15
SETTLING = 0.4
"""A request that slides under the cursor by itself cannot be allowed for this long: the key was meant for another."""


class Detail(Pager):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="request")
        self.fleet = fleet
        self.request: Request | None = None
        self._read: set[str] = set()
        """The requests whose subject's end has been on screen."""

    def draw(self, width: int, height: int) -> list[Row]:
        rows = super().draw(width, height)
        if self.request and (0, len(self.block(0)) - 1, 0) in self.shown:
            self._read.add(self.request.id)
        return rows

    def has_shown(self, request: Request) -> bool:
        """A short one counts at once, for keys that are typed ahead of the painting."""
        return request.id in self._read or len(view.subject(request, 60)) <= 2

    def version(self) -> Hashable:
        return self.request and self.request.id

    def build(self) -> Sequence[Block]:
        self.top, nothing = START, "Nothing waits for you. New requests appear here; {back} goes back."
        if self.request is None:
            return [[para(self.app.keymap.fill_in(nothing))]]
        return view.details(self.fleet.run, self.request, self.room[0])

    def heading(self) -> Row:
        return ((view.asker(self.fleet.run, self.request), "bold"),) if self.request else ()

    def corner(self) -> Row:
        behind = self.request and view.behind(self.fleet.run, self.request)
        return ((behind, "dim"),) if behind else ()

    def footing(self) -> Row:
        more = self.thumb is not None and self.thumb < 1
        return ((self.app.keymap.fill_in("There is more: {next_pane}, then ↓"), "warn"),) if more else super().footing()

    def whole_text(self) -> str:
        return (self.request.diff or self.request.subject) if self.request else ""

    def cannot_copy(self) -> bool:
        return self.request is None or self.request.kind != "question"  # its key allows


class Inbox(Navigating[None]):
    BINDINGS = [*bind("allow allow_session deny deny_reason", show=True), *bind("open", show="answer"), *bind("choose")]
    ABOUT = "Requests and questions, oldest first. It closes when none is left; closing it sooner decides nothing."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(fleet)
        self.menu, self.detail = Menu("Inbox", id="requests"), Detail(fleet)
        self.waiting: list[Request] = []
        self.slid_at = 0.0
        self._beside = replace(fleet, selection=Selection())
        todos, self._log = Todos(self._beside), LogPane(self._beside)
        todos.can_focus = self._log.can_focus = False
        self._sidebar = Sidebar(todos, self._log)
        self._last: Request | None = None

    def body(self) -> Iterable[Widget]:
        return self._sidebar, Container(self.menu, self.detail)

    @property
    def emptied(self) -> bool:
        return self._last is not None and not self.run.requests and not self.typing

    def leave(self) -> None:
        if self._last and self.emptied:  # one key too many must not land on the screen below
            asked = self._last.kind == "question"
            names = ("back", *(("choose", "open") if asked else ("allow", "allow_session", "deny", "deny_reason")))
            self.app.keyboard.ignore({key for name in names for key in self.app.keymap.keys[name]})
        super().leave()

    @property
    def chosen(self) -> Request | None:
        return self.waiting[self.menu.cursor] if self.waiting else None

    def follow_state(self) -> None:
        """A row goes as soon as its answer is sent, so that the next key is for the next request."""
        run, chosen = self.run, self.chosen
        sent = {one.command.request for one in self.fleet.session.outbox if isinstance(one.command, Reply)}
        self.waiting = [request for request in run.requests.values() if request.id not in sent]
        if chosen and chosen not in self.waiting and chosen.id not in sent:
            self.slid_at = time.monotonic()
        width = max((size(one_line(run.agent(r.agent).label, 40)) for r in self.waiting), default=0)
        cursor = self.waiting.index(chosen) if chosen in self.waiting else None
        if self._last is None and (first := self.fleet.first_request) in self.waiting:
            cursor = self.waiting.index(first)
        self.menu.show([view.row(run, request, width) for request in self.waiting], cursor)
        self.detail.request, self._last = self.chosen, self.chosen or self._last
        if self.chosen:
            self._beside.selection.select_agent(run.agent(self.chosen.agent))
            self._log.show(self.chosen.agent)
        self.show_if(self._sidebar, run.plan.todos)
        self._sidebar.fit(*self.room, LEAST_HEIGHT)

    def state_news(self) -> Sequence[Para]:
        return () if self.run.requests else super().state_news()

    def _reply(self, reply: Reply, text: str = "") -> None:
        self.send(reply, drafts={reply.request: text})
        self.follow_state()

    def cannot_allow(self) -> str:
        return "" if self.chosen and self.chosen.kind != "question" else "No permission request is selected."

    cannot_deny = cannot_deny_reason = cannot_allow

    def _meant(self) -> Request | None:
        if time.monotonic() - self.slid_at < SETTLING:
            self.app.say("The request that you were reading has gone. This is another one.", "bad")
            return None
        return self.chosen

    def action_allow(self) -> None:
        self._once_read(lambda request: self._reply(Allow(request.id)))

    def _once_read(self, allow: Callable[[Request], None]) -> None:
        if not ((request := self._meant()) and self.app.may_approve()):
            return
        if self.detail.has_shown(request):
            allow(request)
        else:
            question = self.app.keymap.fill_in(
                "You have not seen its end; {next_pane} and {bottom} lead there. Allow it unread?"
            )
            self.app.push_screen(
                Confirm(question, y="allow it"),
                lambda sure: allow(request) if sure and self.app.may_approve() else None,
            )

    def cannot_allow_session(self) -> str:
        offered = self.chosen and self.chosen.session_rule
        return self.cannot_allow() or ("" if offered else "The runtime does not offer to allow this for the session.")

    def action_allow_session(self) -> None:
        def allow(request: Request) -> None:
            # The runtime applies the new rule only to requests still to come, not to those that wait under it already.
            covered = [one.id for one in self.waiting if one.session_rule == request.session_rule and not one.warning]
            for one in dict.fromkeys([request.id, *covered]):
                self._reply(Allow(one, for_session=True))

        self._once_read(allow)

    def action_deny(self) -> None:
        if request := self._meant():
            self._reply(Deny(request.id))

    def action_deny_reason(self) -> None:
        if request := self._meant():
            label = f"Why not {one_line(request.summary, 50)}?"
            self.ask(Question(label, lambda text: self._reply(Deny(request.id, text), text), request.id))

    def cannot_choose(self) -> bool:
        return not (self.chosen and self.chosen.choices)

    def action_choose(self, number: int) -> None:
        if (request := self._meant()) and number < len(request.choices) and self.app.may_approve():
            self._reply(Answer(request.id, request.choices[number]))

    def cannot_open(self) -> bool:
        return not (self.chosen and self.chosen.kind == "question")

    def action_open(self) -> None:
        def answer(request: Request, text: str) -> None:
            try:
                self._reply(Answer(request.id, view.answer_to(request, text)), text)
            except Failure as failure:
                self.app.drafts[request.id] = text
                self.app.say(str(failure), "bad")

        if chosen := self.chosen:
            self.ask(Question("Your answer", lambda text: answer(chosen, text), chosen.id))
