"""Folds fleet-tui's own events."""

from itertools import islice

from fleet_tui.core import notes, updates
from fleet_tui.core.agents import Unread
from fleet_tui.core.errors import failure
from fleet_tui.core.fold.notes import notify, take
from fleet_tui.core.fold.registry import updates_with
from fleet_tui.core.fold.session import begin, change_mode, cut_off
from fleet_tui.core.fold.workers import MOST_TOGETHER, relink
from fleet_tui.core.log import Entry
from fleet_tui.core.plan import Plan
from fleet_tui.core.state import Run
from fleet_tui.core.text import terminal_output


@updates_with(updates.Progressed)
def _progressed(run: Run, update: updates.Progressed) -> None:
    run.progress = update.text


@updates_with(updates.Identified)
def _identified(run: Run, update: updates.Identified) -> None:
    run.id = update.id
    run.cwd = update.cwd
    run.title = update.title or run.title


@updates_with(updates.AliveChanged)
def _alive_changed(run: Run, update: updates.AliveChanged) -> None:
    run.alive = update.alive


@updates_with(updates.Faulted)
def _faulted(run: Run, update: updates.Faulted) -> None:
    run.fault = failure(update.message, update.exit_code)
    run.alive = False
    run.progress = ""
    run.untrusted = []


@updates_with(updates.Restarted)
def _restarted(run: Run, update: updates.Restarted) -> None:
    run.fault = None


@updates_with(updates.CutOff)
def _cut_off(run: Run, update: updates.CutOff) -> None:
    cut_off(run)


@updates_with(updates.Noted)
def _noted(run: Run, update: updates.Noted) -> None:
    notify(run, update.text)


@updates_with(updates.NoteMade)
def _note_made(run: Run, update: updates.NoteMade) -> None:
    run.advance()
    run.own_notes.append(update.message)
    take(notes.read(update.topic, update.message), run)


@updates_with(updates.RequestRaised)
def _request_raised(run: Run, update: updates.RequestRaised) -> None:
    run.requests[update.request.id] = update.request


@updates_with(updates.TickingChosen)
def _ticking_chosen(run: Run, update: updates.TickingChosen) -> None:
    run.ticks = update.ticks


@updates_with(updates.RightsRead)
def _rights_read(run: Run, update: updates.RightsRead) -> None:
    run.rights = update.rights


@updates_with(updates.BackgroundAwaited)
def _background_awaited(run: Run, update: updates.BackgroundAwaited) -> None:
    run.waiting_until = update.until


@updates_with(updates.TrustAsked)
def _trust_asked(run: Run, update: updates.TrustAsked) -> None:
    run.untrusted = list(update.files)


@updates_with(updates.LineDamaged)
def _line_damaged(run: Run, update: updates.LineDamaged) -> None:
    run.damaged_lines.append(update.number)


@updates_with(updates.MomentShown)
def _moment_shown(run: Run, update: updates.MomentShown) -> None:
    run.moment = update.moment


@updates_with(updates.CaughtUp)
def _caught_up(run: Run, update: updates.CaughtUp) -> None:
    run.mode = update.mode
    run.settled = not update.at_work
    run.resumed = not run.joined


@updates_with(updates.AccountRead)
def _account_read(run: Run, update: updates.AccountRead) -> None:
    run.account = update.account
    run.quota = update.quota
    run.offers = update.offers


@updates_with(updates.TodosRead)
def _todos_read(run: Run, update: updates.TodosRead) -> None:
    old = run.plan
    plan = update.plan
    if update.touched is None and plan.graph is not old.graph and plan.graph == old.graph:
        plan = Plan(plan.todos, old.graph)  # The old graph keeps what has been worked out from it.
    rows = plan.todos.values() if update.touched is None else update.touched
    run.advance(update.at)
    run.plan = plan
    run.last_changed = [todo.id for todo in rows if old.status(todo.id) != todo.status]
    for todo in run.last_changed:
        _status_changed(run, old, todo)
    if plan.graph is not old.graph:
        _relink_workers(run, old)


def _status_changed(run: Run, old: Plan, todo: str) -> None:
    run.status_at[todo] = run.at
    if todo in old.todos and old.todos[todo].description != run.plan.todos[todo].description:
        run.explained.add(todo)
    else:
        run.explained.discard(todo)
    status = run.plan.status(todo)
    if status != "done":
        run.done_unreviewed.discard(todo)
    if status != "done" and old.status(todo) == "done" and todo in run.checks:
        run.checks[todo].review.work = ""  # A todo that is done again is reviewed again.
    is_new = status == "pending" and todo not in old.todos
    if is_new or status in ("in_progress", "done"):  # Another client or an earlier release can let that happen.
        run.taken_back.pop(todo, None)


def _relink_workers(run: Run, old: Plan) -> None:
    added = [todo for todo in run.last_changed if todo not in old.todos]
    any_was_removed = len(old.todos) + len(added) > len(run.plan.todos)
    if any_was_removed or not old.todos:
        for worker in run.workers.values():
            relink(run, worker)
        return
    # A todo that is added later can only be that of a recent worker.
    newest_first = list(islice(reversed(run.workers.values()), MOST_TOGETHER))
    unsure = [worker for worker in reversed(newest_first) if not worker.link.certain]
    for worker in unsure:
        if worker.brief.names_any(added):
            relink(run, worker)


