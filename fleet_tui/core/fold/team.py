"""Folds the notes on who does the work, what they were told, and what reviewers found."""

from fleet_tui.core import notes, reviews
from fleet_tui.core.agents import Call
from fleet_tui.core.checks import TodoCheck
from fleet_tui.core.fold.costs import count_for_model
from fleet_tui.core.fold.notes import take
from fleet_tui.core.log import Entry
from fleet_tui.core.plan import Todo
from fleet_tui.core.state import Run
from fleet_tui.core.team import Spent, Team


@take.register
def _team_chosen(note: notes.TeamChosen, run: Run) -> None:
    run.team = Team(note.worker_model, note.escalate, note.reviews, note.review_model)
    run.done_unreviewed = set(note.done_unreviewed)


@take.register
def _todos_approved(note: notes.TodosApproved, run: Run) -> None:
    for todo, (title, description) in note.todos.items():
        run.approved[todo] = Todo(todo, title, description)


@take.register
def _remarked(note: notes.PlanRemarked, run: Run) -> None:
    run.remarks.append((run.at, note.text))


@take.register
def _escalated(note: notes.Escalated, run: Run) -> None:
    run.escalated[note.todo] = run.at
    run.parent.log.add(Entry("note", f"{note.todo} gets one more worker, on {note.model}", run.at))


@take.register
def _review_began(note: notes.ReviewBegan, run: Run) -> None:
    agent = run.agent(note.agent)
    check = run.checks.setdefault(note.todo, TodoCheck())
    check.review = reviews.TodoReview(check.review.rounds + 1, note.call, work=note.work)
    check.state = "checking"
    check.was_last_reviewed = True
    check.agent = agent.id
    check.place = agent.log.begin(Entry("tool", note.todo, run.at, reviews.TOOL, note.call, "running"))
    agent.calls[note.call] = Call(reviews.TOOL, {}, check.place, [])


@take.register
def _review_ended(note: notes.ReviewEnded, run: Run) -> None:
    check = run.checks.setdefault(note.todo, TodoCheck())
    review = check.review
    if note.approved is False:
        check.last_objections = note.findings
    if review.call == note.call:  # A review that was stopped can end after the next one has begun.
        review.call = ""
        review.pause = None
        review.approved = note.approved
        review.findings = note.findings
    run.stopped_at = run.at
    agent = run.agent(note.agent)
    if call := agent.calls.pop(note.call, None):
        entry = agent.log.open[call.place]
        entry.state = {True: "ok", False: "failed", None: "stopped"}[note.approved]
        entry.outcome = {True: "approved", False: "objects", None: "no verdict"}[note.approved]
        agent.log.finish(call.place)
        if note.findings:
            agent.log.add(Entry("note", f"the reviewer: {note.findings}", run.at))


@take.register
def _reviewer_used(note: notes.ReviewerUsed, run: Run) -> None:
    spent = Spent(note.tokens, note.credits, note.premium_requests)
    run.spent_on_reviews = run.spent_on_reviews.plus(spent)
    count_for_model(run, note.model, spent)
    if note.premium_requests:
        run.premium_requests = (run.premium_requests or 0) + note.premium_requests


@take.register
def _weakened(note: notes.CheckWeakened, run: Run) -> None:
    run.checks.setdefault(note.todo, TodoCheck()).weakened[note.command] = note.lines


@take.register
def _tests_changed(note: notes.TestsChanged, run: Run) -> None:
    run.remarks_on_tests = note.remarks
