"""Turns, messages and what they cost."""

from fleet_tui.core import events, messages, tools
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.workers import end_worker, relink
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Agent, Batch, Run
from fleet_tui.core.text import amount, one_line

MOST_REPLY = 20_000


def _mark_read(run: Run, agent: Agent, event: events.Prompted) -> None:
    if agent is run.parent:
        run.receipts.append(event.message_id)
        read = (key for key, message in agent.unread.items() if message.receipt == event.message_id)
    else:  # the runtime gives no id for a message to a worker, but hands each over whole, and in order
        read = (key for key, message in agent.unread.items() if message.text == event.text)
    agent.unread.pop(next(read, ""), None)


@folds(events.Prompted)
def _prompted(run: Run, agent: Agent, event: events.Prompted) -> None:
    if event.text.startswith(messages.OURS) or (agent.id and not event.text):
        if agent is run.parent:
            agent.log.add(Entry("quiet", f"woken: {one_line(event.text.removeprefix(messages.OURS), 200)}", run.at))
        return
    _mark_read(run, agent, event)
    if agent is not run.parent:
        if not agent.brief.prompt:
            agent.brief.prompt = event.text
            relink(run, agent)
        elif agent.tokens is not None or agent.reply or agent.in_turn:
            agent.log.add(Entry("user", event.text, run.at))
        return
    run.settled = False
    if event.continuation or not event.text:
        agent.log.add(Entry("quiet", "autopilot continues", run.at))
        return
    agent.log.add(Entry("user", event.text, run.at))
    agent.error, run.aborted, run.halt, run.resumed, run.check = "", False, "", False, None
    run.summary, run.prompted_at, run.tasks = "", run.at, None
    run.goal = run.goal or one_line(event.text, 200)
    run.began = run.began or run.at
    if event.delivery != "steering":
        run.written_off = {w.id for w in run.workers.values() if w.state in ("cancelled", "interrupted")}
        if run.action == "exit_only" or event.text.endswith(messages.ONLY_SAVE):
            run.action = "exit_only" if event.text.endswith(messages.ONLY_SAVE) else "interactive"


@folds(events.TurnStarted)
def _turn_started(run: Run, agent: Agent, event: events.TurnStarted) -> None:
    agent.in_turn, agent.turn_started, agent.error = True, run.at, ""
    agent.turn_tools.clear()
    if agent.batch.workers or agent.batch.claims:
        agent.batch = Batch(earlier_claims=[] if agent.batch.workers else agent.batch.claims)
    if agent is run.parent:
        run.settled = run.aborted = False
    elif agent.state != "running":
        # A finished worker that is messaged wakes with no new start, and will not report its end.
        agent.rests.append((agent.ended or run.at, run.at))
        agent.state, agent.ended, agent.woken = "running", None, True


@folds(events.TurnEnded)
def _turn_ended(run: Run, agent: Agent, event: events.TurnEnded) -> None:
    agent.in_turn = False
    if agent is run.parent:
        run.stopped_at = run.at
        if not agent.turn_tools or agent.turn_tools & {"task", "task_complete"}:
            run.moved_on_at = agent.turn_started
        if not agent.turn_tools:
            run.rested_at = agent.turn_started
    elif agent.woken and not agent.turn_tools:
        end_worker(run, agent, "failed" if agent.error else "completed")


@folds(events.Words)
def _words(run: Run, agent: Agent, event: events.Words) -> None:
    if event.message_id in agent.spoken or (agent.id and agent.state != "running"):
        return
    if agent.speaking and agent.speaking[0] == event.message_id:
        agent.log.open[agent.speaking[1]].text += event.text
        agent.log.version += 1
    elif event.text.strip():
        _stop_thinking(agent)
        run.version += 1  # what it is doing has changed
        if agent.speaking:
            agent.log.finish(agent.speaking[1])
        agent.speaking = event.message_id, agent.log.begin(Entry("say", event.text.lstrip(), run.at))
        agent.retries = 0


@folds(events.Thoughts)
def _thoughts(run: Run, agent: Agent, event: events.Thoughts) -> None:
    if event.timestamp <= agent.said_at or not agent.in_turn:
        return
    if agent.thinking is not None:
        agent.log.open[agent.thinking].text += event.text
        agent.log.version += 1
    elif event.text.strip():
        agent.thinking = agent.log.begin(Entry("think", event.text.lstrip(), run.at, state="running"))
        agent.thought, agent.retries = True, 0
        run.version += 1


def _stop_thinking(agent: Agent, whole: str = "") -> None:
    if agent.thinking is not None:
        entry = agent.log.open[agent.thinking]
        entry.text, entry.state = whole or entry.text, ""
        agent.log.finish(agent.thinking)
        agent.thinking = None


@folds(events.CompactionStarted)
def _compaction_started(run: Run, agent: Agent, event: events.CompactionStarted) -> None:
    agent.compacting = True
    agent.log.add(Entry("quiet", "compacting its context…", run.at))


@folds(events.CompactionEnded)
def _compaction_ended(run: Run, agent: Agent, event: events.CompactionEnded) -> None:
    agent.compacting = False
    if not event.success:
        agent.log.add(Entry("error", f"compaction failed: {one_line(event.error) or 'no reason was given'}", run.at))
    else:
        sizes = f": {amount(event.before)} → {amount(event.after)} tokens" if event.before and event.after else ""
        agent.log.add(Entry("note", f"context compacted{sizes}", run.at))


@folds(events.Said)
def _said(run: Run, agent: Agent, event: events.Said) -> None:
    text, reasoning = event.text.strip(), event.reasoning.strip()[:MOST_REPLY]
    if agent.thinking is not None:
        _stop_thinking(agent, reasoning)
    elif reasoning and not agent.thought:
        agent.log.add(Entry("think", reasoning, run.at))
    agent.thought, agent.said_at = False, event.timestamp
    agent.spoken.append(event.message_id)
    agent.retries = 0
    if agent.speaking and agent.speaking[0] == event.message_id:
        entry = agent.log.open[agent.speaking[1]]
        entry.text = text or entry.text
        agent.log.finish(agent.speaking[1])
        agent.speaking = None
    elif text:
        agent.log.add(Entry("say", text, run.at))
    if text:
        agent.reply, agent.replied_at = text[:MOST_REPLY], run.at


@folds(events.CallFailed)
def _call_failed(run: Run, agent: Agent, event: events.CallFailed) -> None:
    body = tools.arguments_of(event.message)
    message = tools.text(body, "message") or event.message or "no answer"
    _stop_thinking(agent)
    agent.retries += 1
    agent.retry_cause = one_line(f"{event.status or ''} {message}", 300)
    agent.log.add(Entry("note", f"model call {agent.retries} failed: {agent.retry_cause}", run.at))
