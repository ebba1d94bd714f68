"""Each command, as calls to the runtime."""

import asyncio
import contextlib
from dataclasses import replace
from functools import singledispatchmethod
from typing import Any

import anyio
from copilot import CopilotClient, CopilotSession, rpc
from copilot.session_events import SessionMode

from fleet_tui.core import change as changes
from fleet_tui.core import checks, commands, messages, notes, updates
from fleet_tui.core.account import ModelOffer, usable_model
from fleet_tui.core.change import Change
from fleet_tui.core.commands import Command, WorkerType
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.facts import facts
from fleet_tui.core.state import PARENT, Request
from fleet_tui.core.text import joined
from fleet_tui.core.tools import SHELLS, is_own_file
from fleet_tui.session.live import budgets, files, sign_in
from fleet_tui.session.live.client import failing_as
from fleet_tui.session.live.ending import Ending, read_changes
from fleet_tui.session.live.held import Held
from fleet_tui.session.live.hooks import Hooks
from fleet_tui.session.options import provider

MODES = {"exit_only": "interactive", "interactive": "interactive", "autopilot": "autopilot", "planning": "plan"}
BUILT_IN = {
    "general-purpose": "Does any work, with all tools",
    "explore": "Reads the code and answers questions",
    "task": "Runs builds and tests, and reports briefly",
}
"""The runtime lists only the types that were added to it."""
SLASH_COMMANDS = {
    "compact",
    "context",
    "env",
    "init",
    "list-dirs",
    "rename",
    "research",
    "review",
    "security-review",
    "usage",
}
"""The others grant rights, change the mode or the folder unseen, or need Copilot CLI's own screens."""
GONE = "It has been answered already, or its worker has ended."


