"""Git's plumbing, and the store of file contents in a session's folder. That store needs no repository."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from fleet_tui.core.edits import LARGE, Version
from fleet_tui.core.errors import Failure
from fleet_tui.core.text import one_line

FOLDER = "fleet-tui"
"""The name of fleet-tui's own folder inside the session's."""
# Git's file modes.
REGULAR = "100644"
EXECUTABLE = "100755"
LINK = "120000"
SUBMODULE = "160000"

MANY_FILES = 20
"""This many contents are stored as one pack, and not as a file each."""
_AS_ONE_PACK = ("-c", "fastimport.unpackLimit=0")
_RUN_NOTHING = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false")
_NOT_INHERITED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_EXTERNAL_DIFF",
)
Pair = tuple[Version, Version]
"""A file before and after a change."""


def git(
    cwd: str | Path, *words: str, given: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
) -> subprocess.CompletedProcess[bytes]:
    """Run git with `given` as its input, and raise a Failure unless its exit code is in `ok`.

    It runs no hook and no monitor, either of which an agent could have planted.
    """
    inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    try:
        result = subprocess.run(
            ["git", *_RUN_NOTHING, *words],
            cwd=cwd,
            input=given,
            capture_output=True,
            check=False,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
        )
    except OSError as error:
        raise Failure(f"git could not be run in {cwd}: {error.strerror}.") from error
    if result.returncode not in ok:
        raise Failure(f"git {words[0]} failed: {one_line(result.stderr.decode(errors='replace'), 400)}")
    return result


def names(output: bytes) -> list[str]:
    """Split what git printed with `-z`."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def mode_of(version: Version) -> str:
    return version.partition(":")[0]


def blob_of(version: Version) -> str:
    return version.partition(":")[2]


def is_kept(version: Version) -> bool:
    """Return whether the file was small enough for its content to be stored."""
    return not version.startswith(LARGE)


def batch_request(versions: Iterable[Version]) -> bytes:
    """Return the input that asks `git cat-file --batch` for these versions."""
    return "".join(f"{blob_of(version)}\n" for version in versions).encode()


def batch_contents(output: bytes) -> list[bytes]:
    """Return the contents that `git cat-file --batch` printed. Each follows a line that ends in its size."""
    contents = []
    position = 0
    while position < len(output):
        header_end = output.index(b"\n", position)
        size = output[position:header_end].rpartition(b" ")[2]
        if not size.isdigit():
            raise Failure("A recorded file's content is missing from the session's folder.")
        start = header_end + 1
        end = start + int(size)
        contents.append(output[start:end])
        position = end + 1
    return contents


