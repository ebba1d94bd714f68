"""The account on the screen."""

from fleet_tui.core.facts import facts
from fleet_tui.core.problems import Problem
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line
from fleet_tui.output import summary
from fleet_tui.ui.rows import Block, Lines, Para, diff_lines, fit, line, para, size
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.header import ending_tone


def _table(run: Run) -> list[Para]:
    lines = summary.lines(run)
    rows = [("todo", "state", "worker", "time", "tokens")]
    rows += [(one_line(n.id), n.state, one_line(n.workers), n.time, n.tokens) for n in lines]
    if not run.workers:
        return [
            marks.BLANK,
            *(line(marks.glyph(n.state), (one_line(n.id), "bold"), (f"  {one_line(n.title)}", "")) for n in lines),
        ]
    widths = [min(20, max(size(row[column]) for row in rows)) for column in range(5)]

    def cells(row: tuple[str, ...], tones: tuple[str, ...]) -> list[tuple[str, str]]:
        padded = (fit(((text, tone),), width) for text, tone, width in zip(row, tones, widths, strict=True))
        return [span for cell in padded for span in (*cell, ("  ", ""))]

    table = [line(("  ", ""), *cells(rows[0], ("dim",) * 5), ("files", "dim"))]
    for n, row in zip(lines, rows[1:], strict=True):
        tones = ("bold", marks.MARKS[n.state][1], "", "dim", "dim")
        table.append(line(marks.glyph(n.state), *cells(row, tones), (one_line(listing(n.files)), "dim")))
    return [marks.BLANK, *table] if lines else []


def _problem(problem: Problem) -> Para:
    about = (f"{one_line(problem.todo)}  " if problem.todo else "", "bold")
    return Para((about, (one_line(problem.message), "")), (("! ", "bad bold"),))


def diff_blocks(run: Run) -> list[Block]:
    """The runtime's diff of the whole run or, without it, the diffs of the agents' own writes."""
    changes = [change for change in run.changes or () if change.diff]
    writers = [agent for agent in run.agents if agent.files and (run.crashed or not changes)]
    covered = {change.path for change in changes}
    writes = [(agent, entry) for agent in writers for entry in agent.log if entry.diff and entry.text not in covered]
    writes.sort(key=lambda write: write[1].at)
    own = [diff_lines(entry.diff, marks.section(f"{entry.text}, by {agent.label}")) for agent, entry in writes]
    return [*own, *(diff_lines(change.diff, marks.section(change.path)) for change in changes)]


def blocks(run: Run) -> list[Block]:
    known = facts(run)
    found: list[Block] = [
        [
            para(known.headline, f"{ending_tone(run)} bold"),
            *([para(known.stop_reason, "warn")] if known.stop_reason else []),
            para(summary.totals(run), "dim"),
        ]
    ]

    def add(title: str, paras: list[Para]) -> None:
        found.extend([marks.section(title) + paras] if paras else [])

    unfinished = summary.unfinished(run)
    add(
        "Not done",
        [Para(((one_line(t), "bold"), (f"  {why or s}", "")), (marks.glyph(s),)) for t, s, why in unfinished],
    )
    told = {why for _, _, why in unfinished}
    others = [p for p in known.problems if p.message not in told and p.kind not in ("stranded", "orphaned")]
    add("Other problems" if unfinished else "Problems", list(map(_problem, others)))
    if run.check:
        how, output = summary.check_result(run)
        state = "running" if run.check.running else "failed" if run.check.failed else "ok"
        result = para(f"{run.check.command} {how}", "", (marks.glyph(state),))
        add("Check", [result, *Lines(output, "dim", (("  │ ", "faint"),))])
    found.append(_table(run))
    heading, files = summary.changes(run)
    add(heading, [line((one_line(f.path), ""), (f"  +{f.added}", "ok"), (f" −{f.removed}", "bad")) for f in files])
    add("Notes", [para(note, "warn") for note in summary.notes(run)])
    return found + [diff_lines(change.diff, marks.section(change.path)) for change in run.changes or () if change.diff]
