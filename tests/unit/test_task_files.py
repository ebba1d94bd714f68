"""Reading task files as plans, and ticking them."""

import json
import random
from pathlib import Path

import pytest

from fleet_tui.core.change import dropping
from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import files, limits, ticks
from fleet_tui.session import task_file
from tests.support.world import command

SAMPLES = Path(__file__).parents[1] / "samples"
EXPECTED = {
    "checklist.md": {
        "rename-the-shelf-model ✓": "",
        "add-label-printing": "rename-the-shelf-model",
        "import-stock-from-csv": "add-label-printing",
    },
    "spec-kit.md": {
        "T001 ✓": "",
        "T002": "T001",
        "T003": "T002",
        "T004": "T002",
        "T005": "T002 T004",
        "T006": "T003 T004 T005",
    },
    "kiro.md": {"1 ✓": "", "2.1": "1", "2.2": "2.1 3", "2.3": "2.2", "3": "1"},
    "openspec.md": {"1.1 ✓": "", "1.2": "1.1", "2.9": "1.2", "2.10": "2.9"},
    "task-master.json": {"1 ✓": "", "3.1": "1", "3.2": "1 3.1", "4": "3.1 3.2"},
    "half-ticked.md": {
        "T001": "",
        "T002 ✓": "T001",
        "T003": "T001 T002",
        "T005 ✓": "T003",
        "T004": "T003 T005",
        "T006": "T004",
    },
    "cc-sdd.md": {"1.1": "", "1.2": "", "2.1": "1.1 1.2"},
    "superpowers.md": {"1 ✓": "", "2": "1", "3": "2"},
    "cursor.plan.md": {"scale-input ✓": "", "totals": "scale-input", "chart": "totals"},
    "prd.json": {"US-001 ✓": "", "US-002": "US-001", "US-003": "US-002"},
    "issues.jsonl": {"gd-a1 ✓": "", "gd-b2.1": "gd-a1", "gd-b2.2": "", "gd-c3": "gd-b2.1 gd-b2.2"},
}
SAVED = {
    "clean": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
    "blanks at the ends": lambda text: ("\n\n" + text.replace("\n", " \n")).encode(),
}
TICKED_OTHERWISE = ("superpowers.md", "issues.jsonl", "half-ticked.md")
"""Not every todo of these has one mark of its own at all times."""
TOO_MANY_TASKS = "".join(f"- [ ] T{number} Task\n" for number in range(limits.MOST_TASKS + 1))


def content_of(given):
    """Return a text, bytes, or a folder of either as the readers take them."""
    by_name = given if isinstance(given, dict) else {files.SINGLE: given}
    return {name: text.encode() if isinstance(text, str) else text for name, text in by_name.items()}


def read(given, tag="", **options):
    return files.read(content_of(given), "tasks", tag, **options)


def ticked(raw, wanted, read_as=None):
    """Return a file's bytes with these ticks. `read_as` is what it held when the run began."""
    changed = ticks.ticked(content_of(raw), "", read(read_as or raw).titles, wanted).changed
    return changed.get(files.SINGLE, raw)


def shape(plan):
    """Map each todo, with a tick if it is done, to the todos that it depends on."""
    found = {}
    for todo in plan.todos.values():
        label = f"{todo.id} ✓" if todo.status == "done" else todo.id
        found[label] = " ".join(sorted(plan.graph.needs[todo.id]))
    return found


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", EXPECTED)
def test_each_kind_reads_right_however_it_was_saved(name, saved):
    tasks = read(SAVED[saved](sample(name)))
    assert shape(tasks.plan) == EXPECTED[name]
    assert tasks.faults == ()


def test_a_description_has_what_is_indented_and_what_its_group_says():
    todo = read(sample("checklist.md")).plan.todos["add-label-printing"]
    assert todo.description.splitlines()[1:] == [
        "Use the existing PDF helper.",
        "Check: `test -f notes-add-label-printing.md`",
    ]
    assert "Hiring" in read(sample("kiro.md")).plan.todos["2.3"].description
    tasks = read(sample("task-master.json"))
    assert "Read it back." in tasks.plan.todos["3.1"].description
    assert "ten years" in tasks.plan.todos["3.1"].description
    assert tasks.notes == (
        "Cancelled or deferred, and so left out: 2.",
        "3 depended on one of those, and will run without it.",
    )


def test_a_tag_picks_other_tasks():
    assert read(sample("task-master.json"), "later").plan.todos["1"].title == "Translate it"
    with pytest.raises(BadInput, match=r"no tag soon\. Choose one with --tag: master and later"):
        read(sample("task-master.json"), "soon")


def test_waiting_for_a_group_is_waiting_for_all_of_it():
    text = "- [ ] 1. Both\n  - [ ] 1.1 [P] One\n  - [ ] 1.2 [P] Two\n- [ ] 2. Then\n"
    assert shape(read(text).plan) == {"1.1": "", "1.2": "", "2": "1.1 1.2"}


def test_every_todo_of_a_repeated_id_is_kept_and_ticked_by_itself():
    text = "- [ ] T1 Same\n- [ ] T1 Same\n"
    tasks = read(text)
    assert list(tasks.plan.todos) == ["T1", "T1-2"]
    assert "lines 1 and 2" in tasks.notes[0]
    assert ticked(text.encode(), {"T1-2": True}) == b"- [ ] T1 Same\n- [x] T1 Same\n"


def test_dropping_the_optional_tasks_keeps_the_order_of_the_rest():
    tasks = read(sample("kiro.md"))
    rest = dropping(tasks.plan, tasks.optional).applied_to(tasks.plan)
    assert shape(rest)["2.3"] == "2.1 3"