class Store:
    """Git runs in a scratch repository that borrows the objects, so nothing in the folder is taken for config."""

    def __init__(self, session_folder: Path) -> None:
        self.objects = session_folder.absolute() / FOLDER / "objects"

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="fleet-tui-") as name:
            folder = Path(name)
            (folder / "refs").mkdir()
            (folder / "HEAD").write_text("ref: refs/heads/none\n")
            self._lend_to(folder / "objects")
            yield folder

    def _lend_to(self, objects: Path) -> None:
        (objects / "info").mkdir(parents=True)
        (objects / "info/alternates").write_bytes(os.fsencode(self.objects))

    def _git(self, scratch: Path, *words: str, given: bytes = b"", keep: bool = False) -> bytes:
        """With `keep`, new objects go into the store, and not into the scratch repository."""
        env = {"GIT_DIR": str(scratch), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        if keep:
            env["GIT_OBJECT_DIRECTORY"] = str(self.objects)
        return git(scratch, *words, given=given, env=env).stdout

    def put(self, contents: Sequence[bytes]) -> list[str]:
        """Store the contents, and return their blob ids."""
        if not contents:
            return []
        self.objects.mkdir(mode=0o700, parents=True, exist_ok=True)
        stream = b"".join(b"blob\nmark :1\ndata %d\n%s\nget-mark :1\n" % (len(data), data) for data in contents)
        options = _AS_ONE_PACK if len(contents) >= MANY_FILES else ()
        with self._scratch() as scratch:
            output = self._git(scratch, *options, "fast-import", "--quiet", given=stream, keep=True)
        return output.decode().split()

    def get(self, versions: Sequence[Version]) -> list[bytes]:
        with self._scratch() as scratch:
            return batch_contents(self._git(scratch, "cat-file", "--batch", given=batch_request(versions)))

    def _compare(self, files: Mapping[str, Pair], *options: str) -> bytes:
        """Return what `git diff-tree` says of the files whose contents were kept."""
        before = {}
        after = {}
        for path, (old, new) in files.items():
            if is_kept(old) and is_kept(new):
                before[path] = old
                after[path] = new
        stream = _import_commit(b"before", before) + _import_commit(b"after", after)
        with self._scratch() as scratch:
            self._git(scratch, *_AS_ONE_PACK, "fast-import", "--quiet", given=stream)
            return self._git(scratch, "diff-tree", "-r", *options, "before", "after")

    def sizes(self, pairs: Sequence[Pair]) -> list[tuple[int, int]]:
        """Return the lines added and removed for each pair. A binary file has none."""
        files = {str(index): pair for index, pair in enumerate(pairs)}
        sizes = [(0, 0)] * len(pairs)
        for row in names(self._compare(files, "--numstat", "-z")):
            added, removed, index = row.split("\t")
            if added != "-":
                sizes[int(index)] = (int(added), int(removed))
        return sizes

    def patch(self, files: Mapping[str, Pair], *, to_apply: bool = True) -> bytes:
        options = ["--patch", "--find-renames"]
        if to_apply:
            options.append("--binary")
        return self._compare(files, *options)

    def merged(self, current: Version, base: Version, other: Version) -> Version | None:
        """Return `current` with the change from `base` to `other`, or None where they conflict."""
        if base == other:
            return current
        if current in (base, other):
            return other
        if any(not version or mode_of(version) in (LINK, LARGE) for version in (current, base, other)):
            return None
        blob = self._merged_blob(current, base, other)
        if blob is None:
            return None
        mode = mode_of(other) if mode_of(current) == mode_of(base) else mode_of(current)
        return f"{mode}:{blob}"

    def _merged_blob(self, current: Version, base: Version, other: Version) -> str | None:
        if blob_of(base) == blob_of(other):
            return blob_of(current)
        if blob_of(current) in (blob_of(base), blob_of(other)):
            return blob_of(other)
        file_names = ("current", "base", "other")
        with self._scratch() as scratch:
            for name, content in zip(file_names, self.get([current, base, other]), strict=True):
                (scratch / name).write_bytes(content)
            result = git(scratch, "merge-file", "-p", *file_names, ok=range(256))
        if result.returncode:
            return None
        return self.put([result.stdout])[0]

    @contextlib.contextmanager
    def borrowed(self) -> Iterator["Store"]:
        """Yield a store that reads this one and writes elsewhere, and so leaves the session's folder as it is."""
        with tempfile.TemporaryDirectory(prefix="fleet-tui-") as name:
            borrower = Store(Path(name))
            self._lend_to(borrower.objects)
            yield borrower


def _import_commit(branch: bytes, files: Mapping[str, Version]) -> bytes:
    """Return the input with which `git fast-import` makes a commit of those files that exist."""
    lines = [b"commit refs/heads/%s\ncommitter - <-> 0 +0000\ndata 0\n" % branch]
    for path, version in files.items():
        if version:
            _check_version(version)
            lines.append(b"M %s %s %s\n" % (mode_of(version).encode(), blob_of(version).encode(), _quoted(path)))
    return b"".join(lines)


def _check_version(version: Version) -> None:
    blob = blob_of(version)
    if mode_of(version) not in (REGULAR, EXECUTABLE, LINK) or not (blob.isascii() and blob.isalnum()):
        raise Failure("The record of changes is damaged.")


def _quoted(path: str) -> bytes:
    escaped = bytearray()
    for byte in os.fsencode(path):
        if byte < 32 or byte in b'"\\':
            escaped += b"\\%03o" % byte
        else:
            escaped.append(byte)
    return b'"%s"' % escaped
