"""What waits for the user: permissions, questions and the approval of a plan."""

import json
import re
from dataclasses import replace
from typing import Any

from fleet_tui.core import events, shell, tools
from fleet_tui.core.actions import ACTIONS
from fleet_tui.core.authorship import at_risk
from fleet_tui.core.fold.registry import folds
from fleet_tui.core.fold.session import begin
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Agent, Approval, Request, Revision, Run
from fleet_tui.core.text import listing

_ORIGIN = re.compile(r"https?://[\w.-]+(?::\d+)?(?=[/?#]|$)")


@folds(events.PermissionAsked)
def _permission_asked(run: Run, agent: Agent, event: events.PermissionAsked) -> None:
    if event.resolved or not event.request_id:
        return
    asked, prompt = event.request or {}, event.prompt or {}
    rule, scope = _session_rule(prompt, run.cwd)
    caution = "It reaches outside the working folder." if prompt.get("kind") == "path" else ""
    effect = shell.git_effect(tools.text(asked, "fullCommandText"))
    if effect.wipes and (victims := at_risk(run, effect.paths, agent.id)):
        caution = f"It can wipe the edits of: {listing(victims, 20)}. {caution}".strip()
    request = Request(
        event.request_id,
        agent.id,
        tools.text(asked, "kind") or "tool",
        _subject(asked, run.cwd),
        run.at,
        call_id=tools.text(asked, "toolCallId"),
        reason=tools.text(asked, "intention") or tools.text(asked, "hookMessage"),
        diff=tools.tidied_diff(tools.text(asked, "diff")),
        warning=tools.text(asked, "warning") or tools.text(asked, "requestSandboxBypassReason") or caution,
        session_rule=rule,
        session_scope=scope,
        writes=_writes(asked, prompt),
    )
    if check := run.check_calls.get(request.call_id):
        why = f"It is the check of {check.todos[0]}, and you have not approved it."
        request = replace(request, agent=check.agent, check_of=check.todos[0], reason=why)
        (run.granted if check.consented and not asked.get("requestSandboxBypass") else run.requests)[request.id] = (
            request
        )
        return
    own = request.writes and not request.warning and all(tools.is_own_file(path, run.cwd) for path in request.writes)
    (run.granted if run.allows_edits and own else run.requests)[request.id] = request


def _file_edits(request: dict[str, Any]) -> list[dict[str, Any]]:
    edits = request.get("fileEdits")
    if not isinstance(edits, list):
        return []
    return [edit for edit in edits if isinstance(edit, dict)]


def _path_in(edit: dict[str, Any], side: str) -> str:
    """Return a file's path `before` or `after` an edit, or nothing if there is no file then."""
    file = edit.get(side)
    return tools.text(file, "path") if isinstance(file, dict) else ""


def _subject(asked: dict[str, Any], cwd: str) -> str:
    for edit in _file_edits(asked):
        before = _path_in(edit, "before")
        after = _path_in(edit, "after")
        if before and after and before != after:
            return f"{tools.relative(after, cwd)}, and remove {tools.relative(before, cwd)}"
    if path := tools.text(asked, "fileName") or tools.text(asked, "path"):
        return tools.relative(path, cwd)
    if plain := tools.text(asked, "fullCommandText") or tools.text(asked, "url"):
        return plain
    # A kind that has no form of its own is shown whole: the user must see all that they allow.
    rest = {key: value for key, value in asked.items() if key not in ("kind", "toolCallId")}
    return json.dumps(rest, ensure_ascii=False, default=str)


def _session_rule(prompt: dict[str, Any], cwd: str) -> tuple[dict[str, Any] | None, str]:
    """What to add to a decision for the session, and what that allows, in words."""
    kind, names, paths = prompt.get("kind"), prompt.get("commandIdentifiers"), prompt.get("paths")
    if kind == "mcp":
        rule = {"kind": kind, "serverName": prompt.get("serverName"), "toolName": prompt.get("toolName")}
        return {"approval": rule}, f"{rule['toolName']} of {rule['serverName']}"
    if kind == "url" and (origin := _ORIGIN.match(tools.text(prompt, "url"))):
        return {"domain": origin[0]}, f"every URL at {origin[0]}"
    if kind == "path" and isinstance(paths, list):
        return {"paths": paths}, f"access to {listing((tools.relative(str(path), cwd) for path in paths), most=50)}"
    if prompt.get("canOfferSessionApproval") is True:
        if kind == "write":
            return {"approval": {"kind": kind}}, "every write"
        if kind == "commands" and isinstance(names, list):
            return {"approval": {"kind": kind, "commandIdentifiers": names}}, listing(map(str, names), most=50)
    return None, ""


def _writes(asked: dict[str, Any], prompt: dict[str, Any]) -> tuple[str, ...]:
    if prompt.get("kind") != "write" or prompt.get("managedApprovalRequired") or asked.get("requestSandboxBypass"):
        return ()
    edits = _file_edits(prompt)
    names = [tools.text(part, key) for part in (asked, prompt, *edits) for key in ("fileName", "resolvedPath", "path")]
    names += [_path_in(edit, side) for edit in edits for side in ("before", "after")]
    return tuple(dict.fromkeys(filter(None, names)))


@folds(events.QuestionAsked)
def _question_asked(run: Run, agent: Agent, event: events.QuestionAsked) -> None:
    agent = next((asker for asker in run.agents if event.call_id in asker.calls), agent)
    choices = tuple(event.choices or ())
    run.requests[event.request_id] = Request(
        event.request_id,
        agent.id,
        "question",
        event.question,
        run.at,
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
    run.plan_text = event.text or run.plan_text
    run.approval = Approval(event.request_id, event.summary, event.recommended)
    # The call that asks has opened this revision already, perhaps before its text and todos were known.
    run.revisions[-1:] = [Revision(run.plan_text, run.plan)]


@folds(events.ApprovalGiven)
def _approval_given(run: Run, agent: Agent, event: events.ApprovalGiven) -> None:
    run.approval, run.edits = None, []
    if event.approved:
        begin(run, event.action if event.action in ACTIONS else "interactive")
        run.mode = "autopilot" if run.action.startswith("autopilot") else "interactive"
        run.parent.log.add(Entry("note", f"plan approved: {run.action}", run.at))
    elif event.feedback:
        run.parent.log.add(Entry("user", event.feedback, run.at))
