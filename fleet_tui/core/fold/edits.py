"""Folds the notes that the recording of changes leaves in the session's log."""

from dataclasses import replace

from fleet_tui.core import notes
from fleet_tui.core.agents import Agent, WriteAttempt
from fleet_tui.core.branch import Branch
from fleet_tui.core.edits import SWITCH, YOU, Edit, HeadMove, History, Unrecorded
from fleet_tui.core.fold.notes import notify, take
from fleet_tui.core.log import Entry
from fleet_tui.core.records import TakenBack
from fleet_tui.core.state import A_REVERT, Run
from fleet_tui.core.text import listing

OUTSIDE = "an edit outside the fleet"


@take.register
def _began(note: notes.RecordingBegan, run: Run) -> None:
    if note.anew:
        _forget_the_edits(run)
    history = run.history
    if history.scope and _has_changed_between_starts(note, history):
        run.files.changed_by_other(OUTSIDE)
    history.left_as = ""
    if not history.scope or note.head != history.last_head:
        history.head = note.head
    history.last_head = note.head
    if history.trusted is None:
        history.trusted = note.trusted
    history.scope = note.scope
    history.prefix = note.prefix
    history.dirty |= {path for path in note.dirty if path not in history.by_path}


def _has_changed_between_starts(note: notes.RecordingBegan, history: History) -> bool:
    """With no digests to compare, as after a crash, only a new commit and newly changed files are noticed."""
    if note.digest and history.left_as:
        return note.digest != history.left_as
    newly_dirty = [path for path in note.dirty if path not in history.dirty and path not in history.by_path]
    return bool(newly_dirty) or note.head != history.last_head


@take.register
def _ended(note: notes.RecordingEnded, run: Run) -> None:
    run.history.left_as = note.digest


@take.register
def _comments_sent(note: notes.CommentsSent, run: Run) -> None:
    history = run.history
    history.comments += note.comments
    history.commented_versions = {path: edits[-1].after for path, edits in history.by_path.items()}


def _forget_the_edits(run: Run) -> None:
    run.history = History(trusted=run.history.trusted, version=run.history.version + 1)
    for check in run.checks.values():
        check.failed_at.clear()
    run.earlier_goals = [goal._replace(edits=0) for goal in run.earlier_goals]
    run.taken_back = {todo: one._replace(edits=[], todo_edits=-1) for todo, one in run.taken_back.items()}
    if run.branch:
        run.branch = replace(run.branch, edits=frozenset())
    notify(run, "The contents of this session's earlier changes have been cleaned away. What is uncommitted is yours.")


@take.register
def _changed(note: notes.FilesChanged, run: Run) -> None:
    history = run.history
    history.dirty.update(note.dirty)
    history.committed |= note.committed
    history.nets |= dict(note.nets)
    for edit in note.edits:
        if edit.agents or note.expires:
            history.ticks.discard(edit.number)
        elif edit.number not in history.edits:  # A tick that is joined to somebody else's edit does not make it ours.
            history.ticks.add(edit.number)
        history.add(edit)
        history.totals.pop(edit.path, None)
        _recount_lines(run, edit.path)
        _note_who_wrote(run, edit)
        if YOU in edit.agents:
            run.files.changed_by_other(A_REVERT)
            run.check = None
        elif SWITCH in edit.agents:
            run.files.changed_by_other("a switch of branch")
        elif note.expires and not edit.agents:
            run.files.changed_by_other(_likely_author(run))
    for path, size in note.totals.items():
        if path in history.by_path:
            history.totals[path] = size


@take.register
def _head_moved(note: notes.HeadMoved, run: Run) -> None:
    history = run.history
    if note.agents:
        history.moves.append(HeadMove(tuple(note.agents), note.what))
    elif note.head != history.last_head:
        history.head = note.head
    history.last_head = note.head


@take.register
def _not_recorded(note: notes.NotRecorded, run: Run) -> None:
    run.history.unrecorded.pop(note.path, None)
    if note.why:
        run.history.unrecorded[note.path] = Unrecorded(tuple(note.agents), note.why)


def _likely_author(run: Run) -> str:
    """A change that no agent made is put down to the checks that run, if any do."""
    calls = [call for call in run.check_calls.values() if not call.on_branch]
    if not calls:
        return OUTSIDE
    todos = dict.fromkeys(todo for call in calls for todo in call.todos)
    return f"the check of {listing(todos, 3)}" if todos else "the run's check"


def _agents_of(run: Run, edit: Edit) -> list[Agent]:
    return [run.agent(agent_id) for agent_id in edit.agents if agent_id not in (YOU, SWITCH)]


def _recount_lines(run: Run, path: str) -> None:
    """Count again the lines that each agent has added to this file and removed from it."""
    edits = run.history.by_path[path]
    agents = {agent for edit in edits for agent in _agents_of(run, edit)}
    for agent in agents:
        own = [edit for edit in edits if agent.id in edit.agents and run.history.stands(edit)]
        agent.files.pop(path, None)
        if own:
            added = sum(edit.added for edit in own)
            removed = sum(edit.removed for edit in own)
            agent.files[path] = (added, removed)


def _note_who_wrote(run: Run, edit: Edit) -> None:
    is_own_work = len(edit.agents) == 1 and not edit.wipe and not edit.reverts
    for agent in _agents_of(run, edit):
        run.files.changed_by_agent(agent.id)
        if is_own_work:
            earlier = agent.tried.get(edit.path)
            place = earlier.place if earlier else max(0, len(agent.log) - 1)
            agent.wrote_at[edit.path] = run.at
            agent.tried[edit.path] = WriteAttempt(place, run.at)


@take.register
def _taken_back(note: notes.TakenBack, run: Run) -> None:
    run.taken_back.pop(note.todo, None)
    if note.status:
        was_accepted = run.check_state(note.todo) == "accepted"
        run.taken_back[note.todo] = TakenBack(note.status, note.edits, len(run.edits), was_accepted, note.removal)
    if note.retried:
        run.asked_again_at[note.todo] = run.at
    run.parent.log.add(Entry("note", _in_words(note), run.at))


def _in_words(note: notes.TakenBack) -> str:
    if note.retried:
        return f"you asked for {note.todo} again"
    if note.removal:
        return f"you dropped {note.todo}; {note.removal} is to remove its changes"
    verb = "took back" if note.status else "restored"
    return f"you {verb} the changes of {note.todo}"


@take.register
def _branch_made(note: notes.BranchMade, run: Run) -> None:
    history = run.history
    edits = note.edits
    if edits is None:
        edits = [edit.number for edit in history.standing if edit.agents]
    history.sealed = max(history.edits, default=-1)
    run.branch = Branch(
        name=note.name,
        tip=note.tip,
        commits=note.commits,
        remarks=tuple(note.remarks),
        start=history.head if note.edits is None else note.start,
        base=note.base,
        listing=tuple(note.listing),
        left_out=tuple(note.left_out),
        findings=tuple(note.findings),
        edits=frozenset(edits),
        choices=note.choices,
        is_checked_out=note.is_checked_out,
        is_all_ours=note.is_all_ours or note.edits is None,
        files=run.files.version,
        at=run.at,
    )
