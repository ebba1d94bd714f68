"""Every request that waits for the user."""

import time
from collections.abc import Awaitable, Hashable, Iterable, Sequence

from textual.widget import Widget

from fleet_tui.core import commands
from fleet_tui.core.errors import Failure
from fleet_tui.core.state import Request
from fleet_tui.core.text import one_line
from fleet_tui.ui.rows import Para, Row, para, size
from fleet_tui.ui.screens.base import RunPage
from fleet_tui.ui.views import request as view
from fleet_tui.ui.widgets.bound import Bound
from fleet_tui.ui.widgets.pager import START, Block, Chooser, Pager

SETTLING = 0.4
"""A request that slides under the cursor by itself cannot be allowed for this long: the key was meant for another."""


class Requests(Bound, Chooser):
    HINTS = ()
    ABOUT = "Permission requests and questions, oldest first. Closing the inbox decides nothing."

    def __init__(self) -> None:
        super().__init__(id="requests")
        self.waiting: list[Request] = []
        self.answered: set[str] = set()
        self.slid_at = 0.0

    @property
    def chosen(self) -> Request | None:
        return self.waiting[min(self.cursor, len(self.waiting) - 1)] if self.waiting else None

    def version(self) -> Hashable:
        return self.run.version, len(self.answered)

    def build(self) -> Sequence[Block]:
        chosen = self.chosen
        self.waiting = [request for request in self.run.requests.values() if request.id not in self.answered]
        if chosen in self.waiting:
            self.cursor = self.waiting.index(chosen)
        elif chosen and chosen.id not in self.answered:
            self.slid_at = time.monotonic()
        width = max((size(one_line(self.run.agent(r.agent).label, 24)) for r in self.waiting), default=0)
        return [[view.row(self.run, request, width)] for request in self.waiting]

    def heading(self) -> Row:
        return (("Inbox", "bold"),)

    def nothing(self) -> Block:
        return [para(self.shell.keyed("Nothing waits for you. New requests appear here; {back} goes back."), "dim")]


class Detail(Bound, Pager):
    def __init__(self, requests: Requests) -> None:
        super().__init__(id="request")
        self._requests = requests

    def version(self) -> Hashable:
        return self._requests.chosen and self._requests.chosen.id

    def build(self) -> Sequence[Block]:
        self.top, chosen = START, self._requests.chosen
        return view.details(self.run, chosen) if chosen else []

    def heading(self) -> Row:
        chosen = self._requests.chosen
        return ((view.asker(self.run, chosen), "bold"),) if chosen else ()

    def footing(self) -> Row:
        more = self.thumb is not None and self.thumb < 1
        return ((self.shell.keyed("There is more: {next_pane}, then ↓"), "warn"),) if more else super().footing()

    def whole_text(self) -> str:
        chosen = self._requests.chosen
        return (chosen.diff or chosen.subject) if chosen else ""


class Inbox(RunPage):
    TAKES = ("navigation",)
    HINTS = ("allow", "allow_session", "deny", "deny_reason", "choose", "open", "back", "move", "next_pane")
    LABELS = {"open": "answer"}

    def __init__(self) -> None:
        super().__init__()
        self.requests = Requests()

    def body(self) -> Iterable[Widget]:
        return self.requests, Detail(self.requests)

    def arrange_panes(self) -> None:
        count = self.requests.count()
        self.only(request=bool(count))
        rows: list[int | str] = [min(max(count, 3) + 2, self.app.size.height // 3), "1fr"] if count else ["1fr"]
        self.lay(self.get_widget_by_id("body"), ["1fr"], rows)

    def news(self) -> Sequence[Para]:
        return () if self.run.requests else super().news()

    def _send(self, request: Request, command: commands.Reply) -> Awaitable[None]:
        """The row goes at once, so that the next key is for the next request."""
        requests, fleet = self.requests, self.fleet
        requests.answered.add(request.id)
        requests.count()

        async def sent() -> None:
            try:
                await fleet.command(command)
            except Failure:
                requests.answered.discard(request.id)
                raise

        return sent()

    def _now(self, request: Request, command: commands.Reply) -> None:
        sending = self._send(request, command)
        self.shell.later(lambda: sending)

    def can_allow(self) -> bool:
        return self.requests.chosen is not None and self.requests.chosen.kind != "question"

    can_deny = can_deny_reason = can_allow

    def _permission(self) -> Request:
        if self.requests.chosen is None or not self.can_allow():
            raise Failure("No permission request is selected.")
        if time.monotonic() - self.requests.slid_at < SETTLING:
            raise Failure("The request that you were reading has gone. This is another one.")
        return self.requests.chosen

    def do_allow(self) -> None:
        request = self._permission()
        self._now(request, commands.Allow(request.id))

    def can_allow_session(self) -> bool:
        return self.requests.chosen is not None and self.requests.chosen.session_rule is not None

    def do_allow_session(self) -> None:
        request = self._permission()
        if not request.session_rule:
            raise Failure("The runtime does not offer to allow this one for the session.")
        # The runtime applies the new rule only to requests still to come, not to those that wait under it already.
        covered = [one for one in self.requests.waiting if one.session_rule == request.session_rule and not one.warning]
        for one in dict.fromkeys([request.id, *(one.id for one in covered)]):
            self._allow_for_session(self.run.requests.get(one, request))

    def _allow_for_session(self, request: Request) -> None:
        self._now(request, commands.Allow(request.id, for_session=True))

    def do_deny(self) -> None:
        request = self._permission()
        self._now(request, commands.Deny(request.id))

    def do_deny_reason(self) -> None:
        request = self._permission()
        label = f"Why not {one_line(request.summary, 50)}?"
        self.ask(label, lambda text: self._send(request, commands.Deny(request.id, text)), draft=request.id)

    def can_choose(self) -> bool:
        return self.requests.chosen is not None and bool(self.requests.chosen.choices)

    def do_choose(self) -> None:
        request, number = self.requests.chosen, self.shell.number
        if request and number < len(request.choices) and not self.fleet.source.traits.read_only:
            self._now(request, commands.Answer(request.id, request.choices[number]))

    def can_open(self) -> bool:
        return self.requests.chosen is not None and not self.can_allow()

    def do_open(self) -> None:
        request = self.requests.chosen

        async def answer(text: str) -> None:
            assert request is not None
            chosen = view.answer_to(request, text)
            await self._send(request, commands.Answer(request.id, chosen))

        if request and self.can_open():
            self.ask("Your answer", answer, draft=request.id)
