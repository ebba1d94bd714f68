"""Tool calls: one log entry each, and what they tell of files, commands, workers and approval."""

import re
from typing import Any

from fleet_tui.core import events, messages, tool_rows, tools
from fleet_tui.core.fold.commands import MOST_OUTPUT, command_ended, tail
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.session import begin
from fleet_tui.core.fold.workers import MOST_TOGETHER, brief_of, end_worker, link_of_refused, relink
from fleet_tui.core.links import claimed_ids, updated_ids
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Agent, Call, Refusal, Revision, Run, Setback
from fleet_tui.core.text import diff_size, one_line

MOST_CLUES = 3
_ALIAS = re.compile(r"agent_id: ([\w-]+)")
_AT_REST = re.compile(r"\bstatus: (?:idle|completed)\b")


def _subject(run: Run, tool: str, arguments: dict[str, Any], paths: list[str]) -> str:
    if tool in ("task_complete", "exit_plan_mode"):  # their Markdown is drawn apart
        return ""
    if "agent_id" in arguments and (waited_for := run.by_runtime_id.get(tools.text(arguments, "agent_id"))):
        return waited_for.label
    names = paths or [tools.subject(arguments, run.cwd)]
    return ", ".join("plan.md" if tools.is_plan_file(name) else name for name in names)


@folds(events.ToolStarted)
def _started(run: Run, agent: Agent, event: events.ToolStarted) -> None:
    if event.call_id in agent.calls:
        return
    arguments = tools.arguments_of(event.arguments)
    paths = tools.written(event.tool, arguments, run.cwd) if event.tool in tools.WRITERS else []
    subject = _subject(run, event.tool, arguments, paths) if agent.log.is_kept or event.tool in tools.SHELLS else ""
    is_check = event.type == "tool.user_requested" and run.check is not None and run.check.running
    entry = Entry("tool", subject, run.at, "check" if is_check else event.tool, event.call_id, "running")
    if event.tool == "sql" and (query := tools.todo_query(event.tool, arguments)):
        if marked := tool_rows.todo_work(query):
            entry.tool, entry.text = "", marked
        if "in_progress" in query:
            agent.batch.claims += claimed_ids(query)
            if together := [run.workers[one] for one in agent.batch.workers[-MOST_TOGETHER:]]:
                relink(run, min(together, key=lambda one: one.link.certain))
    call = agent.calls[event.call_id] = Call(event.tool, arguments, agent.log.begin(entry), paths, is_check)
    agent.turn_tools.add(event.tool)
    for path in paths:
        if not tools.is_plan_file(path):
            agent.tried[path] = call.place
    if event.tool == "exit_plan_mode":
        run.revisions.append(Revision(run.plan_text, run.plan))


@folds(events.ShellOutput)
def _output(run: Run, agent: Agent, event: events.ShellOutput) -> None:
    agent = run.agent(run.check_calls[event.call_id].agent) if event.call_id in run.check_calls else agent
    if call := agent.calls.get(event.call_id):
        entry = agent.log.open[call.place]
        entry.output = tail(entry.output + event.text)
        agent.log.version += 1


@folds(events.ToolEnded)
def _ended(run: Run, agent: Agent, event: events.ToolEnded) -> None:
    if event.call_id in run.parent.calls:
        agent = run.parent
    call = agent.calls.pop(event.call_id, None)
    if call is None:
        return
    entry = agent.log.open[call.place]
    if event.success and call.tool in tools.SEARCHES:  # the commonest by far
        entry.state = "ok"
        entry.result = tool_rows.found(call.tool, call.arguments, event.content) if agent.log.is_kept else ""
        agent.log.finish(call.place)
        return
    entry.state = "ok" if event.success else "denied" if event.error_code in ("denied", "rejected") else "failed"
    if not event.success:
        entry.outcome = one_line(event.error, 300) or entry.state
    if held_back := not event.success and messages.OURS in event.error[:80]:
        entry.outcome = one_line(event.error.partition(messages.OURS)[2].partition("\n")[0], 300)
    if held_back:
        entry.state = "held"
    elif call.tool in tools.SHELLS or call.tool in tools.SHELL_READERS:
        command_ended(run, agent, call, entry, event)
    elif call.paths or event.edits:
        _write_ended(run, agent, call, entry, event)
    elif call.tool == "task":
        _dispatch_ended(run, agent, call, entry, event)
    elif call.tool == "read_agent":
        _worker_read(run, call, event)
    elif call.tool in tools.SHELL_STOPPERS:
        run.background.pop(tools.text(call.arguments, "shellId"), None)
    elif call.tool == "ask_user" and event.success:
        entry.outcome = one_line(event.content, 300)
    elif call.tool == "exit_plan_mode" and event.content.startswith("Plan approved") and not run.action:
        begin(run, _recorded_action(event.content))
    elif agent.id and event.success and (ids := updated_ids(tools.todo_query(call.tool, call.arguments))):
        agent.brief.updated = list(dict.fromkeys(agent.brief.updated + ids))
        relink(run, agent)
    if entry.diff or call.tool in tools.SHELLS:
        agent.deeds.append(call.place)
    agent.log.finish(call.place)


