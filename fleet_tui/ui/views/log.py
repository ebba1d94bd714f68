"""A log's entries as paragraphs."""

from fleet_tui.core.log import Entry
from fleet_tui.core.text import clock, one_line, terminal_output
from fleet_tui.core.tool_rows import without_cd
from fleet_tui.core.tools import SHELLS
from fleet_tui.ui.rows import Block, CutLines, Lines, Para, diff_lines, line, para
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.markdown import markdown

OUTPUT_LINES = 3
SHORT_OUTCOME = 14
MOST_SIGNED = 20_000
_UNDER = (("  │ ", "faint"),)
_VOICES = {
    "user": ("› ", "accent"),
    "think": ("· ", "dim italic"),
    "note": ("• ", "warn"),
    "quiet": ("· ", "dim"),
    "error": ("✗ ", "bad"),
}


def tool_line(entry: Entry, now: float = 0, asking: bool = False) -> Para:
    state = "needs you" if asking else entry.state
    outcome = clock(now - entry.at) if state == "running" and now - entry.at >= 2 else entry.outcome
    short = outcome if len(outcome) <= SHORT_OUTCOME else "" if state == "ok" else state
    short = entry.result or short.replace("exit 0", "")
    name, text = ("$", without_cd(entry.text)) if entry.tool in SHELLS else (one_line(entry.tool), entry.text)
    body = marks.glyph(state), (f"{name} " * bool(name), "bold"), (one_line(text, 400), "dim")
    return Para(body, tail=((short, "dim" if state in ("ok", "running") else marks.MARKS[state][1]),))


def entry_block(entry: Entry, width: int, *, whole: bool, now: float = 0, asking: bool = False) -> Block:
    """Unless `whole`, finished reasoning takes one line, output only its last ones, and a write's diff none."""
    if entry.kind == "say":
        return markdown(entry.text, width)
    if entry.kind == "tool":
        return _call(entry, width, whole, tool_line(entry, now, asking))
    sign, tone = _VOICES[entry.kind]
    if entry.kind == "think" and not whole and entry.state != "running":
        return [line((sign, tone), ("thought: ", "dim"), (one_line(entry.text, 400), tone))]
    first, _, rest = entry.text.partition("\n") if len(entry.text) < MOST_SIGNED else ("", "", entry.text)
    return Lines(rest, tone, (("  ", ""),), [para(first, tone, ((sign, tone),))])


def _call(entry: Entry, width: int, whole: bool, first: Para) -> Block:
    head = [first]
    if whole and (len(entry.text) > width - 30 or "\n" in entry.text or without_cd(entry.text) != entry.text):
        head += Lines(entry.text, "", (("    ", ""),))[:200]
    if len(entry.outcome) > SHORT_OUTCOME:
        head.append(
            para(
                entry.outcome, {"ok": "dim", "background": "dim", "held": "warn"}.get(entry.state, "bad"), (("  ", ""),)
            )
        )
    if whole:
        return diff_lines(entry.diff, head) if entry.diff else Lines(terminal_output(entry.output), "dim", _UNDER, head)
    if entry.result and entry.state == "ok":
        return head
    lines = [one for one in terminal_output(entry.output[-4000:]).split("\n") if one.strip()]
    return CutLines("\n".join(lines[-OUTPUT_LINES:]), "dim", _UNDER, head)
