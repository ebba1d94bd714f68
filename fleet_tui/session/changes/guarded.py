"""Runs git on the user's repository, so that it fetches nothing and runs nothing that an agent has planted.

Git reads a repository's config from its "common" folder. It is given one of ours, and of the real config only what
decides how files are committed. A setting that runs a command is passed on only if it was there before any agent
worked. New objects go to a folder of ours too, so that the repository gets none until a branch is made.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from fleet_tui.core.edits import Version, blob_of, mode_of
from fleet_tui.session.changes import powers
from fleet_tui.session.changes.git import Result, answer, git, line, names, terminated
from fleet_tui.session.changes.store import batch_contents, batch_request, blob_stream

_PASSED_ON = ("core.", "filter.", "lfs.", "user.", "author.", "committer.", "commit.", "gpg.", "i18n.")
_NOT_PASSED_ON = ("core.bare", "core.worktree", "core.repositoryformatversion")
_COPIED = ("info/exclude", "info/attributes", "shallow")
Entries = dict[str, Version]
"""These are the files of a tree, under their paths from its top."""


class GuardedGit:
    def __init__(self, root: Path, scratch: Path, trusted: Collection[str] | None) -> None:
        """`trusted` has the digests of the commands that may run. With None, those that are there now may."""
        self.root = root
        self.scratch = scratch
        self.git_folder = root / answer(root, "rev-parse", "--git-dir")
        self.common_folder = root / answer(root, "rev-parse", "--git-common-dir")
        self.object_format = answer(root, "rev-parse", "--show-object-format")
        self.hooks: list[powers.Hook] = []
        self.objects = scratch / "objects"
        self.powers: dict[str, str] = {}
        """It has words for each hook and each setting that runs a command, under its digest."""
        self.settings: list[powers.Setting] = []
        """These are passed on."""
        for folder in ("refs", "info", "objects/info"):
            (scratch / folder).mkdir(parents=True)
        (self.objects / "info/alternates").write_bytes(os.fsencode(self.common_folder / "objects"))
        (scratch / "config").write_text(format_config(self.object_format))
        self._trusted = trusted
        self.refresh()

    @property
    def trusted(self) -> Collection[str]:
        return self._trusted or ()

    def refresh(self) -> None:
        """Take over the repository's settings as they are now."""
        config = powers.settings(self.root)
        self.hooks = powers.hooks(config, self.root, self.common_folder)
        self.powers = powers.described(config, self.hooks)
        if self._trusted is None:
            self._trusted = set(self.powers)
        lfs_storage = powers.Setting("lfs.storage", str(self.common_folder / "lfs"))
        self.settings = [lfs_storage, *filter(self._is_passed_on, config)]
        for name in _COPIED:
            source = self.common_folder / name
            draft = self.scratch / "draft"
            if source.is_file():
                shutil.copyfile(source, draft)
                draft.replace(self.scratch / name)
            else:
                (self.scratch / name).unlink(missing_ok=True)

    def _is_passed_on(self, setting: powers.Setting) -> bool:
        if not setting.key.startswith(_PASSED_ON) or setting.key in _NOT_PASSED_ON:
            return False
        return not setting.runs_a_command or setting.digest in self.trusted

    def is_on(self, key: str, *, default: bool) -> bool:
        values = [setting.value.lower() for setting in self.settings if setting.key == key]
        return values[-1] not in ("false", "no", "off", "0", "") if values else default

    @property
    def real_index(self) -> Path:
        return self.git_folder / "index"

    def copy_index(self, name: str) -> Path:
        copy = self.scratch / name
        copy.unlink(missing_ok=True)
        if self.real_index.exists():
            shutil.copy2(self.real_index, copy)  # with its time, by which git tells whether it can trust an entry
        return copy

    def call(
        self,
        *words: str,
        given: bytes = b"",
        index: Path | None = None,
        work_tree: Path | None = None,
        ok: Sequence[int] = (0,),
    ) -> Result:
        folder = work_tree or self.root
        settings = self.settings  # Another thread may refresh them meanwhile.
        env = {
            "GIT_DIR": str(self.git_folder),
            "GIT_COMMON_DIR": str(self.scratch),
            "GIT_OBJECT_DIRECTORY": str(self.objects),
            "GIT_WORK_TREE": str(folder),
            "GIT_INDEX_FILE": str(index or self.scratch / "no index"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_COUNT": str(len(settings)),
        }
        for number, setting in enumerate(settings):
            env[f"GIT_CONFIG_KEY_{number}"] = setting.key
            env[f"GIT_CONFIG_VALUE_{number}"] = setting.value
        return git(folder, *words, given=given, env=env, ok=ok)

    def get(self, versions: Sequence[Version]) -> list[bytes]:
        return batch_contents(self.call("cat-file", "--batch", given=batch_request(versions)).stdout)

    def put(self, contents: Sequence[bytes]) -> list[str]:
        return self.call("fast-import", "--quiet", given=blob_stream(contents)).stdout.decode().split()

    def entries(self, tree: str) -> Entries:
        """Return the files of a tree or a commit. The empty name stands for the empty tree."""
        found: Entries = {}
        if not tree:
            return found
        for row in names(self.call("ls-tree", "-r", "-z", "--full-tree", tree).stdout):
            entry, path = row.split("\t", 1)
            mode, _kind, blob = entry.split()
            found[path] = f"{mode}:{blob}"
        return found

    def index_rows(self, index: Path) -> list[tuple[str, str, Version]]:
        """Return each entry's path, git's tag for its state, and its version."""
        rows = []
        for row in names(self.call("ls-files", "--stage", "-v", "-z", index=index).stdout):
            entry, path = row.split("\t", 1)
            tag, mode, blob, _stage = entry.split()
            rows.append((path, tag, f"{mode}:{blob}"))
        return rows

    def set_entries(self, index: Path, entries: Entries) -> None:
        """Put these into an index. An empty version removes its file."""
        no_blob = "0" * (64 if self.object_format == "sha256" else 40)
        removals = [f"0 {no_blob}\t{path}" for path, version in entries.items() if not version]
        additions = [f"{mode_of(version)} {blob_of(version)}\t{path}" for path, version in entries.items() if version]
        self.call(
            "update-index", "--replace", "-z", "--index-info", given=terminated(removals + additions), index=index
        )

    def write_tree(self, index: Path) -> str:
        return line(self.call("write-tree", "--missing-ok", index=index).stdout)

    def ignored_among(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that an ignore rule matches, whether or not they are tracked."""
        asked = terminated(f"./{path}" for path in paths)
        found = self.call("check-ignore", "--no-index", "--stdin", "-z", given=asked, ok=(0, 1, 128))
        return {name.removeprefix("./") for name in names(found.stdout)}


def format_config(object_format: str) -> str:
    """Return the least config with which git takes a folder for a repository."""
    return f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {object_format}\n"


def is_unwatched(tag: str) -> bool:
    """Tell from an entry's tag whether it is marked skip-worktree or assume-unchanged."""
    return tag == "S" or tag.islower()
