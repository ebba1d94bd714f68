"""Running todos' checks. They go through the runtime's own shell tool, so its rules and its sandbox apply."""

import asyncio
import contextlib
import os
import shlex
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import anyio

from fleet_tui.core import notes
from fleet_tui.core.facts import facts
from fleet_tui.core.fold.commands import exit_trailer
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.state import PARENT
from fleet_tui.core.text import clock, one_line
from fleet_tui.session.live.held import Held

MOST_AT_ONCE = 4
KEPT_OUTPUT = 6000
VARIABLE = "FLEET_TODO"
SHELL = "powershell" if os.name == "nt" else "bash"
NOT_ALLOWED = "It was not run, because it was not allowed"
_MAY_READ_IT = ("Makefile", "justfile", "package.json", "conftest.py", "tests/conftest.py")


class Checker:
    def __init__(self, held: Held) -> None:
        self._held, self._run = held, held.run
        self.consented: set[str] = {held.options.check_each}
        """The commands that the user has seen and approved, or typed. It is not kept: a resume asks again."""
        self._slots = anyio.Semaphore(MOST_AT_ONCE)
        self._wanted: dict[str, object] = {}
        """The todos whose check runs or waits for its turn. Taking one out stops it."""

    def stop(self, todos: Iterable[str] | None = None) -> None:
        for todo in list(self._wanted if todos is None else todos):
            self._wanted.pop(todo, None)
        self._held.stir()

    async def check(self, todo: str, agent: str) -> None:
        """Leave its state `passed`, `not passed` or `cut off`."""
        await self._run_all({command: [todo] for command in facts(self._run).commands_of(todo)}.items(), agent)

    async def check_again(self) -> None:
        """A pass expires with later changes. Todos that have the same command share one run of it."""
        run, known = self._run, facts(self._run)
        stale = {todo: known.changed_since(run.checks[todo].began, but=todo) for todo in known.expired}
        groups: dict[tuple[str, str], list[str]] = {}
        for todo in stale:
            for command in known.commands_of(todo):
                groups.setdefault((command, todo * self._tells_todos_apart(command)), []).append(todo)
        await self._run_all([(command, todos) for (command, _), todos in groups.items()], None)
        for todo, blamed in stale.items():
            if run.checks[todo].state == "not passed":
                await self._held.record(notes.CheckJudged(todo, "regressed", blamed=blamed))

    def _tells_todos_apart(self, command: str) -> bool:
        """As far as can be seen, it reads the variable: itself, or in a file that it names or that is usual."""
        if VARIABLE in command or command != self._run.check_each:
            return VARIABLE in command
        paths = (Path(self._run.cwd, word.strip("'\";")) for word in (*command.split(), *_MAY_READ_IT))
        try:
            files = [path for path in paths if path.is_file() and path.stat().st_size < 1 << 20]
            return bool(self._held.options.connect) or any(VARIABLE.encode() in path.read_bytes() for path in files)
        except OSError:
            return True

    async def _run_all(self, commands: Iterable[tuple[str, list[str]]], agent: str | None) -> None:
        turn, begun, over = object(), set[str](), set[str]()
        jobs = list(commands)
        every = dict.fromkeys((todo for _, todos in jobs for todo in todos), turn)
        self._wanted |= every
        try:
            for command, todos in jobs:
                if left := [todo for todo in todos if todo not in over and self._wanted.get(todo) is turn]:
                    optional = agent is not None and self._is_only_proposed(command, left[0])
                    shown_in = self._run.checks[left[0]].agent if agent is None else agent
                    code, output = await self._run_one(command, left, shown_in, first=left[0] not in begun)
                    begun.update(left)
                    over.update(left if code != 0 and not (optional and output.startswith(NOT_ALLOWED)) else ())
        finally:
            stopped = {todo for todo in every if self._wanted.pop(todo, None) is not turn or self._held.closing}
        for todo in (todo for todo in every if todo not in stopped or self._state_of(todo) != "accepted"):
            await self._held.record(
                notes.CheckJudged(todo, "cut off" if todo in stopped else "not passed" if todo in over else "passed")
            )

    def _state_of(self, todo: str) -> str:
        return self._run.checks[todo].state if todo in self._run.checks else ""

    def _is_only_proposed(self, command: str, todo: str) -> bool:
        """A model wrote it in place of the required one, which decides alone if the user declines this."""
        check = self._run.checks.get(todo)
        return bool(check and check.required) and command not in (check and check.required, self._run.check_each)

    async def _run_one(self, command: str, todos: list[str], agent: str, *, first: bool) -> tuple[int | None, str]:
        held, call = self._held, f"fleet-check-{uuid.uuid4().hex[:12]}"
        mask = Secrets(held.options.env).mask
        await held.record(
            notes.CheckBegan(call, todos, mask(command), agent or PARENT, first, command in self.consented)
        )
        try:
            async with self._slots:
                code, output = await self._in_shell(self._with_todo(command, todos[0]), call, todos)
        except Exception as error:  # whatever went wrong, it has not passed
            code, output = None, f"It could not be started: {one_line(str(error) or type(error).__name__, 300)}"
        await held.record(notes.CheckEnded(call, code, mask(output[-KEPT_OUTPUT:])))
        return code, output

    def _with_todo(self, command: str, todo: str) -> str:
        if command != self._run.check_each and VARIABLE not in command:
            return command
        if SHELL == "powershell":
            return f"$env:{VARIABLE} = -join [char[]]({','.join(str(ord(char)) for char in todo)}); {command}"
        return f"export {VARIABLE}={shlex.quote(todo)}; {command}"

    async def _in_shell(self, command: str, call: str, todos: list[str]) -> tuple[int | None, str]:
        held, limit = self._held, 60 * self._held.options.check_minutes
        if not any(todo in self._wanted for todo in todos):
            return None, "It was stopped."
        arguments = {"command": command, "description": f"The check of {one_line(todos[0], 60)}", "shellId": call}
        running = asyncio.create_task(self._to_its_end({**arguments, "initial_wait": limit + 5}, call))
        running.add_done_callback(lambda _: held.stir())
        deadline = time.monotonic() + limit

        def is_over() -> bool:
            nonlocal deadline
            if any(request.call_id == call for request in self._run.requests.values()):
                deadline = time.monotonic() + limit  # the time starts once it is allowed
            return running.done() or time.monotonic() > deadline or not any(todo in self._wanted for todo in todos)

        try:
            await held.until(is_over, pulse=0.25)
            if running.done():
                return running.result()
            await self._end(call)
            so_far = self._output_so_far(call)
            return None, f"{so_far}\nIt was stopped" + f" after {clock(limit)}" * (time.monotonic() > deadline) + "."
        finally:
            running.cancel()

    async def _to_its_end(self, arguments: dict[str, Any], call: str) -> tuple[int | None, str]:
        result, output = await self._held.execute(SHELL, arguments, call), ""
        if result.get("resultType") in ("denied", "rejected"):
            return None, f"{NOT_ALLOWED}. " + one_line(result.get("error") or "") * (result["resultType"] == "denied")
        while True:
            more, code = exit_trailer(result.get("textResultForLlm", ""))
            output += more.partition("<command with shellId")[0]
            if code is not None or result.get("resultType") != "success":
                return code, output
            if "shellId" not in more:  # it was stopped
                return None, output
            result = await self._held.execute(
                f"read_{SHELL}", {"shellId": call, "delay": 1}
            )  # it went to the background

    async def _end(self, call: str) -> None:
        held = self._held
        with contextlib.suppress(Exception), anyio.move_on_after(5):
            for request in [request for request in self._run.requests.values() if request.call_id == call]:
                await held.decide(request.id, {"kind": "reject", "feedback": "The check was stopped."})
            await held.kill_shell(call)

    def _output_so_far(self, call: str) -> str:
        agent = (
            self._run.agent(self._run.check_calls[call].agent) if call in self._run.check_calls else self._run.parent
        )
        return agent.log.open[agent.calls[call].place].output if call in agent.calls else ""
