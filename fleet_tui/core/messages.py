"""Everything that the product says to the agent on the user's behalf."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fleet_tui.core.change import Change, text_diff
from fleet_tui.core.checks import CommandResult, Result
from fleet_tui.core.edits import LineComment
from fleet_tui.core.records import Check
from fleet_tui.core.reviews import ReviewResult
from fleet_tui.core.state import Run
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.core.text import joined, listing, quoted, terminal_output

LONGEST_PLAN = 60_000
LONGEST_PATCH = 12_000
CARRY_OUT = "Plan approved. Carry out the saved plan. Its todos are in the todos table; leave those that are done."
FROM_A_FILE = "The plan comes from my task file, "
CONTINUE = "Continue with the todos that are not done. Leave those that are done as they are."
CONTINUE_PLANNING = "Continue with the plan."
ONLY_SAVE = "The plan is saved without automatic execution: do not start the work."
_DO_WITHOUT = "Do not try it another way; continue without it, or say that you are blocked."
DENIED = f"The user denied this. {_DO_WITHOUT}"
DENIED_UNATTENDED = f"This was not allowed in advance, and nobody is there to ask. {_DO_WITHOUT}"
NAME_WORKERS = "When you start a sub-agent for a todo, set its `name` to that todo's id, and give the id in its prompt."
GIVE_CHECKS = (
    "When you write todos, end each one's description with a line of the form Check: `COMMAND` wherever you can: one "
    "quick, narrow shell command that fails until that todo is really done. It runs when the todo is marked done."
)
OURS = "[fleet-tui] "
"""It stands before what a hook or a waking tells an agent, which the record shows as a message of the user's."""
CHECK_STOPPED = "The todo's check was stopped, so it cannot be marked done now. Leave it as it is."
CALL_STOPPED = "The work is being stopped, so this call was not made."
OVER_BUDGET = "You have been stopped at your budget."
REPEATING = "times in a row, and it has failed in the same way each time."
REPORT_AGAIN = "Then end your turn with your whole report again."
STALE = "Since you read it,"
ON_A_BLOCK = "On this part of the plan:\n"
ON_A_TODO = "On the todo "
NO_USER = "No user is present to answer. Decide for yourself, and say what you assumed."


class Comment(NamedTuple):
    about: str
    """This is the block of the plan, or the id of the todo."""
    text: str
    todo_title: str | None = None
    """It is None for a comment on the plan's text."""


REVIEWED = "I reviewed the changes."


def reopen(comments: Iterable[LineComment]) -> str:
    ask = (
        f"{REVIEWED} I have set the todos named below back to pending. Have each one's comments dealt "
        "with, passing on the file, the line and the text, and then mark it done again."
    )
    return joined(ask, *map(_line_comment, comments))


def _line_comment(comment: LineComment) -> str:
    place = f"{comment.path}, line {comment.line}"
    if comment.todos:
        place = f"Todo {listing(comment.todos, 20)}, {place}"
    return f"{place}:\n> {comment.quoted[:500]}\n{comment.text}"


def given_plan(tasks: TaskFile, *, ticks: bool) -> str:
    """The parent's own prompt does not hold plan.md, so this does."""
    parts = [tasks.title, f"{FROM_A_FILE}{tasks.path}. Its tasks and dependencies are in the tables already."]
    if len(tasks.plan.todos) < len(tasks.titles):
        parts.append("Only a part of its tasks is to be done now. Leave those that are not in the todos table.")
    if ticks:
        parts.append("Leave that file's boxes and statuses alone: they are set for you.")
    if tasks.documents:
        documents = "\n".join(tasks.documents)
        parts.append(f"Beside it are these design documents; pass on the ones that a todo needs:\n{documents}")
    text = tasks.text
    if len(text) > LONGEST_PLAN:
        text = f"{text[:LONGEST_PLAN]}\n[The rest is in the file.]"
    return joined(*parts, f"The plan:\n\n{text}")


def goal_in(message: str) -> str:
    """Return what a first message asks for. Where it gives a task file's plan, that is the plan's title."""
    title, _, rest = message.partition("\n\n")
    return title if rest.startswith(FROM_A_FILE) else message


PARALLELISE = (
    "These todos run one after another. Propose which can run in parallel: change todo_deps only where two todos share "
    "no files and neither needs the other's result, keep every id, and then put the plan forward for my review."
)


