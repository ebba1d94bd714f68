"""Keeping `done` from landing, and dependents from starting, until a todo's check has passed.

A worker marks its todo done before it stops, and a waking parent starts a dependent at once. So the check runs while
the SQL call that claims `done` is held in its hook, and a failure refuses that call.
"""

from collections import Counter, defaultdict

import anyio

from fleet_tui.core import checks, messages, notes
from fleet_tui.core.change import Change, marking
from fleet_tui.core.facts import facts
from fleet_tui.core.fold.workers import link_of_refused
from fleet_tui.core.links import Brief
from fleet_tui.core.plan import Plan
from fleet_tui.core.state import Agent
from fleet_tui.core.text import joined
from fleet_tui.session.live.checker import NOT_ALLOWED, Checker
from fleet_tui.session.live.held import Held
from fleet_tui.session.tables import foresee

ONLY_READ = ("explore", "research", "code-review", "rubber-duck")
"""A worker of these types cannot fix anything, and is not sent back."""
NEIGHBOURS_SECONDS = 600


class Gate:
    def __init__(self, held: Held, checker: Checker) -> None:
        self._held, self._run, self._checker = held, held.run, checker
        self._exempt: set[str] | None = None
        """Todos that were done, with no check, before this run."""
        self._adopted: Plan | None = None
        self._failures = Counter[tuple[str, str]]()
        self._unheeded: dict[Agent, str] = {}
        """What a worker was told when its claim was refused, until it makes another call."""
        self._turns: dict[str, anyio.Lock] = defaultdict(anyio.Lock)
        self.waiting: set[Agent] = set()
        """The agents that are held here."""

    async def adopt(self) -> None:
        """Fix each check as it is first seen, so that no agent can take it away."""
        run = self._run
        if not run.carrying_out or run.joined or self._adopted is run.plan:
            return
        todos, self._adopted = run.plan.todos.values(), run.plan
        if self._exempt is None:
            self._exempt = {todo.id for todo in todos if todo.status == "done" and todo.id not in run.checks}
        self._exempt = {todo for todo in self._exempt if run.plan.status(todo) == "done"}
        new = (todo for todo in todos if not (todo.id in run.checks and run.checks[todo.id].required))
        if found := {
            t.id: command for t in new if t.id not in self._exempt and (command := checks.described(t.description))
        }:
            await self._held.record(notes.ChecksRequired(found))

    async def start_anew(self, shown: dict[str, str]) -> None:
        """A plan is being approved. The user has seen these checks."""
        self._checker.consented.update(shown.values())
        await self._require({todo.id: checks.described(todo.description) for todo in self._run.plan.todos.values()})

    async def edited_by_user(self, change: Change) -> None:
        pairs = [*((None, todo) for todo in change.added), *change.altered]
        changed = {
            new.id: checks.described(new.description)
            for old, new in pairs
            if checks.described(new.description) != checks.described(old.description if old else "")
        }
        self._checker.consented.update(changed[new.id] for old, new in change.altered if new.id in changed)
        await self._require(changed)
        for old, new in pairs:
            if new.status != (old and old.status):
                self.forgive(new.id)
            if new.status == "done" != (old and old.status) and facts(self._run).commands_of(new.id):
                await self.accept(new.id)

    async def accept(self, todo: str) -> None:
        self._checker.stop([todo])
        await self._held.record(notes.CheckJudged(todo, "accepted"))

    async def _require(self, commands: dict[str, str]) -> None:
        known = self._run.checks
        if news := {
            t: command for t, command in commands.items() if command != (known[t].required if t in known else "")
        }:
            await self._held.record(notes.ChecksRequired(news))

    def forgive(self, todo: str) -> None:
        self._failures = Counter({key: count for key, count in self._failures.items() if key[0] != todo})

    # The hooks. Each returns what the agent is told in place of going ahead, or nothing.

    def saw_call(self, agent: Agent) -> None:
        self._unheeded.pop(agent, None)

    async def before_sql(self, agent: Agent, query: str) -> str:
        run = self._run
        await self.adopt()
        if not (run.checks or run.check_each):
            return ""
        await self._held.refresh()
        before, after = run.plan, await anyio.to_thread.run_sync(foresee, run.plan, query)
        has_check = facts(run).commands_of
        if agent.id and (gone := [todo for todo in before.todos if todo not in after.todos and has_check(todo)]):
            return messages.cannot_delete(gone)
        moved = [todo for todo in after.graph.walk.order if after.status(todo) != before.status(todo)]
        claimed = [todo for todo in moved if after.status(todo) == "done"]
        for todo in (todo for todo in moved if after.status(todo) in ("in_progress", "done") and todo in before.todos):
            if unchecked := [need for need in self._unchecked_before(todo) if need not in claimed]:
                return messages.must_wait(todo, unchecked)
        for number, todo in enumerate(claimed):
            if has_check(todo) and (refusal := await self._settle(todo, agent)):
                await self._mark("done", *claimed[:number])
                self._unheeded[agent] = refusal * (run.checks[todo].state == "sent back")
                return refusal
        return ""

    async def before_task(self, brief: Brief) -> str:
        await self.adopt()
        todos = link_of_refused(self._run, brief).todos if self._run.checks or self._run.check_each else ()
        if any(map(self._unchecked_before, todos)):
            await self._held.refresh()
        for todo in todos:
            if unchecked := [need for need in self._unchecked_before(todo) if need not in todos]:
                return messages.must_wait(todo, unchecked)
        return ""

    async def before_stop(self, worker: Agent) -> tuple[str, str]:
        """Why it must continue; and what the parent must know, if it need not."""
        run = self._run
        if refusal := self._unheeded.pop(worker, ""):
            return refusal, ""
        own = [todo for todo, check in run.checks.items() if check.agent == worker.id and check.state == "sent back"]
        linked = worker.link.todos if worker.link.certain and worker.kind not in ONLY_READ else ()
        todos = [todo for todo in dict.fromkeys([*own, *linked]) if facts(run).commands_of(todo)]
        if todos:
            await self._held.refresh()
        for todo in (todo for todo in todos if run.plan.status(todo) in ("pending", "in_progress")):
            if self._unchecked_before(todo) or (todo in run.checks and run.checks[todo].state == "cut off"):
                continue
            refusal = await self._settle(todo, worker)
            if run.checks[todo].state == "sent back":
                return refusal, ""
            await self._mark("done", *[todo] * (not refusal and todo in own))
        failed = [todo for todo in todos if todo in run.checks and run.checks[todo].state == "failed"]
        return "", joined(*(messages.gave_up(todo, run.checks[todo]) for todo in failed))

    def _unchecked_before(self, todo: str) -> list[str]:
        known = facts(self._run)
        return [need for need in self._run.plan.graph.before(todo) if known.awaits_check(need, self._exempt or set())]

    # Deciding

    async def _mark(self, status: str, *todos: str) -> None:
        if there := [todo for todo in todos if todo in self._run.plan.todos]:
            await self._held.store(marking(self._run.plan, status, *there))

    async def _settle(self, todo: str, agent: Agent) -> str:
        self.waiting.add(agent)
        self._held.stir()
        try:
            async with self._turns[todo]:
                return await self._decide(todo, agent)
        finally:
            self.waiting.discard(agent)

    async def _decide(self, todo: str, agent: Agent) -> str:
        run, record = self._run, self._held.record
        known = run.checks.get(todo)
        if known and known.state in ("passed", "failed") and not facts(run).changed_since(known.began):
            if known.state == "passed":
                return ""
            if self._failures[todo, agent.id]:
                return messages.gave_up(todo, known)
        busy_before = self._neighbours(agent)
        await self._checker.check(todo, agent.id)
        check = run.checks[todo]
        if check.state == "not passed":
            self._failures[todo, agent.id] += 1
            failures, ran = self._failures[todo, agent.id], not check.output.startswith(NOT_ALLOWED)
            neighbours = {*busy_before, *self._neighbours(agent)}
            if ran and failures <= run.check_retries:
                await record(notes.CheckJudged(todo, "sent back", failures))
                return messages.sent_back(todo, check, {one.label: list(one.files) for one in neighbours})
            if ran and neighbours:
                await self._once_more(todo, agent, neighbours)
        if check.state == "not passed":
            await record(notes.CheckJudged(todo, "failed"))
            await self._mark("blocked", todo)
            return messages.gave_up(todo, check)
        return "" if check.state in checks.SETTLED else messages.CHECK_STOPPED

    def _neighbours(self, agent: Agent) -> list[Agent]:
        """The other workers that may be in the middle of an edit."""
        others = (one for one in facts(self._run).working if one is not agent and one not in self.waiting)
        return [one for one in others if one.changed_at and one.id != agent.started_by]

    async def _once_more(self, todo: str, agent: Agent, neighbours: set[Agent]) -> None:
        def gone() -> bool:
            return self._run.aborted or (bool(agent.id) and agent.state != "running")

        with anyio.move_on_after(NEIGHBOURS_SECONDS):
            await self._held.until(lambda: gone() or neighbours.isdisjoint(self._neighbours(agent)))
        if gone() or self._held.closing:
            await self._held.record(notes.CheckJudged(todo, "cut off"))
        elif self._run.checks[todo].state == "not passed":
            await self._checker.check(todo, agent.id)

    # Outside the hooks

    def unguarded(self) -> list[str]:
        """Todos that became done with no pass: the runtime lets a call through when its hook fails or is gone."""
        run, known = self._run, facts(self._run)
        if not (run.checks or run.check_each) or run.joined or self._exempt is None:
            return []
        done = (todo.id for todo in run.plan.todos.values() if todo.status == "done")
        return [
            t
            for t in done
            if known.awaits_check(t, self._exempt) and not self._turns[t].locked() and t not in known.checking
        ]

    async def check_now(self, todo: str) -> None:
        """With nobody to send back. The todo is done if it passes, and else blocked or, had it passed, regressed."""
        run = self._run
        async with self._turns[todo]:
            old = run.checks.get(todo)
            had_passed = run.plan.status(todo) == "done" and old is not None and old.state in checks.SETTLED
            blamed = facts(run).changed_since(old.began, but=todo) if old else []
            if run.plan.status(todo) == "done" and not had_passed:
                await self._mark("in_progress", todo)
            await self._checker.check(todo, next((one.id for one in reversed(facts(run).attempts.get(todo, []))), ""))
            if (state := run.checks[todo].state) == "not passed":
                await self._held.record(notes.CheckJudged(todo, "regressed" if had_passed else "failed", blamed=blamed))
            if state in ("passed", "not passed") and not had_passed:
                await self._mark("done" if state == "passed" else "blocked", todo)
