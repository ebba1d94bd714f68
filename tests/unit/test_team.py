"""The rules behind briefs, reviews, weakened checks and models, with no runtime."""

import os

import pytest

from fleet_tui.core import briefs, fold, notes, remarks, review_request, stale_reads, trials, updates
from fleet_tui.core.change import marking
from fleet_tui.core.checks import CommandResult
from fleet_tui.core.edits import Edit
from fleet_tui.core.facts import facts
from fleet_tui.core.messages import Comment, review
from fleet_tui.core.team import Team, model_in, with_model
from fleet_tui.output.narrator import Narrator
from fleet_tui.session.changes import judges, patches
from fleet_tui.session.folder import files
from fleet_tui.session.notifier import Attention
from fleet_tui.ui.views import checks
from tests.support.bench import Bench
from tests.support.fleet import Fleet
from tests.support.record import CWD, Record, diamond
from tests.support.repository import repository

# The review as a step


def test_a_review_waits_for_the_report_and_the_checks_and_holds_the_dependents():
    bench = Bench({"a": "one", "b": ""}, [("b", "a")], reviews=True)
    claim = bench.claim("a", ends_its_work=True)
    assert ("Write your report" in bench.answers[claim].refusal, bench.started) == (True, [])
    stop = bench.stop("a", "a")
    bench.end("one")
    assert bench.running == ["review"]
    assert "cannot start" in bench.answers[bench.call("", starts=("b",))].refusal
    bench.end("review")
    assert (bench.standing("a"), bench.answers[stop].refusal) == (("done", "passed"), "")


def test_objections_use_up_the_retries_and_get_no_last_try():
    bench = Bench({"a": ""}, reviews=True, retries=1)
    bench.edit_beside("other", "file")
    first = bench.stop("a", "a")
    bench.end("review", "failed")
    assert "> its findings" in bench.answers[first].refusal
    second = bench.stop("a", "a")
    bench.end("review", "failed")
    assert (bench.standing("a"), bench.running) == (("blocked", "failed"), [])
    assert "NOT done" in bench.answers[second].truth


def test_the_parent_is_told_to_mark_the_todo_again_since_the_end_of_its_turn_is_no_claim():
    bench = Bench({"a": ""}, reviews=True)
    claim = bench.call("", finishes=("a",))
    bench.end("review", "failed")
    assert bench.answers[claim].refusal.endswith("Then mark it done again.")


def test_a_review_that_was_cut_off_is_not_blamed_on_the_worker():
    record = diamond().mark("schema", "in_progress").start("schema")
    record.note(notes.ReviewBegan("review", "schema", "call_schema", "work")).end("schema")
    run = record.note(notes.CheckJudged("schema", "cut off")).run()
    assert facts(run).causes[0].message == "It is still in progress, but its review was cut off."
    assert run.checks["schema"].review.result.how == "gave no verdict: It was cut off."


def test_the_user_is_told_once_when_reviewers_are_paused_for_long():
    record = diamond().start("schema").note(notes.ReviewBegan("review", "schema", "call_schema", "work"))
    attention = Attention()
    told = []
    for is_long in (False, True, True):
        record.note(notes.ReviewPaused("review", "schema", "rate limit", is_long=is_long))
        told.append([(alert.event, alert.message) for alert in attention.news(record.run(alive=True))])
    assert told == [[], [("paused", "a reviewer is paused: rate limit · trying again")], []]


@pytest.mark.parametrize("ending", ["an answer", "a stop", "a crash"])
def test_a_reviewer_that_waits_out_an_outage_says_why_for_as_long_as_it_does(ending):
    record = diamond().start("schema").note(notes.ReviewBegan("review", "schema", "call_schema", "work"))
    run = record.note(notes.ReviewPaused("review", "schema", "rate limit")).run(alive=True)
    assert facts(run).why("schema") == "Its reviewer is paused: rate limit · trying again"
    assert "review of schema: paused: rate limit" in Narrator(lambda: run, lambda: False).news()
    assert checks.word(run, "schema") == ("review paused", "warn")
    if ending == "an answer":
        record.note(notes.ReviewPaused("review", "schema", ""))
    elif ending == "a stop":
        record.note(notes.ReviewEnded("review", "schema", "call_schema", None, "It was stopped."))
    assert record.run(alive=ending != "a crash").checks["schema"].review.pause is None


