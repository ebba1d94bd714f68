"""A permission request or a question, in full."""

from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Request, Run
from fleet_tui.core.text import listing, one_line, plural
from fleet_tui.ui.rows import Block, Lines, Para, diff_lines, para
from fleet_tui.ui.views import marks


def behind(run: Run, request: Request) -> str:
    count = len(facts(run).held_up(run.agent(request.agent).link.todos))
    return f"{plural(count, 'todo')} behind" if count else ""


def row(run: Run, request: Request, name_width: int) -> Para:
    name = one_line(run.agent(request.agent).label, 24).ljust(name_width)
    body = marks.glyph("needs you"), (f"{name}  ", "bold"), (f"{one_line(request.kind)} ", "accent")
    return Para((*body, (one_line(request.subject, 400), "")), tail=((behind(run, request), "dim"),))


def asker(run: Run, request: Request) -> str:
    agent = run.agent(request.agent)
    todos = listing(agent.link.todos) + ("" if agent.link.certain else " (a guess)")
    return one_line(f"{agent.name} asks" + f", for the todo {todos}" * bool(agent.link.todos))


def details(run: Run, request: Request) -> list[Block]:
    if request.kind == "question":
        choices = [para(choice, "", ((f"{n}  ", "run bold"),)) for n, choice in enumerate(request.choices, 1)]
        return [Lines(request.subject, "bold"), choices]
    about = [
        ("Why", request.reason, "dim"),
        ("Warning", request.warning, "warn bold"),
        ("Session", request.session_scope and f"would allow {request.session_scope}", "dim"),
    ]
    lead = (("$ ", "accent"),) if request.kind == "shell" else ()
    notes = [para(text, tone, marks.labelled(label, 9)) for label, text, tone in about if text]
    return [Lines(request.subject, "bold", lead), notes, diff_lines(request.diff)]


def answer_to(request: Request, typed: str) -> str:
    if typed not in request.choices and typed in (str(number + 1) for number in range(len(request.choices))):
        return request.choices[int(typed) - 1]
    if not request.freeform and typed not in request.choices:
        raise Failure(f"This question takes one of its choices: a number from 1 to {len(request.choices)}.")
    return typed
