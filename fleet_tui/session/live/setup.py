"""Giving a session what the flags and Copilot's saved settings ask for."""

import os
from typing import Any

from copilot import CopilotClient, CopilotSession, rpc
from copilot.session_events import PermissionRule

from fleet_tui.core import updates
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.state import Rights
from fleet_tui.core.text import listing
from fleet_tui.session.live import sign_in
from fleet_tui.session.live.client import failing_as
from fleet_tui.session.live.saved_settings import Saved, is_sandboxed
from fleet_tui.session.options import Options, Rule
from fleet_tui.session.paths import expanded


async def at_opening(client: CopilotClient, options: Options, saved: Saved, *, discovering: bool) -> dict[str, Any]:
    """Arguments for creating or resuming it."""
    skills = [f"{folder}/.github/skills" for folder in options.added_dirs]
    skills += [folder if options.connect else str(expanded(folder)) for folder in saved.get("skillDirectories", ())]
    agents = [f"{folder}/.github/agents" for folder in options.added_dirs]
    own: dict[str, Any] = {}
    if not discovering:  # that leaves out the user's own along with the repository's
        skills += [
            one.path
            for one in (await client.rpc.skills.get_discovery_paths(rpc.SkillsGetDiscoveryPathsRequest())).paths
        ]
        agents += [
            one.path
            for one in (await client.rpc.agents.get_discovery_paths(rpc.AgentsGetDiscoveryPathsRequest())).paths
        ]
        own["mcp_servers"] = (await client.rpc.mcp.config.list()).to_dict()["servers"] or None
    return {
        **own,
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


async def rights(session: CopilotSession, options: Options, saved: Saved, cwd: str) -> Rights:
    here = await session.rpc.permissions.locations.apply(rpc.PermissionLocationApplyParams(cwd)) if cwd else None
    rules = [Rule(rule.kind, rule.argument) for rule in (here.applied_rules if here else ())]
    rules += [Rule("url", url) for url in saved.get("allowedUrls", ())]
    # As in Copilot CLI, that mode holds only for a new session with a person at it.
    everything = saved.get("defaultPermissionMode") == "allow-all" and not (
        options.unattended or options.detached or options.resume
    )
    everything = everything and not await _bypass_forbidden(session, saved)
    return Rights(("*",) if everything else tuple(map(str, rules)), is_sandboxed(saved))


async def _bypass_forbidden(session: CopilotSession, saved: Saved) -> bool:
    own = saved.get("permissions", {}).get("disableBypassPermissionsMode") == "disable"
    return own or (await session.rpc.managed_settings.get()).bypass_permissions_disabled


async def configure(session: CopilotSession, options: Options, saved: Saved, cwd: str) -> list[updates.Update]:
    """What can only be set once it is open."""
    if options.allow_all and await _bypass_forbidden(session, saved):
        raise BadInput("Copilot's settings or your organisation's policy forbid --allow-all. Use --allow-tool.")
    more = {
        "enableScriptSafety": True,  # only then does the runtime take a command apart, so that `shell(git:*)` can match
        "continueOnAutoMode": saved.get("continueOnAutoMode"),
        "ignoredSkillsLocations": saved.get("ignoredSkillsLocations"),
        "shellInitProfile": "non-interactive" if saved.get("bashEnv") else None,
        "shellProcessFlags": saved.get("powershellFlags") if os.name == "nt" else None,
    }
    await session.rpc.options.update(rpc.SessionUpdateOptionsParams.from_dict(more))
    granted = await rights(session, options, saved, cwd)
    await _permit(session, options, saved, everything=options.allow_all or "*" in granted.saved)
    if options.max_workers:  # this replaces all of the user's settings for workers, so they are given again
        workers = rpc.SubagentSettings.from_dict({**saved.get("subagents", {}), "maxConcurrency": options.max_workers})
        await session.rpc.tools.update_subagent_settings(rpc.UpdateSubagentSettingsRequest(subagents=workers))
    if options.agent:
        names = [agent.name for agent in (await session.rpc.agent.list()).agents]
        if options.agent not in names:
            raise BadInput(f"There is no agent {options.agent}. Available: {listing(names, 20) or 'none'}.")
        await session.rpc.agent.select(rpc.AgentSelectRequest(options.agent))
    return [updates.RightsRead(granted)]


async def _permit(session: CopilotSession, options: Options, saved: Saved, *, everything: bool) -> None:
    denied = (*options.denied, *(Rule("url", url) for url in saved.get("deniedUrls", ())))
    rules = [[PermissionRule(kind=k, argument=a) for k, a in given] for given in (options.allowed, denied)]
    await session.rpc.permissions.configure(
        rpc.PermissionsConfigureParams(
            approve_all_read_permission_requests=True,
            approve_all_tool_permission_requests=everything,
            rules=rpc.PermissionRulesSet(approved=rules[0], denied=rules[1]),
            paths=rpc.PermissionPathsConfig(list(options.added_dirs), unrestricted=everything),
            urls=rpc.PermissionUrlsConfig(saved.get("allowedUrls"), unrestricted=everything),
        )
    )


async def set_effort(
    session: CopilotSession, options: Options, saved: Saved, access: sign_in.Access | None
) -> list[updates.Update]:
    """The flag's effort is refused if it cannot be set. A saved one is for every model, so it only earns a note."""
    effort = options.effort or saved.get("effortLevel")
    try:
        if effort and access:
            sign_in.check_effort(effort, await sign_in.model_in_use(session), access)
        if effort:
            with failing_as(BadInput, f"The reasoning effort {effort} cannot be set"):
                await session.rpc.model.set_reasoning_effort(rpc.ModelSetReasoningEffortRequest(effort))
    except Failure as failure:
        if options.effort:
            raise
        return [updates.Noted(str(failure))]
    return []
