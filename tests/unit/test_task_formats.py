"""What is particular to each format of task file, and to running a part of one."""

import json
import shutil
from dataclasses import replace

import pytest

from fleet_tui.cli import main
from fleet_tui.core import messages
from fleet_tui.core.check_lines import commands_in
from fleet_tui.core.errors import BadInput
from fleet_tui.core.tasks import limits, ticks
from fleet_tui.core.tasks.items import titles_on_resuming
from fleet_tui.core.worktree import Worktree
from fleet_tui.session import task_file
from fleet_tui.session.kept_flags import with_kept
from fleet_tui.session.options import Options
from fleet_tui.session.worktrees import task_files
from tests.unit.test_task_files import SAMPLES, SAVED, content_of, read, sample, shape, ticked


def cursor(todos):
    return f"---\nname: Plan\ntodos:\n{todos}---\n\nThe body.\n"


def task_master(*tasks):
    return json.dumps({"master": {"tasks": tasks}}, indent=1)


def task(number, status="pending", needs=(), **more):
    return {"id": number, "title": f"Task {number}", "status": status, "dependencies": needs, **more}


def beads(*issues):
    return "".join(json.dumps(one) + "\n" for one in issues)


def issue(name, status="open", kind="task", **links):
    dependencies = [{"depends_on_id": other, "type": link.replace("_", "-")} for link, other in links.items()]
    return {"id": name, "title": name, "status": status, "issue_type": kind, "dependencies": dependencies}


def backlog(number, status="To Do", more=""):
    return f"---\nid: task-{number}\ntitle: Task {number}\nstatus: {status}\n{more}---\n\n- [ ] #1 It works\n"


def folder(*texts):
    return {f"task-{number} - Task.md": text for number, text in enumerate(texts, 1)}


