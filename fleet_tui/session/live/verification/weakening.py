"""Looks at what a todo has changed between a command's failure and its pass."""

import contextlib

from fleet_tui.core import notes
from fleet_tui.core.authorship import BY_PARENT, owners
from fleet_tui.core.errors import Failure
from fleet_tui.core.secrets import Secrets
from fleet_tui.session.changes import judges
from fleet_tui.session.changes.store import Store
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.threads import off_the_loop

MOST_LINES = 40


async def note_if_weakened(connection: Connection, store: Store, todo: str, command: str) -> None:
    """A test may be weakened before a further failure, or be all that changed after the last, so both are looked at."""
    run = connection.run
    check = run.checks[todo]
    if command not in check.failed_at:
        return
    own = [edit for edit in run.history.standing if {todo, BY_PARENT}.intersection(owners(run, edit.agents))]
    failures = dict.fromkeys(check.failed_at[command])

    def find() -> list[str]:
        return [line for at in failures for line in judges.weakened_lines(store, run.history, own, command, at)]

    found = []
    with contextlib.suppress(Failure):  # A record that cannot be read is reported where it is made.
        found = await off_the_loop(find)
    lines = [Secrets(connection.options.env).mask(line) for line in dict.fromkeys(found)][:MOST_LINES]
    if lines != check.weakened.get(command, []):
        await connection.record(notes.CheckWeakened(todo, command, lines))
