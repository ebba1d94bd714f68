"""Folds the end of a shell command, and notes what that says of the agent's work."""

import re
from functools import lru_cache

from fleet_tui.core import events, shell, tool_rows, tools
from fleet_tui.core.agents import Agent, Background, Call, Evidence, Setback
from fleet_tui.core.log import Entry
from fleet_tui.core.records import Check
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line

MOST_OUTPUT = 200_000
KEPT_OUTPUT = MOST_OUTPUT * 3 // 4
MOST_EVIDENCE = 50
NOT_RUNNABLE = (126, 127)
_EXIT = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*$")
_IN_BACKGROUND = re.compile(r"<command (?:started in (?:detached )?background )?with shellId: ([^\s>]+)")


def tail(output: str) -> str:
    """Return the output, or only its end if it is too long."""
    if len(output) <= MOST_OUTPUT:
        return output
    return "[earlier output cut]\n" + output[-KEPT_OUTPUT:]


def exit_trailer(content: str) -> tuple[str, int | None]:
    """Split a result into the command's output and the exit code that the runtime wrote after it."""
    last_bracket = max(0, content.rfind("<"))
    trailer = _EXIT.match(content, last_bracket)
    if trailer is None:
        return content, None
    return content[: trailer.start()], int(trailer[1])


def _output_and_exit_code(event: events.ToolEnded) -> tuple[str, int | None]:
    # The runtime calls a command that exits 3 a success, and each version keeps the code somewhere else.
    output, code = exit_trailer(event.content)
    if event.exit_code is not None:
        code = event.exit_code
    for part in event.parts or ():
        if isinstance(part.get("exitCode"), int):
            code = part["exitCode"]
    if code and not output:
        output = event.error
    return output, code


def command_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    """Fold the end of a call that ran a command, or that read the output of one in the background."""
    output, code = _output_and_exit_code(event)
    if not entry.output:
        entry.output = tail(output)
    if code is not None:
        settle(entry, code)
    elif event.success:
        _note_if_in_background(run, agent, call, entry, event.content)

    ran_command = call.tool in tools.SHELLS
    changes_unrecorded = ran_command and not call.is_check and run.history.scope != "all"
    if changes_unrecorded and shell.purpose(entry.text).may_change:
        run.files.changed_by_agent(agent.id)

    if call.is_check and run.check:
        run.check = _ended_check(run.check.command, code, entry.output, event)
    elif ran_command and entry.state != "background":
        judge(agent, entry.text, entry, code, call.place)
    elif code is not None:
        started = run.background.pop(_shell_id(call), None)
        if started:
            judge(agent, started.command, entry, code, call.place)


def _shell_id(call: Call) -> str:
    return tools.text(call.arguments, "shellId") or tools.text(call.arguments, "sessionId")


def _note_if_in_background(run: Run, agent: Agent, call: Call, entry: Entry, result: str) -> None:
    announcement = _IN_BACKGROUND.search(result)
    if announcement is None and call.arguments.get("mode") != "async":
        return
    entry.state = "background"
    entry.outcome = "continues in the background"
    if call.tool in tools.SHELLS:
        shell_id = announcement[1] if announcement else _shell_id(call)
        on_purpose = call.arguments.get("detach") is True
        run.background[shell_id] = Background(agent.id, entry.text, on_purpose)


def _ended_check(command: str, code: int | None, output: str, event: events.ToolEnded) -> Check:
    if code is None and event.success:
        code = 0
    cut_off = code is None and "cancel" in event.error
    return Check(command, code, output or event.error, running=False, cut_off=cut_off)


def settle(entry: Entry, code: int) -> None:
    """Write a command's exit code, and the result of any tests that it ran, into its log entry."""
    entry.result = tool_rows.tests_result(entry.output)
    entry.state = "failed" if code else "ok"
    entry.outcome = f"exit {code}"


@lru_cache(maxsize=256)
def _shortened(command: str) -> str:
    return one_line(tool_rows.without_cd(command), 80)


def judge(agent: Agent, command: str, entry: Entry, code: int | None, place: int) -> None:
    """Keep the last run of each command that verifies, and of the others the last that does more than look."""
    purpose = shell.purpose(command)
    if purpose.only_looks:
        if code == 1:  # A search that found nothing has answered.
            entry.state = "ok"
    elif purpose.verifications and code not in NOT_RUNNABLE:
        _judge_verification(agent, command, entry, code, place)
    elif entry.state == "ok":
        agent.bad_command = None
    else:
        agent.bad_command = Setback(f"`{_shortened(command)}`: {entry.outcome}", place)


def _judge_verification(agent: Agent, command: str, entry: Entry, code: int | None, place: int) -> None:
    purpose = shell.purpose(command)
    failed = entry.state != "ok"
    how = entry.outcome
    if entry.result:
        result_failed = shell.says_failed(entry.result)
        exit_misleads = purpose.hides_exit or (failed and purpose.ends_looking)
        if result_failed or exit_misleads:
            failed = result_failed
            entry.state = "failed" if failed else "ok"
        how = entry.result if purpose.hides_exit else f"{entry.result} ({entry.outcome})"
    elif purpose.hides_exit and code is not None and (purpose.ends_looking or not failed):
        return  # Neither its exit code nor its output tells how it went.

    agent.bad_command = None
    shown = _shortened(command)
    for verification in purpose.verifications:
        if not failed:
            evidence = Evidence(shown, True, how, place)
        elif entry.result and verification in purpose.verifications[:-1]:
            # Tests ran, so what stood before them in the command had passed.
            evidence = Evidence(shown, True, "passed", place)
        else:
            evidence = Evidence(shown, False, how, place)
        _keep_evidence(agent, verification, evidence)
    if len(agent.evidence) > MOST_EVIDENCE:
        _forget_oldest_evidence(agent)


def _keep_evidence(agent: Agent, verification: shell.Verification, evidence: Evidence) -> None:
    """Store it as the newest. A pass also replaces the earlier runs that it covers."""
    agent.evidence.pop(verification, None)
    if agent.evidence and evidence.passed:
        agent.evidence = {earlier: kept for earlier, kept in agent.evidence.items() if not verification.covers(earlier)}
    agent.evidence[verification] = evidence


def _forget_oldest_evidence(agent: Agent) -> None:
    """Forget the oldest pass, or the oldest failure if nothing passed."""
    passes = [verification for verification, evidence in agent.evidence.items() if evidence.passed]
    candidates = passes or list(agent.evidence)
    del agent.evidence[candidates[0]]
