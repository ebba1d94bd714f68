"""A glyph and a tone for every state, and the small phrases that several views share."""

from fleet_tui.core import checks, reviews
from fleet_tui.core.agents import PARENT, Agent
from fleet_tui.core.facts import facts
from fleet_tui.core.log import Entry
from fleet_tui.core.state import Run
from fleet_tui.core.text import amount, clock, exactly_on_one_line, one_line
from fleet_tui.core.tool_rows import without_cd
from fleet_tui.core.tools import SHELLS, WRITERS
from fleet_tui.output.summary import duration
from fleet_tui.ui.rows import Para, Row, Span, joined, para, phrase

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
    "dropped": ("↶", "dim"),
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
INFERRED = "inferred: a command changed it, and you may have saved it meanwhile"
QUIET_AFTER = 5
"""After this many seconds without a sign of life, an agent in a turn is shown as quiet."""
_ACTIVITY_BY_TOOL = {
    "": "seeing to the todos",
    "sql": "seeing to the todos",
    "task": "starting a worker",
    "task_complete": "finishing",
    "exit_plan_mode": "putting the plan forward",
    "ask_user": "asking",
    "view": "reading",
    "grep": "searching",
    "rg": "searching",
    "glob": "searching",
    **dict.fromkeys(WRITERS, "editing"),
    "check": "checking",
    "review": "being reviewed",
    "read_agent": "waiting for a worker",
    **dict.fromkeys(SHELLS, "running a command"),
}


def tone(state: str) -> str:
    return MARKS[state][1]


def glyph(state: str) -> Span:
    """Return the state's sign, followed by a space."""
    sign, sign_tone = MARKS[state]
    return f"{sign} ", sign_tone


def word(state: str) -> Span:
    """Return the state's name, in its tone."""
    return state, tone(state)


def section(title: str) -> list[Para]:
    return [BLANK, para(title, "accent bold")]


def labelled(label: str, width: int = 11) -> Row:
    """Return a label that is padded to lead a paragraph."""
    return ((label.ljust(width), "dim"),)


def agent_state(run: Run, agent: Agent) -> str:
    known = facts(run)
    if agent.id in known.asking:
        return "needs you"
    if agent.id != PARENT:
        return agent.state
    if run.approval:
        return "needs you"
    if agent.error:
        return "failed"
    return "running" if known.running else "idle"


def outcome(run: Run, agent: Agent) -> str:
    """Return the agent's state. One that completed but left its todo undone gets the todo's state, and no tick."""
    known = facts(run)
    state = agent_state(run, agent)
    if state == "running" and agent.id != PARENT and known.is_reporting(agent):
        state = "completed"
    if state == "completed":
        for todo in agent.link.todos:
            todo_state = known.state(todo)
            if todo_state in ("blocked", "orphaned", "dropped"):
                return todo_state
    return state


def cost(run: Run, agent: Agent, now: float) -> Row:
    """Return the agent's time, tokens and credits, as far as they are known."""
    parts = []
    if agent.id != PARENT:
        parts.append(clock(duration(run, agent, now)))
    if agent.tokens is not None:
        parts.append(amount(agent.tokens))
    if agent.credits is not None:
        parts.append(f"{agent.credits:.1f} cr")
    return joined(phrase(part, "dim") for part in parts)


def _current_call(agent: Agent) -> Entry:
    """Return the entry of the agent's oldest open call, or of the check which that call waits for."""
    calls = list(agent.calls.values())
    current = next((call for call in calls if call.tool in (checks.TOOL, reviews.TOOL)), calls[0])
    return agent.log.open[current.place]


def doing(run: Run, agent: Agent) -> str:
    """Say in a few words what a running agent is busy with."""
    if agent.is_stalled:
        return "stalled"
    if run.pause and (agent.retries or not agent.speaking):
        return "paused"
    if agent.retries:
        return f"retry {agent.retries}: {agent.retry_cause}"
    if agent.calls:
        entry = _current_call(agent)
        text = without_cd(entry.text) if entry.tool in SHELLS else f"{entry.tool} {entry.text}"
        return exactly_on_one_line(text, 200)
    if agent.compacting:
        return "compacting"
    return "writing" if agent.speaking else "thinking"


def _current_step(run: Run, agent: Agent) -> tuple[str, float]:
    """Return what a running agent is doing, and when it began to."""
    known = facts(run)
    if agent.calls:
        entry = _current_call(agent)
        return _ACTIVITY_BY_TOOL.get(entry.tool, one_line(entry.tool)), entry.at
    if agent.id != PARENT and known.is_reporting(agent):
        return "reporting", agent.turn_started
    if agent.in_turn or agent.compacting:
        return doing(run, agent), agent.turn_started
    if agent.id == PARENT and known.active:
        return "waiting for the workers", agent.heard
    if len(agent.log):
        return "between turns", agent.heard
    return "starting", agent.heard


def activity(run: Run, agent: Agent, now: float) -> Row:
    """Say what an agent is doing and for how long. This gives facts, and no verdict."""
    state = agent_state(run, agent)
    if request := facts(run).asking.get(agent.id):
        return word(state), (f" for {clock(now - request.at)}", "warn")
    if state != "running":
        result = outcome(run, agent)
        if result == state:
            return (word(state),)
        return joined([(word(state),), phrase(f"todo {result}", tone(result))])
    if agent.is_stalled:
        return phrase(f"stalled, silent for {clock(now - max(agent.turn_started, agent.answered_at))}", "warn")
    if agent.retries or doing(run, agent) == "paused":
        return phrase(doing(run, agent), "warn")
    if not agent.heard:  # There is no time to count from.
        return phrase("starting", "run")
    step, since = _current_step(run, agent)
    row = (step, "run"), (f" {clock(now - since)}", "dim")
    silence = now - agent.heard
    if agent.in_turn and silence >= QUIET_AFTER:
        return joined([row, phrase(f"quiet {clock(silence)}", "dim")])
    return row
