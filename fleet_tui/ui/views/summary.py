"""The summary on the screen."""

from collections.abc import Callable, Iterator

from fleet_tui.core.facts import RETRYABLE, facts
from fleet_tui.core.problems import Problem
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line
from fleet_tui.output import summary
from fleet_tui.session.session import Session
from fleet_tui.ui.rows import Block, Lines, Para, diff_lines, fit, line, para, size
from fleet_tui.ui.views import checks, marks
from fleet_tui.ui.views.header import ending_tone
from fleet_tui.ui.views.markdown import markdown

_INDENT = (("  ", ""),)


def _table(run: Run, width: int) -> list[Para]:
    lines = summary.lines(run)
    if not run.workers:
        return [
            Para(((one_line(n.id), "bold"), (f"  {one_line(n.title)}", "")), (marks.glyph(n.state),)) for n in lines
        ]
    rows = [("todo", "state", "time", "tokens", "worker")]
    rows += [(one_line(n.id), n.state, n.time, n.tokens, one_line(n.workers)) for n in lines]
    widths = [max(size(row[column]) for row in rows) for column in range(5)]
    widths[4] = min(widths[4], max(12, width // 5))

    def cells(row: tuple[str, ...], tones: tuple[str, ...]) -> list[tuple[str, str]]:
        padded = (fit(((text, tone),), width) for text, tone, width in zip(row, tones, widths, strict=True))
        return [span for cell in padded for span in (*cell, ("  ", ""))]

    table = [line(("  ", ""), *cells(rows[0], ("dim",) * 5), ("files", "dim"))]
    for n, row in zip(lines, rows[1:], strict=True):
        tones = ("bold", marks.MARKS[n.state][1], "dim", "dim", "")
        table.append(line(marks.glyph(n.state), *cells(row, tones), (one_line(listing(n.files)), "dim")))
    return table if lines else []


def _check(run: Run, todo: str, command: str, how: str) -> Para:
    about = (one_line(todo), "bold"), (f"  {one_line(command, 300)}  ", "dim")
    return Para((*about, (how, checks.word(run, todo)[1])))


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


def _not_done(run: Run) -> Iterator[Para]:
    """Each cause once, with the todos that wait behind it."""
    known, listed = facts(run), set[str]()
    for todo in sorted(known.states, key=lambda todo: known.states[todo] == "waiting"):
        if (state := known.states[todo]) != "done" and todo not in listed:
            about = (one_line(todo), "bold"), (f"  {state}", marks.MARKS[state][1])
            why = one_line(known.why(todo))
            yield Para((*about, (f": {why}" * bool(why), "")), (marks.glyph(state),))
            held = [one for one in known.held_up((todo,)) if one not in listed and known.states[one] == "waiting"]
            listed.update(held)
            yield from [para(f"Holding {len(held)}: {', '.join(held)}", "dim", _INDENT)] * bool(held)


def _next_steps(session: Session) -> Iterator[tuple[str, str]]:
    """A binding's id, and what it would do now."""
    run, known = session.run, facts(session.run)
    acts = not session.traits.read_only and not known.running
    if acts and ((run.check and run.check.failed) or known.failing_checks):
        yield "reconcile", "Hand the failed check to the parent to fix."
    if acts and any(problem.kind == "work_lost" for problem in known.problems):
        yield "put_back", "Put back the edits that were wiped."
    if acts and (known.can_continue or run.fault):
        yield "go_on", "Continue with what is not done."
    if known.problems:
        retry = acts and any(state in RETRYABLE for state in known.states.values())
        yield "problems", "Go through the problems" + (", and retry a todo with a note." if retry else ".")
    if summary.changes(run)[1]:
        yield "run_diff", "Review the changes, todo by todo." if run.history.scope else "Read the changes."
        if acts and run.history.scope == "all" and not run.branch:
            yield "commit", "Make a branch with one commit for each done todo."
    if acts:
        yield "message", "Ask the parent for more."
        yield "plan_again", "Plan another goal."
    yield "back", "Return to the graph and the logs."


def blocks(session: Session, width: int, keyed: Callable[[str], str]) -> list[Block]:
    run, known = session.run, facts(session.run)
    heading, files = summary.changes(run)
    unchanged = summary.nothing_changed(run) * (not files and not known.running)
    verdict = [(known.headline, f"{ending_tone(run)} bold"), (known.stop_reason, "warn"), (unchanged, "warn")]
    found: list[Block] = [[para(text, tone) for text, tone in [*verdict, (summary.totals(run), "dim")] if text]]

    def add(title: str, paras: Block) -> None:
        found.extend([marks.section(title), paras] if paras else [])

    add("Not done", not_done := list(_not_done(run)))
    told = {known.why(todo) for todo, state in known.states.items() if state not in ("done", "waiting")}
    others = [p for p in known.causes if p.message not in told and (p.todo or p.kind != "check_failed")]
    add("Other problems" if not_done else "Problems", list(map(_problem, others)))
    if run.check:
        how, output = summary.check_result(run)
        state = (
            "running"
            if run.check.running
            else "failed"
            if run.check.failed
            else "ok"
            if run.check.passed
            else "stopped"
        )
        result = para(f"{run.check.command} {how}", "", (marks.glyph(state),))
        add("Check", [result, *Lines(output, "dim", (("  │ ", "faint"),))])
    add("The branch", [para(text, "run" * (number in (1, 2))) for number, text in enumerate(summary.branch_lines(run))])
    add("The parent's closing words", markdown(summary.closing_words(run), width))
    steps = [(keyed(f"{{{name}}}"), text) for name, text in _next_steps(session)]
    add("What to do next", [para(text, "", ((f"{key:<4} ", "run bold"),)) for key, text in steps])
    add("Checks", [_check(run, *one) for one in summary.todo_checks(run)])
    add("Todos", _table(run, width))
    add(heading, [Para(((one_line(f.path), ""), (f"  +{f.added}", "ok"), (f" −{f.removed}", "bad"))) for f in files])
    add("Notes", [para(note, "warn") for note in summary.notes(run)])
    return found
