"""One agent's log."""

from collections.abc import Hashable

from textual.geometry import Offset

from fleet_tui.core.facts import facts
from fleet_tui.core.state import PARENT, Agent
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Lines, Row, joined, para, wrap
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.log import entry_block
from fleet_tui.ui.widgets.pager import Pager

MOST_KEPT = 200


class LogPane(Pager):
    ABOUT = (
        "One agent's log: its words, a line for each tool call, and the last lines of a command's output. It follows "
        "its tail until you scroll up. Zoomed or searched, it shows all output and each write's diff."
    )

    BINDINGS = bind("find", show="search")

    def __init__(self, fleet: FleetView, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.fleet = fleet
        self.follows, self.top = True, None
        self.agent_id: str | None = PARENT
        self.upcoming: str | None = None
        """With no agent, the todo whose worker is expected here."""
        self.number = ""
        self.pinned = self.selected = False
        self._title = title
        self._kept: dict[int, Block] = {}
        self._kept_for: Hashable = None

    @property
    def agent(self) -> Agent:
        return self.fleet.run.agent(self.agent_id or PARENT)

    def show(self, agent_id: str | None) -> None:
        if agent_id != self.agent_id:
            self.agent_id, self.top, self.sought = agent_id, None, ""

    def stamp(self) -> Hashable:
        run, agent = self.fleet.run, self.agent
        if self.agent_id is None:
            return run.plan.todos.get(self.upcoming or ""), self.upcoming and facts(run).state(self.upcoming)
        state = marks.agent_state(run, agent)
        tick = int(self.fleet.clock) if state in ("running", "needs you") else run.version
        own = self.number, self.pinned, self.selected, self.top, self.sought, len(agent.unread), self.is_maximized
        return agent, agent.log.version, state, tick, agent.tokens, agent.link, agent.in_turn, len(agent.calls), own

    def count(self) -> int:
        return 0 if self.agent_id is None else len(self.agent.log) + bool(self.agent.unread)

    def block(self, index: int) -> Block:
        log, whole = self.agent.log, bool(self.sought) or self.is_maximized
        if index == len(log):
            return [
                para(f"{text} (not read yet)", "accent italic", (("› ", "accent"),))
                for text, _ in self.agent.unread.values()
            ]
        if entry := log.open.get(index):
            asking = bool(entry.call_id) and any(r.call_id == entry.call_id for r in self.fleet.run.requests.values())
            return entry_block(entry, whole=whole, now=self.fleet.clock, asking=asking)
        if self._kept_for != (log, whole) or len(self._kept) > MOST_KEPT:
            self._kept, self._kept_for = {}, (log, whole)
        if index not in self._kept:
            self._kept[index] = entry_block(log[index], whole=whole)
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
        if self.agent_id is None and self.upcoming:
            todo = self.fleet.run.plan.todos[self.upcoming]
            paras = [*Lines(todo.title, "dim bold")[:height], *Lines(todo.description, "dim")[:height]]
            return [row for one in paras for row in wrap(one, width)]
        if not self.count():
            return [(("The next worker appears here." if self.agent_id is None else "Nothing yet.", "dim"),)]
        return super().draw(width, height)

    def heading(self) -> Row:
        if self.agent_id is None:
            return ((one_line(self.upcoming or ""), "dim"),) if self.upcoming else ()
        agent, number = self.agent, (f"{self.number} " if self.number else "", "dim")
        guess = f" ({agent.link.todos[0]}?)" if agent.link.todos and not agent.link.certain else ""
        under = f" under {self.fleet.run.agent(agent.started_by).label}" if agent.started_by else ""
        name = (one_line(self._title or agent.label, 40), "bold"), (one_line(f".{guess}{under}")[1:], "dim")
        return (number, marks.glyph(marks.outcome(self.fleet.run, agent)), *name, (" ◆ pinned" * self.pinned, "accent"))

    def corner(self) -> Row:
        if self.agent_id is None:
            return ()
        name = self.agent.kind if self.size.width >= 50 else self.agent.kind.removesuffix("-purpose")
        kind = ((one_line(name), "dim"),) if name else ()
        return joined([marks.cost(self.fleet.run, self.agent, self.fleet.clock), kind])

    def footing(self) -> Row:
        if self.agent_id is None:
            return ((f"{facts(self.fleet.run).state(self.upcoming)}, no worker yet", "dim"),) if self.upcoming else ()
        paused = ((self.app.keymap.fill_in("↓ {bottom} follows"), "accent"),) if self.top is not None else ()
        return joined([super().footing(), paused, marks.activity(self.fleet.run, self.agent, self.fleet.clock)])

    def frame_tone(self) -> str:
        if not self.active and self.agent_id is not None and self.agent_id in facts(self.fleet.run).asking:
            return "warn"
        return "dim" if self.selected and not self.active else super().frame_tone()

    def clicked(self, at: Offset, times: int) -> None:
        if self.agent_id is not None:
            self.fleet.selection.select_agent(self.agent)
        elif self.upcoming:
            self.fleet.selection.select_todo(self.upcoming)
