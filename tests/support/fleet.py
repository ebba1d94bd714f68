"""Workers in a real folder with no runtime: their changes are recorded, taken back and committed as in a live run."""

import os
import subprocess

import anyio

from fleet_tui.core import fold, updates
from fleet_tui.core.branch import Choices
from fleet_tui.core.checks import CommandResult
from fleet_tui.core.facts import facts
from fleet_tui.core.notes import CheckBegan, CheckEnded, CheckJudged, ChecksRequired, FilesChanged, RecordingEnded
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.branch import trees
from fleet_tui.session.branch.checking import Examination, Rules, Trials
from fleet_tui.session.branch.proposal import Proposal
from fleet_tui.session.changes import patches, recorder, reverting
from fleet_tui.session.changes.store import Store
from fleet_tui.session.changes.windows import Window
from fleet_tui.session.changes.workshop import Workshop
from tests.support.record import Record

TODOS = {"a": "", "b": "", "c": "a"}
AS_IT_COMES = Choices()


def bash(folder, script, *, check=True, env=None):
    done = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True, errors="replace", env=env)
    assert done.returncode == 0 or not check, f"{script}\n{done.stdout}{done.stderr}"
    return done


class Fleet:
    """Each todo has one worker, and they finish in the order of `todos`. Unless `in_turn`, all run at once."""

    def __init__(self, folder, tmp_path, todos=TODOS, *, in_turn=True):
        record = Record(str(folder)).plan(**todos)
        for todo in todos:
            record.start(todo)
            if in_turn:
                record.mark(todo, "done").end(todo)
        for todo in () if in_turn else todos:
            record.mark(todo, "done").end(todo)
        self.run = record.run()
        self.folder = folder
        self.store = Store(tmp_path / "session")
        self.ran = []
        """These commands have been run in the scratch worktree."""
        self._session_folder = tmp_path / "session"
        self.open()

    def open(self):
        """Begin the recording, as each start of the session does."""
        self.workshop = Workshop(self._session_folder)
        opened = self.workshop.open(str(self.folder), self.run.history)
        self.checkout = opened.checkout
        self.note(opened.note)
        self.look(*opened.cut_off)

    def close(self):
        """End the recording in good order."""
        self.look()
        self.note(RecordingEnded(self.checkout.digest()))
        self.workshop.close(keeps_running_calls=False)

    def note(self, note):
        fold.apply(self.run, updates.NoteMade(note.TOPIC, note.message))

    @property
    def _recorder(self):
        return recorder.Recorder(self.run, self.checkout, self.store)

    def look(self, *windows, checking=False, is_a_tick=False):
        for note in self._recorder.look(self.checkout.survey(), windows, checking=checking or is_a_tick):
            if isinstance(note, FilesChanged):
                note.expires = not is_a_tick
            self.note(note)

    def work(self, todo, change, command="./edit"):
        self.look()
        change()
        self.look(Window(f"call_{todo}", command=command))

    def shell(self, todo, command, *, check=True):
        self.work(todo, lambda: bash(self.folder, command, check=check), command)

    def by_hand(self, command, **how):
        bash(self.folder, command)
        self.look(**how)

    def passes(self, **commands):
        """Record that these todos' checks have passed on the files as they are."""
        for todo, command in commands.items():
            bash(self.folder, command)
            self.note(ChecksRequired({todo: [command]}))
            self.note(CheckBegan("check", [todo], command, "", True, True))
            self.note(CheckEnded("check", 0, ""))
            self.note(CheckJudged(todo, "passed"))

    def edits_of(self, todo):
        edits = []
        for file in facts(self.run).work.get(todo, ()):
            edits += [self.run.history.edits[number] for number in file.edits]
        return edits

    def revert(self, edits):
        numbers_by_path = {}
        for edit in edits:
            numbers_by_path.setdefault(edit.path, []).append(edit.number)
        found = reverting.revert(edits, self.checkout)
        note = self._recorder.as_note(recorder.by_the_user(found, numbers_by_path))
        self.note(note)
        return [self.run.history.edits[edit.number] for edit in note.edits]

    def set_status(self, todo, status):
        changed = self.run.plan.todos[todo]._replace(status=status)
        fold.apply(self.run, updates.TodosRead(self.run.plan.updated([changed])))

    def patch(self, todo=None):
        numbers = None if todo is None else [edit.number for edit in self.edits_of(todo)]
        return patches.patch(self.store, self.run.history, numbers).text

    def commit(self, choices=AS_IT_COMES, *, name="fleet", switches=False, each_commit=False, check=""):
        folder = trees.snapshot(self.checkout.git)
        self.look()
        proposal = Proposal(self.run, self.checkout, folder, name, choices, switches=switches)
        trials = Trials(self._run_errand, os.environ)
        examination = Examination(proposal, Rules(check, "", Secrets({}), True), trials, lambda _: None)

        async def examine():
            await examination.lay_out()
            await examination.check(each_commit=each_commit)

        try:
            anyio.run(examine)
        finally:
            trials.put_away()
        self.draft = examination.shown
        self.note(proposal.make(self.draft, switches=switches))
        self.look()
        return self.run.branch

    async def _run_errand(self, errand):
        self.ran.append(errand.command.text)
        done = bash(errand.folder, errand.script, check=False, env=os.environ | errand.variables)
        return CommandResult(errand.command.text, done.returncode, done.stdout + done.stderr)

    @property
    def files(self):
        """Each owner's files, and with whom it shares each."""
        return {owner: {file.path: file.shared_with for file in files} for owner, files in facts(self.run).work.items()}

    @property
    def problems(self):
        """The workers here write after their recorded ends, so whether they collide means nothing."""
        return [(one.kind, one.todo) for one in facts(self.run).problems if one.kind != "file_collision"]


def started(tmp_path, start=":", mine=":", *, inside="", **more):
    """Return a fleet in a repository whose commit `start` fills, and in which the user has then run `mine`."""
    top = tmp_path / "repo"
    top.mkdir()
    identity = "git config user.name Test; git config user.email test@example.com"
    files = f"seq 9 > a.txt; echo b > b.txt; {start}"
    bash(top, f"set -e; git init -qb main; {identity}; {files}; git add -A; git commit -qm Start; {mine}")
    return Fleet(top / inside, tmp_path, **more)


def as_git_would_commit(folder):
    """Return the tree that `git add -A` gives. By its index's time, git knows which files it must read again."""
    copy = 'cp -p "$(git rev-parse --git-path index)" "$INDEX"'
    script = f"{copy}; export GIT_INDEX_FILE=$INDEX; git add -A; git write-tree"
    top = bash(folder, "git rev-parse --show-toplevel").stdout.strip()
    return bash(folder, script, env=os.environ | {"INDEX": f"{top}.index"}).stdout.strip()
