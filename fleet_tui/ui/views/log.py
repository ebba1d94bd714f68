"""A log's entries as paragraphs."""

from fleet_tui.core.log import Entry
from fleet_tui.core.text import clock, exactly, exactly_on_one_line, one_line, terminal_output
from fleet_tui.core.tool_rows import without_cd
from fleet_tui.core.tools import SHELLS
from fleet_tui.ui.rows import Block, CutLines, Lines, Para, diff_lines, line, para
from fleet_tui.ui.views import marks
from fleet_tui.ui.views.markdown import markdown

OUTPUT_LINES = 3
SHORT_OUTCOME = 14
"""A longer outcome does not stand at the end of its call's row, but below it."""
TIMED_AFTER = 2
"""After this many seconds, a running call shows how long it has run."""
LONG_TEXT = 20_000
"""A text of this length starts below its sign, because its first line alone may be too long to wrap at once."""
MOST_CALL_LINES = 200
_INDENT = (("  ", ""),)
_OUTPUT_BAR = (("  │ ", "faint"),)
_SIGNS = {
    "user": ("› ", "accent"),
    "think": ("· ", "dim italic"),
    "note": ("• ", "warn"),
    "quiet": ("· ", "dim"),
    "error": ("✗ ", "bad"),
}
_OUTCOME_TONES = {"ok": "dim", "background": "dim", "held": "warn"}


def tool_line(entry: Entry, now: float = 0, asking: bool = False) -> Para:
    """Return the one row that says what a tool call is and how it went."""
    state = "needs you" if asking else entry.state
    if entry.tool in SHELLS:
        name = "$"
        text = without_cd(entry.text)
    else:
        name = one_line(entry.tool)
        text = entry.text
    label = f"{name} " if name else ""
    body = marks.glyph(state), (label, "bold"), (exactly_on_one_line(text, 400), "dim")
    tone = "dim" if state in ("ok", "running") else marks.tone(state)
    return Para(body, tail=((_short_outcome(entry, state, now), tone),))


def _short_outcome(entry: Entry, state: str, now: float) -> str:
    if entry.result:
        return entry.result
    outcome = entry.outcome
    if state == "running" and now - entry.at >= TIMED_AFTER:
        outcome = clock(now - entry.at)
    if len(outcome) <= SHORT_OUTCOME:
        return outcome.replace("exit 0", "")
    return "" if state == "ok" else state


def entry_block(entry: Entry, width: int, *, whole: bool, now: float = 0, asking: bool = False) -> Block:
    """Draw an entry. Unless `whole`, finished reasoning takes one line, output only its last ones, and a diff none."""
    if entry.kind == "say":
        return markdown(entry.text, width)
    if entry.kind == "tool":
        first = tool_line(entry, now, asking)
        return _whole_call(entry, first, width) if whole else _short_call(entry, first)
    sign, tone = _SIGNS[entry.kind]
    if entry.kind == "think" and not whole and entry.state != "running":
        return [line((sign, tone), ("thought: ", "dim"), (one_line(entry.text, 400), tone))]
    if len(entry.text) < LONG_TEXT:
        first_line, _, rest = entry.text.partition("\n")
    else:
        first_line = ""
        rest = entry.text
    return Lines(rest, tone, _INDENT, head=[para(first_line, tone, ((sign, tone),))])


def _long_outcome(entry: Entry) -> list[Para]:
    if len(entry.outcome) <= SHORT_OUTCOME:
        return []
    return [para(entry.outcome, _OUTCOME_TONES.get(entry.state, "bad"), _INDENT)]


def _short_call(entry: Entry, first: Para) -> Block:
    head = [first, *_long_outcome(entry)]
    if entry.result and entry.state == "ok":
        return head
    lines = [text for text in terminal_output(entry.output[-4000:]).split("\n") if text.strip()]
    return CutLines("\n".join(lines[-OUTPUT_LINES:]), "dim", _OUTPUT_BAR, head)


def _whole_call(entry: Entry, first: Para, width: int) -> Block:
    head = [first]
    is_shortened = len(entry.text) > width - 30 or "\n" in entry.text or without_cd(entry.text) != entry.text
    if is_shortened:
        head += Lines(exactly(entry.text), "", (("    ", ""),))[:MOST_CALL_LINES]
    head += _long_outcome(entry)
    if entry.diff:
        return diff_lines(entry.diff, head)
    return Lines(terminal_output(entry.output), "dim", _OUTPUT_BAR, head)