WAVES = '```json\n{"waves": [["1"], ["2"], ["3"]]}\n```\n'
READINGS = {
    "a done wave in the middle": (f"- [ ] 1. A\n- [x] 2. B\n- [ ] 3. C\n{WAVES}", {"1": "", "2 ✓": "1", "3": "1 2"}),
    "a done group in the middle": (
        "- [ ] 1. A\n- [x] 2. B\n  - [x] 2.1 C\n- [ ] 3. D\n",
        {"1": "", "2.1 ✓": "1", "3": "1 2.1"},
    ),
    "cc-sdd's range, and none": (
        "- [ ] 1.1 (P) A\n  - _Depends: none_\n- [ ] 1.2 B (P)\n- [ ] 1.3 (P) C\n"
        "- [ ] 1.4 (P) D\n  - _Depends: 1.1-1.3_\n",
        {"1.1": "", "1.2": "", "1.3": "", "1.4": "1.1 1.2 1.3"},
    ),
    "spec-kit's inserted task is no part": ("- [ ] T001 A\n- [ ] T001.1 B\n", {"T001": "", "T001.1": "T001"}),
    "a checklist under a task's title": ("# Task 4: Tidy\n\n- [ ] A\n- [ ] B\n", {"a": "", "b": "a"}),
    "a checklist after a rule": ("---\n\n- [ ] A: b: c\n\n---\n", {"a-b-c": ""}),
    "headings as people type them": (
        "## **Task 1: A**\n## Task 1 notes\n## ✅ TASK 2 — B\n## Task #3b. C\n## Task 4\n## Task list\n",
        {"1": "", "2": "1", "3b": "2", "4": "3b"},
    ),
    "headings in a group": (
        "## Task 1: A\n### Task 1.1: B\n- [x] Step\n### Task 1.2: C\n## Task 2: D\n",
        {"1.1 ✓": "", "1.2": "1.1", "2": "1.2"},
    ),
    "a task ends at the next heading of its level": (
        "### Task 1: A\n- [x] One\n### Task 2: B\n- [x] One\n### Step 2\n- [ ] Two\n### Task 3: C\n- [x] One\n"
        "## Review\n- [ ] Read it\n",
        {"1 ✓": "", "2": "1", "3 ✓": "2"},
    ),
    "cursor with no dependencies": (
        cursor("- {id: 1.10, content: A}\n- {id: no, content: B, status: completed, dependencies: []}\n- content: C\n"),
        {"1.10": "", "no ✓": "1.10", "c": "1.10 no"},
    ),
    "cursor with its id in a comment above": (
        "<!-- bc3188cc-a29f -->\n" + cursor("- {id: a}\n- {id: b}\n") + "- [ ] Tests pass\n",
        {"a": "", "b": "a"},
    ),
    "cursor's phases": (
        cursor(
            "  []\nphases:\n- {name: One, todos: [{id: a}, {id: b}]}\n- {name: Two, todos: [{id: c}]}\n- name: No\n"
        ),
        {"a": "", "b": "a", "c": "b"},
    ),
    "a story that depends on a later one": (
        '{"userStories": [{"id": "a", "dependsOn": ["c"]}, {"id": "b"}, {"id": "c"}, {"id": "d"}]}',
        {"b": "", "c": "b", "a": "c", "d": "a"},
    ),
    "an overview has the headings' boxes": (
        "- [x] Task 1: A\n- [ ] Task 2: B\n\n### Task 1 (P0): A\n### Task 2: B\n",
        {"1 ✓": "", "2": "1"},
    ),
    "a checklist with notes on a task": ("- [x] A\n- [ ] B\n\n### Task 1 notes\n", {"a ✓": "", "b": "a"}),
    "cursor with some": (
        cursor("- {id: a, content: A}\n- {id: b, content: B}\n- {id: c, content: C, dependencies: a}\n"),
        {"a": "", "b": "", "c": "a"},
    ),
    "ralph's priorities are numbers": (
        '{"userStories": [{"id": "c"}, {"id": "b", "priority": 10}, {"id": "a", "priority": "2", "passes": "true"}]}',
        {"a ✓": "", "b": "a", "c": "b"},
    ),
    "ralph's stories in a bare list": (
        '[{"id": 1, "passes": true}, {"id": 2, "passes": false}]',
        {"1 ✓": "", "2": "1"},
    ),
    "a cycle among done tasks": (
        task_master(task(1, "done", [2]), task(2, "done", [1, 9]), task(3, needs=[2])),
        {"1 ✓": "", "2 ✓": "", "3": "2"},
    ),
    "an open task whose subtasks are done": (
        task_master(task(1, subtasks=[task(1, "done")]), task(2, needs=[1])),
        {"1.1 ✓": "", "1": "1.1", "2": "1"},
    ),
    "review and blocked hold up what waits": (
        task_master(task(1, "review"), task(2, "blocked", subtasks=[task(1)]), task(3, needs=[1]), task(4)),
        {"4": ""},
    ),
    "beads' kinds of dependency": (
        beads(issue("a"), issue("b", waits_for="a"), issue("c", conditional_blocks="a"), issue("d", tracks="gone")),
        {"a": "", "b": "a", "c": "a", "d": ""},
    ),
    "what blocks an epic blocks its children": (
        beads(issue("a"), issue("e", kind="epic", blocks="a"), issue("b", parent_child="e", blocks="e")),
        {"a": "", "b": "a"},
    ),
    "only an epic with children is a group": (
        beads(issue("e", kind="epic"), issue("f", kind="feature"), issue("a", parent_child="f")),
        {"e": "", "a": "", "f": "a"},
    ),
    "beads' other statuses": (
        beads(issue("a", "tombstone"), issue("b", blocks="a"), issue("c", "deferred"), issue("d", blocks="c")),
        {"b": ""},
    ),
    "the later of two lines": (beads(issue("a"), issue("a", "closed")), {"a ✓": ""}),
    "a subtask that depends on its parent": (
        folder(
            backlog(1),
            backlog(2, more="parent_task_id: TASK-1\ndependencies:\n  - TASK-001\n"),
            backlog(3, more="parent_task_id: task-1\nassignee: @me\nreporter:\n  - @you\n"),
        ),
        {"task-2": "task-1", "task-3": "", "task-1": "task-3"},
    ),
    "one task of a backlog": (backlog(2, more="dependencies: [task-1]\n"), {"task-2": ""}),
}


@pytest.mark.parametrize("name", READINGS)
def test_a_plan_reads_as_its_tool_means_it(name):
    given, expected = READINGS[name]
    tasks = read(given)
    assert shape(tasks.plan) == expected
    assert tasks.faults == ()


