"""Folds what waits for the user: permissions, questions and the approval of a plan."""

import json
import re
import shlex
from dataclasses import replace
from typing import Any, NamedTuple

from fleet_tui.core import events, shell, tools
from fleet_tui.core.actions import ACTIONS
from fleet_tui.core.agents import Agent, Request
from fleet_tui.core.authorship import at_risk
from fleet_tui.core.file_edits import describe_move, file_edits, path_in
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.session import begin
from fleet_tui.core.log import Entry
from fleet_tui.core.records import Approval, Revision
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing

_ORIGIN = re.compile(r"https?://[\w.-]+(?::\d+)?(?=[/?#]|$)")


class SessionOffer(NamedTuple):
    """What the user can allow for the rest of the session, along with one request."""

    rule: dict[str, Any] | None = None
    """It is added to the decision that the runtime gets."""
    scope: str = ""
    """It says in words what the rule allows."""


@folds(events.PermissionAsked)
def _permission_asked(run: Run, agent: Agent, event: events.PermissionAsked) -> None:
    if event.resolved or not event.request_id:
        return
    asked = event.request or {}
    prompt = event.prompt or {}
    offer = _session_offer(prompt, run.cwd)
    request = Request(
        id=event.request_id,
        agent=agent.id,
        kind=tools.text(asked, "kind") or "tool",
        subject=_subject(asked, run.cwd),
        at=run.at,
        call_id=tools.text(asked, "toolCallId"),
        reason=tools.text(asked, "intention") or tools.text(asked, "hookMessage"),
        diff=tools.tidied_diff(tools.text(asked, "diff")),
        warning=_warning(run, agent, asked, prompt),
        session_rule=offer.rule,
        session_scope=offer.scope,
        writes=_writes(asked, prompt),
    )
    if check := run.check_calls.get(request.call_id):
        todo = check.todos[0] if check.todos else ""
        about = "the branch" if check.on_branch else todo or "the run"
        reason = f"It is the check of {about}. You have not approved it since this fleet's process started."
        request = replace(request, agent=check.agent, check_of=todo, reason=reason)
        is_granted = check.consented and not asked.get("requestSandboxBypass")
    elif request.kind == "shell":
        is_granted = _is_allowed_command(run, asked, prompt)
    else:
        is_granted = run.allows_edits and _only_edits_working_folder(request, run.cwd)
    if is_granted:
        run.granted[request.id] = request
    else:
        run.requests[request.id] = request


def _is_allowed_command(run: Run, asked: dict[str, Any], prompt: dict[str, Any]) -> bool:
    """Say whether it is exactly a check that the user has approved, or runs only programs that they have allowed."""
    if asked.get("requestSandboxBypass") or prompt.get("managedApprovalRequired"):
        return False
    command = tools.text(asked, "fullCommandText")
    for folder in (run.cwd, shlex.quote(run.cwd), f'"{run.cwd}"'):
        command = command.removeprefix(f"cd {folder} && ")
    if command in run.consented_checks:
        return True
    # The runtime has taken the command apart, and names each program that needs allowing.
    names = prompt.get("commandIdentifiers")
    could_destroy = asked.get("hasWriteFileRedirection") or shell.git_effect(command).wipes
    if prompt.get("kind") != "commands" or asked.get("warning") or could_destroy or not isinstance(names, list):
        return False
    programs = [str(name).partition(" ")[0] for name in names]
    # The runtime offers no rule for an interpreter that runs a file. To allow one is to allow any code already.
    is_understood = prompt.get("canOfferSessionApproval") is True or any(map(shell.is_interpreter, programs))
    return bool(programs) and is_understood and all(program in run.allowed_programs for program in programs)


def _only_edits_working_folder(request: Request, cwd: str) -> bool:
    if not request.writes or request.warning:
        return False
    return all(tools.is_own_file(path, cwd) for path in request.writes)


def _warning(run: Run, agent: Agent, asked: dict[str, Any], prompt: dict[str, Any]) -> str:
    """Return the runtime's warning about a request, or fleet-tui's own if the runtime gives none."""
    from_runtime = tools.text(asked, "warning") or tools.text(asked, "requestSandboxBypassReason")
    if from_runtime:
        return from_runtime
    sentences = []
    effect = shell.git_effect(tools.text(asked, "fullCommandText"))
    if effect.wipes:
        owners = at_risk(run, effect.paths, agent.id)
        if owners:
            sentences.append(f"It can wipe the edits of: {listing(owners, 20)}.")
    if prompt.get("kind") == "path":
        sentences.append("It reaches outside the working folder.")
    return " ".join(sentences)


