"""`report` on session folders of every known shape."""

import json
import os
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from fleet_tui.cli import main
from fleet_tui.session import tables
from fleet_tui.session.folder import lines
from tests.support.record import Record, diamond, healthy, troubled
from tests.support.world import COMMAND


@pytest.fixture
def report(capsys, tmp_path):
    def report(source, form="json"):
        folder = source.save(tmp_path / "session") if isinstance(source, Record) else source
        assert main(["report", str(folder), "--format", form]) == 0
        out = capsys.readouterr().out
        return json.loads(out) if form == "json" else out

    return report


def statuses(found):
    return {todo["id"]: todo["status"] for todo in found["todos"]}


def database(folder, *todos):
    with closing(sqlite3.connect(folder / "session.db")) as db, db:
        db.executescript(
            "CREATE TABLE todos (id, title, description, status); CREATE TABLE todo_deps (todo_id, depends_on)"
        )
        db.executemany("INSERT INTO todos VALUES (?, 'Title', NULL, ?)", todos)
    return folder


def test_the_contract(report):
    found = report(healthy())
    assert found["schema"] == 1
    assert found["problems"] == []
    assert found["damaged_lines"] == []
    assert found["session"].items() >= {"id": "5e55-10n", "title": "Ship the orders API", "outcome": "complete"}.items()
    api = {"id": "api", "title": "Build the api", "status": "done", "depends_on": ["schema"], "workers": ["call_api"]}
    assert found["todos"][1].items() >= api.items()
    worker = {
        "id": "call_api",
        "name": "api",
        "state": "completed",
        "todos": ["api"],
        "tokens": 3038,
        "files": ["api.py"],
    }
    assert found["workers"][1].items() >= worker.items()


@pytest.mark.parametrize("agent_id", [lambda event: None, lambda event: event["agentId"].replace("agent", "call")])
def test_older_versions_name_the_worker_otherwise(report, agent_id):
    record = healthy()
    expected = report(record)
    for event in record.events:
        if "agentId" in event:
            event["agentId"] = agent_id(event)
    assert report(record) == expected


def test_a_synchronous_worker_of_an_old_version_ends_with_its_call(report):
    (worker,) = report(Record().plan(a="").start("a", mode="sync"))["workers"]
    assert worker["state"] == "completed"
    assert worker["tokens"] is None


@pytest.mark.parametrize(
    ("pid", "state", "outcome"),
    [(os.getpid(), "running", "running"), (2**22 + 9, "interrupted", "incomplete"), ("x", "interrupted", "incomplete")],
    ids=["alive", "dead", "odd"],
)
def test_a_worker_that_never_closed_runs_only_while_the_locks_process_does(report, tmp_path, pid, state, outcome):
    folder = diamond().start("schema").save(tmp_path / "s")
    (folder / f"inuse.{pid}.lock").touch()
    found = report(folder)
    assert found["workers"][0]["state"] == state
    assert found["session"]["outcome"] == outcome


def test_events_that_a_resume_repeats_count_once(report):
    record = diamond().start("schema").emit("session.resume")
    record.events += record.events[:-1]
    found = report(record.start("schema", worker="again").mark("schema", "done").end("again"))
    assert [(worker["id"], worker["state"]) for worker in found["workers"]] == [
        ("call_schema", "interrupted"),
        ("call_again", "completed"),
    ]


def test_a_stretch_that_is_repeated_with_no_resume_counts_once_too(report):
    record = healthy()
    expected = report(record)
    record.events += record.events[4:12]
    assert report(record) == expected


def test_paths_from_windows(report):
    record = Record("C:\\Users\\u\\shop").plan(a="").start("a")
    for path in ("c:\\users\\u\\shop\\src\\a.py", "D:\\other\\b.py"):
        record.tool("create", "a", path=path)
    assert report(record)["workers"][0]["files"] == ["src/a.py", "D:\\other\\b.py"]


def test_loose_sql_is_replayed_not_parsed(report):
    record = Record().plan(a="", b="a", c="", d="", e="")
    record.sql("update TODOS set status = CASE id WHEN 'a' THEN 'done' ELSE 'blocked' END where id IN ('a', 'b')")
    record.sql(
        "INSERT OR REPLACE INTO todos (id, title) VALUES ('c', 'x; ''y'''); -- it's\nDELETE FROM todos WHERE id = 'd'"
    )
    record.sql("DELETE FROM todos", database="session_store")
    record.sql("UPDATE inbox SET x = 1; UPDATE todos SET id = 'f' WHERE id = 'e'")
    record.mark("c", "done")
    record.events[-2]["data"]["arguments"] = json.dumps(record.events[-2]["data"]["arguments"])
    found = report(record)
    assert statuses(found) == {"a": "done", "b": "blocked", "c": "done", "f": "pending"}
    assert "x; 'y'" in [todo["title"] for todo in found["todos"]]