@pytest.mark.parametrize(
    ("name", "todo", "words"),
    [
        ("superpowers.md", "2", "### Task 9: This heading is in a fence"),
        ("prd.json", "US-002", "- The link works once"),
        ("issues.jsonl", "gd-b2.1", "Lend tools to neighbours."),
        ("cc-sdd.md", "1.1", "Part of 1: Weather"),
        ("backlog", "TASK-2", "- [ ] #1 No family follows itself"),
    ],
)
def test_a_description_has_all_that_belongs_to_the_task_and_no_check(name, todo, words):
    description = task_file.load(SAMPLES / name, "").plan.todos[todo].description
    assert words in description
    assert commands_in(description) == ()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("### Task 1: A\n\n## Later\n- [ ] B\n", "A box under no task's heading is not a todo. Check line 4."),
        ("### Task 1: A\n```\n### Task 2: B\n", "Task 2 is not a todo, since it stands in the fence"),
        (task_master(task(1, "review"), task(2, needs=[1])), "their status: 1 (review)"),
        (task_master(task(1, "review"), task(2, needs=[1])), "wait for one of those: 2."),
        (backlog(2, more="dependencies: [task-1]\n"), "task-2 depends on task-1."),
        (folder(backlog(1), "Notes\n"), "are no tasks: task-2 - Task.md."),
    ],
)
def test_what_is_not_run_is_named(given, words):
    assert words in " ".join(read(given).notes)


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
LADDER = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60))
REFUSALS = {
    "prose": ("Some notes.\n", "beads' issues.jsonl"),
    "other JSON": ('{"name": "shop", "version": "1"}', "These formats are read"),
    "another tool's tasks": ('{"tasks": [{"id": 1, "title": "A", "done": true}]}', "These formats are read"),
    "other lines of JSON": ('{"a": 1}\n{"a": 2}\n', "These formats are read"),
    "an empty folder": ({}, "These formats are read"),
    "no todos": ("---\ntodos: []\n---\n- [ ] A note\n", "read as Cursor's .plan.md, and has no task"),
    "broken YAML": (cursor("- id: a\n  content: b: c\n"), "line 5: the front matter is not valid YAML"),
    "open front matter": ("---\ntodos:\n- id: a\n", "no `---` line to close it"),
    "a broken file in a folder": (folder(backlog(1, more="labels: [\n")), "task-1 - Task.md: line 6"),
    "a broken line": (beads(issue("a")) + "<<<<<<< HEAD\n", "line 2: it is not valid JSON"),
    "neither true nor false": ('{"userStories": [{"id": "a", "passes": "partly"}]}', "true or false, not partly"),
    "its own parent": (beads(issue("a", parent_child="b"), issue("b", parent_child="a")), "a is a part of itself"),
    "aliases that multiply": (cursor("- id: a\n" + LAUGHS), "with any aliases written out"),
    "a long text with aliases": (cursor(f"- content: &a {'x' * 100_000}\n" + "- content: *a\n" * 60), "limit of 5 MB"),
    "aliases that nest": (cursor("- id: a\n" + LADDER), "nested too deeply"),
    "an alias of itself": (cursor("  &a [*a]\n"), "the alias *a names nothing"),
    "deep YAML": (cursor("  " + "[\n" * 100_000), "nested too deeply"),
    "deep JSON": ('{"userStories": ' + "[" * 100_000, "nested too deeply"),
    "deep epics": (beads(*(issue(f"a{n}", parent_child=f"a{n + 1}") for n in range(60))), "nested too deeply"),
    "a text that never ends": ('{"a": "' + '\\"' * 200_000, "not valid JSON"),
    "a long text for many todos": (f"- [ ] {'x' * 1_000_000}\n" + "  - [ ] A\n" * 60, "longer than 50 MB"),
    "many issues": (beads(*(issue(f"a{n}") for n in range(limits.MOST_TASKS + 1))), "more than 5,000 tasks"),
    "many headings": ("".join(f"## Task {n}: A\n" for n in range(limits.MOST_TASKS + 1)), "more than 5,000 tasks"),
    "many files": (folder(*["" for _ in range(limits.MOST_TASKS + 1)]), "more than 5,000 tasks"),
    "a large folder": (folder(bytes(3 << 20), bytes(3 << 20)), "limit of 5 MB"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_file_that_cannot_be_read_says_why(name):
    given, words = REFUSALS[name]
    with pytest.raises(BadInput) as refusal:
        read(given)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "part", "expected"),
    [
        ("issues.jsonl", ["gd-b2"], ["gd-b2.1", "gd-b2.2"]),
        ("issues.jsonl", ["GD-C3"], ["gd-b2.1", "gd-b2.2", "gd-c3"]),
        ("issues.jsonl", ["gd-b2.2", "gd-a1"], ["gd-a1", "gd-b2.2"]),
        ("openspec.md", ["1"], ["1.1", "1.2"]),
        ("half-ticked.md", ["T003"], ["T001", "T003"]),
    ],
)
def test_a_part_has_what_was_chosen_and_the_open_tasks_that_it_needs(name, part, expected):
    tasks = read(sample(name), part=part)
    assert list(tasks.plan.todos) == expected
    assert tasks.plan.graph.missing == []
    assert "Only a part" in messages.given_plan(tasks, ticks=False)


