"""Writes the summary as Markdown, plain text, JSON or Mermaid. In each, titles and messages never act as markup."""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from fleet_tui.core.advice import advise
from fleet_tui.core.agents import Agent
from fleet_tui.core.authorship import FileWork
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Todo
from fleet_tui.core.problems import Problem
from fleet_tui.core.state import Run
from fleet_tui.core.text import clean, listing, one_line
from fleet_tui.output import branch_summary, summary
from fleet_tui.output.markup import escaped, fenced
from fleet_tui.output.pull_request import as_pull_request

SCHEMA = 1
MOST_FILES_OF_A_TODO = 12
_MERMAID_MARKUP = re.compile(r"[^\w ,.:/()-]|\b_|_\b")
_GREY = "#8c959f"
_COLOURS = {
    "done": "#2da44e",
    "running": "#0969da",
    "needs you": "#bf8700",
    "waiting": _GREY,
    "ready": _GREY,
    "dropped": _GREY,
}
_TROUBLE_COLOUR = "#cf222e"
_COLUMNS = ["todo", "title", "state", "worker", "time", "tokens", "files"]

Escape = Callable[[str], str]
"""Makes foreign text harmless in one format."""


class Section(NamedTuple):
    heading: str
    items: list[str]


def _shared_sections(run: Run, escape: Escape) -> list[Section]:
    """Return the lists that the Markdown and the plain summary both end with."""
    unfinished = [f"{todo.id} ({todo.state}): {todo.why}".removesuffix(": ") for todo in summary.unfinished(run)]
    checks = [f"{check.todo}: {check.command}: {check.how}" for check in summary.todo_checks(run)]
    return [
        Section("Not done", [escape(line) for line in unfinished]),
        Section("Dropped", [escape(line) for line in summary.dropped_todos(run)]),
        Section("Removed by an agent", [escape(line) for line in summary.removed_todos(run)]),
        Section("Problems", [_problem_item(problem, escape) for problem in facts(run).causes]),
        Section("Advice", [escape(sentence) for sentence in _advice(run)]),
        Section("Checks", [escape(line) for line in checks]),
        Section("Reviews", [escape(line) for line in summary.reviews(run)]),
        Section("Worth a look", [escape(line) for line in summary.worth_a_look(run)]),
        Section("Cost by model", [escape(line) for line in summary.cost_by_model(run)]),
        _changes_section(run, escape),
        Section("Changes of no todo", [escape(line) for line in _changes_of_no_todo(run)]),
        Section("Notes", [escape(note) for note in summary.notes(run)]),
    ]


def _problem_item(problem: Problem, escape: Escape) -> str:
    todo = escape(f", {problem.todo}") if problem.todo else ""
    return f"{problem.kind}{todo}: {escape(problem.message)}"


def _advice(run: Run) -> list[str]:
    if not run.tasks:
        return []
    return [advice.sentence for advice in advise(run.plan, run.cap)]


def _changes_section(run: Run, escape: Escape) -> Section:
    heading, files = summary.changes(run)
    if not files and run.carrying_out:
        return Section(heading, [summary.nothing_changed(run)])
    items = []
    for file in files[: summary.MOST_FILES]:
        item = escape(file.path)
        if file.added or file.removed:
            item += f" +{file.added} −{file.removed}"
        items.append(item)
    if rest := summary.other_files(files):
        items.append(rest)
    return Section(heading, items)


def _work_of_no_todo(run: Run) -> dict[str, list[FileWork]]:
    return {owner: files for owner, files in facts(run).work.items() if owner not in run.plan.todos}


def _changes_of_no_todo(run: Run) -> list[str]:
    if not run.history.scope:
        return []
    lines = []
    for owner, files in _work_of_no_todo(run).items():
        paths = [file.path for file in files]
        lines.append(f"{owner}: {listing(paths, 20)}")
    return lines