def _subject(asked: dict[str, Any], cwd: str) -> str:
    if move := describe_move(asked, cwd):
        return move
    path = tools.text(asked, "fileName") or tools.text(asked, "path")
    if path:
        return tools.relative(path, cwd)
    command_or_url = tools.text(asked, "fullCommandText") or tools.text(asked, "url")
    if command_or_url:
        return command_or_url
    # A kind that has no form of its own is shown whole: the user must see all that they allow.
    rest = {key: value for key, value in asked.items() if key not in ("kind", "toolCallId")}
    return json.dumps(rest, ensure_ascii=False, default=str)


def _session_offer(prompt: dict[str, Any], cwd: str) -> SessionOffer:
    kind = prompt.get("kind")
    can_offer = prompt.get("canOfferSessionApproval") is True
    if kind == "mcp":
        server = prompt.get("serverName")
        tool = prompt.get("toolName")
        approval = {"kind": kind, "serverName": server, "toolName": tool}
        return SessionOffer({"approval": approval}, f"{tool} of {server}")
    if kind == "url":
        origin = _ORIGIN.match(tools.text(prompt, "url"))
        if origin:
            return SessionOffer({"domain": origin[0]}, f"every URL at {origin[0]}")
    if kind == "path":
        paths = prompt.get("paths")
        if isinstance(paths, list):
            shown = [tools.relative(str(path), cwd) for path in paths]
            return SessionOffer({"paths": paths}, f"access to {listing(shown, most=50)}")
    if kind == "write" and can_offer:
        return SessionOffer({"approval": {"kind": kind}}, "every write")
    if kind == "commands" and can_offer:
        names = prompt.get("commandIdentifiers")
        if isinstance(names, list):
            approval = {"kind": kind, "commandIdentifiers": names}
            return SessionOffer({"approval": approval}, listing(map(str, names), most=50))
    return SessionOffer()


def _writes(asked: dict[str, Any], prompt: dict[str, Any]) -> tuple[str, ...]:
    """Return every name that the runtime gives for the files of a plain edit. Any other request has none."""
    if prompt.get("kind") != "write" or prompt.get("managedApprovalRequired") or asked.get("requestSandboxBypass"):
        return ()
    edits = file_edits(prompt)
    names = []
    for part in (asked, prompt, *edits):
        names += [tools.text(part, key) for key in ("fileName", "resolvedPath", "path")]
    for edit in edits:
        names += [path_in(edit, "before"), path_in(edit, "after")]
    return tuple(dict.fromkeys(name for name in names if name))


@folds(events.QuestionAsked)
def _question_asked(run: Run, agent: Agent, event: events.QuestionAsked) -> None:
    callers = (caller for caller in run.agents if event.call_id in caller.calls)
    asker = next(callers, agent)
    choices = tuple(event.choices or ())
    run.requests[event.request_id] = Request(
        id=event.request_id,
        agent=asker.id,
        kind="question",
        subject=event.question,
        at=run.at,
        call_id=event.call_id,
        choices=choices,
        freeform=event.freeform or not choices,
    )


@folds(events.Answered)
def _answered(run: Run, agent: Agent, event: events.Answered) -> None:
    run.requests.pop(event.request_id, None)
    run.granted.pop(event.request_id, None)


@folds(events.ApprovalAsked)
def _approval_asked(run: Run, agent: Agent, event: events.ApprovalAsked) -> None:
    if event.text:
        run.plan_text = event.text
    run.plan_summary = event.summary
    run.approval = Approval(event.request_id, event.summary, event.recommended)
    # The call that asks has opened this revision already, perhaps before its text and todos were known.
    if run.revisions:
        run.revisions.pop()
    run.revisions.append(Revision(run.plan_text, run.plan))


@folds(events.ApprovalGiven)
def _approval_given(run: Run, agent: Agent, event: events.ApprovalGiven) -> None:
    run.approval = None
    run.edits = []
    if event.approved:
        action = event.action if event.action in ACTIONS else "interactive"
        begin(run, action)
        run.mode = "autopilot" if action.startswith("autopilot") else "interactive"
        run.parent.log.add(Entry("note", f"plan approved: {action}", run.at))
    elif event.feedback:
        run.parent.log.add(Entry("user", event.feedback, run.at))
