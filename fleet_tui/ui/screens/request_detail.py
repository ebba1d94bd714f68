"""The inbox's pane that shows one request in full."""

from collections.abc import Hashable, Sequence

from fleet_tui.core.agents import Request
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.rows import Block, Row, para
from fleet_tui.ui.views import request as view
from fleet_tui.ui.widgets.pager import START, Pager


class RequestDetail(Pager):
    def __init__(self, fleet: FleetView) -> None:
        super().__init__(id="request")
        self.fleet = fleet
        self.request: Request | None = None
        self._read_to_the_end: set[str] = set()
        """The ids of the requests whose subject's end has been on screen."""

    def draw(self, width: int, height: int) -> list[Row]:
        rows = super().draw(width, height)
        if self.request:
            end_of_subject = (0, len(self.block(0)) - 1, 0)
            if end_of_subject in self.shown:
                self._read_to_the_end.add(self.request.id)
        return rows

    def has_shown(self, request: Request) -> bool:
        """Return whether the user has seen all of a request. A short one counts at once, for keys typed ahead."""
        return request.id in self._read_to_the_end or len(view.subject(request, 60)) <= 2

    def version(self) -> Hashable:
        return self.request.id if self.request else None

    def build(self) -> Sequence[Block]:
        self.top = START
        if self.request is None:
            nothing = "Nothing waits for you. New requests appear here; {back} goes back."
            return [[para(self.app.keymap.fill_in(nothing))]]
        return view.details(self.fleet.run, self.request, self.room[0])

    def heading(self) -> Row:
        if self.request is None:
            return ()
        return ((view.asker(self.fleet.run, self.request), "bold"),)

    def corner(self) -> Row:
        if self.request is None:
            return ()
        behind = view.behind(self.fleet.run, self.request)
        return ((behind, "dim"),) if behind else ()

    def footing(self) -> Row:
        if self.thumb is not None and self.thumb < 1:
            return ((self.app.keymap.fill_in("There is more: {next_pane}, then ↓"), "warn"),)
        return super().footing()

    def whole_text(self) -> str:
        if self.request is None:
            return ""
        return self.request.diff or self.request.subject

    def cannot_copy(self) -> bool:
        """On a permission request, the key that would copy allows it."""
        return self.request is None or self.request.kind != "question"
