"""Everything that the product says to the agent on the user's behalf."""

from collections.abc import Iterable
from typing import NamedTuple

from fleet_tui.core.change import Change, text_diff
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.state import Check, Run
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.text import joined, listing, terminal_output

CARRY_OUT = "Plan approved. Carry out the saved plan. Its todos are in the todos table; leave those that are done."
CONTINUE = "Continue with the todos that are not done. Leave those that are done as they are."
CONTINUE_PLANNING = "Continue with the plan."
ONLY_SAVE = "The plan is saved without automatic execution: do not start the work."
DENIED = "The user denied this. Do not try it another way; continue without it, or say that you are blocked."
NAME_WORKERS = "When you start a sub-agent for a todo, set its `name` to that todo's id, and give the id in its prompt."
GIVE_CHECKS = (
    "When you write todos, end each one's description with a line of the form Check: `COMMAND` wherever you can: one "
    "quick, narrow shell command that fails until that todo is really done. It runs when the todo is marked done."
)
OURS = "[fleet-tui] "
"""Before what a hook or the waker tells an agent, which the record shows as a message of the user's."""
CHECK_STOPPED = "The todo's check was stopped, so it cannot be marked done now. Leave it as it is."
NO_USER = "No user is present to answer. Decide for yourself, and say what you assumed."


class Comment(NamedTuple):
    about: str
    """The block of the plan, or the id of the todo."""
    text: str
    todo_title: str | None = None
    """None for a comment on the plan's text."""


class LineComment(NamedTuple):
    todos: tuple[str, ...]
    path: str
    line: int
    quoted: str
    """The diff's line, with its sign."""
    text: str


REVIEWED = "I reviewed the changes."


def reopen(comments: Iterable[LineComment]) -> str:
    def one(comment: LineComment) -> str:
        about = f"Todo {listing(comment.todos, 20)}, " * bool(comment.todos)
        return f"{about}{comment.path}, line {comment.line}:\n> {comment.quoted[:500]}\n{comment.text}"

    ask = (
        f"{REVIEWED} I have set the todos named below back to pending. Have each one's comments dealt "
        "with, passing on the file, the line and the text, and then mark it done again."
    )
    return joined(ask, *map(one, comments))


def given_plan(tasks: TaskFile, *, ticks: bool) -> str:
    """The parent's own prompt does not hold plan.md."""
    text = tasks.text if len(tasks.text) <= 60_000 else f"{tasks.text[:60_000]}\n[The rest is in the file.]"
    return joined(
        f"The plan comes from my task file, {tasks.path}. Its tasks and dependencies are in the tables already.",
        "Leave that file's boxes alone: they are ticked for you." * ticks,
        "Beside it are these design documents; pass on the ones that a todo needs:\n" * bool(tasks.documents)
        + "\n".join(tasks.documents),
        f"The plan:\n\n{text}",
    )


PARALLELISE = (
    "These todos run one after another. Propose which can run in parallel: change todo_deps only where two todos share "
    "no files and neither needs the other's result, keep every id, and then put the plan forward for my review."
)


def took_back(todo: str, paths: Iterable[str]) -> str:
    return f"I took the changes of the todo `{todo}` out of {listing(paths, 20)}. Do not redo it unless I ask you to."


def restored(todo: str) -> str:
    return f"I restored the changes of the todo `{todo}`, which I had taken back."


PUT_BACK = (
    "I restored edits that a git command had wiped. Do not stash, reset or clean: other workers share this folder."
)


def edits(run: Run) -> str:
    """How the plan and its todos differ from what the agent last put forward."""
    if not run.revisions:
        return ""
    parts = []
    if diff := text_diff(run.revisions[-1].text, run.plan_text):
        parts.append(f"I edited plan.md myself. Keep these changes:\n{diff}")
    if change := Change.between(run.revisions[-1].plan, run.plan):
        parts.append(todos_edited(change))
    return "\n\n".join(parts)


def todos_edited(change: Change) -> str:
    return "I edited the todos myself. The tables already hold these changes:\n" + "\n".join(change.lines())


def review(feedback: str, comments: Iterable[Comment]) -> str:
    parts = [feedback.strip()]
    for comment in comments:
        if comment.todo_title is None:
            quoted = "\n".join(f"> {line}" for line in comment.about.splitlines())
            parts.append(f"On this part of the plan:\n{quoted}\n{comment.text}")
        else:
            parts.append(f"On the todo {comment.about} ({comment.todo_title}):\n{comment.text}")
    return joined(*parts)


def retry(todo: str, why: str, note: str) -> str:
    return joined(
        f"Retry the todo `{todo}`: I have set it back to pending. Start a new worker for it, then do the rest.",
        why and f"What went wrong: {why}",
        note and f"Pass this note on to the worker: {note}",
    )


def reconcile(check: Check) -> str:
    output = terminal_output(check.output)[-6000:]
    return (
        f"The check `{check.command}` failed with exit code {check.exit_code} after the work was done. "
        f"Find what does not fit together, fix it, and run the check again. Its output ends:\n\n{output}"
    )


def _output_of(check: TodoCheck) -> str:
    return f"Its output ends:\n\n{output}" if (output := terminal_output(check.output)[-4000:]) else ""


def sent_back(todo: str, check: TodoCheck, neighbours: dict[str, list[str]]) -> str:
    others = "; ".join(
        f"{name} ({listing(files, 8) or 'by shell commands'})" for name, files in sorted(neighbours.items())
    )
    return joined(
        f"{todo} is not done: its check {check.how}",
        _output_of(check),
        others and f"Other workers are changing files in this folder now: {others}. Leave those to them.",
        "Fix the cause, then mark the todo done again. You cannot change the check.",
    )


def gave_up(todo: str, check: TodoCheck) -> str:
    return joined(
        f"{todo} is NOT done, and is now blocked: its check {check.how}",
        _output_of(check),
        "Do not mark it done, and do not start the todos that depend on it.",
    )


def with_truth(truth: str, reply: str) -> str:
    return joined(OURS + truth, reply and f"The worker itself said:\n{reply}")


def must_wait(todo: str, unchecked: list[str]) -> str:
    return f"{todo} cannot start or finish yet: the check of {listing(unchecked)} has not passed. Nothing was changed."


def cannot_delete(todos: list[str]) -> str:
    return f"A worker cannot delete {listing(todos)}, which has a check. Nothing was changed."


def now_ready(todos: list[str]) -> str:
    return f"Ready now: {listing(todos, 40)}. Start workers for them; the others are still running."


def fix_failures(run: Run, todos: list[str]) -> str:
    """The failed `--check`, and the checks of these todos."""

    def one(todo: str, check: TodoCheck) -> str:
        since = f" It had passed; since then {listing(check.blamed, 20)} changed files." * bool(check.blamed)
        return joined(f"The check of the todo `{todo}`, {check.how}.{since}", _output_of(check))

    whole = reconcile(run.check) if run.check and run.check.failed else ""
    ask = "Find the cause and fix it, without undoing other work. Then mark any blocked todo done." * bool(todos)
    return joined(whole, *(one(todo, run.checks[todo]) for todo in todos), ask)


def worker_cap(count: int) -> str:
    return f"Run at most {count} sub-agents at once. More are refused, not queued; start the rest as others finish."
