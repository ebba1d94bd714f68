"""All that is known of one todo."""

from collections.abc import Iterator

from fleet_tui.core.agents import MOST_ACTIONS, Agent
from fleet_tui.core.check_lines import with_check
from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Todo
from fleet_tui.core.state import Run
from fleet_tui.core.text import one_line, revealed
from fleet_tui.core.tools import SHELLS
from fleet_tui.ui.rows import Block, Lines, Para, Row, diff_lines, joined, para, phrase, text_of
from fleet_tui.ui.views import checks, marks
from fleet_tui.ui.views.inline import inline
from fleet_tui.ui.views.log import tool_line
from fleet_tui.ui.views.markdown import markdown

MOST_NEIGHBOURS = 200
MOST_IN_A_PANE = 2000


def _description(todo: Todo) -> str:
    """Return the description without the title and the check, which are shown apart."""
    return with_check(todo.description, "").removeprefix(f"{todo.title}\n").lstrip("\n")


def task_of(run: Run, agent: Agent) -> Iterator[Para]:
    """Yield the title and the description of each todo that is known to be the agent's."""
    if not agent.link.certain:
        return
    for todo_id in agent.link.todos:
        if todo := run.plan.todos.get(todo_id):
            yield para(revealed(one_line(todo.title)), "dim bold")
            for text in _description(todo)[:MOST_IN_A_PANE].split("\n"):
                if text.strip():
                    yield para(text_of(inline(text)), "dim")


def summary(run: Run, todo_id: str, now: float, *, whole: bool) -> list[Block]:
    """Describe a todo. If it has a problem, its details come before its description."""
    todo = run.plan.todos[todo_id]
    title = Lines(revealed(todo.title), "bold")
    description = Lines(revealed(_description(todo)) or "No description.", "dim")
    details = _details(run, todo_id, now, whole)
    if todo_id in facts(run).troubled:
        return [title, details, description]
    return [title, description, details]


def _details(run: Run, todo: str, now: float, whole: bool) -> list[Para]:
    workers = facts(run).attempts.get(todo, [])
    paras = _reasons(run, todo)
    paras += checks.of_todo(run, todo)
    paras += [_worker(run, worker, now) for worker in workers]
    if workers:
        paras += _evidence(workers[-1])
    paras += _neighbours(run, "Waits for", run.plan.graph.needs[todo], whole)
    paras += _neighbours(run, "Needed by", run.plan.graph.needed_by[todo], whole)
    return paras


def why_row(run: Run, todo: str, tone: str = "") -> Row:
    """Say why the todo does not run. A command that waits to be allowed keeps every one of its marks."""
    why = one_line(facts(run).why(todo))
    return phrase(why, tone) if facts(run).state(todo) == "needs you" else inline(why, tone)


def _reasons(run: Run, todo: str) -> list[Para]:
    """Say why the todo is not running, and name its other problems."""
    known = facts(run)
    problems = known.troubled.get(todo, [])
    why = known.why(todo) if run.carrying_out else ""
    paras = []
    if why:
        tone = "warn" if problems else ""
        paras.append(Para(why_row(run, todo, tone), marks.labelled("Why")))
    for problem in problems:
        if problem.message != why and problem in known.causes:
            paras.append(Para(inline(one_line(problem.message), "bad"), marks.labelled("Problem")))
    return paras


def _under_one_label(label: str, rows: list[Row]) -> list[Para]:
    """Put the label before the first row, and indent the others as far."""
    paras = []
    for row in rows:
        paras.append(Para(row, marks.labelled(label)))
        label = ""
    return paras


def _neighbours(run: Run, label: str, todos: list[str], whole: bool) -> list[Para]:
    """List the todos: each on a row with its state if `whole`, or else all in one paragraph."""
    if not todos:
        return []
    rows = [_neighbour(run, todo, whole) for todo in todos[:MOST_NEIGHBOURS]]
    if len(todos) > MOST_NEIGHBOURS:
        rows.append(phrase(f"{len(todos) - MOST_NEIGHBOURS} more", "dim"))
    if not whole:
        rows = [joined(rows, "  ")]
    return _under_one_label(label, rows)


