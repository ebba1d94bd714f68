"""The user's commands, as calls to the runtime."""

import functools
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

import anyio
from copilot import CopilotClient, CopilotSession, rpc
from copilot.session_events import SessionMode

from fleet_tui.core import change as changes
from fleet_tui.core import fold, messages
from fleet_tui.core.change import Change
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.source import Source, WorkerType
from fleet_tui.core.state import Request
from fleet_tui.core.tools import SHELLS
from fleet_tui.session.live import sql
from fleet_tui.session.live.client import failing_as
from fleet_tui.session.live.ending import read_changes
from fleet_tui.session.live.pump import read_todos
from fleet_tui.session.options import Options, provider

P = ParamSpec("P")
T = TypeVar("T")
MODES = {"exit_only": "interactive", "interactive": "interactive", "autopilot": "autopilot", "planning": "plan"}
BUILT_IN = {
    "general-purpose": "Does any work, with all tools",
    "explore": "Reads the code and answers questions",
    "task": "Runs builds and tests, and reports briefly",
}
"""The runtime lists only the types that were added to it."""
GONE = "It has been answered already, or its worker has ended."


def command(
    method: Callable[Concatenate["LiveControls", P], Awaitable[T]],
) -> Callable[Concatenate["LiveControls", P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def carried_out(self: "LiveControls", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            with failing_as(RuntimeFault, "The runtime refused"):
                return await method(self, *args, **kwargs)
        finally:
            self.source.changed()

    return carried_out


class LiveControls:
    def __init__(self, source: Source, options: Options, client: CopilotClient) -> None:
        self.source, self._run, self._options, self._client = source, source.run, options, client
        self._held: CopilotSession | None = None
        self._reopen: Callable[[], None] = lambda: None
        self._attached = anyio.Event()
        self._held_back: list[str] = []
        self._untold: list[str] = []
        """Edits made while the parent was idle. Telling it at once would start a turn that nobody asked for."""

    def attach(self, session: CopilotSession | None, reopen: Callable[[], None]) -> None:
        self._held, self._reopen = session, reopen
        self._attached.set()

    @property
    def _session(self) -> CopilotSession:
        if self._held is None:
            raise RuntimeFault("The session is no longer open.")
        return self._held

    @property
    def _rpc(self) -> rpc.SessionRpc:
        return self._session.rpc

    async def _enter(self, stage: str) -> None:
        mode = MODES.get(stage, "autopilot")
        await self._rpc.mode.set(rpc.ModeSetRequest(mode=SessionMode(mode)))
        self._run.mode = mode

    async def _say(self, text: str, *, as_fleet: bool = False) -> None:
        run = self._run
        text, steering = messages.joined(*self._untold, text), facts(run).running and not run.finishing
        if steering and not as_fleet:
            self._untold.clear()
            self._held_back.append(text)
            run.parent.unread.append(text)
            await self.deliver()
            return
        settled, run.settled = run.settled, False
        try:
            if not as_fleet:
                await self._session.send(text)
            elif not (await self._rpc.fleet.start(rpc.FleetStartRequest(prompt=text, wait=False))).started:
                raise RuntimeFault("The runtime answered that it did not start the fleet.")
        except Exception:
            run.settled = settled
            raise
        self._untold.clear()

    async def deliver(self) -> None:
        """Steer the parent, but only while no command runs.

        To deliver a message at once, the runtime moves every running command to the background, the workers' too, and
        tells their agents to leave them be: tests would go unread.
        """
        run = self._run
        self._held_back = [text for text in self._held_back if text in run.parent.unread]
        if self._held_back and not any(call.tool in SHELLS for agent in run.agents for call in agent.calls.values()):
            text, self._held_back, run.settled = messages.joined(*self._held_back), [], False
            run.version += 1
            with failing_as(RuntimeFault, "The message could not be sent"):
                await self._session.send(text, mode="immediate")

    async def _start(self, action: str, text: str) -> None:
        await self._enter(action)
        await self._say(text, as_fleet=action == "autopilot_fleet")
        fold.begin(self._run, action)

    @command
    async def send(self, text: str) -> None:
        if self._run.approval:
            await self.request_changes(text)
        elif self._run.began or not self._run.settled:
            await self._say(text)
        elif self._options.fleet:
            await self._start("autopilot_fleet", text)
        else:
            await self.plan_again(text)

    @command
    async def plan_again(self, goal: str) -> None:
        await self._enter("planning")
        await self._say(goal)

    async def _decide(self, response: rpc.UIExitPlanModeResponse, request_id: str) -> None:
        request = rpc.UIHandlePendingExitPlanModeRequest(request_id, response)
        if not (await self._rpc.ui.handle_pending_exit_plan_mode(request)).success:
            raise Failure("The plan no longer waits for an answer.")

    @command
    async def approve(self, action: str, remarks: str = "") -> None:
        run, approval = self._run, self._run.approval
        news = messages.joined(messages.edits(run), remarks)
        if approval:
            if news:  # The runtime drops feedback on an approval. A message sent now goes with the next request.
                await self._enter(action)  # or the message would be marked as a request to plan
                await self._say(messages.joined(news, messages.ONLY_SAVE if action == "exit_only" else ""))
            chosen = rpc.UIExitPlanModeAction(action)
            await self._decide(rpc.UIExitPlanModeResponse(True, selected_action=chosen), approval.request_id)
        elif action == "exit_only":
            await self._enter(action)
            fold.begin(run, action)
            self._untold += [remarks] * bool(remarks)
        else:
            await self._start(action, messages.joined(messages.CARRY_OUT, news))

    @command
    async def request_changes(self, feedback: str) -> None:
        text = messages.joined(feedback, messages.edits(self._run))
        if approval := self._run.approval:
            await self._decide(rpc.UIExitPlanModeResponse(False, feedback=text), approval.request_id)
        else:
            await self.plan_again(text)

    @command
    async def write_plan(self, text: str) -> None:
        await self._rpc.plan.update(rpc.PlanUpdateRequest(text))
        self._run.plan_text = text

    async def _execute(self, query: str, *, again: bool = True) -> Any:
        request = rpc.ToolsExecuteRequest(name="sql", arguments={"description": "The user's edit", "query": query})
        await self._rpc.tools.initialize_and_validate()  # a resumed session has no tools before its first turn
        try:
            return await self._rpc.tools.execute(request)
        except Exception as error:
            if not (again and "execution was aborted" in str(error)):
                raise
        # After a stop, the runtime runs no tool until the next turn, or until the session is opened anew.
        self._attached = anyio.Event()
        self._reopen()
        await self._attached.wait()
        return await self._execute(query, again=False)

    async def _store(self, change: Change) -> Change:
        run = self._run
        await read_todos(self._session, run)
        real = Change.between(run.plan, change.applied_to(run.plan))
        if real:
            result = await self._execute(";\n".join(sql.statements(real)))
            await read_todos(self._session, run)
            if result.get("resultType") != "success":
                raise Failure(f"The runtime did not store the edit: {result.get('error') or result.get('resultType')}")
        return real

    @command
    async def edit_todos(self, change: Change) -> Change:
        real = await self._store(change)
        if real and not self._run.reviewable:  # under review, the edits are told with the decision
            if facts(self._run).running:
                await self._say(messages.todos_edited(real))
            else:
                self._untold.append(messages.todos_edited(real))
        return real

    async def _permit(self, request: Request, decision: dict[str, Any]) -> None:
        answer = rpc.PermissionDecisionRequest.from_dict({"requestId": request.id, "result": decision})
        taken = (await self._rpc.permissions.handle_pending_permission_request(answer)).success
        self._run.requests.pop(request.id, None)
        if not taken:
            raise Failure(GONE)

    @command
    async def allow(self, request: Request, *, for_session: bool = False) -> None:
        session_wide = {"kind": "approve-for-session", "approval": request.session_rule}
        await self._permit(request, session_wide if for_session and request.session_rule else {"kind": "approve-once"})

    @command
    async def deny(self, request: Request, reason: str = "") -> None:
        # A bare rejection would abort the asker's whole turn; with a reason it can find another way.
        await self._permit(request, {"kind": "reject", "feedback": reason or messages.DENIED})

    @command
    async def answer(self, request: Request, text: str) -> None:
        response = rpc.UIUserInputResponse(text, was_freeform=text not in request.choices)
        given = await self._rpc.ui.handle_pending_user_input(rpc.UIHandlePendingUserInputRequest(request.id, response))
        self._run.requests.pop(request.id, None)
        if not given.success:
            raise Failure(GONE)

    @command
    async def message_worker(self, worker: str, text: str) -> None:
        agent = self._run.workers[worker]
        agent.unread.append(text)
        result = await self._rpc.tasks.send_message(rpc.TasksSendMessageRequest(agent.runtime_id or worker, text))
        if not result.sent:
            agent.unread = [other for other in agent.unread if other != text]
            raise Failure(f"{agent.label} did not take the message: {result.error or 'no reason was given'}")

    @command
    async def stop_worker(self, worker: str) -> None:
        agent = self._run.workers[worker]
        if not (await self._rpc.tasks.cancel(rpc.TasksCancelRequest(agent.runtime_id or worker))).cancelled:
            raise Failure(f"The runtime did not stop {agent.label}; it may have ended already.")

    @command
    async def stop_all(self) -> None:
        await self._session.abort()

    async def _carry_on(self, todos: list[str], text: str) -> None:
        run = self._run
        await self._store(changes.marking(run.plan, "pending", *todos))
        if facts(run).running and not run.finishing:
            await self._say(text)
        else:
            await self._start(run.stage, text)

    @command
    async def retry(self, todo: str, note: str) -> None:
        await self._carry_on([todo], messages.retry(todo, facts(self._run).why(todo), note))

    @command
    async def go_on(self, action: str = "") -> None:
        run = self._run
        if action:
            await self._enter(action)
            fold.begin(run, action)
        await self._carry_on(
            facts(run).interrupted, messages.CONTINUE if run.carrying_out else messages.CONTINUE_PLANNING
        )

    @command
    async def read_changes(self) -> None:
        await read_changes(self._session, self._run)

    @command
    async def worker_types(self) -> list[WorkerType]:
        added = (await self._rpc.agent.list()).agents
        types = [WorkerType(one.name, one.source.value if one.source else "", one.description) for one in added]
        return types + [WorkerType(name, "built in", description) for name, description in BUILT_IN.items()]

    @command
    async def models(self) -> list[str]:
        if provider(self._options.env):
            raise Failure("A provider of your own offers no list of models. Name one with --model.")
        return [model.id for model in await self._client.list_models()]

    @command
    async def use_model(self, model: str) -> None:
        await self._session.set_model(model)
        self._run.model = model
