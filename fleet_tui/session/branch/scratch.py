"""A scratch worktree in which any tree can be checked, with the checkout's ignored files within reach.

It is a repository of its own that borrows its objects, so the user's repository has no trace of it.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from fleet_tui.core.edits import SUBMODULE, blob_of, mode_of
from fleet_tui.session.branch.writing import write_commits
from fleet_tui.session.changes.git import git, names
from fleet_tui.session.changes.guarded import GuardedGit, format_config

MOST_COPIED_BYTES = 10 << 20
_CACHES = re.compile(r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache)/$|\.pyc$")
"""A cache that was shared would mix the branch's code with the checkout's."""
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")


class Scratch:
    def __init__(self, guarded: GuardedGit, submodules: Mapping[str, GuardedGit]) -> None:
        self._git = guarded
        self._submodules = submodules
        self._checkout = guarded.root.resolve()
        self._holder = Path(tempfile.mkdtemp(prefix="fleet-tui-branch-")).resolve()
        self._guard = self._holder / "guard"
        self._index = guarded.scratch / "index of the scratch worktree"
        self._index.unlink(missing_ok=True)
        self.folder = self._holder / "tree" / self._checkout.name
        self.message_file = self.folder / ".git/COMMIT_EDITMSG"
        self.folder.mkdir(parents=True)
        self._guard.mkdir()
        shutil.copyfile(Path(__file__).with_name("import_guard.py"), self._guard / "sitecustomize.py")
        (self._guard / "places").write_bytes(os.fsencode(self._checkout) + b"\0" + os.fsencode(self.folder))

    def remove(self) -> None:
        shutil.rmtree(self._holder, ignore_errors=True)

    def check_out(self, tree: str, branch: str, base: str, committed_tree: str | None) -> None:
        """Hold the tree's files and nothing else. HEAD has `committed_tree` on top of the base, or is the base."""
        self._call("clean", "-ffdxq")
        self._call("read-tree", "--reset", "-u", tree)
        self._call("clean", "-ffdxq")
        head = base
        if committed_tree is not None:
            head = write_commits(self._git, base, [(committed_tree, "Being checked")], signs=False)
        lent = self._lend_ignored_files() + self._lend_submodules()
        self._make_repository(branch, head, lent)

    def _call(self, *words: str) -> None:
        self._git.call(*words, index=self._index, work_tree=self.folder)

    def _lend_ignored_files(self) -> list[str]:
        listing = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
        listed = names(self._git.call(*listing, index=self._git.real_index).stdout)
        ignored = self._git.ignored_among(listed)
        lent = []
        for path in listed:
            source = self._checkout / path
            target = self.folder / path
            if path not in ignored or _CACHES.search(path) or os.path.lexists(target):
                continue
            if target.parent.resolve() != target.parent or any(map(Path.is_file, target.parents)):
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            self._lend(source, target)
            lent.append(path.rstrip("/"))
        return lent

    def _lend(self, source: Path, target: Path) -> None:
        """A small file is copied, so that a check cannot spoil it. Anything else is linked."""
        if source.is_symlink():
            self._lend_link(source, target)
        elif source.is_file() and source.stat().st_size <= MOST_COPIED_BYTES and os.access(source, os.R_OK):
            shutil.copy2(source, target)
        elif source.is_dir() and _holds_packages(source):
            target.mkdir()
            for entry in source.iterdir():
                self._lend(entry, target / entry.name)
        else:
            target.symlink_to(source)

    def _lend_link(self, source: Path, target: Path) -> None:
        """A link into the checkout, as to a package of a workspace, must lead into the scratch worktree instead."""
        real = source.resolve()
        if real.is_relative_to(self._checkout):
            real = self.folder / real.relative_to(self._checkout)
        target.symlink_to(real)

    def _lend_submodules(self) -> list[str]:
        """A submodule is linked if it has just the files of the tree's commit. Otherwise that is checked out."""
        lent = []
        for path, _, version in self._git.index_rows(self._index):
            target = self.folder / path
            if mode_of(version) != SUBMODULE or not (self._checkout / path / ".git").exists() or not target.is_dir():
                continue
            shutil.rmtree(target)
            target.mkdir()
            submodule = self._submodules.get(path)
            if submodule and not _has_only(submodule, blob_of(version)):
                index = submodule.scratch / "index of the scratch worktree"
                index.unlink(missing_ok=True)
                submodule.call("read-tree", "--reset", "-u", blob_of(version), index=index, work_tree=target)
            else:
                for entry in (self._checkout / path).iterdir():
                    if entry.name != ".git":
                        (target / entry.name).symlink_to(entry)
            lent.append(path)
        return lent

    def _make_repository(self, branch: str, head: str, lent: list[str]) -> None:
        folder = self.folder / ".git"
        shutil.rmtree(folder, ignore_errors=True)
        ref = folder / "refs/heads" / branch
        for needed in (ref.parent, folder / "objects/info", folder / "info"):
            needed.mkdir(parents=True)
        (folder / "objects/info/alternates").write_bytes(os.fsencode(self._git.objects))
        (folder / "config").write_text(format_config(self._git.object_format))
        git(folder, "config", "--file", "config", "include.path", str(self._git.common_folder / "config"))
        refs = git(self._checkout, "for-each-ref", "--format=%(objectname) %(refname)").stdout
        (folder / "packed-refs").write_bytes(refs)
        (folder / "HEAD").write_bytes(os.fsencode(f"ref: refs/heads/{branch}\n"))
        if head:
            ref.write_text(f"{head}\n")
        for name in ("shallow", "info/attributes"):
            if (self._git.scratch / name).exists():
                shutil.copyfile(self._git.scratch / name, folder / name)
        patterns = ["/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in lent]
        (folder / "info/exclude").write_bytes(os.fsencode("\n".join(patterns) + "\n"))
        shutil.copy2(self._index, folder / "index")

    def moved(self, command: str) -> str:
        """Return the command with its paths into the checkout leading here, and with the guard kept on PYTHONPATH."""
        command = self._with_own_paths(command)
        return re.sub(r"\bPYTHONPATH=", lambda _: f"PYTHONPATH={self._guard}{os.pathsep}", command)

    def _with_own_paths(self, text: str) -> str:
        return re.sub(rf"{re.escape(str(self._checkout))}(?![\w.-])", lambda _: str(self.folder), text)

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """Return the variables that a command needs here. uv would otherwise point the user's environment at us."""
        paths = {name: self._with_own_paths(env.get(name, "")) for name in _SEARCH_PATHS}
        changed = {name: value for name, value in paths.items() if value != env.get(name, "")}
        python_path = os.pathsep.join(filter(None, [str(self._guard), paths["PYTHONPATH"]]))
        return changed | {"PYTHONPATH": python_path, "UV_NO_SYNC": "1"}

    def take_stray(self) -> str:
        """Return a file of the checkout that Python has imported since the last call, or nothing."""
        report = self._guard / "stray"
        if not report.exists():
            return ""
        stray = os.fsdecode(report.read_bytes()[:1000])
        report.unlink()
        return stray


def _has_only(repository: GuardedGit, commit: str) -> bool:
    """Tell whether the repository's folder has this commit's files, and besides them only what git ignores."""
    index = repository.copy_index("index to compare")
    changed = repository.call("diff", "--name-only", "--ignore-submodules", commit, "--", index=index).stdout
    return not (changed or repository.call("ls-files", "--others", "--exclude-standard", index=index).stdout)


def _holds_packages(folder: Path) -> bool:
    is_a_scope = folder.parent.name == "node_modules" and (folder.name.startswith("@") or folder.name == ".bin")
    return folder.name == "node_modules" or is_a_scope
