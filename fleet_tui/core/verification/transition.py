"""One step of the machine while it is being worked out: a copy of the state, and the effects so far."""

from dataclasses import replace
from typing import Any

from fleet_tui.core import notes
from fleet_tui.core.change import Change, marking
from fleet_tui.core.plan import Plan
from fleet_tui.core.verification.effects import Effect, Record, Store
from fleet_tui.core.verification.state import (
    CutOff,
    Neighbour,
    Occasion,
    Queued,
    Regressed,
    SentBack,
    State,
    UnderWay,
    Verdict,
)


class Transition:
    def __init__(self, before: State) -> None:
        self.state = before.copy()
        self.effects: list[Effect] = []

    @property
    def plan(self) -> Plan:
        return self.state.world.plan

    def is_done(self, todo: str) -> bool:
        return self.plan.status(todo) == "done"

    def next_number(self) -> int:
        self.state.last_number += 1
        return self.state.last_number

    def update(self, todo: str, **fields: Any) -> None:
        self.state.entries[todo] = replace(self.state.entry(todo), **fields)

    def record(self, note: notes.Note) -> None:
        self.effects.append(Record(note))

    def judge(self, todo: str, verdict: Verdict) -> None:
        """Give the todo a verdict. Nothing else does, so the record cannot miss one."""
        old = self.state.verdict(todo)
        self.update(todo, verdict=verdict)
        if verdict.NAME == old.NAME:
            return
        note = notes.CheckJudged(todo, verdict.NAME)
        if isinstance(verdict, SentBack):
            note.sent_back = verdict.times
        if isinstance(verdict, Regressed):
            note.blamed = list(verdict.blamed)
        self.record(note)

    def queue(self, todo: str, occasion: Occasion) -> None:
        """Have the todo checked, unless it has no check or that is under way already."""
        entry = self.state.entry(todo)
        if entry.steps and not isinstance(entry.verdict, UnderWay) and not self.state.closed:
            self.judge(todo, Queued(occasion, self.next_number()))

    def cut_off(self, todo: str) -> None:
        if isinstance(self.state.verdict(todo), UnderWay):
            self.judge(todo, CutOff())

    def foresee(self, change: Change) -> None:
        """Change the plan ahead of the tables, so that the change is not later taken for an agent's doing."""
        self.state.world = replace(self.state.world, plan=change.applied_to(self.plan))

    def store(self, change: Change) -> None:
        self.foresee(change)
        self.effects.append(Store(change))

    def mark(self, todo: str, status: str) -> None:
        if self.plan.status(todo) not in (status, "missing"):
            self.store(marking(self.plan, status, todo))

    def neighbours_of(self, agent: str | None) -> tuple[Neighbour, ...]:
        """Return the workers whose unfinished edits could make this agent's check fail."""
        if agent is None:
            return ()
        held = self.state.held_agents | {agent}
        return tuple(one for one in self.state.world.neighbours if one.agent not in held and agent not in one.started)
