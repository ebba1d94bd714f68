"""Folds an agent's conversation: its prompts, turns, messages and reasoning, and model calls that fail."""

from fleet_tui.core import events, messages, tools
from fleet_tui.core.agents import Agent, Batch, CallFailure
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.workers import end_worker, note_an_answer, note_reply, relink
from fleet_tui.core.log import Entry
from fleet_tui.core.repeats import Repeat
from fleet_tui.core.state import Run
from fleet_tui.core.text import amount, one_line

MOST_REPLY = 20_000
LONGEST_GOAL = 2000


@folds(events.Prompted)
def _prompted(run: Run, agent: Agent, event: events.Prompted) -> None:
    if agent is run.parent:
        _parent_prompted(run, event)
    else:
        _worker_prompted(run, agent, event)


def _worker_prompted(run: Run, worker: Agent, event: events.Prompted) -> None:
    if not event.text or event.text.startswith(messages.OURS):
        return
    # The runtime gives no id for a message to a worker, but hands each over whole, and in order.
    for key, message in worker.unread.items():
        if message.text == event.text:
            del worker.unread[key]
            break
    if not worker.brief.prompt:
        worker.brief.prompt = event.text
        relink(run, worker)
    elif worker.tokens is not None or worker.reply or worker.in_turn:
        worker.log.add(Entry("user", event.text, run.at))


def _parent_prompted(run: Run, event: events.Prompted) -> None:
    parent = run.parent
    if event.text.startswith(messages.OURS):
        reason = one_line(event.text.removeprefix(messages.OURS), 200)
        parent.log.add(Entry("quiet", f"woken: {reason}", run.at))
        return
    run.receipts.append(event.message_id)
    for key, message in parent.unread.items():
        if message.receipt == event.message_id:
            del parent.unread[key]
            break
    run.settled = False
    if event.continuation or not event.text:
        parent.log.add(Entry("quiet", "autopilot continues", run.at))
    else:
        parent.log.add(Entry("user", event.text, run.at))
        _user_prompted(run, event)


def _user_prompted(run: Run, event: events.Prompted) -> None:
    """Start the work, or start it again, because the user has said something to the parent."""
    _forget_last_ending(run)
    run.prompted_at = run.at
    run.tasks = None
    if not run.goal:
        run.goal = one_line(messages.goal_in(event.text), LONGEST_GOAL)
    if not run.began:
        run.began = run.at
    if event.delivery == "steering":
        return
    run.written_off = {worker.id for worker in run.workers.values() if worker.state in ("cancelled", "interrupted")}
    if event.text.endswith(messages.ONLY_SAVE):
        run.action = "exit_only"
    elif run.action == "exit_only":
        run.action = "interactive"


def _forget_last_ending(run: Run) -> None:
    run.parent.error = ""
    run.aborted = False
    run.halt = ""
    run.halt_reason = ""
    run.parent.loop = ""
    run.parent.proposed_commit = ""
    run.parent.repeat = Repeat()
    run.resumed = False
    run.check = None
    run.summary = ""


@folds(events.TurnStarted)
def _turn_started(run: Run, agent: Agent, event: events.TurnStarted) -> None:
    # If a hook holds the parent's call through a stop, the runtime starts one more turn, in which nothing happens.
    is_after_a_stopped_call = bool(agent.turn_tools) and agent.turn_started < run.aborted_at and not run.settled
    agent.in_turn = True
    agent.turn_started = run.at
    agent.error = ""
    agent.failure = None
    agent.is_stalled = False
    agent.turn_tools.clear()
    if agent.batch.workers:
        agent.batch = Batch()
    elif agent.batch.claims:
        agent.batch = Batch(earlier_claims=agent.batch.claims)
    if agent is run.parent:
        run.settled = False
        if not is_after_a_stopped_call:
            run.aborted = False
    elif agent.state != "running":
        # A finished worker that is messaged wakes with no new start, and will not report its end.
        agent.rests.append((agent.ended or run.at, run.at))
        agent.state = "running"
        agent.ended = None
        agent.woken = True


@folds(events.TurnEnded)
def _turn_ended(run: Run, agent: Agent, event: events.TurnEnded) -> None:
    agent.in_turn = False
    ended_reply = not agent.turn_tools
    if agent is run.parent:
        run.stopped_at = run.at
        if ended_reply or "task" in agent.turn_tools or "task_complete" in agent.turn_tools:
            run.moved_on_at = agent.turn_started
        if ended_reply:
            run.rested_at = agent.turn_started
    elif agent.woken and ended_reply:
        end_worker(run, agent, "failed" if agent.error else "completed")


