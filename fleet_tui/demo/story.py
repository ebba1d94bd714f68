"""The demo's story, read from story.toml: a small project, a plan for it, and what each worker does."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from fleet_tui.core.checks import with_check
from fleet_tui.demo.play import Job, Story, create, mark, shell
from fleet_tui.demo.server import Call, Reply

_TEXT = tomllib.loads((files("fleet_tui.demo") / "story.toml").read_text(encoding="utf-8"))
GOAL: str = _TEXT["goal"]
CHECK: str = _TEXT["check"]


def _reply(step: dict[str, Any], todo: str = "") -> Reply:
    calls = [Call("view", {"path": path}) for path in step.get("view", ())]
    calls += [Call("grep", {"pattern": step["grep"]})] if "grep" in step else []
    calls += [create(path, text) for path, text in step.get("create", {}).items()]
    calls += [Call("edit", step["edit"])] if "edit" in step else []
    calls += [shell(step["run"])] if "run" in step else []
    calls += [mark("done", todo)] * ("claim" in step)
    return Reply(step.get("say", ""), tuple(calls), think=step.get("think", ""))


def _report(todo: dict[str, Any]) -> str:
    rows = [f"| `{path}` | new |" for step in todo["steps"] for path in step.get("create", ())]
    rows += [f"| `{step['edit']['path']}` | edited |" for step in todo["steps"] if "edit" in step]
    return "\n".join([f"**Done.** {todo['report']}\n", "| file | change |", "| --- | --- |", *rows])


def _job(todo: dict[str, Any]) -> Job:
    steps = (
        *(_reply(step, todo["id"]) for step in todo["steps"]),
        Reply("", (mark("done", todo["id"]),)),
        Reply(_report(todo)),
    )
    needs = tuple(todo.get("needs", ()))
    return Job(
        todo["id"],
        todo["title"],
        with_check(todo["description"], todo.get("check", "")),
        needs,
        steps,
        {"name": todo["worker"]},
    )


STORY = Story(
    _TEXT["title"],
    _TEXT["plan"],
    tuple(map(_job, _TEXT["todos"])),
    _job(_TEXT["afterthought"]),
    tuple(map(_reply, _TEXT["opening"])),
    _TEXT["words_a_second"],
    _TEXT["closing"],
)


def lay_out(project: Path) -> None:
    """Write the project as it is before the work."""
    for name, text in _TEXT["project"].items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")
