"""Shell commands: how each ended, and what that says of the work."""

import re
from functools import lru_cache

from fleet_tui.core import events, shell, tool_rows, tools
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Agent, Background, Call, Check, Evidence, Run, Setback
from fleet_tui.core.text import one_line

MOST_OUTPUT = 200_000
MOST_EVIDENCE = 50
NOT_RUNNABLE = (126, 127)
_EXIT = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*$")
_IN_BACKGROUND = re.compile(r"<command (?:started in (?:detached )?background )?with shellId: ([^\s>]+)")


def tail(output: str) -> str:
    return output if len(output) <= MOST_OUTPUT else "[earlier output cut]\n" + output[-MOST_OUTPUT * 3 // 4 :]


def exit_trailer(content: str) -> tuple[str, int | None]:
    """A command's output, and the exit code that the runtime wrote after it."""
    trailer = _EXIT.match(content, max(0, content.rfind("<")))
    return (content[: trailer.start()], int(trailer[1])) if trailer else (content, None)


def command_ended(run: Run, agent: Agent, call: Call, entry: Entry, event: events.ToolEnded) -> None:
    # The runtime calls a command that exits 3 a success, and each version keeps the code somewhere else.
    recorded, code = exit_trailer(event.content)
    code = code if event.exit_code is None else event.exit_code
    for part in event.parts or ():
        code = part["exitCode"] if isinstance(part.get("exitCode"), int) else code
    entry.output = entry.output or tail(recorded or (event.error if code else ""))
    shell_id = tools.text(call.arguments, "shellId") or tools.text(call.arguments, "sessionId")
    if code is not None:
        settle(entry, code)
    elif event.success and ((left := _IN_BACKGROUND.search(event.content)) or call.arguments.get("mode") == "async"):
        entry.state, entry.outcome = "background", "continues in the background"
        if call.tool in tools.SHELLS:
            on_purpose = call.arguments.get("detach") is True
            run.background[left[1] if left else shell_id] = Background(agent.id, entry.text, on_purpose)
    unrecorded = call.tool in tools.SHELLS and not (call.is_check or run.history.scope == "all")
    if unrecorded and shell.purpose(entry.text).may_change:
        agent.changed_at = run.at
    if call.is_check and run.check:
        code = 0 if code is None and event.success else code
        cut_off = code is None and "cancel" in event.error
        run.check = Check(run.check.command, code, entry.output or event.error, False, cut_off)
    elif call.tool in tools.SHELLS and entry.state != "background":
        judge(agent, entry.text, entry, code, call.place)
    elif code is not None and (started := run.background.pop(shell_id, None)):
        judge(agent, started.command, entry, code, call.place)


def settle(entry: Entry, code: int) -> None:
    entry.result = tool_rows.tests_result(entry.output)
    entry.state, entry.outcome = "failed" if code else "ok", f"exit {code}"


@lru_cache(maxsize=256)
def _shown(command: str) -> str:
    return one_line(tool_rows.without_cd(command), 80)


def judge(agent: Agent, command: str, entry: Entry, code: int | None, place: int) -> None:
    """Keep the last run of each command that verifies, and of the others the last that does more than look."""
    purpose, failed = shell.purpose(command), entry.state != "ok"
    if purpose.only_looks:
        entry.state = "ok" if code == 1 else entry.state  # a search that found nothing has answered
        return
    shown, how = _shown(command), entry.outcome
    if not purpose.verifications or code in NOT_RUNNABLE:
        agent.bad_command = Setback(f"`{shown}`: {how}", place) if failed else None
        return
    if entry.result and (purpose.hides_exit or (failed and purpose.ends_looking) or shell.says_failed(entry.result)):
        failed, how = shell.says_failed(entry.result), entry.result + f" ({how})" * (not purpose.hides_exit)
        entry.state = "failed" if failed else "ok"
    elif purpose.hides_exit and code is not None and (purpose.ends_looking or not failed):
        return  # neither its exit code nor its output tells
    elif entry.result:
        how = f"{entry.result} ({how})"
    agent.bad_command = None
    # Tests ran, so what stood before them in the command had passed.
    passed = purpose.verifications[: -1 if entry.result else 0] if failed else purpose.verifications
    for one in purpose.verifications:
        agent.evidence.pop(one, None)
        if agent.evidence and one in passed:
            agent.evidence = {old: known for old, known in agent.evidence.items() if not one.covers(old)}
        agent.evidence[one] = Evidence(shown, one in passed, "passed" if failed and one in passed else how, place)
    if len(agent.evidence) > MOST_EVIDENCE:
        del agent.evidence[min(agent.evidence, key=lambda one: not agent.evidence[one].passed)]
