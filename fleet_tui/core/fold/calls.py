"""Folds tool calls. Each gets one log entry, and may tell of files, commands, workers or an approval."""

import re
from typing import Any

import msgspec

from fleet_tui.core import events, messages, repeats, tool_rows, tools
from fleet_tui.core.agents import Agent, Call, Refusal, Setback, WriteAttempt
from fleet_tui.core.fold.commands import MOST_OUTPUT, command_ended, tail
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.session import begin
from fleet_tui.core.fold.workers import (
    MOST_TOGETHER,
    brief_in,
    end_worker,
    link_of_refused,
    note_reply,
    note_what_it_was_told,
    relink,
)
from fleet_tui.core.links import claimed_ids, updated_ids
from fleet_tui.core.log import Entry
from fleet_tui.core.records import Revision
from fleet_tui.core.repeats import Repeat
from fleet_tui.core.state import Run
from fleet_tui.core.text import diff_size, one_line

MOST_CLUES = 3
"""So many of a worker's first files are used to guess its todo."""
GUIDANCE = "Additional guidance from"
_GUIDANCE = re.compile(rf'\n\nTool "[^"\n]+" \w+\. {GUIDANCE} \w+ hooks:\n')
_ALIAS = re.compile(r"agent_id: ([\w-]+)")
_AT_REST = re.compile(r"\bstatus: (?:idle|completed)\b")


@folds(events.ToolStarted)
def _started(run: Run, agent: Agent, event: events.ToolStarted) -> None:
    if event.call_id in agent.calls:
        return
    tool = event.tool
    arguments = tools.arguments_of(event.arguments)
    paths = tools.written(tool, arguments, run.cwd) if tool in tools.WRITERS else []
    is_check = event.type == "tool.user_requested" and run.check is not None and run.check.running

    entry = Entry("tool", "", run.at, tool, event.call_id, "running")
    if agent.log.is_kept or tool in tools.SHELLS:
        entry.text = _subject(run, tool, arguments, paths)
    if is_check:
        entry.tool = "check"
    if tool == "sql":
        _query_started(run, agent, entry, tools.todo_query(tool, arguments))

    place = agent.log.begin(entry)
    agent.calls[event.call_id] = Call(tool, arguments, place, paths, is_check)
    agent.turn_tools.add(tool)
    for path in paths:
        if not tools.is_plan_file(path):
            agent.tried[path] = WriteAttempt(place, run.at)
    if tool == "exit_plan_mode":
        run.revisions.append(Revision(run.plan_text, run.plan))
        run.plan_summary = tools.text(arguments, "summary")  # The request for approval is not in the stored log.


def _subject(run: Run, tool: str, arguments: dict[str, Any], paths: list[str]) -> str:
    """Return what the log shows beside the tool's name."""
    if tool in ("task_complete", "exit_plan_mode"):  # Their Markdown is drawn apart.
        return ""
    if "agent_id" in arguments:
        worker = run.by_runtime_id.get(tools.text(arguments, "agent_id"))
        if worker:
            return worker.label
    names = paths or [tools.subject(arguments, run.cwd)]
    return ", ".join("plan.md" if tools.is_plan_file(name) else name for name in names)


def _query_started(run: Run, agent: Agent, entry: Entry, query: str) -> None:
    """Word a query on the todos for the log, and note the todos that it claims."""
    if wording := tool_rows.todo_work(query):
        entry.tool = ""
        entry.text = wording
    if "in_progress" not in query:
        return
    agent.batch.claims += claimed_ids(query)
    started_together = [run.workers[worker_id] for worker_id in agent.batch.workers[-MOST_TOGETHER:]]
    if started_together:
        least_certain = min(started_together, key=lambda worker: worker.link.certain)
        relink(run, least_certain)


@folds(events.ShellOutput)
def _output(run: Run, agent: Agent, event: events.ShellOutput) -> None:
    if event.call_id in run.check_calls:
        agent = run.agent(run.check_calls[event.call_id].agent)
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
    guidance = ""
    if GUIDANCE in event.content:
        event, guidance = _without_guidance(event)
    if event.success:
        entry.state = "ok"
    else:
        _note_failure(entry, event)

    if event.success and call.tool in tools.SEARCHES:  # This is the commonest case by far.
        if agent.log.is_kept:
            entry.result = tool_rows.found(call.tool, call.arguments, event.content)
    elif entry.state != "held":
        _apply_result(run, agent, call, entry, event)
    if entry.diff or call.tool in tools.SHELLS:
        agent.actions.append(call.place)
    if entry.state != "ok" or agent.repeat.times:
        _count_repeats(agent, call, entry, event)
    agent.log.finish(call.place)
    if messages.OURS in guidance:
        note_what_it_was_told(run, agent, guidance)


def _without_guidance(event: events.ToolEnded) -> tuple[events.ToolEnded, str]:
    """Take apart a tool's own result and what a hook has added to it."""
    added = _GUIDANCE.search(event.content)
    if added is None:
        return event, ""
    return msgspec.structs.replace(event, content=event.content[: added.start()]), event.content[added.end() :]


