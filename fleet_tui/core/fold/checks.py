"""The notes that checks and budgets leave in the record."""

from fleet_tui.core import checks, notes
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.fold.commands import judge, settle
from fleet_tui.core.fold.notes import take
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Call, CheckCall, Run


def _of(run: Run, todo: str) -> TodoCheck:
    return run.checks.setdefault(todo, TodoCheck())


@take.register
def _rules_set(note: notes.CheckRules, run: Run) -> None:
    run.check_each, run.check_retries = note.each, note.retries


@take.register
def _required(note: notes.ChecksRequired, run: Run) -> None:
    for todo, command in note.commands.items():
        _of(run, todo).required = command


@take.register
def _began(note: notes.CheckBegan, run: Run) -> None:
    agent = run.agent(note.agent)
    place = agent.log.begin(Entry("tool", note.command, run.at, checks.TOOL, note.call, "running"))
    agent.calls[note.call] = Call(checks.TOOL, {}, place, [])
    run.check_calls[note.call] = CheckCall(tuple(note.todos), agent.id, note.consented)
    for check in (_of(run, todo) for todo in note.todos):
        check.state, check.command, check.agent, check.place = "checking", note.command, agent.id, place
        check.exit_code, check.output = None, ""
        if note.first:
            check.runs, check.began = check.runs + 1, run.at


@take.register
def _ended(note: notes.CheckEnded, run: Run) -> None:
    if (call := run.check_calls.pop(note.call, None)) is None:
        return
    for check in (_of(run, todo) for todo in call.todos):
        check.exit_code, check.output = note.exit_code, note.output
    for request in [request.id for request in run.requests.values() if request.call_id == note.call]:
        del run.requests[request]
    agent = run.agent(call.agent)
    if own := agent.calls.pop(note.call, None):
        entry = agent.log.open[own.place]
        entry.output, entry.state, entry.outcome = note.output, "stopped", "did not end"
        if note.exit_code is not None:
            settle(entry, note.exit_code)
        if note.exit_code == 0:
            judge(agent, entry.text, entry, 0, own.place)
        agent.log.finish(own.place)


@take.register
def _judged(note: notes.CheckJudged, run: Run) -> None:
    check = _of(run, note.todo)
    check.state, check.blamed = note.state, tuple(note.blamed)
    check.sent_back = note.sent_back or check.sent_back
    if note.state == "sent back":
        text = f"sent back ({note.sent_back} of {run.check_retries}): the check of {note.todo} failed"
        run.agent(check.agent).log.add(Entry("note", text, run.at))


@take.register
def _over_budget(note: notes.OverBudget, run: Run) -> None:
    if worker := run.workers.get(note.worker):
        worker.over_budget = note.spent
        worker.log.add(Entry("error", f"stopped at its budget: {note.spent}", run.at))
