"""The commands that pause the run and get it going again, also on another model or after a stalled call."""

from fleet_tui.core import commands, messages, notes
from fleet_tui.core.agents import PARENT
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.session.live.commands.registry import handle
from fleet_tui.session.live.commands.todos import carry_on
from fleet_tui.session.live.commands.workers import stop_the_agents
from fleet_tui.session.live.parts import Parts
from fleet_tui.session.live.runtime import lookups, talk


@handle.register
async def _pause(command: commands.PauseAll, parts: Parts) -> None:
    if parts.run.joined:
        raise Failure("Only the dashboard that started this session can pause it.")
    if not (parts.conversation.parent_is_at_work or parts.run.pause):
        raise Failure("No agent is at work.")
    await parts.pausing.pause()


@handle.register
async def _continue(command: commands.Continue, parts: Parts) -> None:
    if parts.run.pause:
        await parts.pausing.go_on()
    else:
        await _start_again(parts, command.id)


async def _start_again(parts: Parts, message: str) -> None:
    run = parts.run
    if parts.options.unattended and parts.token_limit.is_used_up:
        raise Failure("The session has used all the tokens of --max-tokens. Give a higher figure to continue.")
    text = messages.go_on(run.dropped) if run.carrying_out else messages.CONTINUE_PLANNING
    await carry_on(parts, message, facts(run).interrupted, text)


@handle.register
async def _use_model(command: commands.UseModel, parts: Parts) -> None:
    """The runtime switches only once nobody is at work, so the agents that an outage holds have to be stopped."""
    pause = parts.run.pause
    if pause is None or pause.waits_for_the_user:
        await lookups.use_model(parts.connection, command.model)
        return
    await lookups.require_usable(parts.connection, command.model)
    with parts.ending.held_off():
        await stop_the_agents(parts)
        await parts.connection.wait_until(lambda: not parts.conversation.parent_is_at_work)
        await lookups.use_model(parts.connection, command.model)
        await _start_again(parts, command.id)


@handle.register
async def _restart(command: commands.RestartStalled, parts: Parts) -> None:
    run = parts.run
    agent = run.agent(command.agent)
    if not agent.is_stalled:
        raise Failure(f"{agent.label} is no longer stalled.")
    with parts.ending.held_off():
        if agent.id == PARENT:
            await talk.interrupt_parent(parts.connection)
            await parts.connection.wait_until(lambda: not agent.in_turn)
            await _start_again(parts, command.id)
            return
        await parts.connection.record(notes.WorkersRestarted([agent.id]))
        await talk.stop_worker(parts.connection, agent)
        todos = [todo for todo in agent.link.todos if run.plan.status(todo) != "done"]
        await carry_on(parts, command.id, todos, messages.restart_stalled(agent.name, todos))


@handle.register
async def _note_presence(command: commands.NotePresence, parts: Parts) -> None:
    if command.is_away != bool(parts.run.unseen_since):
        await parts.connection.record(notes.Presence(command.is_away))
