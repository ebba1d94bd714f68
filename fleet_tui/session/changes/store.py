"""The store of file contents in a session's folder. It needs git, but no repository."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from fleet_tui.core.edits import EXECUTABLE, LINK, REGULAR, Version, blob_of, is_kept, mode_of
from fleet_tui.core.errors import Failure
from fleet_tui.session.changes.git import git, names

FOLDER = "fleet-tui"
"""The name of fleet-tui's own folder inside the session's."""
MANY_FILES = 20
"""This many contents are stored as one pack, and not as a file each."""
MOST_COMPARED = 3000
"""Git looks for similar files only among the square of this many pairs. Beyond that it finds only equal ones."""
_AS_ONE_PACK = ("-c", "fastimport.unpackLimit=0")
Pair = tuple[Version, Version]
"""A file before and after a change."""


def blob_stream(contents: Iterable[bytes]) -> bytes:
    """Return the input with which `git fast-import` stores these, and prints their ids."""
    return b"".join(b"blob\nmark :1\ndata %d\n%s\nget-mark :1\n" % (len(data), data) for data in contents)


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


def blob_id(content: bytes) -> str:
    """Return the id that a store would give this content."""
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def size_on_disk(folder: Path) -> int:
    size = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with contextlib.suppress(OSError):
                size += os.lstat(f"{parent}/{name}").st_size
    return size


@contextlib.contextmanager
def leaving_no_half_packs(objects: Path) -> Iterator[None]:
    """When the disk is full, git gives up and leaves its temporary pack behind."""
    others = set(objects.glob("pack/tmp_*"))
    try:
        yield
    except Failure:
        for path in set(objects.glob("pack/tmp_*")) - others:
            path.unlink(missing_ok=True)
        raise


class Store:
    """Git runs in a scratch repository that borrows the objects, so nothing in the folder is taken for config."""

    def __init__(self, session_folder: Path, lender: "Store | None" = None) -> None:
        """A store with a `lender` can also read all that the lender has."""
        self.objects = session_folder.absolute() / FOLDER / "objects"
        if lender:
            lender._lend_to(self.objects)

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
        stream = blob_stream(contents)
        options = _AS_ONE_PACK if len(contents) >= MANY_FILES else ()
        with self._scratch() as scratch, leaving_no_half_packs(self.objects):
            output = self._git(scratch, *options, "fast-import", "--quiet", given=stream, keep=True)
        return output.decode().split()

    def get(self, versions: Sequence[Version]) -> list[bytes]:
        with self._scratch() as scratch:
            return batch_contents(self._git(scratch, "cat-file", "--batch", given=batch_request(versions)))

    def has(self, version: Version) -> bool:
        with self._scratch() as scratch:
            return b"missing" not in self._git(scratch, "cat-file", "--batch-check", given=batch_request([version]))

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

    def likest(self, files: Mapping[str, Version], sources: Mapping[str, Version]) -> dict[str, str]:
        """Return the source that git takes each file for a copy of, where there is one."""
        source_paths = list(sources)
        paths = list(files)
        pairs = {f"s{index}": (sources[path], sources[path]) for index, path in enumerate(source_paths)}
        pairs |= {f"f{index}": ("", files[path]) for index, path in enumerate(paths)}
        options = ("--find-copies", "--find-copies-harder", f"-l{MOST_COMPARED}", "--diff-filter=C", "--name-status")
        found = {}
        for row in self._compare(pairs, *options).decode().splitlines():
            _, source, file = row.split("\t")
            found[paths[int(file[1:])]] = source_paths[int(source[1:])]
        return found

    @contextlib.contextmanager
    def borrowed(self) -> Iterator["Store"]:
        """Yield a store that reads this one and writes elsewhere, and so leaves the session's folder as it is."""
        with tempfile.TemporaryDirectory(prefix="fleet-tui-") as name:
            yield Store(Path(name), lender=self)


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
