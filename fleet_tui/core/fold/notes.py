"""Folds the runtime's notices, and among them fleet-tui's own notes."""

import re
from functools import singledispatch

from fleet_tui.core import events, notes, shell
from fleet_tui.core.agents import Agent
from fleet_tui.core.fold.commands import judge, settle
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.links import CORRECTED, Link
from fleet_tui.core.log import Entry
from fleet_tui.core.records import Check, FileChange
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line

_CHANGE = re.compile(r"^(.+) \+(\d{1,9}) -(\d{1,9})$", re.MULTILINE)


def notify(run: Run, text: str) -> None:
    if text not in run.notices:
        run.notices.append(text)
        run.parent.log.add(Entry("note", text, run.at))


@folds(events.Notice)
def _noticed(run: Run, agent: Agent, event: events.Notice) -> None:
    if event.topic == notes.CHECK_TOPIC:
        run.check = Check(event.message)
    elif event.topic == notes.CHANGES_TOPIC:
        diffs = {change.path: change.diff for change in run.changes or ()}
        found = _CHANGE.findall(event.message)
        run.changes = [FileChange(path, int(plus), int(minus), diffs.get(path, "")) for path, plus, minus in found]
    elif event.message in run.own_notes:
        run.own_notes.remove(event.message)
    elif event.topic.startswith(notes.PREFIX):
        take(notes.read(event.topic, event.message), run)
    elif event.topic != "file_created" and event.message:
        if event.topic == "session_limits" and "reached" in event.message:
            run.halt = "credits"
        agent.log.add(Entry("note", event.message, run.at))


@folds(events.ServerStatusChanged)
def _server_status_changed(run: Run, agent: Agent, event: events.ServerStatusChanged) -> None:
    name = one_line(event.server, 80)
    why = one_line(event.error, 300) or "no reason given"
    if event.status == "failed":
        notify(run, f"The MCP server {name} could not be started, so its tools are missing: {why}")
    elif event.status == "needs-auth":
        notify(run, f"The MCP server {name} wants a sign-in, so its tools are missing. Use /mcp in Copilot CLI.")


@singledispatch
def take(note: object, run: Run) -> None:
    """Apply one of fleet-tui's notes to the run. One that cannot be read changes nothing."""


@take.register
def _flags_given(note: notes.FlagsGiven, run: Run) -> None:
    run.last_flags = note.flags


@take.register
def _link_corrected(note: notes.LinkCorrected, run: Run) -> None:
    if worker := run.workers.get(note.worker):
        worker.link = Link(tuple(note.todos), CORRECTED, True)


@take.register
def _background_ended(note: notes.BackgroundEnded, run: Run) -> None:
    started = run.background.pop(note.shell, None)
    if started is None:
        return
    agent = run.agent(started.agent)
    if note.exit_code is None and not shell.purpose(started.command).verifications:
        notify(run, f"`{one_line(started.command, 80)}` of {agent.label} was left running, until fleet-tui ends.")
        return
    entry = Entry("tool", started.command, run.at, "bash", "", "stopped", "had not ended", note.output)
    if note.exit_code is not None:
        settle(entry, note.exit_code)
    judge(agent, started.command, entry, note.exit_code, len(agent.log))
    agent.log.add(entry)
