"""The summary as Markdown, plain text, JSON or Mermaid. In each, titles and messages stay text."""

import json
import re
from collections.abc import Callable, Iterator

from fleet_tui.core.advice import advise
from fleet_tui.core.authorship import FileWork
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import clean, listing, one_line
from fleet_tui.output import summary

SCHEMA = 1
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])")
_LINE_START = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)])(?=\s|[-=]|$)")
_COLOURS = {"done": "#2da44e", "running": "#0969da", "needs you": "#bf8700", "waiting": "#8c959f", "ready": "#8c959f"}


def _escaped(text: str) -> str:
    return _LINE_START.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{clean(text)}\n{fence}"


def _sections(run: Run, text: Callable[[str], str]) -> Iterator[tuple[str, list[str]]]:
    """The lists that the Markdown and the plain summary share."""
    yield (
        "Not done",
        [text(f"{todo} ({state}): {why}".removesuffix(": ")) for todo, state, why in summary.unfinished(run)],
    )
    yield (
        "Problems",
        [f"{p.kind}{text(f', {p.todo}') if p.todo else ''}: {text(p.message)}" for p in facts(run).causes],
    )
    yield "Advice", list(map(text, _advice(run)))
    yield "Checks", [text(f"{todo}: {command}: {how}") for todo, command, how in summary.todo_checks(run)]
    heading, files = summary.changes(run)
    yield (
        heading,
        [summary.nothing_changed(run)] * bool(not files and run.carrying_out)
        + [text(f.path) + (f" +{f.added} −{f.removed}" if f.added or f.removed else "") for f in files],
    )
    others = {
        owner: files for owner, files in facts(run).work.items() if owner not in run.plan.todos and run.history.scope
    }
    yield (
        "Changes of no todo",
        [text(f"{owner}: {listing((f.path for f in files), 20)}") for owner, files in others.items()],
    )
    yield "Notes", list(map(text, summary.notes(run)))


def as_markdown(run: Run) -> str:
    known = facts(run)
    parts = [f"# {_escaped(run.heading or run.id)}", f"**{known.headline}**", _escaped(known.stop_reason)]
    parts.append(summary.totals(run))
    if closing := summary.closing_words(run):
        parts += ["## The parent's closing words", _fenced(closing)]
    if lines := summary.lines(run):
        cells = [(n.id, n.title, n.state, n.workers, n.time, n.tokens, listing(n.files, 12)) for n in lines]
        rows = ["| todo | title | state | worker | time | tokens | files |", "| --- " * 7 + "|"]
        parts.append("\n".join(rows + [f"| {' | '.join(map(_escaped, row))} |" for row in cells]))
    if run.check:
        how, output = summary.check_result(run)
        parts += ["## Check", f"{_escaped(run.check.command)} **{how}**", output and _fenced(output)]
    for heading, items in _sections(run, _escaped):
        parts += [f"## {heading}", "\n".join(f"- {item}" for item in items)] if items else []
    return "\n\n".join(filter(None, parts))


def as_text(run: Run) -> str:
    known = facts(run)
    out = [one_line(run.heading or run.id), known.headline, known.stop_reason, summary.totals(run)]
    todos = []
    for n in summary.lines(run):
        cost = [n.workers and f"worker {n.workers}", n.time, n.tokens and f"{n.tokens} tokens", listing(n.files, 12)]
        todos.append(one_line(f"{n.id} ({n.state}): {'; '.join(filter(None, [n.title, *cost]))}"))
    how, output = summary.check_result(run)
    check = [one_line(f"{run.check.command} {how}"), *clean(output).splitlines()] if run.check else []
    closing = clean(summary.closing_words(run)).splitlines()
    for heading, items in [
        ("The parent's closing words", closing),
        ("Todos", todos),
        ("Check", check),
        *_sections(run, one_line),
    ]:
        out += [f"\n{heading}", *(f"  {item}" for item in items)] if items else []
    return "\n".join(filter(None, out))