def took_back(todo: str, paths: Iterable[str]) -> str:
    return f"I took the changes of the todo `{todo}` out of {listing(paths, 20)}. Do not redo it unless I ask you to."


def removal_orders(todo: str, paths: Iterable[str]) -> str:
    return (
        f"The user no longer wants what the todo `{todo}` did. Take it out of {listing(paths, 40)} by editing them. "
        "Keep all other changes, and keep them working. Do not use git to reset or revert anything. If a file was "
        "moved, move it back: never delete the only copy of a file that the todo did not write."
    )


def have_removed(todo: str, removal: str, patch: str) -> str:
    ask = (
        f"I have dropped the todo `{todo}`: leave it blocked. Its changes are mixed with others, so I added the todo "
        f"`{removal}`, which takes them out. Have that done."
    )
    if not patch:
        return ask
    if len(patch) > LONGEST_PATCH:
        patch = f"{patch[:LONGEST_PATCH]}\n[The rest is left out.]"
    return joined(ask, "Pass on what has to go. These were its changes:", patch)


def stays_dropped(todos: list[str]) -> str:
    return (
        f"The user took back {listing(todos, 20)}, and only they can bring that back. Nothing was changed.\n"
        "Leave it blocked. If they ask for similar work, give that a new todo."
    )


def go_on(dropped: list[str]) -> str:
    if not dropped:
        return CONTINUE
    return f"{CONTINUE} Leave {listing(dropped, 20)} too: I took that back."


def not_in_the_checkout(path: str, own_path: str) -> str:
    return f"{path} is in the user's own checkout, and was not changed. You work in a worktree: write {own_path}."


def not_in_the_record(path: str) -> str:
    return f"{path} is the session's own record, and was not changed."


def repeating(times: int) -> str:
    return (
        f"You have made this call {times} {REPEATING}\n"
        "Repeating it will not help. Change the call or its cause, or else say that you are blocked and why."
    )


def after_an_outage(todos: list[str], workers_without_todo: list[str]) -> str:
    parts = ["Model calls failed for a while, through no fault of the work."]
    if todos:
        parts.append(
            f"That ended the workers of {listing(todos, 40)}. Those todos are pending again: start new workers."
        )
    if workers_without_todo:
        parts.append(f"It ended {listing(workers_without_todo, 20)}: start that again if it is still needed.")
    return " ".join([*parts, "Go on where you left off, and leave what is done as it is."])


def left_ready(todos: list[str]) -> str:
    return f"No worker is running any more. Ready now: {listing(todos, 40)}. Start workers for them."


def restart_stalled(worker: str, todos: list[str]) -> str:
    stopped = f"I stopped the worker {worker}, because its model call had stalled."
    if not todos:
        return f"{stopped} Start it again if it is still needed."
    return f"{stopped} I have set {listing(todos, 20)} back to pending: start a new worker."


def restored(todo: str) -> str:
    return f"I restored the changes of the todo `{todo}`, which I had taken back."


PUT_BACK = (
    "I restored edits that had been wiped. Do not stash, reset, clean or delete what is not yours: others work here."
)


def edits(run: Run) -> str:
    """Say how the plan and its todos differ from what the agent last put forward."""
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
            parts.append(f"{ON_A_BLOCK}{quoted(comment.about)}\n{comment.text}")
        else:
            parts.append(f"{ON_A_TODO}{comment.about} ({comment.todo_title}):\n{comment.text}")
    return joined(*parts)


def retry(todo: str, why: str, note: str) -> str:
    parts = [f"Retry the todo `{todo}`: I have set it back to pending. Start a new worker for it, then do the rest."]
    if why:
        parts.append(f"What went wrong: {why}")
    if note:
        parts.append(f"Pass this note on to the worker: {note}")
    return joined(*parts)


def reconcile(check: Check) -> str:
    output = terminal_output(check.output)[-6000:]
    return (
        f"The check `{check.command}` failed with exit code {check.exit_code} after the work was done. "
        f"Find what does not fit together, fix it, and run the check again. Its output ends:\n\n{output}"
    )


def _output_of(result: CommandResult) -> str:
    output = terminal_output(result.output)[-4000:]
    return f"Its output ends:\n\n{output}" if output else ""