def _worker_read(run: Run, call: Call, event: events.ToolEnded) -> None:
    """Old versions record no end for a worker in the background; only what the parent read tells that it had one."""
    worker = run.workers.get(run.aliases.get(tools.text(call.arguments, "agent_id"), ""))
    head, _, reply = event.content.partition("\n")
    if worker and worker.state == "running" and not (worker.calls or worker.in_turn) and _AT_REST.search(head):
        worker.reply = worker.reply or reply.strip()[:MOST_OUTPUT]
        end_worker(run, worker, "completed")


def _recorded_action(result: str) -> str:
    """A record holds the user's choice only in what the agent was told of it."""
    if "without automatic execution" in result:
        return "exit_only"
    return "autopilot_fleet" if "fleet" in result else "autopilot" if "autopilot" in result else "interactive"


def _write_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    edited = [tools.relative(tools.text(edit, "path"), run.cwd) for edit in event.edits or () if edit.get("path")]
    paths = [path for path in edited or call.paths if not tools.is_plan_file(path)]
    diff = tools.tidied_diff(event.detail)
    has_diff = event.success and "\n@@" in diff
    if has_diff:
        entry.outcome = "+{} −{}".format(*diff_size(diff))
    if not paths:
        return
    if not event.success:
        agent.bad_write = Setback(f"{paths[0]}: {entry.outcome}", call.place)
        return
    agent.bad_write, agent.changed_at = None, run.at
    if has_diff:
        entry.diff = diff if len(diff) <= MOST_OUTPUT else diff[:MOST_OUTPUT] + "\n[cut]"
    parts = tools.diffs_by_file(diff, run.cwd) if len(edited or call.paths) > 1 else {paths[0]: diff}
    for path in paths:
        added, removed = diff_size(parts.get(path, ""))
        before = agent.files.get(path, (0, 0))
        if path not in run.history.by_path:  # or the recording counts it, and more exactly
            agent.files[path] = before[0] + added, before[1] + removed
        agent.wrote_at[path], agent.tried[path] = run.at, call.place
    if agent.id and not agent.link.certain and len(agent.brief.wrote) < MOST_CLUES:
        agent.brief.wrote += paths[:MOST_CLUES]
        relink(run, agent)


def _dispatch_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    worker = run.workers.get(event.call_id)
    if worker is None:
        if event.success:
            run.unstarted[event.call_id] = agent, call
        else:
            brief = brief_of(call)
            setback = Setback(entry.outcome, call.place)
            run.refusals.append(Refusal(brief, link_of_refused(run, brief), agent.id, run.at, setback))
        return
    in_background = call.arguments.get("mode") == "background" or (
        "background" in event.content[:120] and event.content.lstrip("<").lower().startswith("agent")
    )
    if in_background and not worker.runtime_id and (alias := _ALIAS.search(event.content[:300])):
        run.aliases[alias[1]] = worker.id
    if worker.state == "running" and not in_background:
        # Old versions end a synchronous worker only by completing the call that started it.
        worker.reply = worker.reply or event.content[:MOST_OUTPUT]
        worker.error = worker.error if event.success else entry.outcome
        end_worker(run, worker, "completed" if event.success else "failed")
