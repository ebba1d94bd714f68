"""The text of a pull request, and what a summary says of several goals."""

import re

import pytest

from fleet_tui.core.branch import Finding, LeftOut
from fleet_tui.core.edits import Edit
from fleet_tui.core.errors import BadInput
from fleet_tui.core.facts import facts
from fleet_tui.core.notes import (
    BranchMade,
    CheckJudged,
    FilesChanged,
    HeadMoved,
    RecordingBegan,
    ReviewBegan,
    ReviewEnded,
)
from fleet_tui.core.worktree import Worktree
from fleet_tui.output import branch_summary, summary
from fleet_tui.output.pull_request import as_pull_request
from fleet_tui.output.report import as_markdown, as_text
from tests.screens import drafts
from tests.screens.scenes import PLAN, approved, followed_up, recorded, under_review
from tests.support.model import HOSTILE
from tests.support.record import Record


def with_a_branch(record, *commits, **more):
    listing = list(commits or (drafts.SCHEMA, drafts.API))
    return record.note(BranchMade("fleet/orders", "tip", len(listing), [], listing=listing, **more))


def test_it_has_the_goal_the_approach_the_commits_the_checks_and_what_is_open():
    record = approved(under_review(Record().plan(schema="", docs=""))).work("schema").mark("docs", "blocked")
    findings = [drafts.PASSED]
    left_out = [LeftOut("diary.md", "yours", "yours"), LeftOut("vendor/x", "lost", "nested")]
    run = with_a_branch(record, findings=findings, left_out=left_out).run()
    assert as_pull_request(run).split("\n\n") == [
        "## Goal",
        "Ship the orders API",
        "## Approach",
        "Five small steps.",
        "## Commits",
        "- **feat(orders): add the schema** (+12 −0): An order has lines, and a total that is never stored.\n"
        "- **feat(api): serve the orders** (+49 −7): They are paged by id.",
        "## How it was checked",
        "Its checks were run on the branch itself, and passed.",
        "- `pytest` passed (schema)",
        "Of the 2 commits, 1 also passed by themselves.",
        "## Still open",
        "- Not done: Build the docs. All about docs.\n- The changes to vendor/x could not go on the branch.",
        "Made by a fleet of GitHub Copilot agents.",
    ]
    assert "--format pr | gh pr create" in branch_summary.branch_lines(run)[-1]
    assert "The branch fleet/orders has 2 commits." in as_markdown(run)


def test_without_a_summary_the_approach_is_the_plans_first_prose_and_no_check_is_owned_up_to():
    run = with_a_branch(recorded()).run()
    run.plan_text = PLAN
    assert "## Approach\n\nOrders get a" in as_pull_request(run)
    assert "Nothing was checked." in as_pull_request(run)


def test_foreign_text_is_no_markup_and_notifies_nobody():
    commit = drafts.commit("api", f"Ask @octocat <b>now</b>, or a@b.example\n\n{HOSTILE}\n\nTodo: api")
    text = as_pull_request(with_a_branch(recorded(), commit, findings=[Finding("echo `id`", (), "passed")]).run())
    assert r"**Ask `@octocat` \<b\>now\</b\>, or a@b.example**" in text
    assert "- `` echo `id` `` passed" in text
    assert "\x1b" not in text
    assert "Todo: api" not in text


def test_it_leaves_out_what_hooks_have_added_and_what_only_concerns_the_run():
    commit = drafts.commit("api", "Serve\n\nIt is paged.\n\nSigned-off-by: Ann\nChange-Id: I12")
    text = as_pull_request(with_a_branch(recorded().note(HeadMoved(["call_api"], "committed", "1")), commit).run())
    assert ": It is paged.\n" in text
    assert "committed" not in text


def test_a_stored_log_has_the_approach_too():
    record = Record().plan(api="").tool("exit_plan_mode", summary="Two small steps.")
    assert "## Approach\n\nTwo small steps." in as_pull_request(with_a_branch(record).run())


def test_it_needs_a_branch():
    with pytest.raises(BadInput, match="no branch"):
        as_pull_request(recorded().run())


def test_a_further_goal_is_summed_up_by_itself_and_joins_the_pull_request_once_it_is_on_the_branch():
    record = approved(followed_up(with_a_branch(recorded()))).work("paging")
    record.note(FilesChanged([Edit(2, "api.py", "100644:1", "100644:2", ["call_paging"], 3)], {"api.py": (43, 0)}))
    run = record.run()
    assert facts(run).headline == "Incomplete: 1/4 done, 2 earlier"
    assert [(file.path, file.added) for file in summary.changes_for_the_goal(run).files] == [("api.py", 3)]
    assert summary.earlier_goals(run) == ["Ship the orders API: schema and api"]
    assert "Page the orders" not in as_pull_request(run)
    assert "## Goal\n\nShip the orders API\n\nPage the orders\n\n" in as_pull_request(with_a_branch(record).run())
    assert facts(record.mark("api", "pending").run()).earlier_todos == {"schema"}


def test_a_summary_of_thousands_of_files_stays_short():
    edits = [Edit(n, f"made/{n:04}.py", "", f"100644:{n}", ["call_api"], 2) for n in range(5000)]
    record = approved(Record().plan(api="")).note(RecordingBegan("all", "", [], "")).work("api")
    text = as_text(record.note(FilesChanged(edits, {edit.path: (2, 0) for edit in edits})).run())
    assert "and 4,960 more files +9920 −0" in text
    assert len(text) < 2000


def test_a_todo_that_was_accepted_over_its_reviewer_says_so_with_the_objection():
    record = recorded().note(ReviewBegan("review", "schema", "call_schema", "work"))
    record.note(ReviewEnded("review", "schema", "call_schema", False, "It is a stub."))
    run = with_a_branch(record.note(CheckJudged("schema", "accepted"))).run()
    assert re.search("Accepted without a reviewer's approval: .* objects: It is a stub.", as_pull_request(run))
    assert summary.reviews(run) == ["schema: not approved, but accepted by the user, 1 round. It is a stub."]


def test_the_summary_of_a_worktree_fleet_with_no_branch_says_where_its_work_lies():
    run = recorded().run()
    assert branch_summary.about_the_branch(run) == []
    run.worktree = Worktree("night", "/shop.worktrees/night", "/shop", "", "tip", "main")
    (line,) = branch_summary.about_the_branch(run)
    assert line.startswith("Nothing is committed yet. The work lies in the worktree /shop.worktrees/night.")
