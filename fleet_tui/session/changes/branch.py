"""A new branch with a commit for each done todo. HEAD, the index, the stash and the working files are not touched."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fleet_tui.core import notes
from fleet_tui.core.authorship import BY_PARENT, OUTSIDE, owners
from fleet_tui.core.checks import with_check
from fleet_tui.core.edits import Edit, Version
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.state import Run
from fleet_tui.core.text import clean, listing, one_line
from fleet_tui.session.changes.checkout import is_repository
from fleet_tui.session.changes.patches import applied
from fleet_tui.session.changes.store import LINK, Store, git, is_kept


@dataclass(eq=False)
class Unit:
    """What becomes one commit."""

    owners: list[str]
    edits: list[Edit]

    @property
    def files(self) -> dict[str, list[Edit]]:
        files: dict[str, list[Edit]] = {}
        for edit in sorted(self.edits, key=lambda edit: edit.number):
            files.setdefault(edit.path, []).append(edit)
        return files


def ensure_possible(cwd: str, name: str) -> None:
    if not is_repository(cwd):
        raise BadInput(f"{cwd} is not in a git repository, so no branch can be made.")
    if (
        name.startswith("-")
        or name == "HEAD"
        or git(cwd, "check-ref-format", f"refs/heads/{name}", ok=(0, 1)).returncode
    ):
        raise BadInput(f"{one_line(name, 80)!r} is not a name that a branch can have.")
    branches = os.fsdecode(git(cwd, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads").stdout).splitlines()
    if taken := [one for one in branches if f"{one}/".startswith(f"{name}/") or name.startswith(f"{one}/")]:
        raise BadInput(f"The branch {taken[0]} exists already. Choose another name.")
    if git(cwd, "symbolic-ref", "-q", "HEAD", ok=(0, 1)).stdout == os.fsencode(f"refs/heads/{name}\n"):
        raise BadInput(f"{name} is the current branch. Choose another name.")
    if any(git(cwd, "var", f"GIT_{who}_IDENT", ok=(0, 128)).returncode for who in ("AUTHOR", "COMMITTER")):
        raise BadInput("git does not know who you are. Set user.name and user.email with `git config`.")


class Committer:
    def __init__(self, run: Run, store: Store, head: str, submodules: list[str]) -> None:
        self._run, self._store, self._head, self._submodules = run, store, head, tuple(submodules)
        self._remarks: list[str] = []

    def _git(self, *words: str, given: bytes = b"", index: Path | None = None) -> str:
        env = {"GIT_LITERAL_PATHSPECS": "1"} | ({"GIT_INDEX_FILE": str(index)} if index else {})
        return os.fsdecode(git(self._run.cwd, *words, given=given, env=env).stdout).strip()

    def _committed(self, path: str) -> Version:
        """The file without the user's uncommitted work."""
        history = self._run.history
        if path not in history.dirty:
            return history.whole(path)[0]
        if not (self._head and (row := self._git("ls-tree", self._head, "--", path).split())):
            return ""
        content = git(self._run.cwd, "cat-file", "--filters", f"{self._head}:./{path}").stdout
        return f"{row[0]}:{self._store.put([content])[0]}"

    def _chosen(self) -> tuple[list[Edit], dict[str, Version]]:
        """The edits that go in, and how their files begin."""
        run, chosen, starts, left_out = self._run, list[Edit](), dict[str, Version](), dict[str, list[str]]()
        now: dict[str, Version] = {}
        for edit in run.history.standing:
            names = owners(run, edit.agents)
            if names == (OUTSIDE,) or all(run.plan.status(name) not in ("done", "missing") for name in names):
                left_out.setdefault("they were made outside any tool, or for todos that are not done", []).append(
                    edit.path
                )
            elif edit.path.startswith(self._submodules) or not (is_kept(edit.before) and is_kept(edit.after)):
                left_out.setdefault("they are in a submodule, or too large", []).append(edit.path)
            elif not edit.wipe:
                if edit.path not in starts:
                    starts[edit.path] = now[edit.path] = self._committed(edit.path)
                if (merged := self._store.merged(now[edit.path], edit.before, edit.after)) is None:
                    whose = "your own earlier edits" if edit.path in run.history.dirty else "changes that stay out"
                    left_out.setdefault(f"they cannot be separated from {whose}", []).append(edit.path)
                else:
                    now[edit.path] = merged
                    chosen.append(edit)
        self._remarks += [
            f"Changes to {listing(dict.fromkeys(paths), 8)} are left out: {why}." for why, paths in left_out.items()
        ]
        return chosen, starts

    def _units(self, edits: list[Edit]) -> list[Unit]:
        run, units = self._run, list[Unit]()
        for edit in edits:
            names = [name if name in run.plan.todos else BY_PARENT for name in owners(run, edit.agents)]
            if not any(set(unit.owners) & set(names) for unit in units):
                units.append(Unit(names, []))
            unit, *others = (unit for unit in units if set(unit.owners) & set(names))
            for other in others:
                self._join(unit, other, units)
            unit.owners = list(dict.fromkeys(unit.owners + names))
            unit.edits.append(edit)
        return units

    @staticmethod
    def _join(unit: Unit, other: Unit, units: list[Unit]) -> None:
        unit.owners, unit.edits = unit.owners + other.owners, unit.edits + other.edits
        units.remove(other)

    def _in_order(self, units: list[Unit], files: dict[str, Version]) -> list[tuple[Unit, dict[str, Version]]]:
        """Each after those that it depends on, where it applies cleanly. Those that no order suits share a commit."""
        graph, ordered = self._run.plan.graph, []
        needs = {owner: set(graph.before(owner)) for unit in units for owner in unit.owners}
        while units:
            left = {owner for unit in units for owner in unit.owners}
            free = (u for u in units if not any((needs[owner] - set(u.owners)) & left for owner in u.owners))
            tries = ((u, {path: applied(self._store, files[path], own) for path, own in u.files.items()}) for u in free)
            if found := next((one for one in tries if None not in one[1].values()), None):
                changed = {path: version or "" for path, version in found[1].items()}
                files |= changed
                ordered.append((found[0], changed))
                units.remove(found[0])
            elif len(units) > 1:
                self._join(
                    units[0], next((u for u in units[1:] if u.files.keys() & units[0].files.keys()), units[1]), units
                )
            else:
                raise Failure(f"No branch was made: the changes of {listing(units[0].owners)} apply in no order.")
        return ordered

    def _warn_of_gaps(self, committed: set[str]) -> None:
        plan = self._run.plan
        gaps = [todo.id for todo in plan.todos.values() if todo.status != "done" and todo.id not in committed]
        if resting := [todo for todo in plan.graph.behind(gaps) if todo in committed]:
            needed = [gap for gap in gaps if committed.intersection(plan.graph.behind([gap]))]
            self._remarks.append(
                f"The branch may not work: it has {listing(resting, 8)}, built on {listing(needed, 8)}, which it lacks."
            )

    def _message(self, unit: Unit) -> str:
        todos = [self._run.plan.todos[owner] for owner in unit.owners if owner != BY_PARENT]
        if not todos:
            return f"{one_line(self._run.heading, 50) or 'Changes'}: the parent's own edits\n"
        subject = one_line("; ".join(todo.title or todo.id for todo in todos), 72)
        bodies = [clean(with_check(todo.description, "")) for todo in todos]
        shared = ["These changes could not be told apart, and so share a commit."] * (len(unit.owners) > 1)
        trailers = "\n".join(f"Todo: {one_line(todo.id)}" for todo in todos)
        return "\n\n".join(filter(None, [subject, *bodies, *shared, trailers])) + "\n"

    def _index_line(self, path: str, version: Version, content: bytes) -> bytes:
        mode = version.partition(":")[0]
        how = "--no-filters" if mode == LINK else f"--path={path}"  # as `git add` would convert it
        blob = self._git("hash-object", *["-w"] * bool(version), "--stdin", how, given=content)  # mode 0 removes it
        return os.fsencode(f"{mode or 0} {blob}\t{self._run.history.prefix}{path}\0")

    def commit(self, name: str, replacing: str = "") -> notes.BranchMade:
        """`replacing` is the tip that an earlier end of this run gave the branch."""
        edits, starts = self._chosen()
        ordered, tip = self._in_order(self._units(edits), starts), self._head
        if not ordered:
            raise Failure(" ".join(["No branch was made: no done todo has changes.", *self._remarks]))
        self._warn_of_gaps({owner for unit, _ in ordered for owner in unit.owners})
        signs = git(self._run.cwd, "config", "--type=bool", "commit.gpgsign", ok=(0, 1)).stdout.startswith(b"true")
        with tempfile.TemporaryDirectory(prefix="fleet-tui-") as scratch:
            index = Path(scratch, "index")
            self._git("read-tree", tip or "--empty", index=index)
            for unit, files in ordered:
                there = [version for version in files.values() if version]
                contents = dict(zip(there, self._store.get(there), strict=True))
                lines = (
                    self._index_line(path, one, contents.get(one, b""))
                    for path, one in sorted(files.items(), key=lambda f: bool(f[1]))
                )
                self._git("update-index", "--replace", "-z", "--index-info", given=b"".join(lines), index=index)
                words = ["commit-tree", self._git("write-tree", index=index), *["-p", tip] * bool(tip), *["-S"] * signs]
                tip = self._git(*words, given=self._message(unit).encode(errors="replace"))
        self._git("update-ref", "-m", "fleet-tui", f"refs/heads/{name}", tip, replacing)
        return notes.BranchMade(name, tip, len(ordered), self._remarks)
