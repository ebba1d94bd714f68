"""A glyph and a tone for every state, and the small phrases that several views share."""

from fleet_tui.core import checks
from fleet_tui.core.facts import facts
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Agent, Run
from fleet_tui.core.text import amount, clock, one_line
from fleet_tui.core.tool_rows import without_cd
from fleet_tui.core.tools import SHELLS
from fleet_tui.output.summary import duration
from fleet_tui.ui.rows import Para, Row, Span, joined, para

MARKS: dict[str, Span] = {
    "waiting": ("○", "dim"),
    "ready": ("◎", ""),
    "running": ("●", "run"),
    "in progress": ("◐", "dim"),
    "needs you": ("?", "warn bold"),
    "done": ("✓", "ok"),
    "blocked": ("⊘", "bad"),
    "failed": ("✗", "bad"),
    "stopped": ("■", "warn"),
    "orphaned": ("◌", "warn"),
    "completed": ("✓", "ok"),
    "cancelled": ("■", "warn"),
    "interrupted": ("■", "warn"),
    "ok": ("✓", "ok"),
    "held": ("⊘", "warn"),
    "denied": ("⊘", "bad"),
    "background": ("…", "warn"),
    "idle": ("○", "dim"),
}
BLANK = Para()
QUIET_AFTER = 5
_CALLS = {"": "sql", "check": "checking", "read_agent": "waiting for a worker"} | dict.fromkeys(
    SHELLS, "running a command"
)


def glyph(state: str) -> Span:
    return f"{MARKS[state][0]} ", MARKS[state][1]


def word(state: str) -> Span:
    return state, MARKS[state][1]


def section(title: str) -> list[Para]:
    return [BLANK, para(title, "accent bold")]


def labelled(label: str, width: int = 11) -> Row:
    return ((label.ljust(width), "dim"),)


def agent_state(run: Run, agent: Agent) -> str:
    if agent.id in facts(run).asking or (not agent.id and run.approval):
        return "needs you"
    if agent.id:
        return agent.state
    return "failed" if agent.error else "running" if facts(run).running else "idle"


def outcome(run: Run, agent: Agent) -> str:
    """The agent's state, unless it completed and left its todo undone: that earns no tick."""
    state = agent_state(run, agent)
    if state == "running" and agent.id and facts(run).is_reporting(agent):
        state = "completed"
    left = (facts(run).state(todo) for todo in agent.link.todos if state == "completed")
    return next((one for one in left if one in ("blocked", "orphaned")), state)


def cost(run: Run, agent: Agent, now: float) -> Row:
    parts = [
        agent.id and clock(duration(run, agent, now)),
        agent.tokens is not None and amount(agent.tokens),
        agent.credits is not None and f"{agent.credits:.1f} cr",
    ]
    return joined(((part, "dim"),) for part in parts if part)


def _current(agent: Agent) -> Entry:
    """Its oldest open call, or the check which that waits for."""
    return agent.log.open[min(agent.calls.values(), key=lambda call: call.tool != checks.TOOL).place]


def doing(agent: Agent) -> str:
    """What a running agent is busy with, in a few words."""
    if agent.retries:
        return f"retry {agent.retries}: {agent.retry_cause}"
    if agent.calls:
        entry = _current(agent)
        return one_line(without_cd(entry.text) if entry.tool in SHELLS else f"{entry.tool} {entry.text}", 200)
    return "compacting" if agent.compacting else "writing" if agent.speaking else "thinking"


def activity(run: Run, agent: Agent, now: float) -> Row:
    """What an agent is doing and for how long: facts, and no verdict."""
    state = agent_state(run, agent)
    if request := facts(run).asking.get(agent.id):
        return (word(state), (f" for {clock(now - request.at)}", "warn"))
    if state != "running":
        result = outcome(run, agent)
        return joined([(word(state),), ((f"todo {result}", MARKS[result][1]),) if result != state else ()])
    if agent.retries:
        return ((doing(agent), "warn"),)
    since, what = agent.heard, "between turns" if len(agent.log) else "starting"
    if agent.calls:
        entry = _current(agent)
        since, what = entry.at, _CALLS.get(entry.tool) or one_line(entry.tool)
    elif agent.id and facts(run).is_reporting(agent):
        since, what = agent.turn_started, "reporting"
    elif agent.in_turn or agent.compacting:
        since, what = agent.turn_started, doing(agent)
    elif facts(run).active and not agent.id:
        what = "waiting for the workers"
    quiet = (
        ((f"quiet {clock(now - agent.heard)}", "dim"),) if now - agent.heard >= QUIET_AFTER and agent.in_turn else ()
    )
    return joined([((what, "run"), (f" {clock(now - since)}", "dim")), quiet])