def test_only_side_sessions_that_nobody_holds_or_has_just_made_are_left_over(tmp_path):
    names = ["users-own", *(files.SIDE_SESSION + name for name in ("left", "held", "new"))]
    for name in names:
        (tmp_path / name).mkdir()
    (tmp_path / names[2] / f"inuse.{os.getpid()}.lock").touch()
    for name in names[:3]:
        os.utime(tmp_path / name, (0, 0))
    assert files.side_sessions_left_over(tmp_path) == [names[1]]


def test_no_verdict_is_no_approval_and_does_not_send_the_worker_back():
    bench = Bench({"a": ""}, reviews=True)
    bench.claim("a")
    bench.end("review", "no verdict")
    assert bench.standing("a") == ("blocked", "failed")


def test_slow_reviews_keep_no_check_waiting():
    bench = Bench({"a": "", "b": "", "c": "one"}, reviews=True, jobs=1)
    for todo in "abc":
        bench.claim(todo)
    assert bench.running == ["review", "one"]


def test_a_claim_that_was_deferred_lapses_when_the_todo_is_set_back():
    bench = Bench({"a": "one"})
    bench.set_status("a", "in_progress")
    bench.claim("a", has_unread=True)
    bench.set_status("a", "pending")
    bench.stop("a", "a")
    assert (bench.standing("a"), bench.started) == (("pending", ""), [])


def test_a_pass_that_no_reviewer_approved_is_no_verdict_once_a_review_is_needed():
    bench = Bench({"a": "one"})
    bench.pass_check("a")
    bench.run.team = Team(reviews=True)
    assert bench.run.check_state("a") == ""


@pytest.mark.parametrize(("later", "holds"), [("b", True), ("a", False), ("set back", False)])
def test_an_approval_holds_until_the_todo_changes_its_work_or_is_set_back(tmp_path, later, holds):
    fleet = Fleet(repository(tmp_path / "project", {"a.txt": "a\n"}), tmp_path)
    run = fleet.run
    fleet.shell("a", "echo more >> a.txt")
    fleet.note(notes.ReviewBegan("call", "a", "", review_request.digest_of(run, "a")))
    fleet.note(notes.ReviewEnded("call", "a", "", True, ""))
    if later == "set back":
        fold.apply(run, updates.TodosRead(marking(run.plan, "pending", "a").applied_to(run.plan)))
    else:
        fleet.shell(later, "echo still more >> a.txt")
    assert review_request.is_approved_as_it_is(run, "a") == holds


def test_a_reviewers_credits_count_for_the_run():
    assert facts(diamond().note(notes.ReviewerUsed("large", 100, 2.5, 0)).run()).credits == 2.5


# What models are told


def test_a_brief_stays_short_however_much_there_is_to_say():
    long = "word " * 3000
    needed = [f"needed-{number}" for number in range(30)]
    others = [f"other-{number}" for number in range(30)]
    record = Record().plan(**dict.fromkeys([*needed, *others], ""), last=" ".join(needed))
    for todo in needed:
        record.start(todo).write(f"{todo}/{'deep/' * 20}file.py", todo).mark(todo, "done").say(long, todo).end(todo)
    for todo in others:
        record.start(todo).write(f"{todo}.py", todo)
    record.note(notes.TodosApproved({"last": ("Last", long)})).note(notes.ChecksRequired({"last": [long]}))
    for number in range(20):
        record.note(notes.PlanRemarked(f"{number} {long}"))
    run = record.start("last").say(long, "last").end("last").start("last", worker="again").run()
    brief = briefs.brief_for(run, list(run.workers.values())[-1], [long] * 4)
    assert len(brief) < 6500
    for part in ("Your todo is last", "only when this passes", "comments", "earlier worker", "build on", "Commit:"):
        assert part in brief