def _count_repeats(agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    """Reading a command that has failed is no failure of the reading."""
    if not repeats.is_a_step(call.tool):
        return
    has_failed = not event.success or (call.tool in tools.SHELLS and entry.state == "failed")
    if not has_failed:
        agent.repeat = Repeat()
    elif entry.state == "held" and messages.REPEATING in entry.outcome:
        agent.repeat = agent.repeat._replace(times=agent.repeat.times + 1)
    else:
        words = one_line(f"{call.tool} {entry.text} ({entry.outcome})", 200)
        output = _GUIDANCE.split(event.error)[0] or entry.output
        agent.repeat = repeats.after_failure(agent.repeat, call.tool, call.arguments, output, words)


def _note_failure(entry: Entry, event: events.ToolEnded) -> None:
    """Say in the log why a call did not succeed. One that fleet-tui itself refused is `held`."""
    if messages.OURS in event.error[:80]:
        our_message = event.error.partition(messages.OURS)[2]
        entry.state = "held"
        entry.outcome = one_line(our_message.partition("\n")[0], 300)
        return
    entry.state = "denied" if event.error_code in ("denied", "rejected") else "failed"
    entry.outcome = one_line(event.error, 300) or entry.state


def _apply_result(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    if call.tool in tools.SHELLS or call.tool in tools.SHELL_READERS:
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
    elif call.tool == "sql" and event.success and agent.id:
        _worker_query_ended(run, agent, call)


def _worker_query_ended(run: Run, worker: Agent, call: Call) -> None:
    updated = updated_ids(tools.todo_query(call.tool, call.arguments))
    if updated:
        worker.brief.updated = list(dict.fromkeys(worker.brief.updated + updated))
        relink(run, worker)


def _worker_read(run: Run, call: Call, event: events.ToolEnded) -> None:
    """End a worker that the parent found at rest. Old versions record no other end for one in the background."""
    alias = tools.text(call.arguments, "agent_id")
    worker = run.workers.get(run.aliases.get(alias, ""))
    if worker is None or worker.state != "running" or worker.calls or worker.in_turn:
        return
    first_line, _, reply = event.content.partition("\n")
    if _AT_REST.search(first_line):
        if not worker.reply:
            note_reply(worker, reply.strip()[:MOST_OUTPUT])
        end_worker(run, worker, "completed")


def _recorded_action(result: str) -> str:
    """Return the action that the user approved. A record holds it only in what the agent was told."""
    if "without automatic execution" in result:
        return "exit_only"
    if "fleet" in result:
        return "autopilot_fleet"
    if "autopilot" in result:
        return "autopilot"
    return "interactive"


def _write_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    all_paths = _edited_paths(event, run.cwd) or call.paths
    paths = [path for path in all_paths if not tools.is_plan_file(path)]
    diff = tools.tidied_diff(event.detail)
    has_diff = event.success and "\n@@" in diff
    if has_diff:
        added, removed = diff_size(diff)
        entry.outcome = f"+{added} −{removed}"
    if not paths:
        return
    if not event.success:
        agent.bad_write = Setback(f"{paths[0]}: {entry.outcome}", call.place)
        return

    agent.bad_write = None
    run.files.changed_by_agent(agent.id)
    if has_diff:
        entry.diff = diff if len(diff) <= MOST_OUTPUT else diff[:MOST_OUTPUT] + "\n[cut]"
    diffs = tools.diffs_by_file(diff, run.cwd) if len(all_paths) > 1 else {paths[0]: diff}
    for path in paths:
        agent.wrote_at[path] = run.at
        agent.tried[path] = WriteAttempt(call.place, run.at)
        if path not in run.history.by_path:  # Otherwise the recording counts it, and more exactly.
            _count_lines(agent, path, diffs.get(path, ""))
    if agent.id and not agent.link.certain and len(agent.brief.wrote) < MOST_CLUES:
        agent.brief.wrote += paths[:MOST_CLUES]
        relink(run, agent)


def _edited_paths(event: events.ToolEnded, cwd: str) -> list[str]:
    edits = event.edits or []
    return [tools.relative(tools.text(edit, "path"), cwd) for edit in edits if edit.get("path")]


def _count_lines(agent: Agent, path: str, diff: str) -> None:
    added, removed = diff_size(diff)
    added_before, removed_before = agent.files.get(path, (0, 0))
    agent.files[path] = (added_before + added, removed_before + removed)


def _dispatch_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    worker = run.workers.get(event.call_id)
    if worker is None:
        if event.success:
            run.unstarted[event.call_id] = (agent, call)
        else:
            brief = brief_in(call.arguments)
            setback = Setback(entry.outcome, call.place)
            run.refusals.append(Refusal(brief, link_of_refused(run, brief), agent.id, run.at, setback))
    elif _started_in_background(call, event.content):
        alias = _ALIAS.search(event.content[:300])
        if alias and not worker.runtime_id:
            run.aliases[alias[1]] = worker.id
    elif worker.state == "running":
        # Old versions end a synchronous worker only by completing the call that started it.
        if not worker.reply:
            note_reply(worker, event.content[:MOST_OUTPUT])
        if event.success:
            end_worker(run, worker, "completed")
        else:
            worker.error = entry.outcome
            end_worker(run, worker, "failed")


def _started_in_background(call: Call, result: str) -> bool:
    if call.arguments.get("mode") == "background":
        return True
    return "background" in result[:120] and result.lstrip("<").lower().startswith("agent")
