"""One agent's log."""

from collections.abc import Hashable

from textual.geometry import Offset

from fleet_tui.core.facts import facts
from fleet_tui.core.state import PARENT, Agent
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Row, joined, para
from fleet_tui.ui.views import marks, request
from fleet_tui.ui.views.log import entry_block
from fleet_tui.ui.widgets.pager import Pager

MOST_KEPT = 200


class LogPane(Pager):
    ABOUT = (
        "One agent's log: its words, a line for each thought and tool call, and the last lines of a command's output. "
        "It follows its end until you scroll up. Zoomed or searched, it shows all reasoning, output and diffs."
    )

    BINDINGS = bind("find", show="search")

    def __init__(self, fleet: FleetView, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.fleet = fleet
        self.follows, self.top = True, None
        self.agent_id = PARENT
        self.unseen = 0
        """Running workers that have no pane."""
        self.number = ""
        self.pinned = self.selected = False
        self._title = title
        self._kept: dict[int, Block] = {}
        self._kept_for: Hashable = None

    @property
    def agent(self) -> Agent:
        return self.fleet.run.agent(self.agent_id)

    def show(self, agent_id: str) -> None:
        if agent_id != self.agent_id:
            self.agent_id, self.top, self.sought = agent_id, None, ""

    def stamp(self) -> Hashable:
        run, agent = self.fleet.run, self.agent
        state = marks.agent_state(run, agent)
        tick = int(self.fleet.clock) if state in ("running", "needs you") else run.version
        own = self.number, self.pinned, self.selected, self.top, self.sought, len(agent.unread), self.is_maximized
        doing = agent.in_turn, len(agent.calls), marks.outcome(run, agent), len(run.requests)
        return agent, agent.log.version, state, tick, agent.tokens, agent.link, doing, own, self.unseen

    def count(self) -> int:
        return len(self.agent.log) + bool(self.agent.unread)

    def block(self, index: int) -> Block:
        log, width, whole = self.agent.log, self.room[0], bool(self.sought) or self.is_maximized
        if index == len(log):
            return [
                para(f"{text} (not read yet)", "accent italic", (("› ", "accent"),))
                for text, _ in self.agent.unread.values()
            ]
        if entry := log.open.get(index):
            asking = bool(entry.call_id) and any(r.call_id == entry.call_id for r in self.fleet.run.requests.values())
            return entry_block(entry, width, whole=whole, now=self.fleet.clock, asking=asking)
        if self._kept_for != (log, whole, width) or len(self._kept) > MOST_KEPT:
            self._kept, self._kept_for = {}, (log, whole, width)
        if index not in self._kept:
            self._kept[index] = entry_block(log[index], width, whole=whole)
        return self._kept[index]

    def may_hold(self, index: int, sought: str) -> bool:
        if index == len(self.agent.log):
            return True
        entry = self.agent.log[index]
        return sought in entry.as_text().lower() or sought in entry.diff.lower()

    def whole_text(self) -> str:
        return "\n".join(entry.as_text() for entry in self.agent.log)

    def draw(self, width: int, height: int) -> list[Row]:
        self.thumb = None
        return super().draw(width, height) or [(("Nothing yet.", "dim"),)]

    def heading(self) -> Row:
        agent, number = self.agent, (f"{self.number} " if self.number else "", "dim")
        guess = f" ({agent.link.todos[0]}?)" if agent.link.todos and not agent.link.certain else ""
        under = f" under {self.fleet.run.agent(agent.started_by).label}" if agent.started_by else ""
        name = (one_line(self._title or agent.label, 80), "bold"), (one_line(f".{guess}{under}")[1:], "dim")
        return (number, marks.glyph(marks.outcome(self.fleet.run, agent)), *name, (" ◆ pinned" * self.pinned, "accent"))

    def corner(self) -> Row:
        kind = self.agent.kind.removeprefix("general-purpose")
        return joined(
            [marks.cost(self.fleet.run, self.agent, self.fleet.clock), ((one_line(kind), "dim"),) * bool(kind)]
        )

    def footing(self) -> Row:
        run, keyed = self.fleet.run, self.app.keymap.fill_in
        paused = ((keyed("↓ {bottom} follows"), "accent"),) if self.top is not None else ()
        doing = marks.activity(run, self.agent, self.fleet.clock)
        if (asked := facts(run).asking.get(self.agent_id)) and self.number:
            behind = request.behind(run, asked)
            doing = joined([doing, ((keyed("{inbox} answers"), "warn"),), ((behind, "dim"),) * bool(behind)])
        return joined([super().footing(), paused, doing])

    def foot_corner(self) -> Row:
        more = self.app.keymap.fill_in(f"+{self.unseen} running {{next_worker}}")
        return ((more, "accent"),) if self.unseen else ()

    def frame_tone(self) -> str:
        if not self.active and self.agent_id in facts(self.fleet.run).asking:
            return "warn"
        return "dim" if self.selected and not self.active else super().frame_tone()

    def clicked(self, at: Offset, times: int) -> None:
        self.fleet.selection.select_agent(self.agent)
