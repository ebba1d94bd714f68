"""The summary on the screen."""

from collections.abc import Callable, Iterator

from fleet_tui.core.facts import RETRYABLE, facts
from fleet_tui.core.problems import Problem
from fleet_tui.core.records import FileChange
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing, one_line
from fleet_tui.output import branch_summary, summary
from fleet_tui.session.session import Session
from fleet_tui.ui.rows import Block, Lines, Para, diff_lines, para
from fleet_tui.ui.views import checks, marks
from fleet_tui.ui.views.header import ending_tone
from fleet_tui.ui.views.inline import inline
from fleet_tui.ui.views.markdown import markdown
from fleet_tui.ui.views.todo import why_row

_GAP = ("  ", "")


def blocks(session: Session, width: int, fill_in_keys: Callable[[str], str]) -> list[Block]:
    """Return the whole summary: the verdict, and each section that is not empty."""
    run = session.run
    earlier = facts(run).earlier_todos
    changes_title, files = summary.changes_for_the_goal(run)
    not_done = list(_not_done(run))
    problems_title = "Other problems" if not_done else "Problems"
    sections: list[tuple[str, Block]] = [
        ("Not done", not_done),
        ("Dropped", [para(one_line(text), "", (marks.glyph("dropped"),)) for text in summary.dropped_todos(run)]),
        ("Removed by an agent", [para(one_line(text), "warn") for text in summary.removed_todos(run)]),
        (problems_title, [_problem(problem) for problem in _other_problems(run)]),
        ("Worth a look", [para(one_line(text), "warn") for text in summary.worth_a_look(run)]),
        ("Check", _final_check(run)),
        ("The branch", _branch(run)),
        ("The parent's closing words", markdown(summary.closing_words(run), width)),
        ("What to do next", _what_to_do_next(session, fill_in_keys)),
        ("Checks", [_todo_check(run, check) for check in summary.todo_checks(run) if check.todo not in earlier]),
        ("Workers with no todo", _workers_with_no_todo(run)),
        (changes_title, _changed_files(files)),
        ("Reviews", [para(one_line(text)) for text in summary.reviews(run)]),
        ("Cost by model", [para(one_line(text), "dim") for text in summary.cost_by_model(run)]),
        ("Earlier goals", [para(one_line(text), "dim") for text in summary.earlier_goals(run)]),
        ("Notes", [para(note, "warn") for note in summary.notes(run)]),
    ]
    found: list[Block] = [_verdict(run, files)]
    for title, paras in sections:
        if paras:
            found += [marks.section(title), paras]
    return found


def _verdict(run: Run, files: list[FileChange]) -> list[Para]:
    known = facts(run)
    paras = [para(known.headline, f"{ending_tone(run)} bold")]
    if known.stop_reason:
        paras.append(para(known.stop_reason, "warn"))
    if not files and not known.running:
        paras.append(para(summary.nothing_changed(run), "warn"))
    if totals := summary.totals(run):
        paras.append(para(totals, "dim"))
    return paras


def _not_done(run: Run) -> Iterator[Para]:
    """Name each cause once, with the todos that wait behind it."""
    known = facts(run)
    states = known.states
    listed: set[str] = set()
    waiting_last = sorted(states, key=lambda todo: states[todo] == "waiting")
    for todo in waiting_last:
        state = states[todo]
        if state in ("done", "dropped") or todo in listed:
            continue
        body = [(one_line(todo), "bold"), (f"  {state}", marks.tone(state))]
        if known.why(todo):
            body += [(": ", ""), *why_row(run, todo)]
        yield Para(tuple(body), (marks.glyph(state),))
        held = [other for other in known.held_up((todo,)) if other not in listed and states[other] == "waiting"]
        if held:
            listed.update(held)
            yield para(f"Holding {len(held)}: {', '.join(held)}", "dim", (_GAP,))


def _other_problems(run: Run) -> Iterator[Problem]:
    """Yield the problems that neither the section "Not done" nor the section "Check" has."""
    known = facts(run)
    reasons_given = {known.why(todo) for todo, state in known.states.items() if state not in ("done", "waiting")}
    for problem in known.causes:
        is_the_final_check = problem.kind == "check_failed" and not problem.todo
        if problem.message not in reasons_given and not is_the_final_check:
            yield problem


def _problem(problem: Problem) -> Para:
    todo = f"{one_line(problem.todo)}  " if problem.todo else ""
    return Para(((todo, "bold"), *inline(one_line(problem.message))), (("! ", "bad bold"),))