def test_only_the_first_worker_after_a_taking_back_is_told_of_that():
    def latest_brief():
        run = record.run(alive=True)
        return briefs.brief_for(run, list(run.workers.values())[-1], [])

    record = diamond().start("schema").mark("schema", "done", "schema").say("All done.", "schema").end("schema")
    record.note(notes.TakenBack("schema", "done", [])).note(notes.TakenBack("schema", "", [], retried=True))
    record.start("schema", worker="second")
    assert "but the user took its changes back. Start afresh.\n" in latest_brief()
    assert "All done." not in latest_brief()
    record.write("schema.py", "second").end("second", error="500").start("schema", worker="third")
    assert "go on from there: schema.py" in latest_brief()


def test_a_worker_whose_todo_is_not_known_gets_only_the_general_part():
    record = diamond().note(notes.PlanRemarked("Use no floats.")).start("schema")
    run = record.run()
    worker = run.workers["call_schema"]
    worker.link = worker.link._replace(certain=False)
    brief = briefs.brief_for(run, worker, [])
    assert ("Leave git's state alone" in brief, "todo" in brief, "floats" in brief) == (True, False, False)


def test_a_comment_goes_to_the_todos_that_it_is_about_and_a_general_one_to_all():
    comments = [
        Comment("api", "Keep v1.", "The API"),
        Comment("- **client**: regenerate", "By hand."),
        Comment("Nothing is removed.", "Not even docs."),
    ]
    run = diamond().note(notes.PlanRemarked(review("No new packages.", comments))).run()
    general = ["No new packages.", "On “Nothing is removed.”: Not even docs."]
    assert remarks.bearing_on(run, ["api"]) == ["On the todo api (The API):\nKeep v1.", *general]
    assert remarks.bearing_on(run, ["client"]) == ["On “- **client**: regenerate”: By hand.", *general]
    assert remarks.bearing_on(run, ["schema"]) == general


@pytest.mark.parametrize(
    ("block", "is_for_all"),
    [
        ("Every api call is tried 3 times.", True),
        ("3. Keep the old names.", True),
        ("- api: add the routes", False),
        ("2. `api` adds the routes", False),
        ("### Task 3: Add the routes", False),
        ("Then port-cards follows.", False),
    ],
)
def test_a_comment_is_not_kept_from_others_because_its_block_has_a_word_that_is_an_id(block, is_for_all):
    record = Record().plan(**dict.fromkeys(["api", "3", "port-cards", "other"], ""))
    run = record.note(notes.PlanRemarked(review("", [Comment(block, "Never.")]))).run()
    assert bool(remarks.bearing_on(run, ["other"])) == is_for_all


def test_a_description_that_begins_like_its_title_stays_whole():
    run = diamond().note(notes.TodosApproved({"api": ("Add user", "Add users to the API.")})).run()
    assert briefs.as_approved(run, "api") == "Add users to the API."


def test_a_reviewer_sees_what_the_user_has_fixed(tmp_path):
    fleet = Fleet(repository(tmp_path / "project", {"a.py": "old\n", "b.py": "old\n"}), tmp_path)
    fleet.shell("a", "echo STUB > a.py")
    fleet.by_hand("echo real > a.py; echo mine > b.py")
    diff = patches.to_read(fleet.store, fleet.run.history, review_request.edits_to_show(fleet.run, "a"))
    request = review_request.request_for(fleet.run, "a", diff, "mark")
    assert ("-old\n+real" in request, "STUB" in request, "mine" in request) == (True, False, False)
    assert "The user has edited a.py too." in request


@pytest.mark.parametrize(("is_a_tick", "problems"), [(True, []), (False, ["work_lost"])])
def test_a_wiped_tick_is_not_the_users_lost_work(tmp_path, is_a_tick, problems):
    fleet = Fleet(repository(tmp_path / "project", {"tasks.md": "- [ ] b\n"}), tmp_path)
    fleet.by_hand("sed -i '1s/ ]/x]/' tasks.md", is_a_tick=is_a_tick)
    fleet.shell("a", "git checkout tasks.md")
    assert [problem.kind for problem in facts(fleet.run).problems if problem.kind == "work_lost"] == problems


