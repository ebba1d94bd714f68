"""What a pane says of a model's thoughts and tool calls."""

import pytest

from fleet_tui.core.log import Entry
from fleet_tui.core.tool_rows import tests_result as result_line
from fleet_tui.ui.rows import text_of, wrap
from fleet_tui.ui.views.log import entry_block, tool_line
from tests.support.record import CWD, Record


def pane(steps, *, whole=False):
    """Return the rows that these steps add to the parent's log, with their spaces collapsed."""
    record = Record(goal="").plan(api="")
    before = len(record.run().parent.log)
    steps(record.emit("assistant.turn_start"))
    entries = list(record.run(alive=True).parent.log)[before:]
    paras = [paragraph for entry in entries for paragraph in entry_block(entry, 60, whole=whole)]
    rows = [row for paragraph in paras for row in wrap(paragraph, 60)]
    return [" ".join(text_of(row).split()) for row in rows]


@pytest.mark.parametrize(
    ("steps", "rows"),
    [
        (lambda r: r.write("src/api.py"), ["✓ edit src/api.py +2 −1"]),
        (lambda r: r.tool("view", path=f"{CWD}/a.py", content="1. a\n2. b"), ["✓ view a.py 2 lines"]),
        (lambda r: r.tool("grep", pattern="token", content="a.py\nb.py\n"), ["✓ grep token 2 files"]),
        (lambda r: r.tool("grep", pattern="x", content="No matches found."), ["✓ grep x nothing found"]),
        (lambda r: r.shell(f"cd {CWD} && pytest", 0, output="=== 8 passed in 1s ==="), ["✓ $ pytest 8 passed"]),
        (lambda r: r.shell("cd $(rm x) && ls", 2, output="no"), ["✗ $ cd $(rm x) && ls exit 2", "│ no"]),
        (lambda r: r.mark("api", "done"), ["✓ api → done"]),
        (lambda r: r.sql("SELECT * FROM todos"), ["✓ read the todos"]),
        (lambda r: r.sql("DELETE FROM todos WHERE id = 'api'"), ["✓ sql Track todos"]),
        (lambda r: r.emit("hook.end", hookType="preToolUse", success=True), []),
        (lambda r: r.emit("session.compaction_start"), ["· compacting its context…"]),
        (lambda r: r.emit("session.compaction_complete", success=False, error="429"), ["✗ compaction failed: 429"]),
    ],
)
def test_a_row_says_what_happened(steps, rows):
    assert pane(steps) == rows


def test_reasoning_streams_whole_and_then_takes_one_row():
    thought = "First this.\nThen that. " + "More. " * 20

    def thinks(record):
        return record.emit("assistant.reasoning_delta", reasoningId="r", deltaContent=thought)

    def acts(record):
        return thinks(record).emit("assistant.message", messageId="m", content="", reasoningText=thought)

    assert pane(thinks)[0] == "· First this."
    assert len(pane(thinks)) == 4
    assert pane(acts) == ["· thought: First this. Then that. More. More. More. More. M…"]
    assert pane(acts, whole=True) == pane(thinks)


def test_the_dollar_sign_starts_a_shell_command_and_nothing_else():
    rows = pane(lambda r: r.shell("echo a\necho b", 0).tool("grep", pattern="x" * 100), whole=True)
    assert "".join(rows).count("$") == 1


@pytest.mark.parametrize(
    ("output", "result"),
    [
        ("FAILED a\n=== 1 failed, 8 passed in 0.2s ===", "1 failed, 8 passed"),
        ("Ran 3 tests in 0.1s\n\nFAILED (failures=1)", "3 tests, FAILED (failures=1)"),
        ("Tests:  1 failed, 2 passed, 3 total\nTime: 1 s", "1 failed, 2 passed"),
        ("test result: ok. 4 passed; 0 failed; 0 ignored; 0 measured", "4 passed; 0 failed; 0 ignored"),
        ("total 8\ndrwxr-xr-x a", ""),
    ],
)
def test_a_test_runs_result_line_is_found(output, result):
    assert result_line(output) == result


def test_a_call_shows_its_invisible_characters_as_its_request_does():
    row = tool_line(Entry("tool", "rm a\u200bb\u00a0c", tool="bash", state="running")).body
    assert text_of(row) == "● $ rm a<U+200B>b<U+00A0>c"