def test_half_of_an_emoji_does_not_reach_the_plan():
    assert read('{"userStories": [{"id": "a", "title": "Cut \\ud83c"}]}').plan.todos["a"].description == "Cut ?"


def test_a_part_is_not_refused_for_a_fault_elsewhere():
    text = task_master(task(1, needs=[9]), task(2))
    assert read(text).faults
    assert read(text, part=["2"]).faults == ()
    with pytest.raises(BadInput, match=r"--only names 7, which is no task or group\. These are open: 1 and 2"):
        read(text, part=["7"])


def test_a_task_that_is_held_back_runs_only_if_it_is_named():
    text = task_master(task(1, "blocked"), task(2, needs=[1]))
    assert read(text, part=["2"]).held == ("1", "2")
    assert shape(read(text, part=["1", "2"]).plan) == {"1": "", "2": "1"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- id: a\n  content: 日本語 🌱\n  status: 'pending' # soon\n", "status: 'completed' # soon"),
        ("- id: a\n  content: A\n", "- status: completed\n  id: a\n"),
        ("- {id: a, content: A}\n", "{status: completed, id: a"),
        ("- id: a\n  status:\n  content: A\n", "status: completed\n  content"),
        ("- {id: b, status: &open pending}\n- {id: a, status: *open}\n", "{id: a, status: completed}"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_status_in_yaml_is_set_however_it_was_written(before, after, line_end):
    raw = cursor(before).replace("\n", line_end).encode("utf-8-sig")
    assert after.replace("\n", line_end).encode() in ticked(raw, {"a": True})


@pytest.mark.parametrize(
    "todos", ["- {id: a, status: &s pending}\n- {id: b, status: *s}\n", "- &a {id: a}\n- {<<: *a, id: b}\n"]
)
def test_a_status_that_another_task_shares_is_left_alone(todos):
    with pytest.raises(BadInput, match="without changing what else"):
        ticked(cursor(todos), {"a": True})


def test_a_heading_is_ticked_by_its_boxes_and_one_with_none_is_named():
    text = sample("superpowers.md")
    result = ticks.ticked(content_of(text), "", read(text).titles, {"2": True, "3": True})
    assert result.changed == content_of(text.replace("[ ]", "[x]"))
    assert result.missed == {"3": "it has no box"}


def test_a_parent_that_a_worker_has_closed_is_opened_and_keeps_what_passed():
    before = task_master(task(1, subtasks=[task(1), task(2)]))
    now = task_master(task(1, "done", subtasks=[task(1), task(2)]))
    after = ticked(now.encode(), {"1.1": True, "1.2": False}, before)
    assert shape(read(after).plan) == {"1.1 ✓": "", "1.2": ""}


def test_a_plan_with_no_heading_is_named_after_its_folder_or_its_part():
    assert task_file.load(SAMPLES / "backlog", "").title == "The tasks in backlog/tasks"
    tasks = task_file.load(SAMPLES / "issues.jsonl", "", ["gd-b2"])
    assert tasks.title == "Lending"
    assert messages.goal_in(messages.given_plan(tasks, ticks=False)) == "Lending"


def test_a_resumed_part_ticks_its_renumbered_task_and_not_the_parent_outside_it():
    parent = "parent_task_id: task-1\n"
    session = read(folder(backlog(1), backlog(2, more=parent)), part=["task-2"]).plan
    now = folder(backlog(1), backlog(2, more=parent).replace("task-2", "task-7"))
    titles = titles_on_resuming(read(now).titles, session)
    assert list(ticks.ticked(content_of(now), "", titles, {"task-2": True}).changed) == ["task-2 - Task.md"]


def test_an_open_parent_is_ticked_for_its_own_work_only():
    raw = sample("half-ticked.md").encode()
    assert ticked(raw, {"T005": True}) == raw
    assert ticked(raw, {"T004": True}) == raw.replace(b"[ ] T004", b"[x] T004")


@pytest.mark.parametrize(
    ("before", "now"),
    [("- [ ] T1 One\n", "- [ ] T1 Other\n"), ("- [ ] T1 Same\n- [ ] T2 Same\n", "- [ ] T2 Same\n")],
)
def test_no_other_task_is_ticked_for_one_that_is_gone(before, now):
    result = ticks.ticked(content_of(now), "", read(before).titles, {"T1": True})
    assert result.changed == {}
    assert "its title" in result.missed["T1"]


@pytest.fixture
def tasks_folder(tmp_path):
    return shutil.copytree(SAMPLES / "backlog", tmp_path / "shop/backlog") / "tasks"


@pytest.mark.parametrize("saved", SAVED)
def test_a_folder_is_read_and_ticked_however_it_was_saved(tasks_folder, saved):
    first, second = sorted(tasks_folder.iterdir())
    text = second.read_text()
    for path in first, second:
        path.write_bytes(SAVED[saved](path.read_text()))
    tasks = task_file.load(tasks_folder, "")
    assert shape(tasks.plan) == {"TASK-1 ✓": "", "TASK-2": "TASK-1"}
    assert task_file.tick(tasks, {"TASK-1": True, "TASK-2": True}) == {}
    assert second.read_bytes() == SAVED[saved](text.replace("To Do", "Done"))


def test_a_task_that_was_put_away_holds_nothing_up(tasks_folder):
    first = min(tasks_folder.iterdir())
    (tasks_folder.parent / "completed").mkdir()
    put_away = first.rename(tasks_folder.parent / "completed" / first.name)
    assert task_file.load(tasks_folder, "").faults == ()
    put_away.unlink()
    assert "TASK-2 depends on task-1" in task_file.load(tasks_folder, "").faults[0]


def test_a_folder_is_copied_into_a_worktree_as_a_whole_if_one_file_differs(tasks_folder, tmp_path):
    tree = shutil.copytree(tmp_path / "shop", tmp_path / "tree")
    blank = Worktree(*[""] * (len(Worktree._fields) - len(Worktree._field_defaults)))
    worktree = blank._replace(checkout=str(tmp_path / "shop"), path=str(tree))
    tasks = task_file.load(tasks_folder, "")
    assert task_files.to_copy(worktree, tasks) == []
    min(tasks_folder.iterdir()).write_text(backlog(1))
    copied = task_files.to_copy(worktree, tasks)
    assert len(copied) == 2
    moved = task_files.moved(worktree._replace(copied=tuple(copied)), tasks)
    assert moved.path == str(tree / "backlog/tasks")
    assert moved.original == str(tasks_folder)


def test_the_current_tag_is_read_and_a_resume_keeps_the_tag_and_the_part(tmp_path):
    path = tmp_path / ".taskmaster/tasks/tasks.json"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"master": {"tasks": [task(1)]}, "next": {"tasks": [task(2), task(3)]}}))
    state = tmp_path / ".taskmaster/state.json"
    state.write_text('{"currentTag": "next"}')
    assert list(task_file.load(path, "master").plan.todos) == ["1"]
    first = Options("", {}, tasks=task_file.load(path, "", ["3"]), tick=True)
    state.write_text('{"currentTag": "master"}')
    for given in None, task_file.load(path, ""):
        kept = with_kept(replace(first, tasks=given, tick=False), first.flags).options
        assert kept.tasks.tag == "next"
        assert kept.tasks.part == ("3",)
        assert kept.flags == first.flags