@pytest.mark.parametrize(
    ("how", "author"), [({"is_a_tick": True}, None), ({"checking": True}, "A check or the user"), ({}, "The user")]
)
def test_a_reviewer_takes_neither_a_tick_nor_a_checks_change_for_the_users(tmp_path, how, author):
    fleet = Fleet(repository(tmp_path / "project", {"tasks.md": "- [ ] b\n\n\n\n- [ ] a\n"}), tmp_path)
    fleet.shell("a", "echo a note >> tasks.md")
    fleet.by_hand("sed -i '1s/ ]/x]/' tasks.md", **how)
    diff = patches.to_read(fleet.store, fleet.run.history, review_request.edits_to_show(fleet.run, "a"))
    request = review_request.request_for(fleet.run, "a", diff, "mark")
    assert "+a note" in request
    if author:
        assert (f"\n{author} has edited tasks.md too." in request, "+- [x] b" in request) == (True, True)
    else:
        assert ("has edited" in request, "[x]" in request) == (False, False)


def test_a_diff_that_is_too_large_is_a_list_of_files():
    run = diamond().start("schema").write("big.py", "schema").run()
    request = review_request.request_for(run, "schema", "+line\n" * 20_000, "mark")
    assert ("too large" in request, "> big.py" in request, "+line" in request) == (True, True, False)


def test_only_the_changes_of_others_since_the_read_are_news_also_when_an_edit_has_grown():
    run = diamond().start("schema").start("api").run()
    run.history.add(Edit(0, "f", "v0", "v1", ["call_schema"]))
    seen = stale_reads.as_it_is(run.history, "f")
    assert stale_reads.unseen(run, "call_api", "f", seen) == []
    run.history.add(Edit(0, "f", "v0", "v2", ["call_schema"]))
    run.history.add(Edit(1, "f", "v2", "v3", ["call_api"]))
    assert stale_reads.unseen(run, "call_api", "f", seen) == [("v1", "v2", ("schema",))]


def test_the_news_of_stale_reads_is_capped():
    changes = {f"file{number}": [stale_reads.Unseen("", "", ("api",))] for number in range(500)}
    diffs = dict.fromkeys(list(changes)[: stale_reads.MOST_DIFFS], "+a long line of code\n" * 9000)
    assert len(stale_reads.news(changes, diffs)) < 8500


@pytest.mark.parametrize(
    ("tool", "arguments", "read"),
    [
        ("view", {"path": f"{CWD}/a.py"}, ["a.py"]),
        ("view", {"path": "/etc/hosts"}, []),
        ("bash", {"command": "cat a.py | head -n20 ./src/b.py && pytest c.py"}, ["a.py", "src/b.py"]),
    ],
)
def test_what_counts_as_a_read(tool, arguments, read):
    assert stale_reads.paths_read(tool, arguments, CWD) == read


# Models and trials


@pytest.mark.parametrize(
    ("description", "model", "rest"),
    [
        ("Do it.\nModel: `gpt-5.4`\nCheck: `true`", "gpt-5.4", "Do it.\nCheck: `true`"),
        ("Do it. Model: `gpt-5.4`\nCheck: `true`", "gpt-5.4", "Do it.\nCheck: `true`"),
        ("Do it.\r\n- **Model:** `gpt-5.4`", "gpt-5.4", "Do it."),
        ("Add the data Model: `Invoice`", "", "Add the data Model: `Invoice`"),
    ],
)
def test_a_model_line_is_read_and_replaced(description, model, rest):
    assert (model_in(description), with_model(description, "")) == (model, rest)
    assert model_in(with_model(description, "other")) == "other"


@pytest.mark.parametrize(
    ("exit_code", "output", "finding"),
    [
        (1, "/usr/bin/python3: No module named pytest", "cannot start"),
        (2, "ModuleNotFoundError: No module named 'money'", "fails for now"),
        (126, "Permission denied", "cannot start"),
        (None, "It was stopped after 10:00.", "did not end"),
    ],
)
def test_a_trial_tells_a_check_that_fails_from_one_that_cannot_start(exit_code, output, finding):
    run = diamond().run()
    run.trials["it"] = CommandResult("it", exit_code, output)
    assert trials.finding_for(run, "it") == finding


def test_the_headline_counts_only_todos_that_passed_a_command():
    bench = Bench({"a": "one", "b": ""})
    bench.pass_check("a")
    bench.claim("b")
    assert facts(bench.run).assurance == ["1 of 2 checked"]