def test_a_failed_call_keeps_what_came_before_its_error_and_a_denied_one_nothing(report):
    done = "UPDATE todos SET status = 'done' WHERE id = "
    record = Record().plan(a="", b="", c="", d="")
    record.sql(
        f"{done}'a'; INSERT INTO todo_deps VALUES ('a', 'nope'); {done}'b'", error="FOREIGN KEY constraint failed"
    )
    record.sql(f"{done}'c'; SELECT * FROM nowhere; {done}'b'", error="no such table: nowhere")
    found = report(record.sql(f"{done}'d'", error="Denied by a hook"))
    assert statuses(found) == {"a": "done", "b": "pending", "c": "done", "d": "pending"}
    assert found["problems"] == []


def test_tables_that_the_agent_made_anew_are_followed(report):
    record = Record().plan(a="").sql("DROP TABLE todos; CREATE TABLE todos (ID, status, owner)")
    assert statuses(report(record.sql("INSERT INTO todos VALUES ('b', NULL, 1)").mark("b", "done"))) == {"b": "done"}


@pytest.mark.parametrize(
    "query",
    [
        "ATTACH '{}/made.db' AS other",
        "VACUUM INTO '{}/made.db'",
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n",
        "UPDATE todos SET title = zeroblob(1000000000)",
        "UPDATE todos SET title = instr(hex(zeroblob(2000000)), hex(zeroblob(1000000)) || 'x')",
        "CREATE TABLE b AS WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT zeroblob(1e6) FROM n",
    ],
)
def test_recorded_sql_is_bounded_and_the_rest_goes_on(report, tmp_path, query):
    found = report(Record().plan(a="").sql(f"{query.format(tmp_path)}; UPDATE todos SET status = 'done'"))
    assert statuses(found) == {"a": "done"}
    assert len(found["notes"]) == 1
    assert "past a bound" in found["notes"][0]
    assert not (tmp_path / "made.db").exists()


def test_limits_are_told(report, monkeypatch):
    monkeypatch.setattr(tables, "MOST_TODOS", 3)
    monkeypatch.setattr(lines, "MOST_LINE", 300_000)
    found = report(diamond().say("x" * 900_000).say("y" * 200_000))
    assert len(found["todos"]) == 3
    assert found["damaged_lines"] == [5]
    assert len(found["notes"]) == 2


def test_the_database_is_the_truth_unless_it_is_empty_or_broken(report, tmp_path):
    filled = database(healthy().save(tmp_path / "filled"), ("only", "blocked"))
    assert statuses(report(filled)) == {"only": "blocked"}
    empty = database(healthy().save(tmp_path / "empty"))
    assert len(report(empty)["todos"]) == 5
    broken = healthy().save(tmp_path / "broken")
    (broken / "session.db").write_bytes(b"not a database, not at all" * 10)
    found = report(broken)
    assert len(found["todos"]) == 5
    assert "session.db cannot be read" in found["notes"][0]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_reading_leaves_the_folder_as_it_was(report, tmp_path, journal):
    folder = database(healthy().save(tmp_path / "odd #name?"), ("a", "done"))
    with closing(sqlite3.connect(folder / "session.db")) as db:
        db.execute(f"PRAGMA journal_mode = {journal}")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert statuses(report(folder)) == {"a": "done"}
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_damaged_line_costs_only_itself(report, tmp_path):
    good = healthy().lines()
    harmless = [
        '{"type":"weather.changed","data":7}\n',
        "\n",
        '{"type":"assistant.message","data":{"content":"a\u2028b\\ud83d"}}\n',
        '{"type":"subagent.completed","timestamp":5,"data":{"totalTokens":"many","toolCallId":[]}}\n',
    ]
    damage = [
        good[3][:30] + good[4],
        '{"type":"abort","data":"split\n',
        'in two"}\n',
        "\0" * 40 + "\n",
        "[" * 100_000 + "\n",
        "[\r1\r]\n",
    ]
    folder = healthy().save(tmp_path / "s")
    expected = report(folder)
    (folder / "events.jsonl").write_text("".join([*good[:5], *harmless, *damage, *good[5:], good[0][:20]]), "utf-8")
    assert report(folder) == expected | {"damaged_lines": [10, 11, 12, 13, 14, 15, len(good) + 11]}


