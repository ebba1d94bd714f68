"""The open session, as the commands, the hooks and the checks share it."""

from collections.abc import Callable
from typing import Any

import anyio
from copilot import CopilotSession, rpc
from copilot.rpc import ToolsExecuteRequest

from fleet_tui.core import notes, updates
from fleet_tui.core.change import Change
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.core.state import Run
from fleet_tui.session.live import sql
from fleet_tui.session.options import Options
from fleet_tui.session.source import Source


async def read_todos(session: CopilotSession, run: Run, at: float = 0) -> list[updates.Update]:
    found = await session.rpc.plan.read_sql_todos_with_dependencies()
    todos = (Todo(row.id or "", row.title or "", row.description or "", row.status or "pending") for row in found.rows)
    plan = Plan.of(todos, sorted((edge.todo_id, edge.depends_on) for edge in found.dependencies))
    return [updates.TodosRead(plan, at=at)] if plan != run.plan else []


class Held:
    def __init__(self, source: Source, options: Options) -> None:
        self.run, self.options, self._source = source.run, options, source
        self.closing = False
        self.has_unfolded: Callable[[], bool] = lambda: False
        self.end_again: Callable[[], None] = lambda: None
        self._session: CopilotSession | None = None
        self._reopen: Callable[[], None] = lambda: None
        self._own_calls: list[dict[str, Any]] = []
        self._stirred = anyio.Event()

    def attach(self, session: CopilotSession | None, reopen: Callable[[], None] = lambda: None) -> None:
        self._session, self._reopen = session, reopen
        self.stir()

    @property
    def session(self) -> CopilotSession:
        if self._session is None:
            raise RuntimeFault("The session is no longer open.")
        return self._session

    @property
    def rpc(self) -> rpc.SessionRpc:
        return self.session.rpc

    def emit(self, *news: updates.Update) -> None:
        self._source.emit(*news)
        self.stir()

    def stir(self) -> None:
        """Have those who wait look again."""
        self._stirred.set()
        self._stirred = anyio.Event()

    async def until(self, condition: Callable[[], object], pulse: float = 30) -> None:
        """Or until the session closes. It looks whenever the state is stirred, and at least at each pulse."""
        while not (self.closing or condition()):
            with anyio.move_on_after(pulse):
                await self._stirred.wait()

    async def caught_up(self) -> None:
        """A hook can be called before the events that led to it have been folded."""
        await self.until(lambda: not self.has_unfolded())

    async def record(self, note: notes.Note) -> None:
        """It counts at once, and is kept in the session's record."""
        self.emit(updates.NoteMade(note.TOPIC, note.message))
        self.stir()
        await self.rpc.log(rpc.LogRequest(note.message, type=note.TOPIC))

    def is_own(self, arguments: object) -> bool:
        """To a hook, a tool call of ours looks like one of the parent's."""
        return arguments in self._own_calls

    async def execute(self, tool: str, arguments: dict[str, Any], call: str | None = None) -> Any:
        self._own_calls.append(arguments)
        try:
            return await self._execute(ToolsExecuteRequest(name=tool, arguments=arguments, tool_call_id=call))
        finally:
            self._own_calls.remove(arguments)

    async def _execute(self, request: ToolsExecuteRequest, *, again: bool = True) -> Any:
        session = self.session
        if not self.run.parent.in_turn:
            await session.rpc.tools.initialize_and_validate()  # a resumed session has no tools before its first turn
        try:
            return await session.rpc.tools.execute(request)
        except Exception as error:
            if not (again and "execution was aborted" in str(error)):
                raise
        # After a stop, the runtime runs no tool until the next turn, or until the session is opened anew.
        self._reopen()
        await self.until(lambda: self._session is not session)
        return await self._execute(request, again=False)

    async def decide(self, request: str, decision: dict[str, Any]) -> bool:
        """Answer a permission request. Return whether it still waited."""
        answer = rpc.PermissionDecisionRequest.from_dict({"requestId": request, "result": decision})
        taken = (await self.rpc.permissions.handle_pending_permission_request(answer)).success
        self.emit(updates.RequestAnswered(request))
        return taken

    async def kill_shell(self, shell: str) -> None:
        await self.rpc.tasks.cancel(rpc.TasksCancelRequest(shell))

    async def refresh(self) -> None:
        self.emit(*await read_todos(self.session, self.run))

    async def store(self, change: Change) -> Change:
        """Change the todos, and return what really changed."""
        await self.refresh()
        real = Change.between(self.run.plan, change.applied_to(self.run.plan))
        if real:
            query = ";\n".join(sql.statements(real))
            result = await self.execute("sql", {"description": "An edit by fleet-tui", "query": query})
            await self.refresh()
            self.stir()
            if result.get("resultType") != "success":
                raise Failure(f"The runtime did not store the edit: {result.get('error') or result.get('resultType')}")
        return real
