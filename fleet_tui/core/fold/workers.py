"""Workers: their start, their end, their type and the hooks around them."""

from functools import partial
from itertools import chain

from fleet_tui.core import events, messages, tools
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.links import CORRECTED, FIRM, OWN_UPDATE, Brief, Claims, Link, link, own_link
from fleet_tui.core.log import Entry, Log
from fleet_tui.core.state import Agent, Batch, Call, Run, WorkerState
from fleet_tui.core.text import one_line

MOST_PROMPT = 50_000
MOST_TOGETHER = 64


def brief_of(call: Call) -> Brief:
    name, description, prompt = (tools.text(call.arguments, key) for key in ("name", "description", "prompt"))
    if len(prompt) > MOST_PROMPT:
        prompt = f"{prompt[: MOST_PROMPT // 2]}\n…\n{prompt[-MOST_PROMPT // 2 :]}"
    return Brief(name, description, prompt)


def adopt(run: Run, event: events.Event) -> Agent:
    """The agent behind an event that names no known worker."""
    if event.parent_call and _dispatch(run, event.parent_call):
        return _start(run, event.parent_call, event.agent_id)
    if isinstance(event, events.WorkerStarted | events.WorkerEnded):
        return run.parent
    return Agent("unknown", "unknown", Log(run.log_store))


def _dispatch(run: Run, call_id: str) -> tuple[Agent, Call] | None:
    """Who asked for a worker, and how."""
    callers = (agent for agent in chain([run.parent], reversed(run.workers.values())) if call_id in agent.calls)
    return run.unstarted.get(call_id) or next(((agent, agent.calls[call_id]) for agent in callers), None)


def _start(run: Run, call_id: str, runtime_id: str | None) -> Agent:
    worker = run.workers.get(call_id)
    if worker is None:
        worker = Agent(call_id, "", Log(run.log_store), started=run.at, heard=run.at)
        if dispatch := _dispatch(run, call_id):
            dispatcher, call = dispatch
            worker.brief, worker.started_by = brief_of(call), dispatcher.id
            worker.name = worker.brief.name or worker.brief.description
            worker.kind = tools.text(call.arguments, "agent_type")
            worker.born_in = dispatcher.batch
            dispatcher.batch.workers.append(call_id)
        run.workers[call_id] = worker
        relink(run, worker)
    if runtime_id and runtime_id not in run.by_runtime_id:
        worker.runtime_id = runtime_id
        run.by_runtime_id[runtime_id] = worker
    return worker


def relink(run: Run, worker: Agent) -> None:
    """Look for the worker's todos again, and for those of the others that were started with it."""
    if _is_firm(run, worker):
        return
    worker.link = own_link(worker.brief, run.plan) or Link()
    batch = worker.born_in or Batch()
    others = list(dict.fromkeys([*(run.workers[one] for one in batch.workers[-MOST_TOGETHER:]), worker]))
    if unsure := [one for one in others if one.link.evidence not in (*FIRM, OWN_UPDATE)]:
        taken = {todo for one in others if one not in unsure for todo in one.link.todos}
        for place, one in enumerate(unsure):
            was_done = partial(_was_done, run, one.started)
            claims = dict.fromkeys((batch.claims or batch.earlier_claims)[-MOST_TOGETHER:])
            free = [todo for todo in claims if todo not in taken and not was_done(todo)]
            one.link = link(one.brief, run.plan, was_done, Claims(free, len(unsure), place, bool(batch.claims)))


def _is_firm(run: Run, worker: Agent) -> bool:
    evidence, there = worker.link.evidence, all(todo in run.plan.todos for todo in worker.link.todos)
    return evidence == CORRECTED or (evidence in FIRM and there)


def _was_done(run: Run, at: float, todo: str) -> bool:
    return run.plan.status(todo) == "done" and run.status_at.get(todo, 0) <= at


def link_of_refused(run: Run, brief: Brief) -> Link:
    return link(brief, run.plan, partial(_was_done, run, run.at), Claims())