# Weakened checks

OLD_TEST = "def test_total():\n    assert total() == 3\n"
OWN_TEST = r"printf '\n\ndef test_new():\n    assert new() == 1\n' >> tests/test_a.py"
FIX = "echo fixed >> a.py"
PYTEST = "pytest -q"


@pytest.mark.parametrize(
    ("command", "before", "after", "is_weakened"),
    [
        (PYTEST, "true", "sed -i 's/== 3/== 4/' tests/test_a.py", True),
        (PYTEST, "true", "sed -i '1i @pytest.mark.skip' tests/test_a.py", True),
        (PYTEST, "true", f"{FIX}; sed -i '1i @pytest.mark.skip' tests/test_a.py", True),
        (PYTEST, "true", r"sed -i '2i \    return' tests/test_a.py", True),
        (PYTEST, "true", "rm tests/test_a.py", True),
        (PYTEST, "true", "echo 'collect_ignore = [\"tests\"]' > conftest.py", True),
        (PYTEST, "sed -i 's/== 3/== 5/' tests/test_a.py", "sed -i 's/== 5/== 4/' tests/test_a.py", True),
        ("./check.sh", "true", "sed -i '1i exit 0' check.sh", True),
        ("bash check.sh", "true", f"{FIX}; sed -i s/3/4/ check.sh", True),
        ("make test", "true", "sed -i 's/pytest/echo/' Makefile", True),
        ("python a.py", "true", "sed -i '1i sys.exit(0)' a.py", True),
        (PYTEST, "true", FIX, False),
        (PYTEST, "true", f"{FIX}; sed -i 's/ ]/x]/' specs/sums/tasks.md", False),
        ("python checkout.py", "true", "sed -i s/2/3/ checkout.py", False),
        ("python a.py", "true", "echo other > a.py", False),
        (PYTEST, "true", f"{FIX}; {OWN_TEST}", False),
        (PYTEST, "true", OWN_TEST, False),
        (PYTEST, "true", f"{FIX}; sed -i '1i # It adds up.' tests/test_a.py", False),
        (PYTEST, OWN_TEST, "sed -i 's/== 1/== 2/' tests/test_a.py", False),
        (PYTEST, "echo 'assert 1' > tests/test_b.py", "echo 'assert 2' > tests/test_b.py", False),
    ],
)
def test_what_weakens_a_check(tmp_path, command, before, after, is_weakened):
    committed = {
        "a.py": "code\n",
        "tests/test_a.py": OLD_TEST,
        "check.sh": "grep 3 a.py\n",
        "checkout.py": "total = 2\n",
        "specs/sums/tasks.md": "- [ ] T001 The total should be 3\n",
        "Makefile": "test:\n\tpytest\n",
    }
    fleet = Fleet(repository(tmp_path / "project", committed), tmp_path)
    fleet.shell("a", before)
    failed_at = max(fleet.run.history.edits, default=-1)
    fleet.run.history.sealed = failed_at
    fleet.shell("a", after)
    history = fleet.run.history
    assert bool(judges.weakened_lines(fleet.store, history, history.standing, command, failed_at)) == is_weakened


def test_a_test_that_the_user_has_put_right_is_no_longer_weakened(tmp_path):
    fleet = Fleet(repository(tmp_path / "project", {"tests/test_a.py": OLD_TEST}), tmp_path)
    fleet.shell("a", "sed -i '1i @pytest.mark.skip' tests/test_a.py")
    fleet.by_hand("sed -i '1s/.*/@pytest.mark.slow/' tests/test_a.py")
    assert judges.weakened_lines(fleet.store, fleet.run.history, fleet.edits_of("a"), PYTEST, -1) == []


def test_a_test_that_has_moved_is_not_called_deleted(tmp_path):
    fleet = Fleet(repository(tmp_path / "project", {"tests/test_a.py": OLD_TEST}), tmp_path)
    fleet.shell("a", "mv tests/test_a.py tests/test_b.py; sed -i '1i @pytest.mark.xfail' tests/test_b.py")
    remarks = judges.remarks_on_tests(fleet.store, fleet.run.history.standing)
    assert remarks == ["A skip was added in tests/test_b.py: @pytest.mark.xfail"]
