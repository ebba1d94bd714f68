"""The parts of the graph's rows: a todo's wires, and what it is doing, waiting for or has changed."""

from itertools import groupby

from fleet_tui.core.check_lines import commands_in
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import clock, exactly, listing, one_line
from fleet_tui.core.tool_rows import without_cd
from fleet_tui.output.summary import duration
from fleet_tui.ui.graph.folds import Worth
from fleet_tui.ui.graph.lanes import NODE, Layout
from fleet_tui.ui.rows import Row, Span, joined, phrase, width_of
from fleet_tui.ui.views import checks, marks

LEAST_ROOM = 8
"""In fewer cells than this, a title or a check would be little more than its ellipsis."""
WAITS_FOR = "waits for "
ROOM_FOR_A_CUT_NAME = len(WAITS_FOR) + LEAST_ROOM
MOST_NAMED = 3
"""A todo that waits for more todos than this shows only their number."""


def worth(run: Run, todo: str) -> Worth:
    """Say how readily the todo's row may be folded away."""
    known = facts(run)
    state = known.states[todo]
    if state == "done" and todo not in known.troubled:
        return "finished"
    return "idle" if state in ("waiting", "ready") else "kept"


def wires(layout: Layout, row: int, node: Span, selected: str) -> Row:
    """Return a row's wires, with `node` in the todo's place and the selected todo's edges highlighted."""
    highlighted = layout.lit(selected, row)
    cells = []
    for x, char in enumerate(layout.wires[row]):
        if char == NODE:
            cells.append(node)
        elif x in highlighted:
            cells.append((char, "accent"))
        else:
            cells.append((char, "wire"))
    by_tone = groupby(cells, key=lambda cell: cell[1])
    return tuple(("".join(char for char, _ in neighbours), tone) for tone, neighbours in by_tone)


def fold(run: Run, layout: Layout, rows: range, wires_width: int) -> Row:
    """Return the one line that stands for several folded rows."""
    states = facts(run).states
    done = sum(states[layout.order[row]] == "done" for row in rows)
    not_started = len(rows) - done
    counts = []
    if done:
        counts.append(f"{done} done")
    if not_started:
        counts.append(f"{not_started} not started")
    tone = "dim" if not_started else "ok"
    continuing = layout.below(rows[-1])
    lanes = "".join("┊" if x in continuing else " " for x in range(wires_width))
    return (lanes, "wire"), (f"   … {', '.join(counts)}", tone)


def undrawn(run: Run, todo: str) -> Row:
    """Name the edges that no wire can show."""
    graph = run.plan.graph
    closing = [needed for needed in graph.needs[todo] if (todo, needed) in graph.walk.closing]
    missing = [needed for needed in graph.needs[todo] if needed not in graph.needs]
    notes = []
    if closing:
        notes.append(f"↻ waits for {listing(closing)}")
    if missing:
        notes.append(f"✗ {listing(missing)} missing")
    return tuple((f"{one_line(note)}  ", "bad") for note in notes)


def legend(run: Run, room: int) -> Row:
    """Count the todos in each state. The states are named if there is room for that."""
    counts = facts(run).tally
    states = [state for state in marks.MARKS if counts[state]]
    named = joined([(marks.glyph(state), (f"{counts[state]} {state}", "dim")) for state in states], "  ")
    if width_of(named) < room:
        return named
    return joined([(marks.glyph(state), (str(counts[state]), "dim")) for state in states], "  ")


def detail(run: Run, todo: str, room: int) -> Row:
    """Return what follows a todo's id in its row."""
    if not run.carrying_out:
        return planned(run, todo) if room >= LEAST_ROOM else ()
    state = facts(run).states[todo]
    if state == "done":
        return _result(run, todo)
    if state == "needs you":
        return _question(run, todo)
    if state == "running":
        return _progress(run, todo)
    if state == "waiting":
        return _awaited(run, todo, room)
    return _state_and_reason(run, todo)


def planned(run: Run, todo_id: str) -> Row:
    """Show the todo's check or, if it has none, its title."""
    todo = run.plan.todos[todo_id]
    if commands := commands_in(todo.description):
        findings = [span for command in commands for span in checks.trial(run, command) if span[1] != "ok"]
        shown = phrase(one_line(" ".join(f"$ {exactly(command)}" for command in commands), 200), "run")
        return joined([tuple((text.strip(), tone) for text, tone in findings[:1]), shown], " ")
    return phrase(one_line(todo.title, 200), "dim")


def _result(run: Run, todo: str) -> Row:
    known = facts(run)
    workers = known.attempts.get(todo, [])
    problems = dict.fromkeys(problem.kind.replace("_", " ") for problem in known.troubled.get(todo, ()))
    parts = []
    if problems.keys().isdisjoint(("regressed", "check weakened", "review failed")):
        parts.append(phrase(*checks.word(run, todo)))
    if workers:
        parts.append(phrase(clock(sum(duration(run, worker) for worker in workers)), "dim"))
    else:
        parts.append(phrase("done", "dim"))
    sizes = [size for worker in workers for size in worker.files.values()]
    if lines_added := sum(added for added, _ in sizes):
        parts.append(phrase(f"+{lines_added}", "ok"))
    if lines_removed := sum(removed for _, removed in sizes):
        parts.append(phrase(f"−{lines_removed}", "bad"))
    return joined([phrase(", ".join(problems), "bad"), joined(parts, " ")])


def _question(run: Run, todo: str) -> Row:
    known = facts(run)
    for agent in (*known.attempts.get(todo, ()), run.parent):
        if request := known.asking.get(agent.id):
            return phrase(f"asks: {one_line(without_cd(request.on_one_line), 200)}", "warn")
    return phrase("needs you", "warn")


def _progress(run: Run, todo: str) -> Row:
    if todo in facts(run).checking:
        return (checks.word(run, todo),)
    activity = (_activity(run, todo),)
    if todo in run.checks and run.checks[todo].state == "sent back":
        return joined([(checks.word(run, todo),), activity])
    return activity


def _activity(run: Run, todo: str) -> Span:
    """Say what the todo's latest running worker is doing."""
    for worker in reversed(facts(run).attempts.get(todo, [])):
        if worker.state == "running":
            guess = "" if worker.link.certain else " (a guess)"
            return marks.doing(run, worker) + guess, "run"
    return "in progress", "dim"


def _awaited(run: Run, todo: str, room: int) -> Row:
    unmet = run.plan.unmet(todo)
    if len(unmet) <= MOST_NAMED:
        named = f"{WAITS_FOR}{one_line(', '.join(unmet))}"
        if len(named) <= room or (len(unmet) == 1 and room >= ROOM_FOR_A_CUT_NAME):
            return phrase(named, "dim")
    return phrase(f"{WAITS_FOR}{len(unmet)}", "dim")


def _state_and_reason(run: Run, todo: str) -> Row:
    known = facts(run)
    check_failed = todo in run.checks and run.checks[todo].state in ("failed", "cut off")
    state = checks.word(run, todo) if check_failed else marks.word(known.states[todo])
    why = one_line(known.why(todo), 200) if todo in known.troubled else ""
    if why:
        return state, (f": {why}", "dim")
    return (state,)