@folds(events.Words)
def _words(run: Run, agent: Agent, event: events.Words) -> None:
    if event.message_id in agent.spoken:
        return
    if agent.id and agent.state != "running":
        return
    note_an_answer(run, agent)
    if agent.speaking:
        message_id, place = agent.speaking
        if message_id == event.message_id:
            agent.log.open[place].text += event.text
            agent.log.version += 1
            return
    if event.text.strip():
        _start_speaking(run, agent, event)


def _start_speaking(run: Run, agent: Agent, event: events.Words) -> None:
    _stop_thinking(agent)
    if agent.speaking:
        _, earlier_place = agent.speaking
        agent.log.finish(earlier_place)
    place = agent.log.begin(Entry("say", event.text.lstrip(), run.at))
    agent.speaking = (event.message_id, place)
    agent.retries = 0
    run.version += 1  # What the agent is doing has changed.


@folds(events.Thoughts)
def _thoughts(run: Run, agent: Agent, event: events.Thoughts) -> None:
    if event.timestamp <= agent.said_at or not agent.in_turn:
        return
    note_an_answer(run, agent)
    if agent.thinking is not None:
        agent.log.open[agent.thinking].text += event.text
        agent.log.version += 1
    elif event.text.strip():
        agent.thinking = agent.log.begin(Entry("think", event.text.lstrip(), run.at, state="running"))
        agent.thought = True
        agent.retries = 0
        run.version += 1


def _stop_thinking(agent: Agent, whole_text: str = "") -> None:
    if agent.thinking is None:
        return
    entry = agent.log.open[agent.thinking]
    if whole_text:
        entry.text = whole_text
    entry.state = ""
    agent.log.finish(agent.thinking)
    agent.thinking = None


@folds(events.Said)
def _said(run: Run, agent: Agent, event: events.Said) -> None:
    if event.text or event.reasoning:  # The runtime makes up messages with nothing but tool calls when it wakes one.
        note_an_answer(run, agent)
    reasoning = event.reasoning.strip()[:MOST_REPLY]
    if agent.thinking is not None:
        _stop_thinking(agent, reasoning)
    elif reasoning and not agent.thought:
        agent.log.add(Entry("think", reasoning, run.at))
    agent.thought = False
    agent.said_at = event.timestamp
    agent.spoken.append(event.message_id)
    agent.retries = 0

    text = event.text.strip()
    if text:
        note_reply(agent, text[:MOST_REPLY])
        agent.replied_at = run.at
    if agent.speaking:
        message_id, place = agent.speaking
        if message_id == event.message_id:
            _stop_speaking(agent, place, text)
            return
    if text:
        agent.log.add(Entry("say", text, run.at))


def _stop_speaking(agent: Agent, place: int, whole_text: str) -> None:
    if whole_text:
        agent.log.open[place].text = whole_text
    agent.log.finish(place)
    agent.speaking = None


@folds(events.CompactionStarted)
def _compaction_started(run: Run, agent: Agent, event: events.CompactionStarted) -> None:
    agent.compacting = True
    agent.log.add(Entry("quiet", "compacting its context…", run.at))


@folds(events.CompactionEnded)
def _compaction_ended(run: Run, agent: Agent, event: events.CompactionEnded) -> None:
    agent.compacting = False
    if not event.success:
        reason = one_line(event.error) or "no reason was given"
        agent.log.add(Entry("error", f"compaction failed: {reason}", run.at))
        return
    text = "context compacted"
    if event.before and event.after:
        text += f": {amount(event.before)} → {amount(event.after)} tokens"
    agent.log.add(Entry("note", text, run.at))


@folds(events.CallFailed)
def _call_failed(run: Run, agent: Agent, event: events.CallFailed) -> None:
    body = tools.arguments_of(event.message)
    message = tools.text(body, "message") or event.message or "no answer"
    if event.status:
        message = f"{event.status} {message}"
    _stop_thinking(agent)
    agent.failure = CallFailure(event.status, event.kind == "transport", event.attempt, run.at)
    agent.is_stalled = False
    agent.retries += 1
    agent.retry_cause = one_line(message, 300)
    agent.log.add(Entry("note", f"model call {agent.retries} failed: {agent.retry_cause}", run.at))