def _final_check(run: Run) -> list[Para]:
    check = run.check
    if check is None:
        return []
    if check.running:
        state = "running"
    elif check.failed:
        state = "failed"
    elif check.passed:
        state = "ok"
    else:
        state = "stopped"
    result, output = summary.check_result(run)
    return [para(f"{check.command} {result}", "", (marks.glyph(state),)), *Lines(output, "dim", (("  │ ", "faint"),))]


def _branch(run: Run) -> list[Para]:
    paras = [para(text) for text in branch_summary.about_the_branch(run)]
    for offer in branch_summary.offers(run):
        paras.append(para(offer.purpose))
        paras += [para(command, "run") for command in offer.commands]
    return paras


def _what_to_do_next(session: Session, fill_in_keys: Callable[[str], str]) -> list[Para]:
    paras = []
    for binding, effect in _next_steps(session):
        key = fill_in_keys("{" + binding + "}")
        paras.append(para(effect, "", ((f"{key:<4} ", "run bold"),)))
    return paras


def _next_steps(session: Session) -> Iterator[tuple[str, str]]:
    """Yield the id of each binding that is of use now, and what it would do."""
    run = session.run
    known = facts(run)
    can_act = not session.traits.read_only and not known.running
    if can_act:
        if (run.check and run.check.failed) or known.failing_checks:
            yield "reconcile", "Hand the failed check to the parent to fix."
        if any(problem.kind == "work_lost" for problem in known.problems):
            yield "put_back", "Put back the edits that were wiped."
        if known.can_continue or run.fault:
            yield "go_on", "Continue with what is not done."
    if known.problems:
        if can_act and any(state in RETRYABLE for state in known.states.values()):
            yield "problems", "Go through the problems, and retry a todo with a note."
        else:
            yield "problems", "Go through the problems."
    _, files = summary.changes(run)
    if files:
        if run.history.scope:
            yield "run_diff", "Review the changes, todo by todo."
        else:
            yield "run_diff", "Read the changes."
        if can_act and run.history.scope == "all" and not run.branch:
            yield "commit", "Make a branch with one commit for each done todo."
    if can_act and run.branch and not run.branch_is_current:
        yield "commit", "Bring the branch up to date."
    elif can_act and run.branch and not run.branch.is_checked_out:
        yield "commit", "Switch to the branch, or add your own edits to it."
    if can_act:
        yield "message", "Ask the parent for more."
        yield "plan_again", "Plan another goal."
    yield "back", "Return to the graph and the logs."


def _todo_check(run: Run, check: summary.TodoCheckLine) -> Para:
    _, tone = checks.word(run, check.todo)
    return Para(((one_line(check.todo), "bold"), (f"  {one_line(check.command, 300)}  ", "dim"), (check.how, tone)))


def _workers_with_no_todo(run: Run) -> list[Para]:
    paras = []
    for worker in summary.lines(run)[len(run.plan.todos) :]:
        details = [worker.title, worker.time, worker.tokens, listing(worker.files)]
        rest = one_line(" · ".join(part for part in details if part))
        paras.append(Para(((one_line(worker.workers), "bold"), (f"  {rest}", "dim")), (marks.glyph(worker.state),)))
    return paras


def _changed_files(files: list[FileChange]) -> list[Para]:
    paras = [_changed_file(file) for file in files[: summary.MOST_FILES]]
    if rest := summary.other_files(files):
        paras.append(para(rest, "dim"))
    return paras


def _changed_file(file: FileChange) -> Para:
    return Para(((one_line(file.path), ""), (f"  +{file.added}", "ok"), (f" −{file.removed}", "bad")))


def diff_blocks(run: Run) -> list[Block]:
    """Return the runtime's diff of the whole run or, without it, the diffs of the agents' own writes."""
    changes = [change for change in run.changes or () if change.diff]
    found: list[Block] = []
    if run.crashed or not changes:
        found += _diffs_of_writes(run, covered={change.path for change in changes})
    found += [diff_lines(change.diff, marks.section(change.path)) for change in changes]
    return found


def _diffs_of_writes(run: Run, covered: set[str]) -> list[Block]:
    """Return the diff of each write to a file that is not covered, in the order of the writes."""
    writes = []
    for agent in run.agents:
        if agent.files:
            writes += [(agent, entry) for entry in agent.log if entry.diff and entry.text not in covered]
    writes.sort(key=lambda write: write[1].at)
    return [diff_lines(entry.diff, marks.section(f"{entry.text}, by {agent.label}")) for agent, entry in writes]
