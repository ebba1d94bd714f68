"""A new branch with a commit for each done todo. HEAD, the index, the stash and the working files are not touched."""

import os
import tempfile
from collections import defaultdict
from pathlib import Path

from fleet_tui.core import notes
from fleet_tui.core.authorship import BY_PARENT, OUTSIDE, owners
from fleet_tui.core.check_lines import with_check
from fleet_tui.core.edits import Edit, Version
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.state import Run
from fleet_tui.core.text import clean, listing, one_line
from fleet_tui.session.changes.checkout import is_repository
from fleet_tui.session.changes.store import LINK, Store, git, is_kept, mode_of
from fleet_tui.session.changes.units import PlannedCommit, Unit, grouped, in_order


def ensure_possible(cwd: str, name: str) -> None:
    """Raise BadInput if a branch with this name cannot be made in this folder."""
    if not is_repository(cwd):
        raise BadInput(f"{cwd} is not in a git repository, so no branch can be made.")
    if not _is_valid_name(cwd, name):
        raise BadInput(f"{one_line(name, 80)!r} is not a name that a branch can have.")
    branches = git(cwd, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads").stdout
    for branch in os.fsdecode(branches).splitlines():
        if branch == name or branch.startswith(f"{name}/") or name.startswith(f"{branch}/"):
            raise BadInput(f"The branch {branch} exists already. Choose another name.")
    if git(cwd, "symbolic-ref", "-q", "HEAD", ok=(0, 1)).stdout == os.fsencode(f"refs/heads/{name}\n"):
        raise BadInput(f"{name} is the current branch. Choose another name.")
    for identity in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
        if git(cwd, "var", identity, ok=(0, 128)).returncode:
            raise BadInput("git does not know who you are. Set user.name and user.email with `git config`.")


def _is_valid_name(cwd: str, name: str) -> bool:
    if name.startswith("-") or name == "HEAD":
        return False
    return git(cwd, "check-ref-format", f"refs/heads/{name}", ok=(0, 1)).returncode == 0


class Committer:
    def __init__(self, run: Run, store: Store, head: str, submodules: list[str]) -> None:
        self._run = run
        self._store = store
        self._head = head
        self._submodules = tuple(submodules)
        self._remarks: list[str] = []

    def commit(self, name: str, replacing: str = "") -> notes.BranchMade:
        """Make the branch. `replacing` is the tip that an earlier end of this run gave it."""
        edits, starts = self._choose_edits()
        commits = in_order(grouped(self._run, edits), starts, self._run.plan.graph, self._store)
        if not commits:
            raise Failure(" ".join(["No branch was made: no done todo has changes.", *self._remarks]))
        self._warn_of_gaps(commits)
        tip = self._write_commits(commits)
        self._git("update-ref", "-m", "fleet-tui", f"refs/heads/{name}", tip, replacing)
        return notes.BranchMade(name, tip, len(commits), self._remarks)

    def _git(self, *words: str, given: bytes = b"", index: Path | None = None) -> str:
        env = {"GIT_LITERAL_PATHSPECS": "1"}
        if index:
            env["GIT_INDEX_FILE"] = str(index)
        return os.fsdecode(git(self._run.cwd, *words, given=given, env=env).stdout).strip()

    # Choosing what goes in

    def _choose_edits(self) -> tuple[list[Edit], dict[str, Version]]:
        """Return the edits that go in, and how their files begin. Add a remark about those that stay out."""
        chosen = []
        starts: dict[str, Version] = {}
        current: dict[str, Version] = {}
        left_out: dict[str, list[str]] = defaultdict(list)
        for edit in self._run.history.standing:
            if reason := self._reason_to_leave_out(edit):
                left_out[reason].append(edit.path)
                continue
            if edit.wipe:
                continue
            if edit.path not in starts:
                starts[edit.path] = self._without_users_work(edit.path)
                current[edit.path] = starts[edit.path]
            merged = self._store.merged(current[edit.path], edit.before, edit.after)
            if merged is not None:
                current[edit.path] = merged
                chosen.append(edit)
            elif edit.path in self._run.history.dirty:
                left_out["they cannot be separated from your own earlier edits"].append(edit.path)
            else:
                left_out["they cannot be separated from changes that stay out"].append(edit.path)
        for reason, paths in left_out.items():
            self._remarks.append(f"Changes to {listing(dict.fromkeys(paths), 8)} are left out: {reason}.")
        return chosen, starts

    def _reason_to_leave_out(self, edit: Edit) -> str:
        edit_owners = owners(self._run, edit.agents)
        # The status of an owner that is no todo, such as the parent, is `missing`.
        has_finished_owner = any(self._run.plan.status(owner) in ("done", "missing") for owner in edit_owners)
        if edit_owners == (OUTSIDE,) or not has_finished_owner:
            return "they were made outside any tool, or for todos that are not done"
        if edit.path.startswith(self._submodules) or not (is_kept(edit.before) and is_kept(edit.after)):
            return "they are in a submodule, or too large"
        return ""

    def _without_users_work(self, path: str) -> Version:
        """Return the file as it was at the start, without what the user had not committed."""
        history = self._run.history
        if path not in history.dirty:
            first_version, _ = history.whole(path)
            return first_version
        if not self._head:
            return ""
        entry = self._git("ls-tree", self._head, "--", path)
        if not entry:
            return ""
        mode = entry.split()[0]
        content = git(self._run.cwd, "cat-file", "--filters", f"{self._head}:./{path}").stdout
        (blob,) = self._store.put([content])
        return f"{mode}:{blob}"

    def _warn_of_gaps(self, commits: list[PlannedCommit]) -> None:
        """Add a remark if the branch lacks a todo that its own todos depend on."""
        plan = self._run.plan
        committed: set[str] = set()
        for commit in commits:
            committed.update(commit.unit.owners)
        gaps = [todo.id for todo in plan.todos.values() if todo.status != "done" and todo.id not in committed]
        dependents = [todo for todo in plan.graph.behind(gaps) if todo in committed]
        if dependents:
            needed = [gap for gap in gaps if committed.intersection(plan.graph.behind([gap]))]
            self._remarks.append(
                f"The branch may not work: it has {listing(dependents, 8)}, "
                f"built on {listing(needed, 8)}, which it lacks."
            )

    # Writing the commits

    def _write_commits(self, commits: list[PlannedCommit]) -> str:
        """Return the id of the last one."""
        signing = git(self._run.cwd, "config", "--type=bool", "commit.gpgsign", ok=(0, 1)).stdout
        tip = self._head
        with tempfile.TemporaryDirectory(prefix="fleet-tui-") as scratch:
            index = Path(scratch, "index")
            self._git("read-tree", tip or "--empty", index=index)
            for commit in commits:
                self._stage(commit.files, index)
                words = ["commit-tree", self._git("write-tree", index=index)]
                if tip:
                    words += ["-p", tip]
                if signing.startswith(b"true"):
                    words.append("-S")
                tip = self._git(*words, given=self._message(commit.unit).encode(errors="replace"))
        return tip

    def _stage(self, files: dict[str, Version], index: Path) -> None:
        removed = [path for path, version in files.items() if not version]
        present = {path: version for path, version in files.items() if version}
        contents = self._store.get(list(present.values()))
        lines = [self._removal_line(path) for path in removed]
        for (path, version), content in zip(present.items(), contents, strict=True):
            lines.append(self._file_line(path, mode_of(version), content))
        self._git("update-index", "--replace", "-z", "--index-info", given=b"".join(lines), index=index)

    def _removal_line(self, path: str) -> bytes:
        """Mode 0 removes a file from the index. Git still wants a well-formed id beside it."""
        blob = self._git("hash-object", "--stdin", f"--path={path}")
        return self._index_line("0", blob, path)

    def _file_line(self, path: str, mode: str, content: bytes) -> bytes:
        conversion = "--no-filters" if mode == LINK else f"--path={path}"  # as `git add` would convert it
        blob = self._git("hash-object", "-w", "--stdin", conversion, given=content)
        return self._index_line(mode, blob, path)

    def _index_line(self, mode: str, blob: str, path: str) -> bytes:
        return os.fsencode(f"{mode} {blob}\t{self._run.history.prefix}{path}\0")

    def _message(self, unit: Unit) -> str:
        todos = [self._run.plan.todos[owner] for owner in unit.owners if owner != BY_PARENT]
        if not todos:
            heading = one_line(self._run.heading, 50) or "Changes"
            return f"{heading}: the parent's own edits\n"
        paragraphs = [one_line("; ".join(todo.title or todo.id for todo in todos), 72)]
        paragraphs += [clean(with_check(todo.description, "")) for todo in todos]
        if len(unit.owners) > 1:
            paragraphs.append("These changes could not be told apart, and so share a commit.")
        paragraphs.append("\n".join(f"Todo: {one_line(todo.id)}" for todo in todos))
        return "\n\n".join(paragraph for paragraph in paragraphs if paragraph) + "\n"
