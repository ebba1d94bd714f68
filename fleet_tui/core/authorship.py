"""The recorded changes, by whose work they are."""

from typing import NamedTuple

from fleet_tui.core.edits import Edit
from fleet_tui.core.state import PARENT, Run

BY_PARENT, OUTSIDE = "(the parent)", "(outside any tool)"


class FileWork(NamedTuple):
    path: str
    added: int
    removed: int
    shared_with: tuple[str, ...] = ()
    """The others that may have made some of it."""
    edits: tuple[int, ...] = ()


def owners(run: Run, agents: list[str]) -> tuple[str, ...]:
    """Todos or, for an agent with none, a name in brackets."""

    def of(agent: str) -> tuple[str, ...]:
        worker = run.workers.get(agent)
        return (BY_PARENT,) if agent == PARENT else (worker.link.todos or (f"({worker.name})",)) if worker else ()

    return tuple(dict.fromkeys(owner for agent in agents for owner in of(agent))) or (OUTSIDE,)


def work_by_owner(run: Run) -> dict[str, list[FileWork]]:
    """The todos first, in the plan's order. Where nothing was recorded, it is what the agents' tools wrote."""
    found: dict[str, dict[str, FileWork]] = {todo: {} for todo in run.plan.todos}
    wrote = (Edit(-1, path, "", "?", [one.id], *size) for one in run.agents for path, size in one.files.items())
    for edit in run.history.standing if run.history.scope else wrote:
        names = owners(run, edit.agents)
        for owner in names:
            old = found.setdefault(owner, {}).get(edit.path) or FileWork(edit.path, 0, 0)
            shared = tuple(dict.fromkeys([*old.shared_with, *(name for name in names if name != owner)]))
            sizes = old.added + edit.added, old.removed + edit.removed
            found[owner][edit.path] = FileWork(edit.path, *sizes, shared, (*old.edits, edit.number))
    return {owner: sorted(files.values()) for owner, files in found.items() if files}


def built_on(run: Run, todo: str) -> list[str]:
    """The todos that may rest on its changes: those that waited for it, and those that changed its files later."""
    history = run.history
    own = [edit for edit in history.standing if todo in owners(run, edit.agents)]
    later = (e for edit in own for e in history.by_path[edit.path] if e.number > edit.number and history.stands(e))
    begun = [one for one in run.plan.graph.behind([todo]) if run.plan.status(one) != "pending"]
    others = dict.fromkeys([*begun, *(owner for edit in later for owner in owners(run, edit.agents))])
    return [one for one in others if one != todo and one in run.plan.todos]


def losses(run: Run) -> dict[tuple[str | None, str], list[Edit]]:
    """The wipes that stand, by the todo that lost work (None for the user) and the agent that wiped it."""
    history, found = run.history, dict[tuple[str | None, str], list[Edit]]()
    edits = history.edits.values() if history.wipes else ()
    for wipe in (edit for edit in edits if edit.wipe and history.stands(edit) and edit.agents):
        others = [edit for edit in history.by_path[wipe.path] if history.stands(edit) and not edit.wipe]
        redone = {
            *owners(run, wipe.agents),
            *(o for e in others if e.number > wipe.number for o in owners(run, e.agents)),
        }
        earlier = [owner for edit in others if edit.number < wipe.number for owner in owners(run, edit.agents)]
        victims: list[str | None] = [one for one in earlier if one in run.plan.todos and one not in redone]
        for victim in dict.fromkeys(victims + [None] * (wipe.path in history.dirty or OUTSIDE in earlier)):
            found.setdefault((victim, wipe.agents[0]), []).append(wipe)
    return found


def at_risk(run: Run, paths: tuple[str, ...], asker: str) -> list[str]:
    """Whose edits a git command would wipe. With no paths, it reaches every file."""

    def reached(path: str) -> bool:
        return not paths or any(path == one or path.startswith(f"{one}/") or "*" in one for one in paths)

    own = owners(run, [asker])
    names = [
        owner for owner, files in work_by_owner(run).items() if owner not in own and any(reached(f.path) for f in files)
    ]
    users = OUTSIDE in names or any(map(reached, run.history.dirty))
    return [name for name in names if name != OUTSIDE] + ["your own uncommitted work"] * users
