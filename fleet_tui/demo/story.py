"""The demo's story, read from story.toml: a small project, a plan for it, and what each worker does."""

import math
import time
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from fleet_tui.core.check_lines import with_check
from fleet_tui.demo.play import Conversation, Job, Play, Story, create, mark, shell
from fleet_tui.demo.server import Call, Reply

_SCRIPT = tomllib.loads((files("fleet_tui.demo") / "story.toml").read_text(encoding="utf-8"))
GOAL: str = _SCRIPT["goal"]
CHECK: str = _SCRIPT["check"]


def _reply(step: dict[str, Any], todo: str = "") -> Reply:
    calls = [Call("view", {"path": path}) for path in step.get("view", ())]
    if "grep" in step:
        calls.append(Call("grep", {"pattern": step["grep"]}))
    for path, text in step.get("create", {}).items():
        calls.append(create(path, text))
    if "edit" in step:
        calls.append(Call("edit", step["edit"]))
    if "run" in step:
        calls.append(shell(step["run"]))
    if "claim" in step:
        calls.append(mark("done", todo))
    return Reply(step.get("say", ""), tuple(calls), think=step.get("think", ""))


def _report(todo: dict[str, Any]) -> str:
    """Return the worker's last message, with a table of the files that it changed."""
    lines = [f"**Done.** {todo['report']}", "", "| file | change |", "| --- | --- |"]
    for step in todo["steps"]:
        lines += [f"| `{path}` | new |" for path in step.get("create", ())]
    for step in todo["steps"]:
        if "edit" in step:
            lines.append(f"| `{step['edit']['path']}` | edited |")
    return "\n".join(lines)


def _job(todo: dict[str, Any]) -> Job:
    steps = [_reply(step, todo["id"]) for step in todo["steps"]]
    steps.append(Reply("", (mark("done", todo["id"]),)))
    steps.append(Reply(_report(todo)))
    return Job(
        id=todo["id"],
        title=todo["title"],
        description=with_check(todo["description"], todo.get("check", "")),
        needs=tuple(todo.get("needs", ())),
        steps=tuple(steps),
        task={"name": todo["worker"]},
    )


STORY = Story(
    title=_SCRIPT["title"],
    plan=_SCRIPT["plan"],
    jobs=tuple(_job(todo) for todo in _SCRIPT["todos"]),
    afterthought=_job(_SCRIPT["afterthought"]),
    opening=tuple(_reply(step) for step in _SCRIPT["opening"]),
    rate=_SCRIPT["words_a_second"],
    closing=_SCRIPT["closing"],
)


class WithARateLimit:
    """Plays the story, and refuses every call for a few seconds once a certain todo's worker has begun."""

    def __init__(self) -> None:
        self._play = Play(STORY)
        self._limited_until: float | None = None

    def __call__(self, request: dict[str, Any]) -> Reply:
        limit = _SCRIPT["rate_limit"]
        if self._limited_until is None and Conversation(request).todo == limit["todo"]:
            self._limited_until = time.monotonic() + limit["seconds"]
        if self._limited_until and (seconds_left := self._limited_until - time.monotonic()) > 0:
            return Reply("The demo's model plays a rate limit.", status=429, retry_after=math.ceil(seconds_left))
        return self._play(request)


def lay_out(project: Path) -> None:
    """Write the project as it is before the work."""
    for name, text in _SCRIPT["project"].items():
        path = project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