@pytest.mark.parametrize(
    ("name", "tool"),
    [
        ("superpowers.md", "superpowers"),
        ("cursor.plan.md", "Cursor"),
        ("prd.json", "ralph"),
        ("issues.jsonl", "beads"),
        ("backlog/tasks", "Backlog.md"),
        ("cc-sdd.md", "cc-sdd"),
        ("kiro.md", "Kiro"),
        ("task-master.json", "task-master"),
    ],
)
def test_the_report_names_the_format(name, tool, capsys):
    assert main(["report", str(SAMPLES / name), "--format", "json"]) == 0
    assert tool in json.loads(capsys.readouterr().out)["notes"][0]


def test_an_export_is_not_ticked(capsys):
    assert main(["--plain", "--approve", "autopilot", "--tasks", str(SAMPLES / "issues.jsonl"), "--tick"]) == 2
    assert "export of beads' database" in capsys.readouterr().err


def test_a_file_with_only_held_tasks_is_not_called_done(tmp_path, capsys):
    path = tmp_path / "tasks.json"
    path.write_text(task_master(task(1, "done"), task(2, "review")))
    assert main(["--plain", "--approve", "autopilot", "--tasks", str(path)]) == 0
    assert "can be run now" in capsys.readouterr().out


def test_a_heading_about_a_range_of_tasks_is_no_task(tmp_path):
    (tmp_path / "plan.md").write_text("# Plan\n\n### Task 3: A\n\n### Task 4: B\n\n## Task 3-4 dependencies\n\nNone.\n")
    assert [todo.title for todo in task_file.load(tmp_path / "plan.md", "").plan.todos.values()] == ["A", "B"]
