"""Folds the notes that checks and budgets leave in the record."""

from fleet_tui.core import checks, notes
from fleet_tui.core.agents import Agent, Call
from fleet_tui.core.checks import CommandResult, TodoCheck
from fleet_tui.core.fold.commands import judge, settle
from fleet_tui.core.fold.notes import take
from fleet_tui.core.log import Entry
from fleet_tui.core.records import Check, CheckCall, Removal
from fleet_tui.core.state import Run


def _check_of(run: Run, todo: str) -> TodoCheck:
    return run.checks.setdefault(todo, TodoCheck())


@take.register
def _rules_set(note: notes.CheckRules, run: Run) -> None:
    run.check_each = note.each
    run.check_retries = note.retries


@take.register
def _required(note: notes.ChecksRequired, run: Run) -> None:
    for todo, given in note.commands.items():
        commands = [given] if isinstance(given, str) else given
        check = _check_of(run, todo)
        check.required = tuple(command for command in commands if command)
        check.declined.clear()


@take.register
def _began(note: notes.CheckBegan, run: Run) -> None:
    agent = run.agent(note.agent)
    subject = f"on the branch: {note.command}" if note.on_branch else note.command
    if note.is_a_trial:
        subject = f"on trial: {note.command}"
        run.trials[note.command] = None
        if note.command == run.check_each or not any(note.command in run.commands_of(todo) for todo in run.plan.todos):
            run.trials_of_flags.add(note.command)
    place = agent.log.begin(Entry("tool", subject, run.at, checks.TOOL, note.call, "running"))
    agent.calls[note.call] = Call(checks.TOOL, {}, place, [])
    trial = note.command if note.is_a_trial else ""
    run.check_calls[note.call] = CheckCall(tuple(note.todos), agent.id, note.consented, note.on_branch, trial)
    if not (note.todos or note.on_branch or trial):
        run.check = Check(note.command, files=run.files.version)
    for todo in note.todos:
        check = _check_of(run, todo)
        check.state = "checking"
        check.was_last_reviewed = False
        check.call = note.call
        check.command = note.command
        check.exit_code = None
        check.output = ""
        check.agent = agent.id
        check.place = place
        if note.first and todo not in note.continued:
            check.runs += 1
            check.files = run.files.version
            check.passed_so_far = []


@take.register
def _ended(note: notes.CheckEnded, run: Run) -> None:
    call = run.check_calls.pop(note.call, None)
    if call is None:
        return
    if not call.on_branch:  # The preview of a branch is no part of the run's time.
        run.stopped_at = run.at
    if call.trial and note.stopped:
        run.trials.pop(call.trial, None)
    elif call.trial:
        run.trials[call.trial] = CommandResult(call.trial, note.exit_code, note.output)
    elif run.check and not (call.todos or call.on_branch):
        run.check = run.check._replace(
            exit_code=note.exit_code, output=note.output, running=False, cut_off=note.stopped
        )
    for todo in call.todos:
        check = _check_of(run, todo)
        if check.call == note.call:  # A command that was stopped can end after the next one has begun.
            _take_result(check, note)
            if note.exit_code != 0 and not note.stopped:
                _note_failure(run, check)
    for request in list(run.requests.values()):
        if request.call_id == note.call:
            del run.requests[request.id]
    _end_in_log(run.agent(call.agent), note, in_folder=not (call.on_branch or call.trial))


def _take_result(check: TodoCheck, note: notes.CheckEnded) -> None:
    check.exit_code = note.exit_code
    check.output = note.output
    if note.exit_code == 0:
        check.passed_so_far.append(check.command)
    elif note.exit_code is None and note.output.startswith(checks.NOT_ALLOWED):
        check.declined.add(check.command)


def _note_failure(run: Run, check: TodoCheck) -> None:
    """What is changed from now on must be told apart from what was changed before."""
    latest = max(run.history.edits, default=-1)
    run.history.sealed = max(run.history.sealed, latest)
    first, _ = check.failed_at.get(check.command, (latest, latest))
    check.failed_at[check.command] = (first, latest)


def _end_in_log(agent: Agent, note: notes.CheckEnded, *, in_folder: bool) -> None:
    call = agent.calls.pop(note.call, None)
    if call is None:
        return
    entry = agent.log.open[call.place]
    entry.output = note.output
    if note.exit_code is None:
        entry.state = "stopped"
        entry.outcome = "did not end"
    else:
        settle(entry, note.exit_code)
    if note.exit_code == 0 and in_folder:
        judge(agent, entry.text, entry, 0, call.place)
    agent.log.finish(call.place)


@take.register
def _judged(note: notes.CheckJudged, run: Run) -> None:
    check = _check_of(run, note.todo)
    check.state = note.state
    check.blamed = tuple(note.blamed)
    if note.state == "passed":
        check.last_pass = tuple(check.passed_so_far)
    elif note.state in ("", "failed"):
        check.last_pass = ()
    elif note.state == "accepted":
        check.failed_at.clear()
        check.weakened.clear()
    elif note.state == "sent back":
        check.sent_back = note.sent_back
        why = f"the reviewer objects to {note.todo}" if check.was_last_reviewed else f"the check of {note.todo} failed"
        text = f"sent back ({note.sent_back} of {run.check_retries}): {why}"
        run.agent(check.agent).log.add(Entry("note", text, run.at))


@take.register
def _todo_removed(note: notes.TodoRemoved, run: Run) -> None:
    run.removed[note.todo] = Removal(note.title, note.by_user, note.had_check)
    if note.by_user:
        return
    text = f"an agent removed the todo {note.todo}"
    if note.had_check:
        text += "; it has a check, so it is put back"
    run.parent.log.add(Entry("note", text, run.at))


@take.register
def _problem_dismissed(note: notes.ProblemDismissed, run: Run) -> None:
    run.dismissed.add((note.kind, note.text))


@take.register
def _over_budget(note: notes.OverBudget, run: Run) -> None:
    if worker := run.workers.get(note.worker):
        worker.over_budget = note.spent
        worker.log.add(Entry("error", f"stopped at its budget: {note.spent}", run.at))
