"""The inbox, with every request that waits for the user."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from textual.containers import Container
from textual.widget import Widget

from fleet_tui.core.agents import Request
from fleet_tui.core.asking import answer_to, covered_with
from fleet_tui.core.commands import Allow, Answer, Deny, Reply
from fleet_tui.core.errors import Failure
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView, Selection
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Para, size
from fleet_tui.ui.screens.confirm import Confirm
from fleet_tui.ui.screens.page import Page
from fleet_tui.ui.screens.parts.steering import NAVIGATION_BINDINGS
from fleet_tui.ui.screens.request_detail import RequestDetail
from fleet_tui.ui.screens.sender import Sender
from fleet_tui.ui.screens.status import FleetStatus
from fleet_tui.ui.views import request as view
from fleet_tui.ui.widgets.log import LogPane
from fleet_tui.ui.widgets.menu import Menu
from fleet_tui.ui.widgets.prompt import Question
from fleet_tui.ui.widgets.sidebar import Sidebar
from fleet_tui.ui.widgets.todos import Todos

LEAST_HEIGHT = 15
SETTLING_SECONDS = 0.4
"""A request that slides under the cursor by itself cannot be allowed for this long: the key was meant for another."""
_KEYS_FOR_A_QUESTION = ("back", "choose", "open")
_KEYS_FOR_A_PERMISSION = ("back", "allow", "allow_session", "deny", "deny_reason")


class Inbox(Page[None]):
    BINDINGS = [
        *NAVIGATION_BINDINGS,
        *bind("allow allow_session deny deny_reason", show=True),
        *bind("open", show="answer"),
        *bind("choose"),
    ]
    ABOUT = "Requests and questions, oldest first. It closes when none is left; closing it sooner decides nothing."

    def __init__(self, fleet: FleetView) -> None:
        super().__init__(FleetStatus(self.app, self, fleet))
        self.fleet = fleet
        self.menu = Menu("Inbox", id="requests")
        self.detail = RequestDetail(fleet)
        self.waiting: list[Request] = []
        self.slid_at = 0.0
        """When a request last slid under the cursor by itself."""
        self._sender = Sender(self.app, fleet.session)
        self._last_chosen: Request | None = None
        self._asking_calls: set[tuple[str, str]] = set()
        """The tool calls whose requests have been listed, each as its agent's id and its own."""
        # The sidebar shows who asks, with a selection of its own, so that the user's stays where it is.
        self._sidebar_view = replace(fleet, selection=Selection())
        todos = Todos(self._sidebar_view)
        todos.can_focus = False
        self._askers_log = LogPane(self._sidebar_view)
        self._askers_log.can_focus = False
        self._sidebar = Sidebar(todos, self._askers_log)

    def body(self) -> Iterable[Widget]:
        return self._sidebar, Container(self.menu, self.detail)

    @property
    def chosen(self) -> Request | None:
        return self.waiting[self.menu.cursor] if self.waiting else None

    @property
    def emptied(self) -> bool:
        """Whether there were requests, and none is left or about to come."""
        if self._last_chosen is None or self.fleet.run.requests or self.typing:
            return False
        return not self._patch_may_ask_again()

    def _patch_may_ask_again(self) -> bool:
        """The runtime asks about a patch file by file, and about each only once the one before is allowed."""
        for agent_id, call_id in self._asking_calls:
            call = self.fleet.run.agent(agent_id).calls.get(call_id)
            if call and len(call.paths) > 1:
                return True
        return False

    def leave(self) -> None:
        if self._last_chosen and self.emptied:
            # One key too many must not land on the screen below.
            names = _KEYS_FOR_A_QUESTION if self._last_chosen.kind == "question" else _KEYS_FOR_A_PERMISSION
            self.app.keyboard.ignore({key for name in names for key in self.app.keymap.keys[name]})
        super().leave()

    # Following the run

    def follow_state(self) -> None:
        self._list_requests()
        chosen = self.chosen
        self.detail.request = chosen
        if chosen:
            self._last_chosen = chosen
            self._sidebar_view.selection.select_agent(self.fleet.run.agent(chosen.agent))
            self._askers_log.show(chosen.agent)
        self.show_if(self._sidebar, self.fleet.run.plan.todos)
        self._sidebar.fit(*self.room, LEAST_HEIGHT)

    def _list_requests(self) -> None:
        """Fill the menu. A row goes as soon as its answer is sent, so that the next key is for the next request."""
        run = self.fleet.run
        chosen = self.chosen
        commands = [pending.command for pending in self.fleet.session.outbox]
        answered = {command.request for command in commands if isinstance(command, Reply)}
        self.waiting = [request for request in run.requests.values() if request.id not in answered]
        self._asking_calls.update((request.agent, request.call_id) for request in self.waiting)
        if chosen and chosen not in self.waiting and chosen.id not in answered:
            self.slid_at = time.monotonic()
        labels = [one_line(run.agent(request.agent).label, 40) for request in self.waiting]
        label_width = max(map(size, labels), default=0)
        rows = [view.row(run, request, label_width) for request in self.waiting]
        self.menu.show(rows, self._cursor_for(chosen))

    def _cursor_for(self, chosen: Request | None) -> int | None:
        """Return the row of the request that the inbox opens on, and later of the chosen one, if that still waits."""
        if self._last_chosen is None:
            first = self.fleet.first_request
            if first in self.waiting:
                return self.waiting.index(first)
        if chosen in self.waiting:
            return self.waiting.index(chosen)
        return None

    def state_news(self) -> Sequence[Para]:
        return () if self.fleet.run.requests else super().state_news()

    # Replying

    def _reply(self, reply: Reply, text: str = "") -> None:
        self._sender.send(reply, drafts={reply.request: text})
        self.follow_state()

    def _request_meant(self) -> Request | None:
        """Return the chosen request, unless it came under the cursor so lately that the key was meant for another."""
        if time.monotonic() - self.slid_at < SETTLING_SECONDS:
            self.app.say("The request that you were reading has gone. This is another one.", "bad")
            return None
        return self.chosen

    def _allow_once_read(self, allow: Callable[[Request], None]) -> None:
        """Call `allow` with the chosen request. If the user has not seen its end, ask first."""
        request = self._request_meant()
        if request is None or not self.app.may_approve():
            return
        if self.detail.has_shown(request):
            allow(request)
            return

        def answered(key: str | None) -> None:
            if key and self.app.may_approve():
                allow(request)

        question = "You have not seen its end; {next_pane} and {bottom} lead there. Allow it unread?"
        self.app.push_screen(Confirm(self.app.keymap.fill_in(question), y="allow it"), answered)

    def cannot_allow(self) -> str:
        if self.chosen and self.chosen.kind != "question":
            return ""
        return "No permission request is selected."

    def action_allow(self) -> None:
        self._allow_once_read(lambda request: self._reply(Allow(request.id)))

    def cannot_allow_session(self) -> str:
        if reason := self.cannot_allow():
            return reason
        if self.chosen and self.chosen.session_rule:
            return ""
        return "The runtime does not offer to allow this for the session."

    def action_allow_session(self) -> None:
        self._allow_once_read(self._allow_for_session)

    def _allow_for_session(self, request: Request) -> None:
        for covered in (request, *covered_with(request, self.waiting)):
            self._reply(Allow(covered.id, for_session=True))

    cannot_deny = cannot_allow

    def action_deny(self) -> None:
        if request := self._request_meant():
            self._reply(Deny(request.id))

    cannot_deny_reason = cannot_allow

    def action_deny_reason(self) -> None:
        request = self._request_meant()
        if request is None:
            return

        def deny(reason: str) -> None:
            self._reply(Deny(request.id, reason), reason)

        self.questions.ask(Question(f"Why not {one_line(request.summary, 50)}?", deny, request.id))

    def cannot_choose(self) -> bool:
        return not (self.chosen and self.chosen.choices)

    def action_choose(self, number: int) -> None:
        request = self._request_meant()
        if request and number < len(request.choices) and self.app.may_approve():
            self._reply(Answer(request.id, request.choices[number]))

    def cannot_open(self) -> bool:
        return not (self.chosen and self.chosen.kind == "question")

    def action_open(self) -> None:
        request = self.chosen
        if request is None:
            return

        def answer(text: str) -> None:
            try:
                self._reply(Answer(request.id, answer_to(request, text)), text)
            except Failure as failure:
                self.app.drafts[request.id] = text
                self.app.say(str(failure), "bad")

        self.questions.ask(Question("Your answer", answer, request.id))
