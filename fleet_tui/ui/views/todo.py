"""All that is known of one todo."""

from fleet_tui.core.checks import with_check
from fleet_tui.core.facts import facts
from fleet_tui.core.state import MOST_DEEDS, Agent, Run
from fleet_tui.core.text import one_line, revealed
from fleet_tui.core.tools import SHELLS
from fleet_tui.ui.rows import Block, Lines, Para, diff_lines, joined, para
from fleet_tui.ui.views import checks, marks
from fleet_tui.ui.views.log import tool_line
from fleet_tui.ui.views.markdown import markdown

MOST_NEIGHBOURS = 200


def _neighbours(run: Run, label: str, todos: list[str], whole: bool) -> list[Para]:
    def one(todo: str) -> tuple[tuple[str, str], ...]:
        if todo not in run.plan.todos:
            return ((f"{one_line(todo)} (missing)", "bad"),)
        state = facts(run).state(todo)
        return (
            (f"{marks.MARKS[state][0]}\u00a0", marks.MARKS[state][1]),
            (one_line(todo), ""),
            (f" ({state})" * whole, "dim"),
        )

    rows = [one(todo) for todo in todos[:MOST_NEIGHBOURS]]
    rows += [((f"{len(todos) - MOST_NEIGHBOURS} more", "dim"),)] * (len(todos) > MOST_NEIGHBOURS)
    rows = rows if whole or not rows else [joined(rows, "  ")]
    return [Para(row, marks.labelled("" if number else label)) for number, row in enumerate(rows)]


def _worker(run: Run, worker: Agent, now: float) -> Para:
    name = (one_line(worker.name), ""), ("" if worker.link.certain else " (a guess)", "warn")
    about = [((one_line(text), "dim"),) for text in (worker.kind, worker.model) if text]
    parts = [name, (marks.word(marks.agent_state(run, worker)),), marks.cost(run, worker, now), *about]
    return Para(joined(parts), marks.labelled("Worker"))


def _evidence(worker: Agent) -> list[Para]:
    """The last run of each command with which it verified its work."""
    found = dict.fromkeys(worker.evidence.values())
    rows = (
        (marks.glyph("ok" if one.passed else "failed"), (one.command, ""), (f"  {one.how}", "dim")) for one in found
    )
    return [Para(row, marks.labelled("" if number else "It ran")) for number, row in enumerate(rows)]


def summary(run: Run, todo_id: str, now: float, *, whole: bool) -> list[Block]:
    known, todo, graph = facts(run), run.plan.todos[todo_id], run.plan.graph
    why = known.why(todo_id) if run.carrying_out else ""
    troubles = [problem for problem in known.troubled.get(todo_id, ()) if problem.message != why]
    facts_of_it = [
        *([para(why, "warn" if todo_id in known.troubled else "", marks.labelled("Why"))] if why else []),
        *(para(problem.message, "bad", marks.labelled("Problem")) for problem in troubles if problem in known.causes),
        *checks.of_todo(run, todo_id),
        *(_worker(run, worker, now) for worker in known.attempts.get(todo_id, ())),
        *(one for worker in known.attempts.get(todo_id, [])[-1:] for one in _evidence(worker)),
        *_neighbours(run, "Waits for", graph.needs[todo_id], whole),
        *_neighbours(run, "Needed by", graph.needed_by[todo_id], whole),
    ]
    text = with_check(todo.description, "")
    description = Lines(revealed(text.removeprefix(f"{todo.title}\n").lstrip("\n")) or "No description.", "dim")
    title = Lines(revealed(todo.title), "bold")
    return [title, facts_of_it, description] if todo_id in known.troubled else [title, description, facts_of_it]


def rounds(run: Run) -> list[Block]:
    """The todos by when each can start at the earliest."""
    plan, by_round = run.plan, dict[int, list[Para]]()
    starts = plan.graph.shape.rounds
    for todo in sorted((todo for todo in plan.todos if todo in starts), key=starts.__getitem__):
        number = starts[todo]
        label = marks.labelled("" if number in by_round else f"Round {number + 1}")
        body = (one_line(todo), "bold"), (f"  {one_line(plan.todos[todo].title)}", "")
        by_round.setdefault(number, []).append(Para(body, label, tail=()))
    return [marks.section("What can run together"), *by_round.values()] if by_round else []


def attempt(worker: Agent, number: int, width: int) -> list[Block]:
    """What one worker was told, did and said."""
    entries = [worker.log[place] for place in sorted([*worker.deeds, *(one.place for one in worker.calls.values())])]
    commands = [tool_line(entry) for entry in entries if entry.tool in SHELLS]
    how = "Linked because" if worker.link.certain else "A guess:"
    blocks: list[Block] = [
        [*marks.section(f"Attempt {number}: {worker.name}"), para(f"{how} {worker.link.evidence}.", "dim")],
        Lines(worker.brief.prompt, head=[marks.BLANK, para("Prompt", "bold")]),
    ]
    if len(worker.deeds) == MOST_DEEDS:
        blocks.append([marks.BLANK, para(f"Its last {MOST_DEEDS} commands and writes follow; its log has all.", "dim")])
    if commands:
        blocks.append([marks.BLANK, para("Commands", "bold"), *commands])
    if worker.evidence:
        blocks.append([marks.BLANK, *_evidence(worker)])
    if worker.files:
        files = [para(f"{path}  +{added} −{removed}") for path, (added, removed) in worker.files.items()]
        blocks.append([marks.BLANK, para("Files", "bold"), *files])
    if worker.reply and worker.state != "running":
        blocks += [
            [marks.BLANK, para("Last words" if worker.error else "Report", "bold")],
            markdown(worker.reply, width),
        ]
    if worker.error:
        blocks.append(Lines(worker.error, "bad", head=[marks.BLANK, para("Error", "bold")]))
    return blocks + [diff_lines(e.diff, [marks.BLANK, para(e.text, "bold")]) for e in entries if e.diff]