def _neighbour(run: Run, todo: str, whole: bool) -> Row:
    if todo not in run.plan.todos:
        return phrase(f"{one_line(todo)} (missing)", "bad")
    state = facts(run).state(todo)
    sign, tone = marks.MARKS[state]
    row = (f"{sign}\N{NO-BREAK SPACE}", tone), (one_line(todo), "")
    if whole:
        return *row, (f" ({state})", "dim")
    return row


def _worker(run: Run, worker: Agent, now: float) -> Para:
    name: Row = ((one_line(worker.name), ""),)
    if not worker.link.certain:
        name += phrase(" (a guess)", "warn")
    parts = [
        name,
        (marks.word(marks.agent_state(run, worker)),),
        marks.cost(run, worker, now),
        phrase(one_line(worker.kind), "dim"),
        phrase(one_line(worker.model), "dim"),
    ]
    return Para(joined(parts), marks.labelled("Worker"))


def _evidence(worker: Agent) -> list[Para]:
    """List the last run of each command with which the worker verified its work."""
    rows: list[Row] = []
    for evidence in dict.fromkeys(worker.evidence.values()):
        state = "ok" if evidence.passed else "failed"
        rows.append((marks.glyph(state), (evidence.command, ""), (f"  {evidence.how}", "dim")))
    return _under_one_label("It ran", rows)


def rounds(run: Run) -> list[Block]:
    """Group the todos by when each can start at the earliest."""
    plan = facts(run).shown_plan
    round_of = plan.graph.shape.rounds
    startable = [todo for todo in plan.todos if todo in round_of]
    if not startable:
        return []
    by_round: dict[int, list[Para]] = {}
    for todo in sorted(startable, key=lambda todo: round_of[todo]):
        number = round_of[todo]
        label = "" if number in by_round else f"Round {number + 1}"
        body = (one_line(todo), "bold"), (f"  {one_line(plan.todos[todo].title)}", "")
        by_round.setdefault(number, []).append(Para(body, marks.labelled(label), tail=()))
    return [marks.section("What can run together"), *by_round.values()]


def _subheading(text: str) -> list[Para]:
    return [marks.BLANK, para(text, "bold")]


def attempt(worker: Agent, number: int, width: int) -> list[Block]:
    """Show what one worker was told, what it did and what it said."""
    open_places = [call.place for call in worker.calls.values()]
    entries = [worker.log[place] for place in sorted([*worker.actions, *open_places])]
    commands = [tool_line(entry) for entry in entries if entry.tool in SHELLS]
    certainty = "Linked because" if worker.link.certain else "A guess:"
    blocks: list[Block] = [
        [*marks.section(f"Attempt {number}: {worker.name}"), para(f"{certainty} {worker.link.evidence}.", "dim")],
        Lines(worker.brief.prompt, head=_subheading("Prompt")),
    ]
    if worker.briefing:
        blocks.append(Lines(worker.briefing, head=_subheading("Brief from fleet-tui")))
    if len(worker.actions) == MOST_ACTIONS:
        blocks.append(
            [marks.BLANK, para(f"Its last {MOST_ACTIONS} commands and writes follow; its log has all.", "dim")]
        )
    if commands:
        blocks.append(_subheading("Commands") + commands)
    if worker.evidence:
        blocks.append([marks.BLANK, *_evidence(worker)])
    if worker.files:
        files = [para(f"{path}  +{added} −{removed}") for path, (added, removed) in worker.files.items()]
        blocks.append(_subheading("Files") + files)
    if worker.reply and worker.state != "running":
        blocks.append(_subheading("Last words" if worker.error else "Report"))
        blocks.append(markdown(worker.reply, width))
    if worker.error:
        blocks.append(Lines(worker.error, "bad", head=_subheading("Error")))
    blocks += [diff_lines(entry.diff, _subheading(entry.text)) for entry in entries if entry.diff]
    return blocks
