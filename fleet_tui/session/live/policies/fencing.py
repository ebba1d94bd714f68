"""Keeps the file tools out of the session's record and, from a worktree, out of the user's checkout.

That holds whatever has been allowed. A resume trusts the record for the commands of its checks.
"""

from pathlib import Path
from typing import Any

from fleet_tui.core import messages, tools
from fleet_tui.core.agents import Agent
from fleet_tui.session.changes.store import FOLDER
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.live.files import real_paths
from fleet_tui.session.live.policies.policy import Policy


class Fencing(Policy):
    async def before_call(self, agent: Agent, tool: str, arguments: dict[str, Any]) -> str:
        if tool not in tools.WRITERS or self.options.connect:
            return ""
        _, paths = real_paths(self.run.cwd, tools.written(tool, arguments, self.run.cwd))
        return next(filter(None, (self._refusal(Path(path)) for path in paths)), "")

    def _refusal(self, path: Path) -> str:
        home = sessions_home(self.options.env).resolve()
        if path.is_relative_to(home):
            inside = path.relative_to(home).parts[1:2]
            return messages.not_in_the_record(str(path)) if inside in (("events.jsonl",), (FOLDER,)) else ""
        worktree = self.run.worktree
        if worktree is None or not path.is_relative_to(worktree.checkout):
            return ""
        if any(map(path.is_relative_to, (worktree.path, *self.options.added_dirs))):
            return ""
        return messages.not_in_the_checkout(str(path), str(Path(worktree.path, path.relative_to(worktree.checkout))))
