"""A permission request or a question, in full."""

from rich.cells import chop_cells

from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Request, Run
from fleet_tui.core.text import exactly, listing, one_line, plural, revealed
from fleet_tui.ui.rows import Block, Para, diff_lines, fit, line, para
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.markdown import markdown


def behind(run: Run, request: Request) -> str:
    count = len(facts(run).held_up(run.agent(request.agent).link.todos))
    return f"{plural(count, 'todo')} behind" if count else ""


def row(run: Run, request: Request, name_width: int) -> Para:
    name = fit(((one_line(run.agent(request.agent).label), "bold"),), name_width + 2)
    kind = "$" if request.kind == "shell" else one_line(request.kind)
    return line(marks.glyph("needs you"), *name, (f"{kind} ", "accent"), (one_line(request.on_one_line, 400), ""))


def asker(run: Run, request: Request) -> str:
    agent = run.agent(request.agent)
    todos = listing(agent.link.todos) + ("" if agent.link.certain else " (a guess)")
    return one_line(f"{todos} asks" if agent.link.todos else f"{agent.name} asks")


def subject(request: Request, width: int) -> list[Para]:
    """Row by row, cut by width alone. ⏎ ends a real line, and ↪ starts a row that only continues one."""
    first, lines = "$ " if request.kind == "shell" else "  ", exactly(request.subject).split("\n")
    return [
        Para(
            ((piece, "bold"), ("⏎" * (number + 1 < len(lines) and place + 1 == len(pieces)), "warn")),
            (("↪ ", "warn") if place else ("  " if number else first, "accent"),),
        )
        for number, text in enumerate(lines)
        for pieces in [chop_cells(text, max(2, width - 3)) or [""]]
        for place, piece in enumerate(pieces)
    ]


def details(run: Run, request: Request, width: int) -> list[Block]:
    if request.kind == "question":
        choices = [para(choice, "", ((f"{n}  ", "run bold"),)) for n, choice in enumerate(request.choices, 1)]
        return [markdown(request.subject, width), choices]
    about = [
        ("Why", request.reason, "dim"),
        ("Warning", request.warning, "warn bold"),
        ("Session", request.session_scope and f"would allow {request.session_scope}", "dim"),
    ]
    notes = [para(text, tone, marks.labelled(label, 9)) for label, text, tone in about if text]
    return [subject(request, width), notes, diff_lines(revealed(request.diff))]


def answer_to(request: Request, typed: str) -> str:
    if typed not in request.choices and typed in (str(number + 1) for number in range(len(request.choices))):
        return request.choices[int(typed) - 1]
    if not request.freeform and typed not in request.choices:
        raise Failure(f"This question takes one of its choices: a number from 1 to {len(request.choices)}.")
    return typed
