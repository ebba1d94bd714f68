"""Gives a session what the flags and Copilot's saved settings ask for."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from copilot import CopilotClient, CopilotSession, rpc
from copilot.session_events import PermissionRule

from fleet_tui.core import updates
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.records import Rights
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing
from fleet_tui.core.worktree import Worktree
from fleet_tui.session.live.runtime import sign_in
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.runtime.saved_settings import Saved, is_sandboxed
from fleet_tui.session.options import Options, Rule, rules
from fleet_tui.session.paths import expanded
from fleet_tui.session.worktrees.rights import in_both_places, moved_rules


async def at_opening(client: CopilotClient, options: Options, saved: Saved, *, discovering: bool) -> dict[str, Any]:
    """Return the arguments for creating or resuming a session."""
    skills = [f"{folder}/.github/skills" for folder in options.added_dirs]
    for folder in saved.get("skillDirectories", ()):
        skills.append(folder if options.connect else str(expanded(folder)))
    agents = [f"{folder}/.github/agents" for folder in options.added_dirs]
    mcp_servers = None
    if not discovering:  # The runtime then leaves out the user's own too, and not only the repository's.
        skills += await _users_skill_folders(client)
        agents += await _users_agent_folders(client)
        mcp_servers = (await client.rpc.mcp.config.list()).to_dict()["servers"]
    return {
        "mcp_servers": mcp_servers or None,
        "skill_directories": skills or None,
        "agent_directories": agents or None,
        "additional_directories": list(options.added_dirs) or None,
        "sandbox_config": rpc.SandboxConfig.from_dict(saved["sandbox"]) if is_sandboxed(saved) else None,
        "enable_managed_settings": True,
        "enforce_managed_model_defaults": True,
        "enable_on_demand_instruction_discovery": True,
        "disabled_skills": saved.get("disabledSkills"),
        "disabled_mcp_servers": saved.get("disabledMcpServers"),
        "coauthor_enabled": saved.get("includeCoAuthoredBy", True),
        "context_tier": saved.get("contextTier"),
        "memory": {"enabled": False} if saved.get("memory") is False else None,
        "custom_agents_local_only": saved.get("customAgents", {}).get("defaultLocalOnly"),
        "enable_experimental_mode": saved.get("experimental"),
    }


async def _users_skill_folders(client: CopilotClient) -> list[str]:
    found = await client.rpc.skills.get_discovery_paths(rpc.SkillsGetDiscoveryPathsRequest())
    return [folder.path for folder in found.paths]


async def _users_agent_folders(client: CopilotClient) -> list[str]:
    found = await client.rpc.agents.get_discovery_paths(rpc.AgentsGetDiscoveryPathsRequest())
    return [folder.path for folder in found.paths]


async def rights(session: CopilotSession, options: Options, saved: Saved, cwd: str) -> Rights:
    """Apply the approvals that Copilot CLI saved for this folder, and return all that the settings allow."""
    applied = []
    if cwd:
        location = await session.rpc.permissions.locations.apply(rpc.PermissionLocationApplyParams(cwd))
        applied += [Rule(rule.kind, rule.argument) for rule in location.applied_rules]
    applied += [Rule("url", url) for url in saved.get("allowedUrls", ())]
    denied = tuple(map(str, options.denied))
    if await _allows_all_by_default(session, options, saved):
        return Rights(("*",), is_sandboxed(saved), denied)
    return Rights(tuple(map(str, applied)), is_sandboxed(saved), denied)


async def _allows_all_by_default(session: CopilotSession, options: Options, saved: Saved) -> bool:
    if saved.get("defaultPermissionMode") != "allow-all":
        return False
    if options.unattended or options.detached or options.resume:
        return False  # As in Copilot CLI, that mode holds only for a new session with a person at it.
    return not await _is_allow_all_forbidden(session, saved)


async def _is_allow_all_forbidden(session: CopilotSession, saved: Saved) -> bool:
    if saved.get("permissions", {}).get("disableBypassPermissionsMode") == "disable":
        return True
    return (await session.rpc.managed_settings.get()).bypass_permissions_disabled


async def configure(session: CopilotSession, options: Options, saved: Saved, run: Run) -> list[updates.Update]:
    """Set what can only be set once the session is open."""
    if options.allow_all and await _is_allow_all_forbidden(session, saved):
        raise BadInput("Copilot's settings or your organisation's policy forbid --allow-all. Use --allow-tool.")
    await _update_options(session, saved)
    if options.resume:
        await _clear_effort(session)
    worktree = run.worktree
    granted = await rights(session, options, saved, worktree.checkout_cwd if worktree else run.cwd)
    saved_with_paths = rules([rule for rule in granted.saved if worktree and f"({worktree.checkout}/" in rule])
    allowed = tuple(moved_rules(worktree, options.allowed + saved_with_paths))
    options = replace(options, allowed=allowed, denied=tuple(in_both_places(worktree, options.denied)))
    await _set_permissions(session, options, saved, allow_all=options.allow_all or "*" in granted.saved)
    if options.max_workers:
        await _limit_workers(session, options.max_workers, saved)
    if options.agent:
        await _select_agent(session, options.agent)
    return [updates.RightsRead(granted)]


async def _update_options(session: CopilotSession, saved: Saved) -> None:
    values = {
        "enableScriptSafety": True,  # Only then does the runtime take a command apart, so that `shell(git:*)` matches.
        "continueOnAutoMode": saved.get("continueOnAutoMode"),
        "ignoredSkillsLocations": saved.get("ignoredSkillsLocations"),
        "shellInitProfile": "non-interactive" if saved.get("bashEnv") else None,
        "shellProcessFlags": saved.get("powershellFlags") if os.name == "nt" else None,
    }
    await session.rpc.options.update(rpc.SessionUpdateOptionsParams.from_dict(values))


async def _clear_effort(session: CopilotSession) -> None:
    """A session keeps its effort, also for a model that takes none. Like any flag, it must be given again."""
    # Only null clears it, and the SDK's own calls leave every null out.
    await session._client.request("session.options.update", {"sessionId": session.session_id, "reasoningEffort": None})


async def _set_permissions(session: CopilotSession, options: Options, saved: Saved, *, allow_all: bool) -> None:
    denied = list(options.denied)
    denied += [Rule("url", url) for url in saved.get("deniedUrls", ())]
    await session.rpc.permissions.configure(
        rpc.PermissionsConfigureParams(
            approve_all_read_permission_requests=True,
            approve_all_tool_permission_requests=allow_all,
            rules=rpc.PermissionRulesSet(approved=_runtime_rules(options.allowed), denied=_runtime_rules(denied)),
            paths=rpc.PermissionPathsConfig(list(options.added_dirs), unrestricted=allow_all),
            urls=rpc.PermissionUrlsConfig(saved.get("allowedUrls"), unrestricted=allow_all),
        )
    )


async def restrict(session: CopilotSession, options: Options, worktree: Worktree | None) -> None:
    """Let a session beside the fleet's read the working folder, less what the user has denied."""
    denied = _runtime_rules(in_both_places(worktree, options.denied))
    await session.rpc.permissions.configure(
        rpc.PermissionsConfigureParams(
            approve_all_read_permission_requests=True,
            rules=rpc.PermissionRulesSet(approved=[], denied=denied),
            paths=rpc.PermissionPathsConfig(include_temp_directory=False),
        )
    )


