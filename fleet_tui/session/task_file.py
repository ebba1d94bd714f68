"""A task file on disk."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.tasks import files
from fleet_tui.core.tasks.items import TaskFile

MOST_DOCUMENTS = 30
MOST_TRIES = 5


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(files.MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"The task file {path} cannot be read: {error.strerror}.") from error


def load(path: Path, tag: str) -> TaskFile:
    tasks = files.read(_read_bytes(path), str(path), tag)
    title = tasks.title or f"The tasks in {path.name}"
    return tasks._replace(path=str(path.absolute()), title=title, documents=_documents_beside(path.absolute()))


def _documents_beside(task_file: Path) -> tuple[str, ...]:
    """Return the paths of the specifications and other documents that go with a task file."""
    folder = task_file.parent
    patterns = ["*.md", "specs/**/*.md", "contracts/*"]
    if folder.parent.name == ".taskmaster":
        patterns.append("../docs/*")
    documents = []
    for pattern in patterns:
        documents += [str(path) for path in sorted(folder.glob(pattern)) if path != task_file and path.is_file()]
    return tuple(documents[:MOST_DOCUMENTS])


def tick(tasks: TaskFile, wanted: Mapping[str, bool]) -> None:
    """Tick or untick these todos. The file is read anew and replaced in one step, so that other edits survive."""
    path = Path(os.path.realpath(tasks.path))
    ticks = {(todo, tasks.plan.todos[todo].title): done for todo, done in wanted.items()}
    for _ in range(MOST_TRIES):
        old = _read_bytes(path)
        new = files.ticked(old, tasks.tag, ticks)
        if new == old:
            return
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fleet-tui-") as scratch:
            draft = Path(scratch, path.name)
            draft.write_bytes(new)
            shutil.copymode(path, draft)
            if _read_bytes(path) == old:
                draft.replace(path)
                return
    raise Failure("It keeps changing.")
