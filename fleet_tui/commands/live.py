"""What `run`, `resume` and `demo` share: options from the flags, and a live session with or without a screen."""

import gc
import os
import re
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fleet_tui.commands.settings import Settings
from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.session.background.source import BackgroundSource
from fleet_tui.session.background.wire import NOT_ON_WINDOWS
from fleet_tui.session.options import Options, plugin_folder, provider, rules
from fleet_tui.session.paths import expanded
from fleet_tui.session.session import Session
from fleet_tui.ui.look import Look

if TYPE_CHECKING:
    from fleet_tui.session.live.source import LiveSource


def runtime_options(arguments: Namespace, chosen: Settings, env: Mapping[str, str]) -> Options:
    connect = getattr(arguments, "connect", "")
    address = re.fullmatch(r"[^\s/@]+:(\d{1,5})", connect)
    if connect and not (address and 0 < int(address[1]) < 65536):
        raise BadInput("--connect takes HOST:PORT, as in 127.0.0.1:7345.")
    provider(env)
    runtime = arguments.runtime or os.environ.get("COPILOT_CLI_PATH", "")
    return Options("", env, model=chosen.model, runtime=runtime, connect=connect)


def _folder(flag: str, base: Path, name: str) -> str:
    if not (folder := base / expanded(name)).is_dir():
        raise BadInput(f"{flag}: {name} is not a folder.")
    return str(folder.resolve())


def _tasks(arguments: Namespace) -> TaskFile | None:
    if getattr(arguments, "tasks", None) is None:
        if any(getattr(arguments, flag, None) for flag in ("tick", "tag", "only")):
            raise BadInput("--only, --tick and --tag go with --tasks FILE.")
        return None
    if getattr(arguments, "fleet", False):
        raise BadInput("--fleet has the agent make the todos, so it does not go with --tasks. Use --approve.")
    from fleet_tui.commands import task_files  # only runs with a task file pay for its parser

    tasks = task_files.load(arguments.tasks, arguments)
    task_files.refuse_faults(arguments.tasks, tasks)
    if arguments.tick and tasks.why_no_ticks:
        raise BadInput(f"--tick does not go with {arguments.tasks}. {tasks.why_no_ticks}")
    return tasks


def _refuse_branch_flags_that_clash(arguments: Namespace, worktree: str | None) -> None:
    if worktree == "":
        raise BadInput("--worktree needs a name.")
    if worktree and (arguments.switch or arguments.commit not in ("", worktree)):
        raise BadInput("--worktree commits on a branch of its own, so it goes with neither --commit nor --switch.")
    if arguments.switch and not arguments.commit:
        raise BadInput("--switch goes with --commit BRANCH.")
    if getattr(arguments, "connect", "") and (arguments.commit or worktree):
        flag = "--worktree" if worktree else "--commit"
        raise BadInput(f"{flag} needs the repository on this machine, so it does not go with --connect.")
    worktree_may_follow = arguments.command == "resume" or not (arguments.plain or getattr(arguments, "detach", True))
    if worktree or worktree_may_follow:
        return
    if arguments.check_commits and not arguments.commit:
        raise BadInput("--check-commits goes with --commit BRANCH or --worktree NAME.")
    if getattr(arguments, "setup", ""):
        raise BadInput("--setup goes with --worktree NAME.")


def _ensure_the_branch_is_possible(cwd: str, arguments: Namespace) -> None:
    """Refuse before a screen opens. Only a run that asks for a branch pays for the imports."""
    if arguments.worktree:
        from fleet_tui.session.worktrees.making import planned

        planned(cwd, arguments.worktree)
    elif arguments.commit:
        from fleet_tui.session.branch.bases import ensure_possible

        ensure_possible(cwd, arguments.commit, switches=arguments.switch)


