"""The notes that the recording of changes leaves in the record."""

from fleet_tui.core import notes
from fleet_tui.core.edits import YOU, Edit
from fleet_tui.core.fold.notes import take
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Branch, Run


@take.register
def _began(note: notes.RecordingBegan, run: Run) -> None:
    history = run.history
    history.head = history.head if history.edits else note.head
    history.scope, history.prefix = note.scope, note.prefix
    history.dirty |= {path for path in note.dirty if path not in history.by_path}


@take.register
def _changed(note: notes.FilesChanged, run: Run) -> None:
    history = run.history
    for edit in note.edits:
        history.add(edit)
        history.totals.pop(edit.path, None)
        _credit(run, edit)
        if YOU in edit.agents:
            run.reverted_at, run.check = run.at, None
    history.totals |= {path: size for path, size in note.totals.items() if path in history.by_path}


def _credit(run: Run, edit: Edit) -> None:
    on_path = run.history.by_path[edit.path]
    for agent in {run.agent(one) for earlier in on_path for one in earlier.agents if one != YOU}:
        own = [one for one in on_path if agent.id in one.agents and run.history.stands(one)]
        agent.files.pop(edit.path, None)
        if own:
            agent.files[edit.path] = sum(one.added for one in own), sum(one.removed for one in own)
    for agent in (run.agent(one) for one in edit.agents if one != YOU):
        agent.changed_at = run.at
        if len(edit.agents) == 1 and not (edit.wipe or edit.reverts):
            agent.wrote_at[edit.path] = run.at
            agent.tried.setdefault(edit.path, max(0, len(agent.log) - 1))


@take.register
def _taken_back(note: notes.TakenBack, run: Run) -> None:
    run.taken_back.pop(note.todo, None)
    if note.status:
        run.taken_back[note.todo] = note.status, note.edits, len(run.edits)
    what = "took back" if note.status else "restored"
    run.parent.log.add(Entry("note", f"you {what} the changes of {note.todo}", run.at))


@take.register
def _branch_made(note: notes.BranchMade, run: Run) -> None:
    run.branch = Branch(note.name, note.tip, note.commits, tuple(note.remarks))
