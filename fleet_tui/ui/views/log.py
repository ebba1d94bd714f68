"""A log's entries as paragraphs."""

from fleet_tui.core.log import Entry
from fleet_tui.core.text import clock, one_line, plural, terminal_output
from fleet_tui.ui.rows import Block, CutLines, Lines, Para, diff_lines, para
from fleet_tui.ui.views import marks

OUTPUT_LINES = 6
SHORT_OUTCOME = 14
MOST_SIGNED = 20_000
_UNDER = (("  │ ", "faint"),)
_VOICES = {
    "say": ("", ""),
    "user": ("› ", "accent"),
    "note": ("• ", "warn"),
    "quiet": ("· ", "dim"),
    "error": ("✗ ", "bad"),
}


def tool_line(entry: Entry, now: float = 0, asking: bool = False) -> Para:
    state = "needs you" if asking else entry.state
    outcome = clock(now - entry.at) if state == "running" and now - entry.at >= 2 else entry.outcome
    short = outcome if len(outcome) <= SHORT_OUTCOME else "" if state == "ok" else state
    body = marks.glyph(state), (f"{one_line(entry.tool)} ", "bold"), (one_line(entry.text, 400), "dim")
    return Para(body, tail=((short, "dim" if state in ("ok", "running") else marks.MARKS[state][1]),))


def entry_block(entry: Entry, *, whole: bool, now: float = 0, asking: bool = False) -> Block:
    """Unless `whole`, a command's output is cut to its last lines and a write's diff is left out."""
    if entry.kind != "tool":
        sign, tone = _VOICES[entry.kind]
        if not sign:
            return Lines(entry.text)
        first, _, rest = entry.text.partition("\n") if len(entry.text) < MOST_SIGNED else ("", "", entry.text)
        return Lines(rest, tone, (("  ", ""),), [para(first, tone, ((sign, tone),))])
    head = [tool_line(entry, now, asking)]
    if whole and (len(entry.text) > 60 or "\n" in entry.text):
        head += Lines(entry.text, "", (("  $ ", "faint"),))[:200]
    if len(entry.outcome) > SHORT_OUTCOME:
        head.append(para(entry.outcome, "dim" if entry.state in ("ok", "background") else "bad", (("  ", ""),)))
    if whole and entry.diff:
        return diff_lines(entry.diff, head)
    output = entry.output.strip("\n")
    if not whole and (hidden := output.count("\n") + 1 - OUTPUT_LINES) > 1:
        head.append(para(f"{plural(hidden, 'line')} more when zoomed", "dim italic", _UNDER))
        output = "\n".join(output.rsplit("\n", OUTPUT_LINES)[1:])
    if whole:
        return Lines(terminal_output(output), "dim", _UNDER, head)
    return CutLines("\n".join(filter(str.strip, terminal_output(output).split("\n"))), "dim", _UNDER, head)
