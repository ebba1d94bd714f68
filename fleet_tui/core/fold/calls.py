"""Tool calls: one log entry each, and what they tell of files, commands, workers and approval."""

import re

from fleet_tui.core import events, tool_rows, tools
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.session import begin
from fleet_tui.core.fold.workers import brief_of, end_worker, relink
from fleet_tui.core.links import link, updated_ids
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Agent, Call, Check, Refusal, Revision, Run, Setback
from fleet_tui.core.text import diff_size, one_line

MOST_OUTPUT = 200_000
_EXIT = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*$")


def _tail(output: str) -> str:
    return output if len(output) <= MOST_OUTPUT else "[earlier output cut]\n" + output[-MOST_OUTPUT * 3 // 4 :]


@folds(events.ToolStarted)
def _started(run: Run, agent: Agent, event: events.ToolStarted) -> None:
    if event.call_id in agent.calls:
        return
    arguments = tools.arguments_of(event.arguments)
    paths = tools.written(event.tool, arguments, run.cwd) if event.tool in tools.WRITERS else []
    waited_for = "agent_id" in arguments and run.by_runtime_id.get(tools.text(arguments, "agent_id"))
    subject = waited_for.label if waited_for else ", ".join(paths) or tools.subject(arguments, run.cwd)
    if tools.is_plan_file(subject):
        subject, paths = "plan.md", []
    is_check = event.type == "tool.user_requested" and run.check is not None and run.check.running
    entry = Entry("tool", subject, run.at, "check" if is_check else event.tool, event.call_id, "running")
    if event.tool == "sql" and (marked := tool_rows.todo_work(tools.todo_query(event.tool, arguments))):
        entry.tool, entry.text = "", marked
    call = agent.calls[event.call_id] = Call(event.tool, arguments, agent.log.begin(entry), paths, is_check)
    agent.turn_tools.add(event.tool)
    for path in paths:
        agent.tried[path] = call.place
    if event.tool == "exit_plan_mode":
        run.revisions.append(Revision(run.plan_text, run.plan))


@folds(events.ShellOutput)
def _output(run: Run, agent: Agent, event: events.ShellOutput) -> None:
    if call := agent.calls.get(event.call_id):
        entry = agent.log.open[call.place]
        entry.output = _tail(entry.output + event.text)
        agent.log.version += 1


@folds(events.ToolEnded)
def _ended(run: Run, agent: Agent, event: events.ToolEnded) -> None:
    if event.call_id in run.parent.calls:
        agent = run.parent
    call = agent.calls.pop(event.call_id, None)
    if call is None:
        return
    entry = agent.log.open[call.place]
    entry.state = "ok" if event.success else "denied" if event.error_code in ("denied", "rejected") else "failed"
    if not event.success:
        entry.outcome = one_line(event.error, 300) or entry.state
    if call.tool in tools.SHELLS or call.tool in tools.SHELL_READERS:
        _command_ended(run, agent, call, entry, event)
    elif call.paths or event.edits:
        _write_ended(run, agent, call, entry, event)
    elif call.tool == "task":
        _dispatch_ended(run, agent, call, entry, event)
    elif call.tool in tools.SEARCHES and event.success:
        entry.result = tool_rows.found(call.tool, call.arguments, event.content)
    elif call.tool == "ask_user" and event.success:
        entry.outcome = one_line(event.content, 300)
    elif call.tool == "exit_plan_mode" and event.content.startswith("Plan approved") and not run.action:
        begin(run, _recorded_action(event.content))
    elif agent.id and event.success and (ids := updated_ids(tools.todo_query(call.tool, call.arguments))):
        agent.brief.updated = list(dict.fromkeys(agent.brief.updated + ids))
        relink(run, agent)
    agent.log.finish(call.place)


def _recorded_action(result: str) -> str:
    """A record holds the user's choice only in what the agent was told of it."""
    if "without automatic execution" in result:
        return "exit_only"
    return "autopilot_fleet" if "fleet" in result else "autopilot" if "autopilot" in result else "interactive"


def _command_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    # The runtime calls a command that exits 3 a success, and each version keeps the code somewhere else.
    trailer = _EXIT.match(event.content, max(0, event.content.rfind("<")))
    code = int(trailer[1]) if trailer and event.exit_code is None else event.exit_code
    for part in event.parts or ():
        code = part["exitCode"] if isinstance(part.get("exitCode"), int) else code
    recorded = event.content[: trailer.start() if trailer else None] or (event.error if code else "")
    entry.output = entry.output or _tail(recorded)
    if code is not None:
        entry.state, entry.outcome = "failed" if code else "ok", f"exit {code}"
        entry.result = tool_rows.tests_result(entry.output)
    elif event.success and ("<command with shellId" in event.content or call.arguments.get("mode") == "async"):
        entry.state, entry.outcome = "background", "continues in the background"
    if entry.state != "background" and (code is not None or call.tool in tools.SHELLS):
        setback = entry.state != "ok" and f"`{one_line(entry.text or call.tool, 80)}`: {entry.outcome}"
        agent.bad_command = Setback(setback, call.place) if setback else None
    if call.is_check and run.check:
        code = 0 if code is None and event.success else code
        run.check = Check(run.check.command, code, entry.output or event.error, running=False)


def _write_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    edited = [tools.relative(tools.text(edit, "path"), run.cwd) for edit in event.edits or () if edit.get("path")]
    paths = [path for path in edited or call.paths if not tools.is_plan_file(path)]
    if not paths:
        return
    if not event.success:
        agent.bad_write = Setback(f"{paths[0]}: {entry.outcome}", call.place)
        return
    agent.bad_write = None
    if "\n@@" in event.detail:
        entry.diff = event.detail if len(event.detail) <= MOST_OUTPUT else event.detail[:MOST_OUTPUT] + "\n[cut]"
        entry.outcome = "+{} −{}".format(*diff_size(event.detail))
    parts = event.detail.split("\ndiff --git ")[1:] if len(paths) > 1 else [event.detail]
    for number, path in enumerate(paths):
        added, removed = diff_size(parts[number]) if len(parts) == len(paths) else (0, 0)
        before = agent.files.get(path, (0, 0))
        agent.files[path] = before[0] + added, before[1] + removed
        agent.wrote_at[path], agent.tried[path] = run.at, call.place


def _dispatch_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    worker = run.workers.get(event.call_id)
    if worker is None:
        if event.success:
            run.unstarted[event.call_id] = agent, call
        else:
            brief = brief_of(call)
            setback = Setback(entry.outcome, call.place)
            run.refusals.append(Refusal(brief, link(brief, run.plan), agent.id, run.at, setback))
        return
    in_background = call.arguments.get("mode") == "background" or (
        "background" in event.content[:120] and event.content.lstrip("<").lower().startswith("agent")
    )
    if worker.state == "running" and not in_background:
        # Old versions end a synchronous worker only by completing the call that started it.
        worker.reply = worker.reply or event.content[:MOST_OUTPUT]
        worker.error = worker.error if event.success else entry.outcome
        end_worker(run, worker, "completed" if event.success else "failed")
