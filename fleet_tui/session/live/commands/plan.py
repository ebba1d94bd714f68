"""The commands that talk to the parent: the goal, messages, and the decision on its plan."""

from dataclasses import replace

from fleet_tui.core import commands, messages, notes, updates
from fleet_tui.core.errors import Failure
from fleet_tui.core.team import Team
from fleet_tui.core.text import joined
from fleet_tui.core.verification.inputs import Approved
from fleet_tui.session.live import files, team
from fleet_tui.session.live.commands.registry import handle
from fleet_tui.session.live.conversation import NO_EXTRAS
from fleet_tui.session.live.parts import Parts
from fleet_tui.session.live.runtime import answers, lookups, tables
from fleet_tui.session.live.runtime.talk import Extras

NO_LONGER_WAITS = "The plan no longer waits for an answer."


def _extras(parts: Parts, mentions: tuple[str, ...], shown: str | None = None) -> Extras:
    if parts.options.connect:
        return Extras(shown=shown)
    return Extras(files.attachments(parts.run.cwd, mentions) or None, shown)


async def _expanded(parts: Parts, text: str) -> lookups.Expansion:
    """Run the text as a `/` command, if it is one of those that are offered."""
    words = text[1:].split(maxsplit=1)
    if not (text.startswith("/") and words and words[0] in await lookups.slash_commands(parts.connection)):
        return lookups.Expansion(prompt=text)
    expansion = await lookups.run_slash_command(parts.connection, words[0], "".join(words[1:]))
    if expansion.printed:
        parts.connection.emit(updates.Printed(words[0], expansion.printed))
    return expansion


async def _ask_for_a_plan(parts: Parts, message: str, text: str, extras: Extras = NO_EXTRAS) -> None:
    await parts.conversation.enter("planning")
    await parts.conversation.say(message, text, extras)


@handle.register
async def _send(command: commands.Send, parts: Parts) -> str:
    run = parts.run
    expansion = await _expanded(parts, command.text)
    if expansion.printed:
        return expansion.printed
    text = expansion.prompt
    extras = _extras(parts, command.mentions, expansion.shown)
    if run.approval:
        await _request_changes(commands.RequestChanges(text, id=command.id), parts)
    elif run.began or parts.conversation.parent_is_at_work:
        await parts.conversation.say(command.id, text, extras)
    elif parts.options.fleet:
        await parts.conversation.start(command.id, "autopilot_fleet", text, extras)
    else:
        await _ask_for_a_plan(parts, command.id, text, extras)
    return ""


@handle.register
async def _plan_again(command: commands.PlanAgain, parts: Parts) -> None:
    await _ask_for_a_plan(parts, command.id, command.goal, _extras(parts, command.mentions))


@handle.register
async def _request_changes(command: commands.RequestChanges, parts: Parts) -> None:
    text = joined(command.feedback, messages.edits(parts.run))
    await parts.trials.stop()
    await team.keep_remarks(parts.connection, command.feedback)
    if parts.run.approval is None:
        await _ask_for_a_plan(parts, command.id, text)
    elif not await answers.refuse_plan(parts.connection, parts.run.approval.request_id, text):
        raise Failure(NO_LONGER_WAITS)


@handle.register
async def _write_plan(command: commands.WritePlan, parts: Parts) -> None:
    await tables.write_plan(parts.connection, command.text)


@handle.register
async def _try_checks(command: commands.TryChecks, parts: Parts) -> None:
    if not parts.run.reviewable:
        raise Failure(NO_LONGER_WAITS)
    await parts.trials.begin(command.checks)


@handle.register
async def _approve(command: commands.Approve, parts: Parts) -> None:
    run = parts.run
    approval = run.approval
    if not run.reviewable:
        raise Failure(NO_LONGER_WAITS)
    to_do = [todo for todo in run.plan.todos.values() if todo.status != "done"]
    if command.action != "exit_only":
        team.refuse_unusable_models(parts.connection, to_do)
    team.refuse_unusable(parts.connection, _team_with(command, run.team))
    await parts.trials.stop()
    await team.approve_todos(parts.connection, to_do)
    await team.keep_remarks(parts.connection, command.remarks)
    await _take_consent(command, parts)
    news = joined(messages.edits(run), command.remarks)
    if approval:
        await _answer_approval(command, parts, approval.request_id, news)
    elif command.action != "exit_only":
        await parts.conversation.start(command.id, command.action, joined(messages.CARRY_OUT, news))
    elif run.tasks:  # A session that has had no message cannot be resumed.
        await parts.conversation.start(command.id, command.action, joined(news, messages.ONLY_SAVE))
    else:
        await parts.conversation.enter(command.action)
        parts.connection.emit(updates.WorkBegan(command.action))
        parts.conversation.tell_later(command.remarks)


def _team_with(command: commands.Approve, flagged: Team) -> Team:
    reviews = flagged.reviews if command.reviews is None else command.reviews
    return flagged._replace(reviews=reviews, worker_model=command.worker_model or flagged.worker_model)


async def _take_consent(command: commands.Approve, parts: Parts) -> None:
    """Take note of what the user has allowed along with the plan."""
    connection = parts.connection
    starts = command.action != "exit_only"
    await connection.caught_up()  # In a session that has just been opened, its entering plan mode would undo this.
    connection.emit(updates.EditsAllowed(command.allow_edits and starts))
    connection.emit(updates.ProgramsAllowed(command.programs if starts else ()))
    if command.ticks is not None:
        connection.emit(updates.TickingChosen(command.ticks))
    chosen = _team_with(command, parts.run.team)
    if command.ticks is not None or chosen != parts.run.team:
        await team.choose(connection, chosen)
        options = replace(parts.options, tick=parts.run.ticks, review=chosen.reviews, worker_model=chosen.worker_model)
        await connection.record(notes.FlagsGiven(options.masked_flags))
    parts.steps.consent_to(command.checks)
    await parts.supervisor.tell(Approved())


async def _answer_approval(command: commands.Approve, parts: Parts, request: str, news: str) -> None:
    if news:  # The runtime drops feedback on an approval. A message that is sent now goes with the next request.
        if command.action == "exit_only":
            news = joined(news, messages.ONLY_SAVE)
        await parts.conversation.enter(command.action)  # Otherwise the message would be marked as a request to plan.
        await parts.conversation.say(command.id, news)
    if not await answers.approve_plan(parts.connection, request, command.action):
        raise Failure(NO_LONGER_WAITS)
