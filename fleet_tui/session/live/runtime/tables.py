"""Reads and writes the session's todos and its plan.md."""

from copilot import CopilotSession, rpc

from fleet_tui.core import updates
from fleet_tui.core.change import Change
from fleet_tui.core.errors import Failure
from fleet_tui.core.plan import Plan, Todo
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line
from fleet_tui.session import sql
from fleet_tui.session.live.runtime.connection import Connection


class NotStored(Failure):
    """The runtime refused a change to the todos."""


async def read_todos(connection: Connection, session: CopilotSession, at: float = 0) -> list[updates.Update]:
    """Return an update if the todos have changed. It must be emitted at once."""
    async with connection.reading_todos:
        found = await session.rpc.plan.read_sql_todos_with_dependencies()
    todos = (Todo(row.id or "", row.title or "", row.description or "", row.status or "pending") for row in found.rows)
    plan = Plan.of(todos, sorted((edge.todo_id, edge.depends_on) for edge in found.dependencies))
    if plan == connection.run.plan:
        return []
    return [updates.TodosRead(plan, at=at)]


async def refresh_todos(connection: Connection) -> None:
    connection.emit(*await read_todos(connection, await connection.session()))


async def store_todos(connection: Connection, change: Change) -> None:
    query = ";\n".join(sql.statements(change))
    result = await connection.execute("sql", {"description": "An edit by fleet-tui", "query": query})
    if result.get("resultType") != "success":
        cause = one_line(str(result.get("error") or result.get("resultType")), 300)
        raise NotStored(f"The runtime did not store the todos: {cause}")


async def read_plan(session: CopilotSession, run: Run) -> list[updates.Update]:
    """Return an update if plan.md has changed."""
    plan = await session.rpc.plan.read()
    read = updates.PlanRead(plan.content or "", plan.path or "")
    if read.text == run.plan_text and read.path == run.plan_path:
        return []
    return [read]


async def write_plan(connection: Connection, text: str) -> None:
    session = await connection.session()
    await session.rpc.plan.update(rpc.PlanUpdateRequest(text))
    connection.emit(*await read_plan(session, connection.run))
