"""Carries the rules that name paths in the user's checkout over to a worktree."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fleet_tui.core.worktree import Worktree, paths_into
from fleet_tui.session.options import Rule
from fleet_tui.session.paths import expanded

_SANDBOX_RESTRICTIONS = ("deniedPaths", "readonlyPaths")


def _moved(worktree: Worktree, text: str) -> str:
    """Return a path or a command, with its paths into the checkout leading into the worktree instead."""
    path = expanded(text)
    if path.is_absolute() and not path.is_relative_to(worktree.checkout):
        real = Path(os.path.realpath(path))
        if real.is_relative_to(worktree.checkout):
            path = real
    if path.is_relative_to(worktree.checkout):
        text = str(path)
    return paths_into(worktree.checkout).sub(lambda _: worktree.path, text)


def moved_rules(worktree: Worktree | None, rules: Iterable[Rule]) -> list[Rule]:
    if worktree is None:
        return list(rules)
    return [rule._replace(argument=rule.argument and _moved(worktree, rule.argument)) for rule in rules]


def in_both_places(worktree: Worktree | None, rules: Iterable[Rule]) -> list[Rule]:
    """What is denied in the checkout stays denied there, and is denied in the worktree too."""
    rules = list(rules)
    return list(dict.fromkeys(rules + moved_rules(worktree, rules)))


def sandbox_for(worktree: Worktree | None, sandbox: dict[str, Any]) -> dict[str, Any]:
    policy = sandbox.get("userPolicy", {})
    filesystem = dict(policy.get("filesystem", {}))
    if worktree is None or not filesystem:
        return sandbox
    for name in _SANDBOX_RESTRICTIONS:
        if paths := filesystem.get(name):
            filesystem[name] = list(dict.fromkeys([*paths, *(_moved(worktree, path) for path in paths)]))
    return {**sandbox, "userPolicy": {**policy, "filesystem": filesystem}}