def test_no_truncation_or_corruption_of_the_file_crashes(tmp_path, capsys):
    whole = "".join(troubled().lines()).encode()
    for seed in range(60):
        dice = random.Random(seed)
        raw = bytearray(whole[: dice.randrange(400, len(whole))])
        for _ in range(dice.randrange(30)):
            raw[dice.randrange(200, len(raw))] = dice.randrange(256)
        (tmp_path / "events.jsonl").write_bytes(raw)
        assert main(["report", str(tmp_path), "--format", "json"]) == 0
        assert json.loads(capsys.readouterr().out)["schema"] == 1


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_files_read_alike_however_they_were_saved(report, tmp_path, encoding, newline, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK", 101)
    folder = troubled().save(tmp_path / "s")
    (folder / "workspace.yaml").write_text("id: x\nsummary: >-\n  Café: no\n  1.10\n", "utf-8")
    expected = report(folder)
    for path in folder.iterdir():
        path.write_text(path.read_text("utf-8").rstrip("\n"), encoding, newline=newline)
    assert report(folder) == expected
    assert expected["session"]["title"] == "Café: no 1.10"


def test_a_session_is_found_by_id_prefix_folder_or_file(report, home, capsys):
    folder = healthy().save(home / "copilot" / "session-state" / "abc1")
    troubled().save(folder.with_name("abd2"))
    for name in ("abc1", "abc", folder, folder / "events.jsonl"):
        assert report(name)["session"]["outcome"] == "complete"
    assert main(["report", "ab"]) == 2
    assert "abc1 and abd2" in capsys.readouterr().err


@pytest.mark.parametrize("verb", ["report", "watch"])
@pytest.mark.parametrize(
    "content", [None, b"", b"Dear diary\n" * 5000, b'{"type":"page.view"}\n', bytes(range(256))], ids=range(5)
)
def test_what_is_no_session_gets_one_sentence_and_exit_2(tmp_path, capsys, verb, content):
    target = tmp_path
    if content is not None:
        target = tmp_path / "notes.txt"
        target.write_bytes(content)
    assert main([verb, str(target)]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert err.count("\n") == 1
    assert "not a Copilot session" in err


HOSTILE = '# <img src=x> | `a` *b* _c_ [d](e) "f"] --> g\x1b[2J &amp; ~~h~~'


def test_titles_stay_text_in_markdown_and_mermaid(report):
    record = Record().sql(
        f"INSERT INTO todos (id, title, description, status) VALUES ('- end', '{HOSTILE}', '{HOSTILE}', 'blocked')"
    )
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(report(record, "md"))
    texts = [token.children for token in tokens if token.type == "inline" and "img" in token.content]
    assert len(texts) == 3
    for children in texts:
        assert [child.type for child in children] == ["text"]
        assert children[0].content.endswith(HOSTILE.replace("\x1b", "␛"))
    node = report(record, "mermaid").split("\n")[1].strip()
    assert node.startswith('t0["')
    assert node.endswith('"]')
    assert set(node[4:-2]) & set('"<>[]`|&*\x1b') == set()


def test_no_secret_reaches_a_report(report, monkeypatch):
    monkeypatch.setenv("COPILOT_PROVIDER_HEADERS", "X-Team: blue\\nAuthorization: Bearer top_secret_1")
    leaks = ["top_secret_1", "ghp_" + "a1" * 18, "pa55word"]
    record = Record().plan(a="").start("a").end("a", error=f"{leaks[0]} {leaks[1]} http://me:{leaks[2]}@host blue")
    for form in ("md", "json"):
        text = str(report(record, form))
        assert [leak for leak in leaks if leak in text.replace("\\", "")] == []
        assert "blue" in text


def test_report_needs_no_sdk_and_ends_quietly_in_a_closed_pipe(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    profiled = subprocess.run(
        [*COMMAND, "report", healthy().save(tmp_path)], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in profiled.stderr.split("\n")}
    assert "msgspec" in imported
    assert imported & {"copilot", "textual", "pydantic"} == set()
    monkeypatch.delenv("PYTHONPROFILEIMPORTTIME")
    reading, writing = os.pipe()
    os.close(reading)
    closed = subprocess.run([*COMMAND, "report", tmp_path], stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert closed.returncode == 0
    assert closed.stderr == b""
