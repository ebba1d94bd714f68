"""Gives a resumed session the flags of its last start that restrict or verify. What allows must be given again."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fleet_tui.core.errors import BadInput
from fleet_tui.core.secrets import MASK
from fleet_tui.core.text import one_line
from fleet_tui.session.options import Options, ids_in, rules

KEPT: dict[str, Callable[[str], Any]] = {
    "check": str,
    "check-each": str,
    "check-retries": int,
    "check-jobs": int,
    "max-ai-credits": float,
    "max-tokens": int,
    "max-workers": int,
    "max-worker-tokens": int,
    "max-worker-minutes": float,
    "wait-minutes": float,
    "commit": str,
    "review-model": str,
    "worker-model": str,
}
"""These flags hold unless they are given another value. Each has the function that reads its value."""


class Kept(NamedTuple):
    options: Options
    notices: list[str]


def with_kept(options: Options, recorded: list[str]) -> Kept:
    try:
        flags = [_name_and_value(flag) for flag in recorded]
        kept = replace(
            options,
            **_values(options, flags),
            denied=tuple(dict.fromkeys(rules(_denied(options, flags)) + options.denied)),
            review=options.review or ("review", "") in flags,
            check_commits=options.check_commits or ("check-commits", "") in flags,
        )
    except ValueError as error:
        raise BadInput(f"The flags in the session's record cannot be read: {one_line(str(error), 200)}") from error
    kept, notices = _with_task_file(kept, dict(flags))
    if added := [flag for flag in kept.masked_flags if flag not in options.masked_flags]:
        notices.append(one_line(f"These flags still hold: {' '.join(added)}"))
    return Kept(kept, notices)


def _name_and_value(flag: str) -> tuple[str, str]:
    name, *value = shlex.split(flag)
    return name.removeprefix("--"), "".join(value)


def _values(options: Options, flags: list[tuple[str, str]]) -> dict[str, Any]:
    values = {}
    for name, value in flags:
        if name not in KEPT or name in options.given:
            continue
        if MASK in value:
            raise BadInput(f"This session's --{name} held a secret, so it was not stored. Give it again.")
        field = "max_credits" if name == "max-ai-credits" else name.replace("-", "_")
        values[field] = KEPT[name](value)
    return values


def _denied(options: Options, flags: list[tuple[str, str]]) -> list[str]:
    patterns = [value for name, value in flags if name == "deny-tool"]
    for pattern in patterns:
        if MASK in pattern and f"--deny-tool {shlex.quote(pattern)}" not in options.masked_flags:
            raise BadInput(f"This session's --deny-tool {pattern} held a secret, so it was not stored. Give it again.")
    return [pattern for pattern in patterns if MASK not in pattern]


def _with_task_file(options: Options, flags: dict[str, str]) -> tuple[Options, list[str]]:
    if "tick" not in flags or "tasks" not in flags:
        return options, []
    given = options.tasks
    if given and given.path != flags["tasks"]:
        return replace(options, tick=not given.why_no_ticks), []
    from fleet_tui.session.task_file import load  # Only runs with a task file pay for its parser.

    # The session's todos are of the tag that it began with, wherever task-master has been switched to since.
    tag = given.tag if given and "tag" in options.given else flags.get("tag", "master")
    try:
        tasks = load(Path(flags["tasks"]), tag)
    except BadInput as error:
        return options, [f"The task file is no longer ticked. {error}"]
    # The session's todos are the part already. It is not chosen again, since its ids may have changed in the file.
    part = ids_in([flags.get("only", "")])
    return replace(options, tasks=tasks._replace(part=part), tick=True), []
