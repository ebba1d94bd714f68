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


def _bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(files.MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"The task file {path} cannot be read: {error.strerror}.") from error


def load(path: Path, tag: str) -> TaskFile:
    found, whole = files.read(_bytes(path), str(path), tag), path.absolute()
    beside = ("*.md", "specs/**/*.md", "contracts/*", *["../docs/*"] * (whole.parent.parent.name == ".taskmaster"))
    documents = [
        str(one) for pattern in beside for one in sorted(whole.parent.glob(pattern)) if one != whole and one.is_file()
    ]
    return found._replace(
        path=str(whole), title=found.title or f"The tasks in {path.name}", documents=tuple(documents[:MOST_DOCUMENTS])
    )


def tick(tasks: TaskFile, wanted: Mapping[str, bool]) -> None:
    """The file is read anew, and replaced in one step, so that edits made to it meanwhile survive."""
    path = Path(os.path.realpath(tasks.path))
    for _ in range(MOST_TRIES):
        old = _bytes(path)
        new = files.ticked(
            old, tasks.tag, {(todo, tasks.plan.todos[todo].title): done for todo, done in wanted.items()}
        )
        if new == old:
            return
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fleet-tui-") as scratch:
            (copy := Path(scratch, path.name)).write_bytes(new)
            shutil.copymode(path, copy)
            if _bytes(path) == old:
                copy.replace(path)
                return
    raise Failure("It keeps changing.")
