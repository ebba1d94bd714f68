"""A permission request or a question, in full."""

from rich.cells import chop_cells

from fleet_tui.core.agents import Request
from fleet_tui.core.facts import facts
from fleet_tui.core.state import Run
from fleet_tui.core.text import exactly, listing, one_line, plural, revealed
from fleet_tui.ui.rows import Block, Para, diff_lines, fit, line, para, phrase
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.markdown import markdown

LABEL_WIDTH = 9


def behind(run: Run, request: Request) -> str:
    """Say how many todos wait behind the request, if any do."""
    held_up = facts(run).held_up(run.agent(request.agent).link.todos)
    return f"{plural(len(held_up), 'todo')} behind" if held_up else ""


def row(run: Run, request: Request, name_width: int) -> Para:
    """Return the request's row in the inbox."""
    name = fit(((one_line(run.agent(request.agent).label), "bold"),), name_width + 2)
    kind = "$" if request.kind == "shell" else one_line(request.kind)
    return line(marks.glyph("needs you"), *name, (f"{kind} ", "accent"), (one_line(request.on_one_line, 400), ""))


def asker(run: Run, request: Request) -> str:
    agent = run.agent(request.agent)
    if not agent.link.todos:
        who = agent.name
    elif agent.link.certain:
        who = listing(agent.link.todos)
    else:
        who = f"{listing(agent.link.todos)} (a guess)"
    return one_line(f"{who} asks")


def subject(request: Request, width: int) -> list[Para]:
    """Show what is asked for, cut into rows by width alone. ⏎ ends a real line, and ↪ continues one."""
    lines = exactly(request.subject).split("\n")
    paras = []
    for number, text in enumerate(lines):
        prompt = "$ " if number == 0 and request.kind == "shell" else "  "
        first, *rest = chop_cells(text, max(2, width - 3)) or [""]
        paras.append(Para(((first, "bold"),), phrase(prompt, "accent")))
        paras += [Para(((piece, "bold"),), phrase("↪ ", "warn")) for piece in rest]
        if number < len(lines) - 1:
            last = paras[-1]
            paras[-1] = Para((*last.body, ("⏎", "warn")), last.lead)
    return paras


def details(run: Run, request: Request, width: int) -> list[Block]:
    if request.kind == "question":
        numbered = enumerate(request.choices, 1)
        choices = [para(revealed(choice), "", phrase(f"{number}  ", "run bold")) for number, choice in numbered]
        return [markdown(request.subject, width), choices]
    notes = []
    if request.reason:
        notes.append(para(request.reason, "dim", marks.labelled("Why", LABEL_WIDTH)))
    if request.warning:
        notes.append(para(request.warning, "warn bold", marks.labelled("Warning", LABEL_WIDTH)))
    if request.session_scope:
        notes.append(para(f"would allow {request.session_scope}", "dim", marks.labelled("Session", LABEL_WIDTH)))
    return [subject(request, width), notes, diff_lines(revealed(request.diff))]