def _check_of(run: Run, todo: str) -> dict[str, object] | None:
    commands, check = facts(run).commands_of(todo), run.checks.get(todo) or TodoCheck()
    command = check.command if check.exit_code else " && ".join(commands)
    state = (check.state or "not run").replace(" ", "_")
    return {"command": command, "exit_code": check.exit_code, "runs": check.runs, "state": state} if commands else None


def _advice(run: Run) -> list[str]:
    return [advice.sentence for advice in advise(run.plan, run.cap)] if run.tasks else []


def _file(work: FileWork) -> dict[str, object]:
    return {"path": work.path, "added": work.added, "removed": work.removed, "shared_with": work.shared_with}


def as_json(run: Run) -> str:
    known = facts(run)
    todos = [
        {
            "id": todo.id,
            "title": todo.title,
            "status": todo.status,
            "depends_on": sorted(run.plan.graph.needs[todo.id]),
            "workers": [worker.id for worker in known.attempts.get(todo.id, ()) if worker.link.certain],
            "state": known.state(todo.id),
            "why": known.why(todo.id),
            "check": _check_of(run, todo.id),
            "changes": [_file(one) for one in known.work.get(todo.id, ())],
        }
        for todo in run.plan.todos.values()
    ]
    workers = [
        {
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
        for worker in run.workers.values()
    ]
    session = {
        "id": run.id,
        "title": run.title or run.heading,
        "outcome": known.outcome,
        "headline": known.headline,
        "tokens": known.tokens,
        "credits": known.credits,
        "premium_requests": None if run.premium_requests is None else round(run.premium_requests, 2),
        "summary": summary.closing_words(run) or None,
    }
    report = {
        "schema": SCHEMA,
        "session": session,
        "todos": todos,
        "workers": workers,
        "problems": [
            {"kind": p.kind, "todo": p.todo, "worker": p.worker, "message": p.message} for p in known.problems
        ],
        "check": run.check and {"command": run.check.command, "exit_code": run.check.exit_code},
        "changes": [{"path": f.path, "added": f.added, "removed": f.removed} for f in summary.changes(run)[1]],
        "other_changes": [
            {"by": owner, **_file(one)}
            for owner, files in known.work.items()
            if owner not in run.plan.todos
            for one in files
        ],
        "branch": run.branch
        and {"name": run.branch.name, "commits": run.branch.commits, "remarks": run.branch.remarks},
        "advice": _advice(run),
        "notes": run.notices,
        "damaged_lines": run.damaged_lines,
    }
    return json.dumps(report, indent=2)


def as_mermaid(run: Run) -> str:
    def label(text: str, most: int = 120) -> str:
        return re.sub(r"[^\w ,.:/()-]|\b_|_\b", lambda match: f"#{ord(match[0])};", one_line(text, most))

    known, graph = facts(run), run.plan.graph
    missing = list(dict.fromkeys(needed for _, needed in graph.missing))
    node = {todo: f"t{number}" for number, todo in enumerate([*graph.ids, *missing])}
    states = {todo: known.state(todo) for todo in graph.ids}
    out = [f'{node[t.id]}["{label(f"{t.id}: {t.title}")} ({states[t.id]})"]' for t in run.plan.todos.values()]
    out += [f'{node[todo]}["{label(todo)} (missing)"]' for todo in missing]
    out += [f"{node[needed]} --> {node[todo]}" for todo, needs in graph.needs.items() for needed in needs]
    out += [
        f"style {node[todo]} stroke:{_COLOURS.get(states.get(todo, ''), '#cf222e')},stroke-width:2px" for todo in node
    ]
    if run.tasks:
        out += [f"%% {label(line, 400)}" for line in (*(p.message for p in known.causes), *_advice(run), *run.notices)]
    return "\n    ".join(["flowchart LR", *out])


FORMATS = {"md": as_markdown, "json": as_json, "mermaid": as_mermaid}
