"""Runs the command of a check, and keeps the record of it."""

import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

from fleet_tui.core import notes, updates
from fleet_tui.core.agents import PARENT
from fleet_tui.core.checks import TODO_VARIABLE, CommandResult
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import one_line
from fleet_tui.core.verification.effects import StartJob
from fleet_tui.core.verification.inputs import JobEnded, Outcome
from fleet_tui.core.verification.state import Job
from fleet_tui.session.branch.checking import Errand
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime import shell, tables
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.verification.weakening import note_if_weakened

KEPT_OUTPUT = 6000
FINAL_CHECK_SECONDS = 24 * 3600
MOST_SCRIPT_BYTES = 1 << 20
_USUAL_SCRIPTS = ("Makefile", "justfile", "package.json", "conftest.py", "tests/conftest.py")


class ShellSteps:
    def __init__(self, connection: Connection, recording: Recording) -> None:
        self._connection = connection
        self._recording = recording
        self._run = connection.run
        self._options = connection.options
        self._secrets = Secrets(connection.options.env)
        self._allowed: set[str] = set()
        """These have run in the working folder, so they may run on the branch too."""

    def consent_to(self, commands: Iterable[str]) -> None:
        self._connection.emit(updates.ChecksConsented(tuple(self._secrets.mask_known(one) for one in commands if one)))

    def _is_consented(self, command: str) -> bool:
        return self._secrets.mask_known(command) in self._run.consented_checks

    async def begin(self, start: StartJob, command: str) -> str:
        """Record that the job begins, and return the id of its call."""
        todos = start.job.todos
        agent = facts(self._run).last_worker_of(todos[0]) if start.agent is None else start.agent
        await self._connection.revive_tools()
        return await self._begin(command, todos, agent, start.continued)

    async def run(self, job: Job, command: str, call: str, is_stopped: Callable[[], bool]) -> JobEnded:
        description = f"The check of {one_line(job.todos[0], 60)}"
        order = shell.Order(call, self._for_todo(command, job.todos[0]), description, 60 * self._options.check_minutes)
        ending = await self._end(call, await shell.run(self._connection, order, is_stopped))
        if ending.how == "exited":
            self._allowed.add(command)
        result = CommandResult(self._secrets.mask(command), ending.exit_code, ending.output)
        if result.exit_code == 0:
            for todo in job.todos:
                await note_if_weakened(self._connection, self._recording.store, todo, result.command)
        return JobEnded(job.number, _outcome_of(ending), result)

    async def try_out(self, command: str, todo: str, is_stopped: Callable[[], bool]) -> None:
        """Run a check that the user wants to see run before they approve the plan."""
        note = notes.CheckBegan(_new_call(), [], self._secrets.mask(command), PARENT, True, True, is_a_trial=True)
        order = shell.Order(note.call, self._for_todo(command, todo), "A trial", 60 * self._options.check_minutes)
        await self._connection.revive_tools()
        await self._connection.record(note)
        await self._end(note.call, await shell.run(self._connection, order, is_stopped))

    def _for_todo(self, command: str, todo: str) -> str:
        if command == self._options.check_each or TODO_VARIABLE in command:
            return shell.with_variable(command, TODO_VARIABLE, todo)
        return command

    async def run_final_check(self, is_stopped: Callable[[], bool]) -> None:
        """Run the command of `--check`, which belongs to no todo."""
        command = self._options.check
        await self._connection.revive_tools()
        call = await self._begin(command, (), PARENT, ())
        order = shell.Order(call, command, "The run's check", FINAL_CHECK_SECONDS)
        try:
            ending = await shell.run(self._connection, order, is_stopped)
            if ending.how == "denied":  # Deny rules are for the agents, and the user has typed this command.
                ending = await shell.run_as_the_user(self._connection, order, is_stopped)
        except Exception as error:
            ending = shell.Ending("broke off", None, one_line(str(error), 300))
        await self._end(call, ending)

    async def run_on_the_branch(self, errand: Errand, is_stopped: Callable[[], bool]) -> CommandResult | None:
        """Run a check or a hook in the scratch worktree. Return None if it is stopped."""
        text = errand.command.text
        script = errand.script
        for name, value in errand.variables.items():
            script = shell.with_variable(script, name, value)
        # The user asks for the hooks by asking that commits are checked.
        is_consented = errand.command.is_a_hook or self._is_consented(text) or text in self._allowed
        note = notes.CheckBegan(_new_call(), [], self._secrets.mask(text), PARENT, True, is_consented, on_branch=True)
        seconds = FINAL_CHECK_SECONDS if text == self._options.check else 60 * self._options.check_minutes
        order = shell.Order(note.call, shell.in_folder(script, str(errand.folder)), "A check of the branch", seconds)
        await self._connection.revive_tools()
        await self._connection.record(note)
        ending = await self._end(note.call, await shell.run(self._connection, order, is_stopped))
        if ending.how == "stopped":
            return None
        return CommandResult(note.command, ending.exit_code, ending.output)

    async def skip_final_check(self) -> None:
        """Record the command of `--check` as stopped, so that the run does not count as a success without it."""
        call = await self._begin(self._options.check, (), PARENT, ())
        await self._end(call, shell.Ending("stopped", None, "The run was stopped before it began."))

    async def _begin(self, command: str, todos: tuple[str, ...], agent: str, continued: tuple[str, ...]) -> str:
        note = notes.CheckBegan(
            call=_new_call(),
            todos=list(todos),
            command=self._secrets.mask(command),
            agent=agent,
            first=not todos or continued != todos,
            consented=self._is_consented(command),
            continued=list(continued),
        )
        await self._connection.record(note)
        return note.call

    async def _end(self, call: str, ending: shell.Ending) -> shell.Ending:
        """Record what changed while the command ran, and then its end. Return that as it was recorded."""
        await self._recording.look_at_all()
        await tables.refresh_todos(self._connection)
        output = self._secrets.mask(ending.output)[-KEPT_OUTPUT:]
        await self._connection.record(notes.CheckEnded(call, ending.exit_code, output, ending.how == "stopped"))
        return ending._replace(output=output)

    def each_is_shared(self) -> bool:
        """Say whether `--check-each` does the same for every todo.

        It may not, if the todo's variable occurs in it, in a file that it names, or in one of the usual scripts.
        """
        command = self._options.check_each
        if not command:
            return True
        if TODO_VARIABLE in command or self._options.connect:
            return False
        paths = [Path(self._run.cwd, word.strip("'\";")) for word in (*command.split(), *_USUAL_SCRIPTS)]
        try:
            scripts = [path for path in paths if path.is_file() and path.stat().st_size < MOST_SCRIPT_BYTES]
            return not any(TODO_VARIABLE.encode() in script.read_bytes() for script in scripts)
        except OSError:
            return False


def _new_call() -> str:
    return f"fleet-check-{uuid.uuid4().hex[:12]}"


def _outcome_of(ending: shell.Ending) -> Outcome:
    if ending.how in ("rejected", "denied"):
        return "not allowed"
    return "passed" if ending.exit_code == 0 else "failed"