def test_work_is_never_lost_in_silence():
    kept = read("- [ ] 1. Parser\n  - Write parse.py\n  - [ ]* 1.1 Test it\n- [ ] 2. Tests\n  - [ ]* 2.1 More\n")
    assert kept.optional == ("2.1",)
    assert "parts of 1 are kept" in kept.notes[0]
    odd = read("- [ ] One\n\n-[ ] Two\n\n<!--\n- [ ] Three\n-->\n")
    assert len(odd.plan.todos) == 1
    assert odd.notes == ("A box that starts no list item is not a task. Check line 3.",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Notes\n\nNothing yet.\n", "no task from line 1 to line 3"),
        ("- [ ] T1 One\n- [ ] T2 Two (depends on T9)\n", "line 2: T2 depends on T9, which is not a task"),
        ("\n- [ ] T1 One (depends on T2)\n- [ ] T2 Two\n", "line 2: these wait for each other"),
        ('{"tasks": [\n{"id": 1, "dependencies": [7]}]}', "line 2: 1 depends on 7"),
        ('{"tasks": [\n{"id": 1,}]}', "line 2: it is not valid JSON"),
        (TOO_MANY_TASKS, "more than 5,000 tasks"),
        (bytes(limits.MOST_BYTES + 1), "limit of 5 MB"),
        (b"- [ ] caf\xe9\n", "not UTF-8"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_run_says_why(text, message):
    try:
        reason = read(text).faults[0]
    except BadInput as error:
        reason = str(error)
    assert message in reason


def done_by_id(raw):
    return {todo.id: todo.status == "done" for todo in read(raw).plan.todos.values()}


def without_marks(raw, saved):
    """Return a file's text without its boxes and statuses, and the commas and spaces that come with those."""
    text = raw.decode("utf-16" if saved == "utf-16" else "utf-8")
    statuses = [f'"status": "{status}"' for status in ("done", "pending", "in-progress")]
    statuses += ["status: completed", "status: pending", "status: in_progress", "true", "false"]
    for mark in (*statuses, "[x]", "[X]", "[-]", "[~]", "[ ]", ",", " "):
        text = text.replace(mark, "")
    return text


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", [name for name in EXPECTED if name not in TICKED_OTHERWISE])
def test_ticking_changes_only_boxes_and_reads_back(name, saved):
    dice = random.Random(name + saved)
    original = SAVED[saved](sample(name))
    todos = read(original).plan.todos
    done = done_by_id(original)
    raw = original
    for _ in range(12):
        wanted = {todo: dice.random() < 0.6 for todo in dice.sample(sorted(todos), 2)}
        before = raw
        raw = ticked(raw, wanted, original)
        done |= wanted
        assert done_by_id(raw) == done
        assert without_marks(raw, saved) == without_marks(original, saved)
        if name.endswith(".md") and name != "cursor.plan.md":
            changed = [(old, new) for old, new in zip(before, raw, strict=True) if old != new]
            assert len(changed) <= 4  # Two todos, and the group of each.
            for old, new in changed:
                assert old in b" xX-~"
                assert new in b" x"


def test_a_group_is_ticked_with_its_last_todo_and_cleared_with_any():
    text = b"- [ ] 1. Both\n  - [x] 1.1 One\n  - [ ] 1.2 Two\n"
    whole = ticked(text, {"1.2": True})
    assert whole == text.replace(b"[ ]", b"[x]")
    assert ticked(whole, {"1.2": False}) == text
    assert ticked(text.replace(b"[x]", b"[ ]"), {"1.1": True}) == text


def test_a_tick_keeps_edits_made_meanwhile_and_the_files_mode_and_link(tmp_path):
    real = tmp_path / "real.md"
    real.write_text("- [ ] T1 One\n- [ ] T2 Two\n")
    real.chmod(0o640)
    link = tmp_path / "tasks.md"
    link.symlink_to(real)
    tasks = task_file.load(link, "")
    real.write_text("Mine.\n\n- [ ] T1 New\n- [ ] T2 One\n- [ ] T3 Two\n")
    task_file.tick(tasks, {"T1": True})
    assert real.read_text() == "Mine.\n\n- [ ] T1 New\n- [x] T2 One\n- [ ] T3 Two\n"
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert len(list(tmp_path.iterdir())) == 3


def test_an_edit_in_the_moment_of_a_tick_survives(tmp_path, monkeypatch):
    path = tmp_path / "tasks.md"
    path.write_text("- [ ] T1 One\n")
    tasks = task_file.load(path, "")
    usual = ticks.ticked
    edits = ["- [ ] T1 One\n- [ ] T2 Late\n"]

    def ticked_during_an_edit(*given):
        if edits:
            path.write_text(edits.pop())
        return usual(*given)

    monkeypatch.setattr(ticks, "ticked", ticked_during_an_edit)
    task_file.tick(tasks, {"T1": True})
    assert path.read_text() == "- [x] T1 One\n- [ ] T2 Late\n"


def test_report_reviews_a_file_with_no_runtime(tmp_path):
    report = json.loads(command("report", SAMPLES / "openspec.md", "--format", "json").stdout)
    assert [todo["id"] for todo in report["todos"]] == ["1.1", "1.2", "2.9", "2.10"]
    assert report["problems"] == []
    assert "one chain" in report["advice"][0]
    path = tmp_path / "tasks.md"
    path.write_text("- [ ] T1 One (depends on T2)\n- [ ] T2 Two\n")
    for kind in "md", "mermaid":
        result = command("report", path, "--format", kind)
        assert result.returncode == 2
        assert "line 1" in result.stderr
        assert "can never finish" in result.stdout
