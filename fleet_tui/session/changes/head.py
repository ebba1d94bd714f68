"""Notices when HEAD moves, and when git's hooks or the settings that run a command change."""

from typing import NamedTuple

from fleet_tui.core.text import listing
from fleet_tui.session.changes.git import current_branch, git, line, names
from fleet_tui.session.changes.guarded import GuardedGit

MOST_STEPS = 100


class Switch(NamedTuple):
    """HEAD went from one commit to another, other than by committing."""

    old: str
    new: str


class Move(NamedTuple):
    what: str
    """It continues a sentence that starts with who did it."""
    commit: str
    switched: dict[str, Switch]
    """Git itself has changed these files for it. Their paths are from the top."""


class HeadWatch:
    def __init__(self, guarded: GuardedGit) -> None:
        self._git = guarded
        self._commit, self._branch = self._where()
        self._powers = guarded.powers

    def _where(self) -> tuple[str, str]:
        """Return HEAD's commit and its branch. Either can be missing."""
        found = git(self._git.root, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--", ok=(0, 128))
        if found.returncode:
            return "", current_branch(self._git.root)
        commit, name, _ = line(found.stdout).split("\n")
        return commit, name.removeprefix("refs/heads/") if name != "HEAD" else ""

    def look(self) -> Move | None:
        """Return what has happened since the last look."""
        commit, branch = self._where()
        switches = self._switches(commit)
        happened = []
        if branch != self._branch:
            happened.append(f"switched to the branch {branch}" if branch else "detached HEAD")
        elif switches:
            happened.append(f"moved {branch or 'HEAD'} to {commit[:7]}")
        elif commit != self._commit:
            happened.append(f"committed {commit[:7]} on {branch or 'a detached HEAD'}")
        both = self._powers | self._git.powers
        if changed := [both[digest] for digest in self._powers.keys() ^ self._git.powers.keys()]:
            happened.append(f"changed {listing(sorted(set(changed)), 6)}")
        self._branch = branch
        self._commit = commit
        self._powers = self._git.powers
        if not happened:
            return None
        switched: dict[str, Switch] = {}
        for switch in reversed(switches):
            for path in self._differing(*switch):
                switched[path] = Switch(switched.get(path, switch).old, switch.new)
        return Move(", and ".join(happened), commit, switched)

    def _switches(self, commit: str) -> list[Switch]:
        """Return the switches since the last look, the latest first. The reflog tells them from commits."""
        if commit == self._commit or not commit:
            return []
        log = git(self._git.root, "log", "-g", f"-{MOST_STEPS}", "--no-show-signature", "--format=%H %gs", "HEAD")
        steps = [row.split(" ", 1) for row in log.stdout.decode(errors="replace").splitlines()]
        switches = []
        for position, (new, reason) in enumerate(steps):
            old = steps[position + 1][0] if position + 1 < len(steps) else self._commit
            if old and not reason.startswith("commit"):
                switches.append(Switch(old, new))
            if old == self._commit:
                return switches
        return [Switch(self._commit, commit)] if self._commit else []

    def _differing(self, old: str, new: str) -> list[str]:
        return names(self._git.call("diff-tree", "-r", "--name-only", "--no-renames", "-z", old, new).stdout)
