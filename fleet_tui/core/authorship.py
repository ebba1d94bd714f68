"""Works out whose work the recorded changes are."""

from typing import NamedTuple

from fleet_tui.core.agents import PARENT
from fleet_tui.core.edits import BEFORE_THE_RUN, SWITCH, Edit, History
from fleet_tui.core.state import Run

BY_PARENT = "(the parent)"
OUTSIDE = "(outside any tool)"


class FileWork(NamedTuple):
    """One owner's changes to one file."""

    path: str
    added: int
    removed: int
    shared_with: tuple[str, ...] = ()
    """These other owners may have made some of it."""
    edits: tuple[int, ...] = ()
    inferred: bool = False
    """Some of it was found after a command, so the user may have saved the file meanwhile."""


class Loss(NamedTuple):
    todo: str | None
    """The todo that lost work. It is None where the work was the user's."""
    wiped_by: str
    """The id of the agent whose call wiped it."""


def owners(run: Run, agents: list[str]) -> tuple[str, ...]:
    """Return who owns the work of these agents: their todos or, for an agent with none, a name in brackets."""
    found = [owner for agent in agents for owner in _owners_of_agent(run, agent)]
    if not found:
        return (OUTSIDE,)
    return tuple(dict.fromkeys(found))


def _owners_of_agent(run: Run, agent: str) -> tuple[str, ...]:
    if agent == PARENT:
        return (BY_PARENT,)
    if agent == SWITCH:
        return (SWITCH,)
    worker = run.workers.get(agent)
    if worker is None:
        return ()
    if worker.link.todos:
        return worker.link.todos
    return (f"({worker.name})",)


def _owners_of_edits(run: Run, edits: list[Edit]) -> list[str]:
    return [owner for edit in edits for owner in owners(run, edit.agents)]


def work_by_owner(run: Run) -> dict[str, list[FileWork]]:
    """Return each owner's files, with the todos first and in the plan's order.

    Where nothing was recorded, they are the files that the agents' tools wrote.
    """
    edits = run.history.standing if run.history.scope else _edits_by_tools(run)
    work: dict[str, dict[str, FileWork]] = {todo: {} for todo in run.plan.todos}
    for edit in edits:
        edit_owners = owners(run, edit.agents)
        for owner in edit_owners:
            files = work.setdefault(owner, {})
            so_far = files.get(edit.path) or FileWork(edit.path, 0, 0)
            others = [other for other in edit_owners if other != owner]
            files[edit.path] = FileWork(
                path=edit.path,
                added=so_far.added + edit.added,
                removed=so_far.removed + edit.removed,
                shared_with=tuple(dict.fromkeys([*so_far.shared_with, *others])),
                edits=(*so_far.edits, edit.number),
                inferred=so_far.inferred or (edit.inferred and bool(edit.agents)),
            )
    net_work = {owner: _net(sorted(files.values()), run.history) for owner, files in work.items()}
    return {owner: files for owner, files in net_work.items() if files}


def _net(files: list[FileWork], history: History) -> list[FileWork]:
    """Count what an owner's edits of a file come to together, and leave out those that cancel out."""
    net = []
    for file in files:
        if file.edits not in history.nets:
            net.append(file)
        elif size := history.nets[file.edits]:
            net.append(file._replace(added=size[0], removed=size[1]))
    return net


def _edits_by_tools(run: Run) -> list[Edit]:
    """Make up an edit for each file that an agent's tools wrote. It has no number and no known versions."""
    edits = []
    for agent in run.agents:
        for path, (added, removed) in agent.files.items():
            edits.append(Edit(-1, path, before="", after="?", agents=[agent.id], added=added, removed=removed))
    return edits


def built_on(run: Run, todo: str) -> list[str]:
    """Return the todos that may rest on its changes: those that waited for it, or changed its files later."""
    history = run.history
    later_edits = []
    for own in history.standing:
        if todo in owners(run, own.agents):
            same_file = history.by_path[own.path]
            later_edits += [edit for edit in same_file if edit.number > own.number and history.stands(edit)]
    begun = [dependent for dependent in run.plan.graph.behind([todo]) if run.plan.status(dependent) != "pending"]
    candidates = dict.fromkeys(begun + _owners_of_edits(run, later_edits))
    return [other for other in candidates if other != todo and other in run.plan.todos and not run.is_dropped(other)]


def losses(run: Run) -> dict[Loss, list[Edit]]:
    """Return the wipes that still stand, grouped by who lost work and who wiped it."""
    if not run.history.wipes:
        return {}
    found: dict[Loss, list[Edit]] = {}
    for edit in run.history.standing:
        if edit.wipe and edit.agents:
            for todo in _who_lost_work(run, edit):
                found.setdefault(Loss(todo, edit.agents[0]), []).append(edit)
    return found


def _who_lost_work(run: Run, wipe: Edit) -> list[str | None]:
    """Return the todos that lost work to a wipe, and None for the user.

    A todo has lost nothing if it made the wipe itself, or has changed the file again since.
    """
    history = run.history
    edits = [edit for edit in history.by_path[wipe.path] if history.stands(edit) and not edit.wipe]
    wiped = [edit for edit in edits if edit.number < wipe.number]
    had_users_work = wipe.path in history.dirty
    if wipe.wiped:
        wiped = [edit for edit in wiped if edit.number in wipe.wiped]
        had_users_work = BEFORE_THE_RUN in wipe.wiped
    earlier = _owners_of_edits(run, wiped)
    later = _owners_of_edits(run, [edit for edit in edits if edit.number > wipe.number])
    unharmed = {*owners(run, wipe.agents), *later}
    losers: list[str | None] = []
    for owner in dict.fromkeys(earlier):
        if owner in run.plan.todos and owner not in unharmed and not run.is_dropped(owner):
            losers.append(owner)
    if had_users_work or OUTSIDE in earlier:
        losers.append(None)
    return losers


def at_risk(run: Run, paths: tuple[str, ...], asker: str) -> list[str]:
    """Name those whose edits a git command on these paths would wipe, apart from the agent that asks to run it."""
    askers = owners(run, [asker])
    endangered = []
    for owner, files in work_by_owner(run).items():
        if owner not in askers and any(_reaches(paths, file.path) for file in files):
            endangered.append(owner)
    names = [owner for owner in endangered if owner != OUTSIDE]
    if OUTSIDE in endangered or any(_reaches(paths, path) for path in run.history.dirty):
        names.append("your own uncommitted work")
    return names


def _reaches(paths: tuple[str, ...], file: str) -> bool:
    """Tell whether a git command on these paths may reach a file. With no paths, it reaches every file."""
    if not paths:
        return True
    return any(file == path or file.startswith(f"{path}/") or "*" in path for path in paths)