@updates_with(updates.TodosEdited)
def _todos_edited(run: Run, update: updates.TodosEdited) -> None:
    run.edits.append(update.change)


@updates_with(updates.EditUndone)
def _edit_undone(run: Run, update: updates.EditUndone) -> None:
    del run.edits[-1:]


@updates_with(updates.PlanRead)
def _plan_read(run: Run, update: updates.PlanRead) -> None:
    run.plan_text = update.text
    run.plan_path = update.path


@updates_with(updates.ModeSet)
def _mode_set(run: Run, update: updates.ModeSet) -> None:
    change_mode(run, update.mode)


@updates_with(updates.ModelChosen)
def _model_chosen(run: Run, update: updates.ModelChosen) -> None:
    run.model = update.model


@updates_with(updates.WorkBegan)
def _work_began(run: Run, update: updates.WorkBegan) -> None:
    begin(run, update.action)


@updates_with(updates.SettledChanged)
def _settled_changed(run: Run, update: updates.SettledChanged) -> None:
    run.settled = update.settled


@updates_with(updates.CallHeld)
def _call_held(run: Run, update: updates.CallHeld) -> None:
    agent = run.agent(update.agent)
    if call := agent.calls.get(update.call):
        entry = agent.log.open[call.place]
        entry.state = update.state
        if update.state == "running":
            entry.at = update.at
        agent.log.version += 1


@updates_with(updates.RequestAnswered)
def _request_answered(run: Run, update: updates.RequestAnswered) -> None:
    run.requests.pop(update.id, None)
    run.granted.pop(update.id, None)


@updates_with(updates.EditsAllowed)
def _edits_allowed(run: Run, update: updates.EditsAllowed) -> None:
    run.allows_edits = update.allowed
    if update.allowed:
        run.parent.log.add(Entry("note", "you allowed edits in this folder for this run", run.at))


@updates_with(updates.GrantWithheld)
def _grant_withheld(run: Run, update: updates.GrantWithheld) -> None:
    if request := run.granted.pop(update.id, None):
        run.requests[request.id] = request


@updates_with(updates.Printed)
def _printed(run: Run, update: updates.Printed) -> None:
    run.parent.log.add(Entry("note", f"/{update.command}\n{terminal_output(update.text)}", run.at))


@updates_with(updates.MessageQueued)
def _message_queued(run: Run, update: updates.MessageQueued) -> None:
    run.agent(update.agent).unread[update.id] = Unread(update.text)


@updates_with(updates.MessageHandedOver)
def _message_handed_over(run: Run, update: updates.MessageHandedOver) -> None:
    unread = run.parent.unread
    if update.receipt in run.receipts:  # It was read before the runtime's answer came.
        unread.pop(update.id, None)
    elif update.id in unread:
        unread[update.id] = unread[update.id]._replace(receipt=update.receipt)


@updates_with(updates.MessageRefused)
def _message_refused(run: Run, update: updates.MessageRefused) -> None:
    run.agent(update.agent).unread.pop(update.id, None)


@updates_with(updates.CostRead)
def _cost_read(run: Run, update: updates.CostRead) -> None:
    agent = run.agent(update.agent)
    agent.counted = update.tokens
    agent.tokens = update.tokens
    agent.credits = update.credits


@updates_with(updates.PremiumRequestsRead)
def _premium_requests_read(run: Run, update: updates.PremiumRequestsRead) -> None:
    run.premium_requests = update.count


@updates_with(updates.EndDue)
def _end_due(run: Run, update: updates.EndDue) -> None:
    run.end_due = update.due


@updates_with(updates.FinishingChanged)
def _finishing_changed(run: Run, update: updates.FinishingChanged) -> None:
    run.finishing = update.finishing
    run.stopped_at = max(run.stopped_at, update.ended_at)


@updates_with(updates.ChangesRead)
def _changes_read(run: Run, update: updates.ChangesRead) -> None:
    run.changes = list(update.changes)


@updates_with(updates.DraftChanged)
def _draft_changed(run: Run, update: updates.DraftChanged) -> None:
    run.draft = update.draft


@updates_with(updates.ChecksConsented)
def _checks_consented(run: Run, update: updates.ChecksConsented) -> None:
    run.consented_checks.update(update.commands)


@updates_with(updates.FinalCheckGiven)
def _final_check_given(run: Run, update: updates.FinalCheckGiven) -> None:
    run.final_check = update.command


@updates_with(updates.ProgramsAllowed)
def _programs_allowed(run: Run, update: updates.ProgramsAllowed) -> None:
    run.allowed_programs = update.programs
    if update.programs:
        run.parent.log.add(Entry("note", f"you allowed for this run: {', '.join(update.programs)}", run.at))


@updates_with(updates.AllowedForTheSession)
def _allowed_for_the_session(run: Run, update: updates.AllowedForTheSession) -> None:
    run.allowed_for_the_session.add(update.pattern)


@updates_with(updates.TokensAllowed)
def _tokens_allowed(run: Run, update: updates.TokensAllowed) -> None:
    run.max_tokens = update.tokens


@updates_with(updates.LimitsSet)
def _limits_set(run: Run, update: updates.LimitsSet) -> None:
    run.max_credits = update.max_credits
    run.max_workers = update.max_workers
