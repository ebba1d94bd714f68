"""Folds the start and the end of workers, links them to their todos, and logs the hooks around them."""

from functools import partial
from itertools import chain
from typing import Any

from fleet_tui.core import events, messages, tools
from fleet_tui.core.agents import Agent, Batch, Call, WorkerState
from fleet_tui.core.commit_lines import proposed_in
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.links import CORRECTED, FIRM, OWN_UPDATE, Brief, Claims, Link, link, own_link
from fleet_tui.core.log import Entry, Log
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line

MOST_PROMPT = 50_000
MOST_TOGETHER = 64
"""Of the workers and the claims of one reply, only so many are matched with each other."""


def brief_in(arguments: dict[str, Any]) -> Brief:
    """Return what a call of the `task` tool tells its worker."""
    prompt = tools.text(arguments, "prompt")
    if len(prompt) > MOST_PROMPT:
        half = MOST_PROMPT // 2
        prompt = f"{prompt[:half]}\n…\n{prompt[-half:]}"
    return Brief(tools.text(arguments, "name"), tools.text(arguments, "description"), prompt)


def adopt(run: Run, event: events.Event) -> Agent:
    """Return the agent behind an event that names no known worker."""
    if event.parent_call and _find_dispatch(run, event.parent_call):
        return _ensure_worker(run, event.parent_call, event.agent_id)
    if isinstance(event, events.WorkerStarted | events.WorkerEnded):
        return run.parent
    return Agent("unknown", "unknown", Log(run.log_store))


def _find_dispatch(run: Run, call_id: str) -> tuple[Agent, Call] | None:
    """Return the agent that asked for a worker, and the call with which it did."""
    if call_id in run.unstarted:
        return run.unstarted[call_id]
    for agent in chain([run.parent], reversed(run.workers.values())):
        if call_id in agent.calls:
            return agent, agent.calls[call_id]
    return None


def _ensure_worker(run: Run, call_id: str, runtime_id: str | None) -> Agent:
    """Return the worker that this call started, after adding it to the run if it is new."""
    worker = run.workers.get(call_id)
    if worker is None:
        worker = _add_worker(run, call_id)
    if runtime_id and runtime_id not in run.by_runtime_id:
        worker.runtime_id = runtime_id
        run.by_runtime_id[runtime_id] = worker
    return worker


def _add_worker(run: Run, call_id: str) -> Agent:
    worker = Agent(call_id, "", Log(run.log_store), started=run.at, heard=run.at)
    if dispatch := _find_dispatch(run, call_id):
        dispatcher, call = dispatch
        worker.brief = brief_in(call.arguments)
        worker.started_by = dispatcher.id
        worker.name = worker.brief.name or worker.brief.description
        worker.kind = tools.text(call.arguments, "agent_type")
        worker.born_in = dispatcher.batch
        dispatcher.batch.workers.append(call_id)
    run.workers[call_id] = worker
    relink(run, worker)
    return worker


def relink(run: Run, worker: Agent) -> None:
    """Look for the worker's todos again, and for those of the others that were started with it."""
    if _has_firm_link(run, worker):
        return
    worker.link = own_link(worker.brief, run.plan) or Link()
    batch = worker.born_in or Batch()
    started_together = [run.workers[worker_id] for worker_id in batch.workers[-MOST_TOGETHER:]]
    unsure = []
    taken: set[str] = set()
    for member in dict.fromkeys([*started_together, worker]):
        if member.link.evidence in FIRM or member.link.evidence == OWN_UPDATE:
            taken.update(member.link.todos)
        else:
            unsure.append(member)
    if unsure:
        _link_by_claims(run, unsure, batch, taken)


def _link_by_claims(run: Run, workers: list[Agent], batch: Batch, taken: set[str]) -> None:
    """Link workers that were started together, with the help of the claimed todos that no other worker has taken."""
    claimed = batch.claims or batch.earlier_claims
    untaken = [todo for todo in dict.fromkeys(claimed[-MOST_TOGETHER:]) if todo not in taken]
    for place, worker in enumerate(workers):
        was_done = partial(_was_done, run, worker.started)
        free = [todo for todo in untaken if not was_done(todo)]
        claims = Claims(free, len(workers), place, same_reply=bool(batch.claims))
        worker.link = link(worker.brief, run.plan, was_done, claims)


def _has_firm_link(run: Run, worker: Agent) -> bool:
    if worker.link.evidence == CORRECTED:
        return True
    return worker.link.evidence in FIRM and all(todo in run.plan.todos for todo in worker.link.todos)


def _was_done(run: Run, at: float, todo: str) -> bool:
    return run.plan.status(todo) == "done" and run.status_at.get(todo, 0) <= at


def link_of_refused(run: Run, brief: Brief) -> Link:
    """Return the todos that a worker would have had, if it had been started now."""
    was_done = partial(_was_done, run, run.at)
    return link(brief, run.plan, was_done, Claims())


def note_an_answer(run: Run, agent: Agent) -> None:
    agent.answered_at = run.at
    agent.answered_turn = agent.turn_started
    if agent.is_stalled:
        agent.is_stalled = False
        run.version += 1


def note_reply(agent: Agent, text: str) -> None:
    agent.reply = text
    if "Commit" in text:  # This is far quicker than the pattern.
        agent.proposed_commit = proposed_in(text) or agent.proposed_commit