class Controls:
    def __init__(self, held: Held, client: CopilotClient, hooks: Hooks, ending: Ending) -> None:
        self._held, self._run, self._emit, self._options = held, held.run, held.emit, held.options
        self._client, self._hooks, self._ending = client, hooks, ending
        self._by_hand: dict[str, asyncio.Task[None]] = {}
        """Checks that no hook waits for."""
        self._delivering = anyio.Lock()
        self._extras: dict[str, dict[str, Any]] = {}
        """A message's attachments and the words to show for it, by its command's id."""
        self._untold: list[str] = []
        """Edits made while the parent was idle. Telling it at once would start a turn that nobody asked for."""

    @property
    def _session(self) -> CopilotSession:
        return self._held.session

    @property
    def _rpc(self) -> rpc.SessionRpc:
        return self._held.rpc

    async def carry_out(self, command: Command[Any]) -> object:
        with failing_as(RuntimeFault, "The runtime refused"):
            return await self._do(command)

    @singledispatchmethod
    async def _do(self, command: object) -> object:
        raise TypeError(f"{type(command).__name__} is no command to the runtime")

    # Talking to the parent

    async def _enter(self, stage: str) -> None:
        mode = MODES.get(stage, "autopilot")
        await self._rpc.mode.set(rpc.ModeSetRequest(mode=SessionMode(mode)))
        self._emit(updates.ModeSet(mode))

    @property
    def _parent_is_at_work(self) -> bool:
        run = self._run
        return bool(run.parent.in_turn or facts(run).active or not run.settled) and not run.finishing

    async def _say(self, command: Command[Any], text: str, *, as_fleet: bool = False) -> None:
        run, settled = self._run, self._run.settled
        given = messages.given_plan(run.tasks, ticks=run.ticks) if run.tasks and settled else ""
        text, steering = joined(given, *self._untold, text), self._parent_is_at_work
        if steering and not as_fleet:
            self._untold.clear()
            self._emit(updates.MessageQueued(command.id, PARENT, text))
            self._held.stir()
            await self.deliver()
            return
        self._emit(updates.SettledChanged(False))
        extras = self._extras.pop(command.id, {})
        as_json = {"prompt": text, "wait": False, "attachments": extras.get("attachments")}
        try:
            if not as_fleet:
                await self._session.send(text, **extras)
            elif not (await self._rpc.fleet.start(rpc.FleetStartRequest.from_dict(as_json))).started:
                raise RuntimeFault("The runtime answered that it did not start the fleet.")
        except BaseException:
            self._emit(updates.SettledChanged(settled))
            raise
        self._untold.clear()

    def _deliverable(self) -> str | None:
        """The id of the oldest held message, but only while no command runs.

        To deliver a message at once, the runtime moves every running command to the background, the workers' too, and
        tells their agents to leave them be: tests would go unread.
        """
        run = self._run
        held = next((key for key, message in run.parent.unread.items() if message.receipt is None), None)
        busy = held and any(
            call.tool in (*SHELLS, checks.TOOL) for agent in run.agents for call in agent.calls.values()
        )
        return None if busy else held

    async def after_events(self) -> None:
        await self._hooks.recording.pause_for_requests()
        self._held.stir()
        await self._grant()
        await self.deliver()
        with failing_as(RuntimeFault, "The checks could not be recorded"):
            await self._hooks.gate.adopt()
        for todo in (
            () if self._run.finishing or self._run.aborted or self._run.resumed else self._hooks.gate.unguarded()
        ):
            self._start_check(todo)

    def _start_check(self, todo: str) -> None:
        async def check() -> None:
            try:
                with failing_as(Failure, f"The check of {todo} could not be run"):
                    await self._hooks.gate.check_now(todo)
            except Failure as failure:
                self._emit(updates.Noted(str(failure)))

        if todo not in self._by_hand or self._by_hand[todo].done():
            self._by_hand[todo] = asyncio.create_task(check())

    @_do.register
    async def _run_check(self, command: commands.RunCheck) -> None:
        self._start_check(command.todo)

    @_do.register
    async def _accept(self, command: commands.Accept) -> None:
        await self._hooks.gate.accept(command.todo)
        await self._tell_of(command, await self._held.store(changes.marking(self._run.plan, "done", command.todo)))

    @_do.register
    async def _stop_check(self, command: commands.StopCheck) -> None:
        self._hooks.checker.stop([command.todo])

    async def deliver(self) -> None:
        """Steer the parent with the messages that are held for it."""
        while self._deliverable():
            async with self._delivering:
                if key := self._deliverable():
                    await self._hand_over(key)

    async def _hand_over(self, key: str) -> None:
        text = self._run.parent.unread[key].text
        self._emit(updates.SettledChanged(False))
        with failing_as(RuntimeFault, "The message could not be sent"):
            receipt = await self._session.send(text, mode="immediate", **self._extras.pop(key, {}))
        self._emit(updates.MessageHandedOver(key, receipt))

    async def _start(self, command: Command[Any], action: str, text: str) -> None:
        await self._enter(action)
        await self._say(command, text, as_fleet=action == "autopilot_fleet")
        self._emit(updates.WorkBegan(action))

    def _attach(self, command: commands.Send | commands.PlanAgain) -> None:
        if not self._options.connect and (found := files.attachments(self._run.cwd, command.mentions)):
            self._extras.setdefault(command.id, {})["attachments"] = found

    async def _expand(self, command: commands.Send) -> tuple[str, str]:
        """Run a `/` command. Return the prompt to send, and what it printed; one of them is empty."""
        name, *rest = command.text[1:].split(maxsplit=1) or [""]
        if command.text[0] != "/" or name not in await self._slash_commands():
            return command.text, ""
        result = await self._rpc.commands.invoke(rpc.CommandsInvokeRequest(name, input="".join(rest) or None))
        if isinstance(result, rpc.SlashCommandAgentPromptResult):
            self._extras[command.id] = {"display_prompt": result.display_prompt}
            return result.prompt, ""
        printed = getattr(result, "text", "") or getattr(result, "message", "") or "Done."
        self._emit(updates.Printed(name, printed))
        return "", printed

    @_do.register
    async def _send(self, command: commands.Send) -> str:
        text, printed = await self._expand(command)
        if printed:
            return printed
        if self._run.approval:
            await self._request_changes(commands.RequestChanges(text, id=command.id))
            return ""
        self._attach(command)
        if self._run.began or not self._run.settled:
            await self._say(command, text)
        elif self._options.fleet:
            await self._start(command, "autopilot_fleet", text)
        else:
            await self._plan_again(commands.PlanAgain(text, id=command.id))
        return ""

    @_do.register
    async def _plan_again(self, command: commands.PlanAgain) -> None:
        self._attach(command)
        await self._enter("planning")
        await self._say(command, command.goal)

    # The plan

    async def _decide(self, response: rpc.UIExitPlanModeResponse, request_id: str) -> None:
        request = rpc.UIHandlePendingExitPlanModeRequest(request_id, response)
        if not (await self._rpc.ui.handle_pending_exit_plan_mode(request)).success:
            raise Failure("The plan no longer waits for an answer.")

    @_do.register
    async def _approve(self, command: commands.Approve) -> None:
        action, approval = command.action, self._run.approval
        if not self._run.reviewable:
            raise Failure("The plan no longer waits for an answer.")
        self._emit(updates.EditsAllowed(command.allow_edits and action != "exit_only"))
        if command.ticks is not None:
            self._emit(updates.TickingChosen(command.ticks))
            await self._held.record(notes.FlagsGiven(replace(self._options, tick=command.ticks).masked_flags))
        await self._hooks.gate.start_anew(command.checks)
        news = joined(messages.edits(self._run), command.remarks)
        if approval:
            if news:  # The runtime drops feedback on an approval. A message sent now goes with the next request.
                await self._enter(action)  # or the message would be marked as a request to plan
                await self._say(command, joined(news, messages.ONLY_SAVE if action == "exit_only" else ""))
            chosen = rpc.UIExitPlanModeAction(action)
            await self._decide(rpc.UIExitPlanModeResponse(True, selected_action=chosen), approval.request_id)
        elif action == "exit_only" and self._run.tasks:  # a session that has had no message cannot be resumed
            await self._start(command, action, joined(news, messages.ONLY_SAVE))
        elif action == "exit_only":
            await self._enter(action)
            self._emit(updates.WorkBegan(action))
            self._untold += [command.remarks] * bool(command.remarks)
        else:
            await self._start(command, action, joined(messages.CARRY_OUT, news))

    @_do.register
    async def _request_changes(self, command: commands.RequestChanges) -> None:
        text = joined(command.feedback, messages.edits(self._run))
        if approval := self._run.approval:
            await self._decide(rpc.UIExitPlanModeResponse(False, feedback=text), approval.request_id)
        else:
            await self._plan_again(commands.PlanAgain(text, id=command.id))

    @_do.register
    async def _write_plan(self, command: commands.WritePlan) -> None:
        await self._rpc.plan.update(rpc.PlanUpdateRequest(command.text))
        self._emit(updates.PlanRead(command.text, self._run.plan_path))

    # The todos

    async def _store(self, change: Change) -> Change:
        """An edit of the user's. Return what really changed."""
        plan = self._run.plan
        if self._run.carrying_out:  # first, or a todo that the user marks done would be taken for an unchecked claim
            await self._hooks.gate.edited_by_user(Change.between(plan, change.applied_to(plan)))
        return await self._held.store(change)

    async def _tell_of(self, command: Command[Any], edit: Change) -> None:
        if edit and not self._run.reviewable:  # under review, the edits are told with the decision
            await self._tell(command, messages.todos_edited(edit))

    async def _tell(self, command: Command[Any], news: str) -> None:
        if self._parent_is_at_work:
            await self._say(command, news)
        else:
            self._untold.append(news)

    @_do.register
    async def _edit_todos(self, command: commands.EditTodos) -> None:
        if real := await self._store(command.change):
            self._emit(updates.TodosEdited(real))
            await self._tell_of(command, real)

    @_do.register
    async def _undo_edit(self, command: commands.UndoEdit) -> Change:
        if (todo := self._run.undoable_take_back) is not None:
            await self._restore(command, todo)
            return Change()
        if not self._run.edits:
            raise Failure("There is nothing to undo.")
        real = await self._store(self._run.edits[-1].inverse())
        self._emit(updates.EditUndone())
        await self._tell_of(command, real)
        return real

    async def _carry_on(self, command: Command[Any], todos: list[str], text: str) -> None:
        run = self._run
        await self._store(changes.marking(run.plan, "pending", *todos))
        if self._parent_is_at_work:
            await self._say(command, text)
        else:
            await self._start(command, run.stage, text)

    @_do.register
    async def _retry(self, command: commands.Retry) -> None:
        if command.todo not in self._run.plan.todos:
            raise Failure(f"There is no todo {command.todo} any more.")
        text = messages.retry(command.todo, facts(self._run).why(command.todo), command.note)
        await self._carry_on(command, [command.todo], text)

    @_do.register
    async def _continue(self, command: commands.Continue) -> None:
        text = messages.CONTINUE if self._run.carrying_out else messages.CONTINUE_PLANNING
        await self._carry_on(command, facts(self._run).interrupted, text)

    # The changes

    @_do.register
    async def _reopen(self, command: commands.Reopen) -> None:
        todos = [todo for comment in command.comments for todo in comment.todos if todo in self._run.plan.todos]
        await self._store(changes.marking(self._run.plan, "pending", *todos))
        # Only now: a done todo with no pass would be checked at once, and be done again.
        for todo in dict.fromkeys(todo for todo in todos if todo in self._run.checks):
            await self._held.record(notes.CheckJudged(todo, ""))
        await self._carry_on(command, todos, messages.reopen(command.comments))

    @_do.register
    async def _take_back(self, command: commands.TakeBack) -> None:
        run, todo = self._run, command.todo
        if any(worker.state == "running" for worker in facts(run).attempts.get(todo, ())):
            raise Failure(f"{todo} is still being worked on. Stop its worker first.")
        edits = await self._hooks.recording.take_back(todo)
        await self._held.record(notes.TakenBack(todo, run.plan.status(todo), edits))
        # A parent at work would hand a pending todo out again.
        await self._held.store(changes.marking(run.plan, "blocked" if self._parent_is_at_work else "pending", todo))
        await self._reverted(command, messages.took_back(todo, (run.history.edits[number].path for number in edits)))

    async def _restore(self, command: Command[Any], todo: str) -> None:
        run, (status, edits, _) = self._run, self._run.taken_back[todo]
        await self._hooks.recording.revert(lambda: [run.history.edits[number] for number in edits])
        await self._held.record(notes.TakenBack(todo, "", []))
        await self._held.store(changes.marking(run.plan, status, *[todo] * (todo in run.plan.todos)))
        await self._reverted(command, messages.restored(todo))

    @_do.register
    async def _put_back(self, command: commands.PutBack) -> None:
        await self._hooks.recording.put_back()
        await self._reverted(command, messages.PUT_BACK)

    async def _reverted(self, command: Command[Any], news: str) -> None:
        """What was checked or committed at the end is no longer what the files hold."""
        await self._tell(command, news)
        if facts(self._run).expired or self._options.check or self._options.commit:
            self._held.end_again()

    @_do.register
    async def _commit(self, command: commands.Commit) -> None:
        await self._hooks.recording.commit(command.branch)

    # Requests

    def _waiting(self, command: commands.Reply) -> Request:
        if command.request not in self._run.requests:
            raise Failure(GONE)
        return self._run.requests[command.request]

    def _answered(self, request: Request, taken: bool) -> None:
        self._emit(updates.RequestAnswered(request.id))
        if not taken:
            raise Failure(GONE)

    async def _permit(self, request: Request, decision: dict[str, Any]) -> None:
        if decision["kind"] != "reject":
            await self._hooks.recording.before_allowing(request)
        self._answered(request, await self._held.decide(request.id, decision))

    @_do.register
    async def _allow(self, command: commands.Allow) -> None:
        request = self._waiting(command)
        rule = request.session_rule if command.for_session else None
        if request.check_of and request.kind == "shell":  # it will run again, and need not ask each time
            self._hooks.checker.consented.add(self._run.checks[request.check_of].command)
        await self._permit(request, {"kind": "approve-for-session", **rule} if rule else {"kind": "approve-once"})

    async def _grant(self) -> None:
        """Allow the edits and checks that the user allowed ahead. The runtime's own rule would cover `.git` too."""
        for request in list(self._run.granted.values()):
            cwd, paths = self._run.cwd, list(request.writes)
            if not self._options.connect:
                cwd, paths = files.real_paths(cwd, paths)
            if not all(is_own_file(path, cwd) for path in paths):
                self._emit(updates.GrantWithheld(request.id))
                continue
            with failing_as(RuntimeFault, "An edit could not be allowed"), contextlib.suppress(Failure):
                await self._permit(request, {"kind": "approve-once"})

    @_do.register
    async def _deny(self, command: commands.Deny) -> None:
        # A bare rejection would abort the asker's whole turn; with a reason it can find another way.
        await self._permit(self._waiting(command), {"kind": "reject", "feedback": command.reason or messages.DENIED})

    @_do.register
    async def _answer(self, command: commands.Answer) -> None:
        request = self._waiting(command)
        if request.id.startswith(budgets.PREFIX):
            await self._hooks.budgets.answer(request, command.text)
            return
        response = rpc.UIUserInputResponse(command.text, was_freeform=command.text not in request.choices)
        given = await self._rpc.ui.handle_pending_user_input(rpc.UIHandlePendingUserInputRequest(request.id, response))
        self._answered(request, given.success)

    # Workers

    @_do.register
    async def _message_worker(self, command: commands.MessageWorker) -> None:
        agent = self._run.workers[command.worker]
        request = rpc.TasksSendMessageRequest(agent.runtime_id or agent.id, command.text)
        self._emit(updates.MessageQueued(command.id, agent.id, command.text))
        try:
            if not (result := await self._rpc.tasks.send_message(request)).sent:
                raise Failure(f"{agent.label} did not take the message: {result.error or 'no reason was given'}")
        except Exception:
            self._emit(updates.MessageRefused(command.id, agent.id))
            raise

    @_do.register
    async def _stop_worker(self, command: commands.StopWorker) -> None:
        agent = self._run.workers[command.worker]
        self._hooks.checker.stop(todo for todo, check in self._run.checks.items() if check.agent == agent.id)
        if not (await self._rpc.tasks.cancel(rpc.TasksCancelRequest(agent.runtime_id or agent.id))).cancelled:
            raise Failure(f"The runtime did not stop {agent.label}; it may have ended already.")

    @_do.register
    async def _stop_all(self, command: commands.StopAll) -> None:
        await self._ending.stop()
        if not self._run.settled or facts(self._run).active:
            await self._session.abort()

    @_do.register
    async def _link_worker(self, command: commands.LinkWorker) -> None:
        await self._held.record(notes.LinkCorrected(command.worker, list(command.todos)))

    # Looking things up

    @_do.register
    async def _read_changes(self, command: commands.ReadChanges) -> None:
        await read_changes(self._held)

    @_do.register
    async def _list_worker_types(self, command: commands.ListWorkerTypes) -> list[WorkerType]:
        added = (await self._rpc.agent.list()).agents
        types = [WorkerType(one.name, one.source.value if one.source else "", one.description) for one in added]
        return types + [WorkerType(name, "built in", description) for name, description in BUILT_IN.items()]

    @_do.register
    async def _list_models(self, command: commands.ListModels) -> list[ModelOffer]:
        if provider(self._options.env):
            raise Failure("A provider of your own offers no list of models. Name one with --model.")
        return await sign_in.list_models(self._client, self._options)

    @_do.register
    async def _list_files(self, command: commands.ListFiles) -> list[str]:
        return [] if self._options.connect else await files.list_files(self._run.cwd)

    @_do.register
    async def _list_slash_commands(self, command: commands.ListSlashCommands) -> dict[str, str]:
        return await self._slash_commands()

    async def _slash_commands(self) -> dict[str, str]:
        listed = sorted((await self._rpc.commands.list()).commands, key=lambda one: one.kind.value != "skill")
        return {one.name: one.description for one in listed if one.kind.value == "skill" or one.name in SLASH_COMMANDS}

    @_do.register
    async def _use_model(self, command: commands.UseModel) -> None:
        if not provider(self._options.env):
            usable_model(command.model, await sign_in.list_models(self._client, self._options))
        await self._session.set_model(command.model)
        self._emit(updates.ModelChosen(command.model))