def _findings_of(result: ReviewResult) -> str:
    if result.approved is None:
        return f"its reviewer {result.how}"
    return f"its reviewer objects.\n{quoted(result.findings)}"


def sent_back(todo: str, result: Result, neighbours: Mapping[str, Iterable[str]], *, to_a_worker: bool) -> str:
    """The end of a worker's turn has its todo looked at again. The end of the parent's does not."""
    if isinstance(result, ReviewResult):
        ask = f"Fix that, or say why it is mistaken. {REPORT_AGAIN if to_a_worker else 'Then mark it done again.'}"
        return joined(f"{todo} is not done: {_findings_of(result)}", ask)
    parts = [f"{todo} is not done: its check {result.how}", _output_of(result)]
    others = [f"{name} ({listing(files, 8) or 'by shell commands'})" for name, files in sorted(neighbours.items())]
    if others:
        parts.append(f"Other workers are changing files in this folder now: {'; '.join(others)}. Leave those to them.")
    return joined(*parts, "Fix the cause, then mark the todo done again. You cannot change the check.")


def gave_up(todo: str, result: Result) -> str:
    if isinstance(result, ReviewResult):
        why = _findings_of(result)
    else:
        why = joined(f"its check {result.how}", _output_of(result))
    return joined(
        f"{todo} is NOT done, and is now blocked: {why}",
        "Do not mark it done, and do not start the todos that depend on it.",
    )


def escalated(todo: str) -> str:
    return f"{todo} is no longer blocked: it gets one more try, on another model. Start a new worker for it."


def until_the_report(todos: list[str]) -> str:
    return (
        f"{listing(todos)} is checked and reviewed when you end your turn.\n"
        "This call was not made, and need not be. Write your report now: the todo is marked done for you if it passes."
    )


def until_it_has_read(todos: list[str]) -> str:
    return (
        f"This call was not made. If your work needs no change, end your turn, and {listing(todos)} counts as marked "
        "done. Otherwise change it first, or mark the todo blocked."
    )


def postponed(todos: list[str]) -> str:
    return (
        f"The check of {listing(todos)} runs once the other calls of this reply have finished.\n"
        "This call was not made. The todo is marked done for you if its check passes, and you are told if it fails."
    )


def set_aside(todo: str, status: str) -> str:
    return f"{todo} cannot be marked done: somebody else has changed it, and it is now {status}. Leave it as it is."


def with_truth(truth: str, reply: str) -> str:
    if not reply:
        return OURS + truth
    return joined(OURS + truth, f"The worker itself said:\n{reply}")


def must_wait(todo: str, unchecked: list[str]) -> str:
    return f"{todo} cannot start or finish yet: the check of {listing(unchecked)} has not passed. Nothing was changed."


def cannot_remove(todos: list[str]) -> str:
    return (
        f"Only the user can delete {listing(todos)} or change its id, because it has a check. Nothing was changed.\n"
        "If it cannot be done or is not needed, mark it blocked and say why."
    )


def now_ready(todos: list[str]) -> str:
    return f"Ready now: {listing(todos, 40)}. Start workers for them; the others are still running."


def has_room_for(todos: list[str], cap: int) -> str:
    return f"There is room now for {listing(todos, 40)}, pending again: start that. At most {cap} workers run at once."


def fix_failures(run: Run, todos: list[str]) -> str:
    """Ask the parent to fix the failed `--check`, and the checks of these todos."""
    parts = []
    if run.check and run.check.failed:
        parts.append(reconcile(run.check))
    for todo in todos:
        check = run.checks[todo]
        result = check.result
        if lines := check.weakened_lines:
            parts.append(f"The check of the todo `{todo}` was weakened. Undo this:\n" + quoted("\n".join(lines)))
            continue
        if isinstance(result, ReviewResult):
            parts.append(f"The todo `{todo}` is not done: {_findings_of(result)}")
            continue
        failure = f"The check of the todo `{todo}`, {result.how}."
        if check.blamed:
            failure += f" It had passed; since then {listing(check.blamed, 20)} changed files."
        parts += [failure, _output_of(result)]
    if todos:
        parts.append("Find the cause and fix it, without undoing other work. Then mark any blocked todo done.")
    return joined(*parts)


def worker_cap(count: int) -> str:
    return f"Run at most {count} sub-agents at once. More are refused, not queued; start the rest as others finish."
