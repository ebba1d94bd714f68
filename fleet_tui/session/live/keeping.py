"""Takes recorded changes back, and puts them back."""

from collections.abc import Callable

from fleet_tui.core.authorship import losses, owners
from fleet_tui.core.edits import Edit
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing
from fleet_tui.session.changes import recorder, reverting
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.threads import off_the_loop


async def revert(run: Run, recording: Recording, choose: Callable[[], list[Edit]]) -> list[int]:
    """Revert the edits that are chosen once all are known, and return the numbers of the edits that this made."""
    async with recording.standing_still() as checkout:
        edits = choose()
        reverted: dict[str, list[int]] = {}
        for edit in edits:
            reverted.setdefault(edit.path, []).append(edit.number)
        try:
            found = await off_the_loop(lambda: reverting.revert(edits, checkout))
        except Failure as failure:
            in_the_way = failure.paths if isinstance(failure, reverting.Conflict) else []
            authors = _later_authors(run, in_the_way, reverted)
            by_whom = f" They are by {listing(authors, 8)}." if authors else ""
            raise Failure(f"Nothing was changed. {failure}{by_whom}") from failure
        return await recording.note(checkout, recorder.by_the_user(found, reverted))


def _later_authors(run: Run, paths: list[str], reverted: dict[str, list[int]]) -> list[str]:
    authors: list[str] = []
    for path in paths:
        for edit in run.history.by_path[path]:
            if edit.number > min(reverted[path]) and edit.number not in reverted[path]:
                authors += owners(run, edit.agents)
    return list(dict.fromkeys(authors))


def edits_of(run: Run, todo: str) -> list[Edit]:
    files = facts(run).work.get(todo, [])
    if not files:
        raise Failure(f"{todo} has no changes to take back.")
    if shared := [f"{file.path} (with {listing(file.shared_with)})" for file in files if file.shared_with]:
        raise Failure(f"Nothing was changed: it is not known who made the changes to {listing(shared)}.")
    return [run.history.edits[number] for file in files for number in file.edits]


def wipes(run: Run) -> list[Edit]:
    """Return the edits by which agents wiped the work of others."""
    by_number = {edit.number: edit for edits in losses(run).values() for edit in edits}
    return list(by_number.values())