def as_markdown(run: Run) -> str:
    known = facts(run)
    paragraphs = [
        f"# {escaped(run.heading or run.id)}",
        f"**{known.headline}**",
        escaped(known.stop_reason),
        summary.totals(run),
    ]
    if closing_words := summary.closing_words(run):
        paragraphs += ["## The parent's closing words", fenced(closing_words)]
    if lines := summary.lines(run):
        paragraphs.append(_markdown_table(lines))
    if run.check:
        result = summary.check_result(run)
        paragraphs += ["## Check", f"{escaped(run.check.command)} **{result.how}**"]
        if result.output:
            paragraphs.append(fenced(result.output))
    branch = Section("The branch", [escaped(line) for line in branch_summary.about_the_branch(run)])
    for heading, items in [branch, *_shared_sections(run, escaped)]:
        if items:
            paragraphs.append(f"## {heading}")
            paragraphs.append("\n".join(f"- {item}" for item in items))
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


def _markdown_table(lines: list[summary.Line]) -> str:
    rows = [_COLUMNS, ["---"] * len(_COLUMNS)]
    for line in lines:
        files = listing(line.files, MOST_FILES_OF_A_TODO)
        cells = [line.id, line.title, line.state, line.workers, line.time, line.tokens, files]
        rows.append([escaped(cell) for cell in cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_text(run: Run) -> str:
    known = facts(run)
    lines = [one_line(run.heading or run.id), known.headline, known.stop_reason, summary.totals(run)]
    sections = [
        Section("The parent's closing words", clean(summary.closing_words(run)).splitlines()),
        Section("Todos", [_plain_todo(line) for line in summary.lines(run)]),
        Section("Check", _plain_check(run)),
        *_shared_sections(run, one_line),
    ]
    for heading, items in sections:
        if items:
            lines.append(f"\n{heading}")
            lines += [f"  {item}" for item in items]
    return "\n".join(line for line in lines if line)


def _plain_todo(line: summary.Line) -> str:
    parts = [
        line.title,
        f"worker {line.workers}" if line.workers else "",
        line.time,
        f"{line.tokens} tokens" if line.tokens else "",
        listing(line.files, MOST_FILES_OF_A_TODO),
    ]
    details = "; ".join(part for part in parts if part)
    return one_line(f"{line.id} ({line.state}): {details}")


def _plain_check(run: Run) -> list[str]:
    if run.check is None:
        return []
    result = summary.check_result(run)
    return [one_line(f"{run.check.command} {result.how}"), *clean(result.output).splitlines()]


def as_json(run: Run) -> str:
    changes = summary.changes(run).files
    report = {
        "schema": SCHEMA,
        "session": _json_session(run),
        "todos": [_json_todo(run, todo) for todo in run.plan.todos.values()],
        "removed_todos": [{"id": todo, "title": run.removed[todo].title} for todo in facts(run).removed_by_agents],
        "workers": [_json_worker(run, worker) for worker in run.workers.values()],
        "problems": [_json_problem(problem) for problem in facts(run).problems],
        "check": _json_check(run),
        "changes": [{"path": file.path, "added": file.added, "removed": file.removed} for file in changes],
        "other_changes": _json_other_changes(run),
        "branch": _json_branch(run),
        "advice": _advice(run),
        "notes": run.notices,
        "worth_a_look": summary.worth_a_look(run),
        "models": [{"model": model, **spent._asdict()} for model, spent in sorted(run.spent_by_model.items())],
        "damaged_lines": run.damaged_lines,
    }
    return json.dumps(report, indent=2)


def _json_session(run: Run) -> dict[str, object]:
    known = facts(run)
    return {
        "id": run.id,
        "title": run.title or run.heading,
        "outcome": known.outcome,
        "headline": known.headline,
        "tokens": known.tokens,
        "credits": known.credits,
        "premium_requests": None if run.premium_requests is None else round(run.premium_requests, 2),
        "summary": summary.closing_words(run) or None,
        "paused": run.pause.as_json() if run.pause else None,
        "worktree": run.worktree.path if run.worktree else None,
    }


def _json_todo(run: Run, todo: Todo) -> dict[str, object]:
    known = facts(run)
    return {
        "id": todo.id,
        "title": todo.title,
        "status": todo.status,
        "depends_on": sorted(run.plan.graph.needs[todo.id]),
        "workers": [worker.id for worker in known.attempts.get(todo.id, ()) if worker.link.certain],
        "state": known.state(todo.id),
        "why": known.why(todo.id),
        "check": _json_todo_check(run, todo.id),
        "review": _json_review(run, todo.id),
        "changes": [_json_file(file) for file in known.work.get(todo.id, ())],
    }


def _json_todo_check(run: Run, todo: str) -> dict[str, object] | None:
    commands = run.commands_of(todo)
    if not commands:
        return None
    check = run.checks.get(todo) or TodoCheck()
    state = run.check_state(todo) or "not run"
    exit_code = None if state == "not run" else check.exit_code
    return {
        "command": check.command if exit_code else " && ".join(commands),
        "commands": commands,
        "exit_code": exit_code,
        "expired": run.has_expired(todo),
        "runs": check.runs,
        "weakened": check.weakened_lines,
        "state": state.replace(" ", "_"),
    }


def _json_review(run: Run, todo: str) -> dict[str, object] | None:
    review = run.checks[todo].review if todo in run.checks else None
    if review is None or not review.rounds:
        return None
    return {"approved": bool(review.approved), "rounds": review.rounds, "findings": review.findings}


def _json_worker(run: Run, worker: Agent) -> dict[str, object]:
    return {
        "id": worker.id,
        "name": worker.name,
        "state": worker.state,
        "todos": worker.link.todos if worker.link.certain else [],
        "guessed_todos": [] if worker.link.certain else worker.link.todos,
        "tokens": worker.tokens,
        "files": list(worker.files),
        "type": worker.kind,
        "model": worker.model,
        "seconds": round(summary.duration(run, worker), 3),
    }


def _json_problem(problem: Problem) -> dict[str, object]:
    return {"kind": problem.kind, "todo": problem.todo, "worker": problem.worker, "message": problem.message}


def _json_check(run: Run) -> dict[str, object] | None:
    if run.check is None:
        return None
    return {"command": run.check.command, "exit_code": run.check.exit_code}


def _json_file(file: FileWork) -> dict[str, object]:
    return {
        "path": file.path,
        "added": file.added,
        "removed": file.removed,
        "shared_with": file.shared_with,
        "inferred": file.inferred,
    }


def _json_other_changes(run: Run) -> list[dict[str, object]]:
    changes = []
    for owner, files in _work_of_no_todo(run).items():
        changes += [{"by": owner, **_json_file(file)} for file in files]
    return changes


def _json_branch(run: Run) -> dict[str, object] | None:
    if run.branch is None:
        return None
    return {
        "name": run.branch.name,
        "commits": run.branch.commits,
        "remarks": run.branch.remarks,
        "tip": run.branch.tip,
        "checks": run.branch.verdict or None,
        "conflicts": run.outlook.conflicts if run.outlook else None,
        "left_out": [{"path": one.path, "reason": one.reason} for one in run.branch.left_out],
    }


def as_mermaid(run: Run) -> str:
    known = facts(run)
    graph = run.plan.graph
    missing = list(dict.fromkeys(needed for _, needed in graph.missing))
    nodes = {todo: f"t{number}" for number, todo in enumerate([*graph.ids, *missing])}
    states = {todo: known.state(todo) for todo in graph.ids}

    lines = ["flowchart LR"]
    for row in run.plan.todos.values():
        label = _mermaid_text(f"{row.id}: {row.title}")
        lines.append(f'{nodes[row.id]}["{label} ({states[row.id]})"]')
    for todo in missing:
        lines.append(f'{nodes[todo]}["{_mermaid_text(todo)} (missing)"]')
    for todo, needs in graph.needs.items():
        lines += [f"{nodes[needed]} --> {nodes[todo]}" for needed in needs]
    for todo, node in nodes.items():
        colour = _COLOURS.get(states.get(todo, "missing"), _TROUBLE_COLOUR)
        lines.append(f"style {node} stroke:{colour},stroke-width:2px")
    if run.tasks:
        problems = [problem.message for problem in known.causes]
        for comment in [*problems, *_advice(run), *run.notices]:
            lines.append(f"%% {_mermaid_text(comment, 400)}")
    return "\n    ".join(lines)


def _mermaid_text(text: str, limit: int = 120) -> str:
    """Put text on one line, with an entity code in place of whatever Mermaid would act on."""
    return _MERMAID_MARKUP.sub(lambda match: f"#{ord(match[0])};", one_line(text, limit))


FORMATS = {"md": as_markdown, "json": as_json, "mermaid": as_mermaid, "pr": as_pull_request}
