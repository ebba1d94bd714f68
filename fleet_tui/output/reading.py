"""The plan, a todo, a log and the run's state, as lines to be read aloud.

What a model or a tool wrote is indented, so that it cannot pass for a question of fleet-tui's.
"""

from fleet_tui.core import arrangement
from fleet_tui.core.agents import Agent
from fleet_tui.core.check_lines import commands_in
from fleet_tui.core.facts import facts
from fleet_tui.core.plan import Todo
from fleet_tui.core.problems import REMEDIES
from fleet_tui.core.state import Run
from fleet_tui.core.text import exactly, exactly_on_one_line, one_line, plural, revealed, terminal_output
from fleet_tui.core.worker_models import named_models, with_multiplier
from fleet_tui.output import summary

LOG_ENTRIES = 10
OUTPUT_LINES = 5


def indented(text: str) -> list[str]:
    """Return the lines that are not blank, set off as somebody else's words."""
    return [f"  {line}" for line in revealed(text).split("\n") if line.strip()]


def on_one_line(text: str) -> str:
    return revealed(one_line(text))


def exact_lines(text: str) -> list[str]:
    return [f"  {line}" for line in exactly(text).split("\n")]


def _check(command: str) -> str:
    return "Check: " + exactly(command).replace("\n", "<U+000A>")


def _needs(run: Run, todo: Todo) -> str:
    needs = run.plan.graph.needs[todo.id]
    return f" It waits for {', '.join(needs)}." if needs else ""


def plan(run: Run) -> list[str]:
    todos = facts(run).goal_plan.todos.values()
    if not (run.plan_text or todos):
        return ["There is no plan."]
    lines = ["The plan:", *indented(run.plan_text), f"It has {plural(len(todos), 'todo')}."]
    for todo in todos:
        done = ", done" if todo.status == "done" else ""
        lines.append(on_one_line(f"Todo {todo.id}{done}: {todo.title.rstrip('.')}.{_needs(run, todo)}"))
        lines += [f"  {_check(command)}" for command in commands_in(todo.description)]
    if run.check_each:
        lines.append(f"For every todo, {_check(run.check_each)}")
    for model, names in named_models(run).items():
        lines.append(on_one_line(f"The model {with_multiplier(model, run.offers)} is for {', '.join(names)}."))
    if run.team.reviews:
        lines.append(arrangement.review(run, run.team).whole)
    return lines


def todo(run: Run, todo_id: str) -> list[str]:
    known = facts(run)
    found = run.plan.todos[todo_id]
    lines = [on_one_line(f"Todo {todo_id}, {known.state(todo_id)}: {found.title.rstrip('.')}.{_needs(run, found)}")]
    lines += indented(found.description)
    if run.carrying_out and (why := known.why(todo_id)):
        lines.append(on_one_line(why))
    for check in summary.todo_checks(run):
        if check.todo == todo_id:
            lines.append(f"{_check(check.command)}: {check.how}")
    for file in known.work.get(todo_id, ()):
        lines.append(on_one_line(f"It changed {file.path}: {file.added} added, {file.removed} removed."))
    return lines


def status(run: Run) -> list[str]:
    known = facts(run)
    if not run.began:
        return ["There is no goal yet."]
    lines = [f"{known.headline}. {known.stop_reason}".rstrip(), summary.totals(run)]
    if run.pause:
        lines.append(f"Paused: {run.pause.words}")
    for state in dict.fromkeys(known.states.values()):
        todos = [todo_id for todo_id, its_state in known.states.items() if its_state == state]
        lines.append(f"{state.capitalize()}: {', '.join(todos)}")
    for problem in known.causes:
        lines.append(f"Problem, {problem.todo or problem.kind}: {problem.message} {REMEDIES[problem.kind]}")
    return [on_one_line(line) for line in lines]


def log(agent: Agent) -> list[str]:
    """Return the end of an agent's log, without its reasoning."""
    lines = [on_one_line(f"The end of the log of {agent.label}:")]
    for place in range(len(agent.log))[-LOG_ENTRIES:]:
        entry = agent.log[place]
        if entry.kind == "tool":
            lines.append("  " + exactly_on_one_line(f"{entry.tool} {entry.text}: {entry.outcome or entry.state}", 2000))
            lines += [f"  {line}" for line in indented(terminal_output(entry.output))[-OUTPUT_LINES:]]
        elif entry.kind != "think":
            lines += indented(entry.text)
    return lines