def options(arguments: Namespace, chosen: Settings, env: Mapping[str, str]) -> Options:
    detach = getattr(arguments, "detach", False)
    if detach and os.name != "posix":
        raise BadInput(NOT_ON_WINDOWS)
    if detach and (arguments.plain or arguments.connect):
        raise BadInput("--detach goes with neither --plain nor --connect.")
    if arguments.approve and not (arguments.plain or detach):
        raise BadInput("--approve goes with --plain or --detach. Otherwise you approve the plan yourself.")
    base = runtime_options(arguments, chosen, env)
    directory = getattr(arguments, "directory", None)
    worktree = getattr(arguments, "worktree", None)
    _refuse_branch_flags_that_clash(arguments, worktree)
    if base.connect:  # these paths are on the runtime's machine
        cwd = directory or ""
        added = tuple(arguments.add_dir)
        plugins = tuple(arguments.plugin_dir)
    else:
        cwd = _folder("-C", Path(), directory or ".")
        added = tuple(_folder("--add-dir", Path(cwd), name) for name in arguments.add_dir)
        plugins = tuple(plugin_folder(expanded(path)) for path in arguments.plugin_dir or chosen.plugin_dirs)
        if arguments.command == "run":  # A resume knows its folder only later.
            _ensure_the_branch_is_possible(cwd, arguments)
    has_screen = not (arguments.plain or detach)
    may_choose_a_worktree = arguments.command == "run" and has_screen and not (base.connect or arguments.commit)
    return replace(
        base,
        cwd=cwd,
        fleet=getattr(arguments, "fleet", False),
        agent=arguments.agent,
        effort=arguments.reasoning_effort,
        added_dirs=added,
        plugin_dirs=plugins,
        allow_all=arguments.allow_all,
        allowed=rules(arguments.allow_tool),
        denied=rules(arguments.deny_tool),
        max_credits=arguments.max_ai_credits,
        max_tokens=arguments.max_tokens,
        wait_minutes=arguments.wait_minutes,
        given=arguments.given,
        max_workers=arguments.max_workers,
        check=arguments.check,
        check_each=arguments.check_each,
        check_retries=arguments.check_retries,
        check_jobs=arguments.check_jobs,
        check_minutes=chosen.check_minutes,
        worker_model=arguments.worker_model,
        escalate=arguments.escalate,
        review=arguments.review or bool(arguments.review_model),
        review_model=arguments.review_model,
        max_worker_tokens=arguments.max_worker_tokens,
        max_worker_minutes=arguments.max_worker_minutes,
        wake_parent=chosen.wake_parent,
        tasks=_tasks(arguments),
        tick=getattr(arguments, "tick", False),
        commit=arguments.commit,
        check_commits=arguments.check_commits,
        switch=arguments.switch,
        worktree=worktree or "",
        wants_worktree=chosen.worktree and may_choose_a_worktree and not worktree,
        setup=getattr(arguments, "setup", ""),
        notify_command=chosen.notify_command,
        keep_running=chosen.keep_running,
        detached=detach,
        unattended=arguments.plain,
    )


def source_for(arguments: Namespace, options: Options) -> "LiveSource | BackgroundSource":
    """A fleet with a screen has a process of its own, unless its runtime is elsewhere already."""
    if not (arguments.plain or options.connect or os.name != "posix"):
        return BackgroundSource(options)
    from fleet_tui.session.live.source import LiveSource

    return LiveSource(options)


def carry_out(
    arguments: Namespace, source: "LiveSource | BackgroundSource", look: Look, goal: str = "", *, send: bool = True
) -> int:
    """With `send` off, the screen only proposes the goal."""
    starts_from_tasks = source.options.tasks and not source.options.resume
    if arguments.plain and (goal or starts_from_tasks) and not (arguments.approve or arguments.fleet):
        raise BadInput("--plain needs --approve ACTION or --fleet: nobody is there to approve the plan.")
    if arguments.plain:
        from fleet_tui.commands.plain import Unattended

        return Unattended(Session(source), goal, arguments.approve).carry_out()
    if isinstance(source, BackgroundSource) and source.options.detached:
        from fleet_tui.commands import detach

        return detach.carry_out(source, goal, arguments.approve)
    gc.disable()  # until the first screen is painted
    from fleet_tui.commands import sessions

    return sessions.show(source, look, goal, send=send)
