"""What `run`, `resume` and `report` share when they are given a task file."""

from argparse import Namespace

from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks.items import TaskFile
from fleet_tui.session import task_file
from fleet_tui.session.options import ids_in
from fleet_tui.session.paths import expanded

MOST_FAULTS = 10


def load(name: str, arguments: Namespace) -> TaskFile:
    given = getattr(arguments, "only", [])
    part = ids_in(given)
    if given and not part:
        raise BadInput("--only needs the id of a task or a group, as in --only T003,T004.")
    return task_file.load(expanded(name), arguments.tag, part)


def refuse_faults(name: str, tasks: TaskFile) -> None:
    if tasks.faults:
        raise BadInput("\n".join(f"{name}: {fault}" for fault in tasks.faults[:MOST_FAULTS]))
