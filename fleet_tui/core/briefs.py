"""Words what a worker is told as it starts."""

from fleet_tui.core.agents import Agent
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import joined, listing


def brief_for(run: Run, worker: Agent) -> str:
    todos = worker.link.todos if worker.link.certain else ()
    return joined(*(_earlier_try(run, todo, worker) for todo in todos))


def _earlier_try(run: Run, todo: str, worker: Agent) -> str:
    earlier = [one for one in facts(run).attempts.get(todo, ()) if one is not worker]
    if not earlier:
        return ""
    files = [f"{file.path} (+{file.added} −{file.removed})" for file in facts(run).work.get(todo, ())]
    if not files:
        return f"An earlier worker began {todo}, and changed no file."
    return (
        f"An earlier worker began {todo}. Read what it has changed so far, and go on from there: {listing(files, 20)}."
    )
