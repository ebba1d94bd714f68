"""The graph's rows: a todo's wires, its id, and what it is doing, waiting for or has changed."""

from itertools import groupby

from fleet_tui.core.checks import described
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import clock, exactly, listing, one_line
from fleet_tui.core.tool_rows import without_cd
from fleet_tui.output.summary import duration
from fleet_tui.ui.graph.folds import Worth
from fleet_tui.ui.graph.lanes import NODE, Layout
from fleet_tui.ui.rows import Row, Span, joined
from fleet_tui.ui.views import checks, marks


def worth(run: Run, todo: str) -> Worth:
    known = facts(run)
    if known.states[todo] == "done" and todo not in known.troubled:
        return "finished"
    return "idle" if known.states[todo] in ("waiting", "ready") else "kept"


def wires(layout: Layout, row: int, node: Span, selected: str) -> Row:
    lit, line = layout.lit(selected, row), layout.wires[row]
    tones = (NODE if char == NODE else "accent" if x in lit else "wire" for x, char in enumerate(line))
    runs = (
        (tone, "".join(char for _, char in cells))
        for tone, cells in groupby(zip(tones, line, strict=True), key=lambda cell: cell[0])
    )
    return tuple(node if tone == NODE else (text, tone) for tone, text in runs)


def fold(run: Run, layout: Layout, rows: range, width: int) -> Row:
    """One line in place of several. `width` is that of the wires."""
    below, states = layout.below(rows[-1]), facts(run).states
    done = sum(states[layout.order[row]] == "done" for row in rows)
    counts = [f"{done} done"] * bool(done) + [f"{len(rows) - done} not started"] * (done < len(rows))
    lanes = "".join("┊" if x in below else " " for x in range(width))
    return (lanes, "wire"), (f"   … {', '.join(counts)}", "ok" if done == len(rows) else "dim")


def undrawn(run: Run, todo: str) -> Row:
    """The edges that no wire can show."""
    graph = run.plan.graph
    closing = [needed for needed in graph.needs[todo] if (todo, needed) in graph.walk.closing]
    missing = [needed for needed in graph.needs[todo] if needed not in graph.needs]
    notes = [f"↻ waits for {listing(closing)}"] * bool(closing) + [f"✗ {listing(missing)} missing"] * bool(missing)
    return tuple((f"{one_line(note)}  ", "bad") for note in notes)


def detail(run: Run, todo: str, room: int) -> Row:
    known = facts(run)
    state, workers = known.states[todo], known.attempts.get(todo, [])
    if not run.carrying_out:
        check = described(run.plan.todos[todo].description)
        return (
            (one_line(f"$ {exactly(check)}" if check else run.plan.todos[todo].title, 200), "run" if check else "dim"),
        )
    if state == "done":
        return _result(run, todo)
    if state == "needs you":
        request = next((known.asking[w.id] for w in (*workers, run.parent) if w.id in known.asking), None)
        return ((f"asks: {one_line(without_cd(request.on_one_line), 200)}" if request else state, "warn"),)
    if state == "running":
        worker = next((w for w in reversed(workers) if w.state == "running"), None)
        guess = " (a guess)" * bool(worker and not worker.link.certain)
        doing = (marks.doing(worker) + guess, "run") if worker else ("in progress", "dim")
        if todo in known.checking:
            return (checks.word(run, todo),)
        sent_back = todo in run.checks and run.checks[todo].state == "sent back"
        return joined([(checks.word(run, todo),) * sent_back, (doing,)])
    if state == "waiting":
        unmet = run.plan.unmet(todo)
        named = f"waits for {one_line(', '.join(unmet[:3]))}"
        return ((named if len(unmet) <= 3 and len(named) <= room else f"waits for {len(unmet)}", "dim"),)
    why = one_line(known.why(todo), 200) if todo in known.troubled else ""
    failed = todo in run.checks and run.checks[todo].state in ("failed", "cut off")
    return checks.word(run, todo) if failed else marks.word(state), (f": {why}" * bool(why), "dim")


def _result(run: Run, todo: str) -> Row:
    known = facts(run)
    workers = known.attempts.get(todo, [])
    sizes = [size for worker in workers for size in worker.files.values()]
    added, removed = sum(size[0] for size in sizes), sum(size[1] for size in sizes)
    troubles = dict.fromkeys(problem.kind.replace("_", " ") for problem in known.troubled.get(todo, ()))
    parts = [
        (", ".join(troubles), "bad"),
        ("", "") if "regressed" in troubles else checks.word(run, todo),
        (clock(sum(duration(run, worker) for worker in workers)) if workers else "done", "dim"),
        (f"+{added}" * bool(added), "ok"),
        (f"−{removed}" * bool(removed), "bad"),
    ]
    return joined(((part,) for part in parts if part[0]), " ")