def fall_silent(run: Run, agent: Agent) -> None:
    """Close whatever the agent left open, and drop what it was asking."""
    for call in agent.calls.values():
        agent.log.open[call.place].state = "stopped"
        agent.deeds.extend([call.place] * (call.tool in tools.SHELLS))
    if agent.thinking is not None:
        agent.log.open[agent.thinking].state = ""
    for index in list(agent.log.open):
        agent.log.finish(index)
    agent.calls.clear()
    agent.speaking, agent.in_turn, agent.retries = None, False, 0
    agent.thinking, agent.thought, agent.compacting = None, False, False
    for requests in (run.requests, run.granted):
        for request in [request for request in requests.values() if request.agent == agent.id]:
            del requests[request.id]


def drop_unread(run: Run, agent: Agent) -> None:
    for message in agent.unread.values():
        agent.log.add(Entry("error", f"never got your message: {message.text}", run.at))
        run.notices.append(f"{agent.label} never got your message: {one_line(message.text, 200)}")
    agent.unread.clear()


def end_worker(run: Run, worker: Agent, state: WorkerState) -> None:
    fall_silent(run, worker)
    if state != "completed":
        drop_unread(run, worker)
    if (worker.state, state) == ("interrupted", "cancelled"):
        worker.state = state  # a resume closes what a crash left open; the worker ended with the crash
        return
    if state in ("cancelled", "interrupted") and state != worker.state:
        worker.log.add(Entry("note", "stopped" if state == "cancelled" else "interrupted", run.at))
    worker.state, worker.woken, worker.ended = state, False, run.at


@folds(events.WorkerStarted)
def _started(run: Run, agent: Agent, event: events.WorkerStarted) -> None:
    if event.call_id:
        worker = _start(run, event.call_id, event.agent_id)
        worker.name = worker.name or event.display_name or event.call_id
        worker.kind, worker.model = worker.kind or event.kind, event.model or worker.model


@folds(events.WorkerEnded)
def _ended(run: Run, agent: Agent, event: events.WorkerEnded) -> None:
    worker = _start(run, event.call_id, None) if event.call_id in run.unstarted else run.workers.get(event.call_id)
    if worker is None or (event.cancelled and worker.state in ("completed", "failed")):
        return
    if event.tokens is not None:
        worker.tokens = max(event.tokens, worker.tokens or 0)
    worker.model = event.model or worker.model
    if event.type == "subagent.failed":
        if not worker.error:
            worker.log.add(Entry("error", event.error or "failed", run.at))
        worker.error = event.error or worker.error or "no reason was recorded"
        end_worker(run, worker, "failed")
    else:
        end_worker(run, worker, "cancelled" if event.cancelled else "completed")


@folds(events.AgentSelected)
def _selected(run: Run, agent: Agent, event: events.AgentSelected) -> None:
    agent.kind = event.name or (agent.kind if agent.id else "")
    agent.log.add(Entry("quiet", f"agent {event.name} selected" if event.name else "agent deselected", run.at))


@folds(events.HookStarted)
def _hook_started(run: Run, agent: Agent, event: events.HookStarted) -> None:
    if event.about:
        run.hooks[event.hook_id] = event.about


@folds(events.HookEnded)
def _hook_ended(run: Run, agent: Agent, event: events.HookEnded) -> None:
    # subagentStart and subagentStop run in the parent, and name their worker only in their input.
    agent = run.by_runtime_id.get(run.hooks.pop(event.hook_id, ""), agent)
    if not event.success:
        agent.log.add(Entry("error", f"hook {event.hook} failed: {one_line(event.error)}", run.at))
    elif (denial := _denial(event.output)) and messages.OURS not in denial[:80]:  # our own say what they do themselves
        agent.log.add(Entry("error", f"hook {event.hook} denied: {denial}", run.at))


def _denial(output: object) -> str:
    if not isinstance(output, dict):
        return ""
    if output.get("permissionDecision") == "deny" or output.get("decision") == "block":
        return str(output.get("permissionDecisionReason") or output.get("reason") or "no reason given")
    denials = [value for value in output.values() if isinstance(value, str) and value.startswith("Denied by")]
    return "; ".join(denial.partition(": ")[2] or denial for denial in denials)