def _runtime_rules(given: Iterable[Rule]) -> list[PermissionRule]:
    return [PermissionRule(kind=rule.kind, argument=rule.argument) for rule in given]


async def _limit_workers(session: CopilotSession, most: int, saved: Saved) -> None:
    # This call replaces all of the user's settings for workers, so they are given again.
    workers = rpc.SubagentSettings.from_dict({**saved.get("subagents", {}), "maxConcurrency": most})
    await session.rpc.tools.update_subagent_settings(rpc.UpdateSubagentSettingsRequest(subagents=workers))


async def _select_agent(session: CopilotSession, name: str) -> None:
    available = [agent.name for agent in (await session.rpc.agent.list()).agents]
    if name not in available:
        raise BadInput(f"There is no agent {name}. Available: {listing(available, 20) or 'none'}.")
    await session.rpc.agent.select(rpc.AgentSelectRequest(name))


async def set_effort(
    session: CopilotSession, options: Options, saved: Saved, access: sign_in.Access | None, *, switched: bool = False
) -> list[updates.Update]:
    """Set the flag's reasoning effort, or else the saved one.

    The flag's is refused if the model does not take it. That only earns a note for a saved effort, which is meant for
    every model, and after the user has `switched` to another model.
    """
    effort = options.effort or saved.get("effortLevel")
    if not effort:
        return []
    try:
        if access:
            sign_in.check_effort(effort, await sign_in.model_in_use(session), access)
        with failing_as(BadInput, f"The reasoning effort {effort} cannot be set"):
            await session.rpc.model.set_reasoning_effort(rpc.ModelSetReasoningEffortRequest(effort))
    except Failure as failure:
        if options.effort and not switched:
            raise
        return [updates.Noted(str(failure))]
    return []
