"""Takes recorded changes back, and puts them back."""

from collections.abc import Callable

from fleet_tui.core.authorship import losses, owners
from fleet_tui.core.commands import TakeBackTrial
from fleet_tui.core.edits import Edit
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import listing
from fleet_tui.session.changes import patches, recorder, reverting
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.threads import off_the_loop


async def revert(run: Run, recording: Recording, choose: Callable[[], list[Edit]]) -> list[int]:
    """Revert the edits that are chosen once all are known, and return the numbers of the edits that this made."""
    async with recording.standing_still() as checkout:
        edits = choose()
        try:
            found = await off_the_loop(lambda: reverting.revert(edits, checkout))
        except Failure as failure:
            raise Failure(f"Nothing was changed. {_explained(run, failure, edits)}") from failure
        return await recording.note(checkout, recorder.by_the_user(found, _numbers_by_path(edits)))


async def try_taking_back(run: Run, recording: Recording, todo: str) -> TakeBackTrial:
    """Work out what taking the todo back would do, and write nothing."""
    async with recording.standing_still() as checkout:
        edits = _all_edits_of(run, todo)
        if obstacle := _shared_changes(run, todo):
            return TakeBackTrial(obstacle)
        try:
            versions = await off_the_loop(lambda: reverting.without(edits, checkout))
        except Failure as failure:
            return TakeBackTrial(_explained(run, failure, edits))
        deleted = [path for path, version in versions.items() if not version and checkout.version_of(path)]
        return TakeBackTrial(deleted=tuple(deleted))


async def patch_of(run: Run, recording: Recording, todo: str) -> str:
    """Return the todo's changes without the user's own lines, as far as their contents were kept."""
    async with recording.standing_still():
        numbers = [edit.number for edit in _all_edits_of(run, todo)]
        patch = await off_the_loop(lambda: patches.patch(recording.store, run.history, numbers))
    return patch.text.decode(errors="replace")


def _numbers_by_path(edits: list[Edit]) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for edit in edits:
        numbers.setdefault(edit.path, []).append(edit.number)
    return numbers


def _explained(run: Run, failure: Failure, edits: list[Edit]) -> str:
    in_the_way = failure.paths if isinstance(failure, reverting.Conflict) else []
    if authors := _later_authors(run, in_the_way, _numbers_by_path(edits)):
        return f"{failure} They are by {listing(authors, 8)}."
    return str(failure)


def _later_authors(run: Run, paths: list[str], reverted: dict[str, list[int]]) -> list[str]:
    authors: list[str] = []
    for path in paths:
        for edit in run.history.by_path[path]:
            if edit.number > min(reverted[path]) and edit.number not in reverted[path]:
                authors += owners(run, edit.agents)
    return list(dict.fromkeys(authors))


def edits_of(run: Run, todo: str) -> list[Edit]:
    """Return the todo's edits, if they are its alone."""
    if obstacle := _shared_changes(run, todo):
        raise Failure(f"Nothing was changed. {obstacle}")
    return _all_edits_of(run, todo)


def _shared_changes(run: Run, todo: str) -> str:
    files = facts(run).work.get(todo, [])
    shared = [f"{file.path} (with {listing(file.shared_with)})" for file in files if file.shared_with]
    return f"It is not known who made the changes to {listing(shared)}." if shared else ""


def _all_edits_of(run: Run, todo: str) -> list[Edit]:
    files = facts(run).work.get(todo, [])
    if not files:
        raise Failure(f"{todo} has no changes to take back.")
    return [run.history.edits[number] for file in files for number in file.edits]


def wipes(run: Run) -> list[Edit]:
    """Return the edits by which agents wiped the work of others."""
    by_number = {edit.number: edit for edits in losses(run).values() for edit in edits}
    return list(by_number.values())
