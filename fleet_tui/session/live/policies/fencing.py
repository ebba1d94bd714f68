"""Keeps the file tools of a fleet that has a worktree out of the user's checkout, whatever has been allowed."""

from pathlib import Path
from typing import Any

from fleet_tui.core import messages, tools
from fleet_tui.core.agents import Agent
from fleet_tui.session.live.files import real_paths
from fleet_tui.session.live.policies.policy import Policy


class Fencing(Policy):
    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        worktree = self.run.worktree
        if worktree is None or tool not in tools.WRITERS:
            return ""
        _, paths = real_paths(self.run.cwd, tools.written(tool, arguments, self.run.cwd))
        for path in map(Path, paths):
            is_named = any(map(path.is_relative_to, (worktree.path, *self.options.added_dirs)))
            if path.is_relative_to(worktree.checkout) and not (is_named or tools.is_plan_file(str(path))):
                own_path = Path(worktree.path, path.relative_to(worktree.checkout))
                return messages.not_in_the_checkout(str(path), str(own_path))
        return ""