def fall_silent(run: Run, agent: Agent) -> None:
    """Close whatever the agent left open, and drop what it was asking."""
    for call in agent.calls.values():
        agent.log.open[call.place].state = "stopped"
        if call.tool in tools.SHELLS:
            agent.actions.append(call.place)
    if agent.thinking is not None:
        agent.log.open[agent.thinking].state = ""
    for place in list(agent.log.open):
        agent.log.finish(place)
    agent.calls.clear()
    agent.speaking = None
    agent.thinking = None
    agent.thought = False
    agent.compacting = False
    agent.in_turn = False
    agent.retries = 0
    agent.is_stalled = False
    for requests in (run.requests, run.granted):
        own = [request.id for request in requests.values() if request.agent == agent.id]
        for request_id in own:
            del requests[request_id]


def drop_unread(run: Run, agent: Agent) -> None:
    """Tell the user of each message that the agent will now never get."""
    for message in agent.unread.values():
        agent.log.add(Entry("error", f"never got your message: {message.text}", run.at))
        run.notices.append(f"{agent.label} never got your message: {one_line(message.text, 200)}")
    agent.unread.clear()


def end_worker(run: Run, worker: Agent, state: WorkerState) -> None:
    fall_silent(run, worker)
    if state != "completed":
        drop_unread(run, worker)
    if worker.state == "interrupted" and state == "cancelled":
        # A resume closes what a crash left open. The worker ended with the crash, so its time stays.
        worker.state = state
        return
    if state != worker.state:
        if state == "cancelled":
            worker.log.add(Entry("note", "stopped", run.at))
        elif state == "interrupted":
            worker.log.add(Entry("note", "interrupted", run.at))
    worker.state = state
    worker.woken = False
    worker.ended = run.at


@folds(events.WorkerStarted)
def _started(run: Run, agent: Agent, event: events.WorkerStarted) -> None:
    if not event.call_id:
        return
    worker = _ensure_worker(run, event.call_id, event.agent_id)
    if not worker.name:
        worker.name = event.display_name or event.call_id
    if not worker.kind:
        worker.kind = event.kind
    if event.model:
        worker.model = event.model


@folds(events.WorkerEnded)
def _ended(run: Run, agent: Agent, event: events.WorkerEnded) -> None:
    if event.call_id in run.unstarted:
        _ensure_worker(run, event.call_id, None)
    worker = run.workers.get(event.call_id)
    if worker is None:
        return
    if event.cancelled and worker.state in ("completed", "failed"):
        return
    if event.tokens is not None:
        worker.tokens = max(event.tokens, worker.tokens or 0)
    if event.model:
        worker.model = event.model
    if event.type == "subagent.failed":
        if not worker.error:
            worker.log.add(Entry("error", event.error or "failed", run.at))
        worker.error = event.error or worker.error or "no reason was recorded"
        end_worker(run, worker, "failed")
    elif event.cancelled:
        end_worker(run, worker, "cancelled")
    else:
        end_worker(run, worker, "completed")


@folds(events.AgentSelected)
def _selected(run: Run, agent: Agent, event: events.AgentSelected) -> None:
    if event.name:
        agent.kind = event.name
        agent.log.add(Entry("quiet", f"agent {event.name} selected", run.at))
        return
    if agent is run.parent:
        agent.kind = ""
    agent.log.add(Entry("quiet", "agent deselected", run.at))


@folds(events.HookStarted)
def _hook_started(run: Run, agent: Agent, event: events.HookStarted) -> None:
    if event.about:
        run.hooks[event.hook_id] = event.about


@folds(events.HookEnded)
def _hook_ended(run: Run, agent: Agent, event: events.HookEnded) -> None:
    # subagentStart and subagentStop run in the parent, and name their worker only in their input.
    runtime_id = run.hooks.pop(event.hook_id, "")
    agent = run.by_runtime_id.get(runtime_id, agent)
    if not event.success:
        agent.log.add(Entry("error", f"hook {event.hook} failed: {one_line(event.error)}", run.at))
        return
    if event.hook == "subagentStart" and isinstance(event.output, dict):
        _, is_ours, briefing = tools.text(event.output, "additionalContext").partition(messages.OURS)
        if is_ours:
            agent.briefing = briefing
    denial = _denial(event.output)
    if event.hook == "subagentStop" and denial.startswith(messages.OURS + messages.STALE):
        note_what_it_was_told(run, agent, denial)
    elif denial and messages.OURS not in denial[:80]:  # Our other denials show in the row of a call or of a check.
        agent.log.add(Entry("error", f"hook {event.hook} denied: {denial}", run.at))


def note_what_it_was_told(run: Run, agent: Agent, text: str) -> None:
    first_line = text.partition(messages.OURS)[2].partition("\n")[0]
    agent.log.add(Entry("note", f"told: {one_line(first_line, 300)}", run.at))


def _denial(output: object) -> str:
    """Return the reason for which a hook denied something, or nothing if it did not."""
    if not isinstance(output, dict):
        return ""
    if output.get("permissionDecision") == "deny" or output.get("decision") == "block":
        return str(output.get("permissionDecisionReason") or output.get("reason") or "no reason given")
    reasons = []
    for value in output.values():
        if isinstance(value, str) and value.startswith("Denied by"):
            reason = value.partition(": ")[2]
            reasons.append(reason or value)
    return "; ".join(reasons)
