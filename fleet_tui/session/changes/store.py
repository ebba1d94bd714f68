"""Git's plumbing, and the store of file contents in a session's folder. That store needs no repository."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from fleet_tui.core.edits import LARGE, Version
from fleet_tui.core.errors import Failure
from fleet_tui.core.text import one_line

FOLDER = "fleet-tui"
"""In the session's folder."""
LINK = "120000"
_HARMLESS = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false")
_OWN = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_EXTERNAL_DIFF")
Pair = tuple[Version, Version]


def git(
    cwd: str | Path, *words: str, given: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
) -> subprocess.CompletedProcess[bytes]:
    """It runs no hook and no monitor, either of which an agent could have planted."""
    inherited = {name: value for name, value in os.environ.items() if name not in _OWN}
    try:
        done = subprocess.run(
            ["git", *_HARMLESS, *words],
            cwd=cwd,
            input=given,
            capture_output=True,
            check=False,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
        )
    except OSError as error:
        raise Failure(f"git could not be run in {cwd}: {error.strerror}.") from error
    if done.returncode not in ok:
        raise Failure(f"git {words[0]} failed: {one_line(done.stderr.decode(errors='replace'), 400)}")
    return done


def names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def is_kept(version: Version) -> bool:
    return not version.startswith(LARGE)


def _quoted(path: str) -> bytes:
    return (
        b'"'
        + b"".join(b"\\%03o" % byte if byte < 32 or byte in b'"\\' else bytes([byte]) for byte in os.fsencode(path))
        + b'"'
    )


class Store:
    """Git runs in a scratch repository that borrows the objects, so nothing in the folder is taken for config."""

    def __init__(self, session_folder: Path) -> None:
        self.objects = session_folder.absolute() / FOLDER / "objects"

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="fleet-tui-") as name:
            folder = Path(name)
            (folder / "refs").mkdir()
            (folder / "objects/info").mkdir(parents=True)
            (folder / "HEAD").write_text("ref: refs/heads/none\n")
            (folder / "objects/info/alternates").write_bytes(os.fsencode(self.objects))
            yield folder

    def _git(self, scratch: Path, *words: str, given: bytes = b"", keep: bool = False) -> bytes:
        env = {"GIT_DIR": str(scratch), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        return git(
            scratch, *words, given=given, env=env | ({"GIT_OBJECT_DIRECTORY": str(self.objects)} if keep else {})
        ).stdout

    def put(self, contents: Sequence[bytes]) -> list[str]:
        if not contents:
            return []
        self.objects.mkdir(mode=0o700, parents=True, exist_ok=True)
        stream = b"".join(b"blob\nmark :1\ndata %d\n%s\nget-mark :1\n" % (len(one), one) for one in contents)
        with self._scratch() as scratch:
            command = "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"
            return self._git(scratch, *command[2 * (len(contents) < 20) :], given=stream, keep=True).decode().split()

    def get(self, versions: Sequence[Version]) -> list[bytes]:
        with self._scratch() as scratch:
            ids = "".join(f"{version.partition(':')[2]}\n" for version in versions).encode()
            return batch_contents(self._git(scratch, "cat-file", "--batch", given=ids))

    def _compare(self, files: Mapping[str, Pair], *options: str) -> bytes:
        stream = b""
        for side, name in enumerate((b"before", b"after")):
            stream += b"commit refs/heads/%s\ncommitter - <-> 0 +0000\ndata 0\n" % name
            there = ((path, pair[side]) for path, pair in files.items() if pair[side] and all(map(is_kept, pair)))
            stream += b"".join(
                b"M %s %s\n" % (_checked(one).replace(":", " ").encode(), _quoted(path)) for path, one in there
            )
        with self._scratch() as scratch:
            self._git(scratch, "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", given=stream)
            return self._git(scratch, "diff-tree", "-r", *options, "before", "after")

    def sizes(self, pairs: Sequence[Pair]) -> list[tuple[int, int]]:
        """Lines added and removed. A binary file has none."""
        rows = (
            row.split("\t")
            for row in names(self._compare({str(n): pair for n, pair in enumerate(pairs)}, "--numstat", "-z"))
        )
        found = {int(number): (int(added), int(removed)) for added, removed, number in rows if added != "-"}
        return [found.get(number, (0, 0)) for number in range(len(pairs))]

    def patch(self, files: Mapping[str, Pair], *, to_apply: bool = True) -> bytes:
        return self._compare(files, "--patch", "--find-renames", *["--binary"] * to_apply)

    def merged(self, current: Version, base: Version, other: Version) -> Version | None:
        """`current` with the change from `base` to `other`, or None where they conflict."""
        if current in (base, other) or base == other:
            return current if base == other else other
        three = current, base, other
        modes, ids = zip(*(version.partition(":")[::2] for version in three), strict=True)
        if not all(three) or LINK in modes or LARGE in modes:
            return None
        mode = modes[2] if modes[0] == modes[1] else modes[0]
        if ids[0] in ids[1:] or ids[1] == ids[2]:
            return f"{mode}:{ids[0] if ids[1] == ids[2] else ids[2]}"
        with self._scratch() as scratch:
            for name, content in zip("abc", self.get(three), strict=True):
                (scratch / name).write_bytes(content)
            done = git(scratch, "merge-file", "-p", "a", "b", "c", ok=range(256))
        return None if done.returncode else f"{mode}:{self.put([done.stdout])[0]}"

    @contextlib.contextmanager
    def borrowed(self) -> Iterator["Store"]:
        """One that reads this store and writes elsewhere, for those who must leave the session's folder as it is."""
        with tempfile.TemporaryDirectory(prefix="fleet-tui-") as name:
            other = Store(Path(name))
            (other.objects / "info").mkdir(parents=True)
            (other.objects / "info/alternates").write_bytes(os.fsencode(self.objects))
            yield other


def _checked(version: Version) -> Version:
    mode, _, blob = version.partition(":")
    if mode not in ("100644", "100755", LINK) or not (blob.isascii() and blob.isalnum()):
        raise Failure("The record of changes is damaged.")
    return version


def batch_contents(output: bytes) -> list[bytes]:
    """What `git cat-file --batch` printed."""
    found, at = [], 0
    while at < len(output):
        end = output.index(b"\n", at)
        size = output[at:end].rpartition(b" ")[2]
        if not size.isdigit():
            raise Failure("A recorded file's content is missing from the session's folder.")
        found.append(output[end + 1 : end + 1 + int(size)])
        at = end + 2 + int(size)
    return found
