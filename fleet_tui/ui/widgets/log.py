"""One agent's log."""

from collections.abc import Hashable
from itertools import islice

from textual.geometry import Offset

from fleet_tui.core.agents import PARENT, Agent
from fleet_tui.core.facts import BUSY, facts
from fleet_tui.core.log import Entry
from fleet_tui.core.text import one_line
from fleet_tui.ui.fleet_view import FleetView
from fleet_tui.ui.keys import bind
from fleet_tui.ui.rows import Block, Row, cut, joined, para, phrase, wrap
from fleet_tui.ui.views import marks, request, todo
from fleet_tui.ui.views.log import entry_block
from fleet_tui.ui.widgets.pager import Pager

MOST_CACHED = 200


class LogPane(Pager):
    """Each entry of the log is a block. The messages that the agent has not read yet are one more, at the end."""

    ABOUT = (
        "One agent's log: its words, a line for each thought and tool call, and the last lines of a command's output. "
        "It follows its end until you scroll up. Zoomed or searched, it shows all reasoning, output and diffs."
    )

    BINDINGS = bind("find", show="search")

    def __init__(self, fleet: FleetView, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.fleet = fleet
        self.follows = True
        self.top = None
        self.agent_id = PARENT
        self.unseen = 0
        """This many running workers have no pane."""
        self.number = ""
        self.pinned = False
        self.selected = False
        self._title = title
        self._cached_blocks: dict[int, Block] = {}
        self._cached_for: Hashable = None

    @property
    def agent(self) -> Agent:
        return self.fleet.run.agent(self.agent_id)

    def show(self, agent_id: str) -> None:
        if agent_id != self.agent_id:
            self.agent_id = agent_id
            self.top = None
            self.sought = ""

    def stamp(self) -> Hashable:
        run = self.fleet.run
        agent = self.agent
        state = marks.agent_state(run, agent)
        tick = int(self.fleet.clock) if state in BUSY else run.version
        content = agent, agent.log.version, len(agent.unread)
        activity = state, marks.outcome(run, agent), agent.in_turn, len(agent.calls), len(run.requests)
        frame = self.number, self.pinned, self.selected, self.unseen, agent.tokens, agent.link
        view = self.top, self.sought, self.is_maximized
        return tick, content, activity, frame, view

    def count(self) -> int:
        agent = self.agent
        return len(agent.log) + 1 if agent.unread else len(agent.log)

    def block(self, index: int) -> Block:
        log = self.agent.log
        if index == len(log):
            return self._unread_messages()
        width = self.room[0]
        whole = bool(self.sought) or self.is_maximized
        if entry := log.open.get(index):
            return entry_block(entry, width, whole=whole, now=self.fleet.clock, asking=self._awaits_an_answer(entry))
        if self._cached_for != (log, whole, width) or len(self._cached_blocks) > MOST_CACHED:
            self._cached_blocks = {}
            self._cached_for = log, whole, width
        if index not in self._cached_blocks:
            self._cached_blocks[index] = entry_block(log[index], width, whole=whole)
        return self._cached_blocks[index]

    def _unread_messages(self) -> Block:
        sign = phrase("› ", "accent")
        return [para(f"{unread.text} (not read yet)", "accent italic", sign) for unread in self.agent.unread.values()]

    def _awaits_an_answer(self, entry: Entry) -> bool:
        if not entry.call_id:
            return False
        return any(waiting.call_id == entry.call_id for waiting in self.fleet.run.requests.values())

    def may_hold(self, index: int, sought: str) -> bool:
        if index == len(self.agent.log):
            return True
        entry = self.agent.log[index]
        return sought in entry.as_text().lower() or sought in entry.diff.lower()

    def whole_text(self) -> str:
        return "\n".join(entry.as_text() for entry in self.agent.log)

    def draw(self, width: int, height: int) -> list[Row]:
        self.thumb = None
        rows = super().draw(width, height)
        spare = height - len(rows) - 1
        if spare > 0 and (task := self._task_rows(width, spare)):
            return [*task, (), *rows]
        return rows or [phrase("Nothing yet.", "dim")]

    def _task_rows(self, width: int, height: int) -> list[Row]:
        """Say what the worker is to do, in the rows that its log does not need yet."""
        paragraphs = todo.task_of(self.fleet.run, self.agent)
        rows = list(islice((row for paragraph in paragraphs for row in wrap(paragraph, width)), height + 1))
        if len(rows) <= height:
            return rows
        return [*rows[: height - 1], cut((*rows[height - 1], (" …", "dim")), width)]

    def heading(self) -> Row:
        run = self.fleet.run
        agent = self.agent
        spans = []
        if self.number:
            spans.append((f"{self.number} ", "dim"))
        spans.append(marks.glyph(marks.outcome(run, agent)))
        spans.append((one_line(self._title or agent.label, 80), "bold"))
        remarks = []
        if agent.link.todos and not agent.link.certain:
            remarks.append(f"({agent.link.todos[0]}?)")
        if agent.started_by != PARENT:
            remarks.append(f"under {run.agent(agent.started_by).label}")
        if remarks:
            spans.append((" " + one_line(" ".join(remarks)), "dim"))
        if self.pinned:
            spans.append((" ◆ pinned", "accent"))
        return tuple(spans)

    def corner(self) -> Row:
        cost = marks.cost(self.fleet.run, self.agent, self.fleet.clock)
        kind = self.agent.kind.removeprefix("general-purpose")
        return joined([cost, phrase(one_line(kind), "dim")])

    def footing(self) -> Row:
        run = self.fleet.run
        fill_in_keys = self.app.keymap.fill_in
        parts = [super().footing()]
        if self.top is not None:
            parts.append(phrase(fill_in_keys("↓ {bottom} follows"), "accent"))
        parts.append(marks.activity(run, self.agent, self.fleet.clock))
        waiting = facts(run).asking.get(self.agent_id)
        if waiting and self.number:
            parts.append(phrase(fill_in_keys("{inbox} answers"), "warn"))
            parts.append(phrase(request.behind(run, waiting), "dim"))
        return joined(parts)

    def foot_corner(self) -> Row:
        if not self.unseen:
            return ()
        key = self.app.keymap.fill_in("{next_worker}")
        return phrase(f"+{self.unseen} running {key}", "accent")

    def frame_tone(self) -> str:
        if not self.active:
            if self.agent_id in facts(self.fleet.run).asking:
                return "warn"
            if self.selected:
                return "dim"
        return super().frame_tone()

    def clicked(self, at: Offset, times: int) -> None:
        self.fleet.selection.select_agent(self.agent)
