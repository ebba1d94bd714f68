"""Checking a branch and its commits in a scratch worktree."""

import sys

import pytest

from fleet_tui.core.branch import Choices, how_it_was_checked
from fleet_tui.core.commit_lines import proposed_in
from fleet_tui.core.commit_messages import COPILOT, message_for
from fleet_tui.core.facts import facts
from fleet_tui.core.notes import CheckJudged
from tests.support.fleet import bash, started
from tests.support.record import diamond


def subjects(fleet):
    return bash(fleet.folder, "git log --reverse --format=%s main..fleet").stdout.splitlines()


def test_nothing_is_run_again_on_the_tree_that_passed(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "echo x > by-a")
    fleet.passes(a="test -f by-a")
    assert "exactly those that passed" in how_it_was_checked(fleet.commit().findings)
    assert fleet.ran == []


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("test -f by-a", "passed"),
        ('test -f .env && test -f deps/lib && git diff --quiet HEAD && test -z "$(git status -s)"', "passed"),
        ("test -f mine", "failed"),
        ("test -f CHECKOUT/mine", "failed"),
        ("test -f ../beside", "unknown"),
    ],
)
def test_another_tree_is_checked_with_the_ignored_files_within_reach(tmp_path, check, verdict):
    mine = "touch mine .env ../beside; mkdir deps; touch deps/lib"
    fleet = started(tmp_path, r"printf '.env\ndeps/\n' > .gitignore", mine)
    fleet.shell("a", "echo x > by-a")
    fleet.passes(a="true")
    fleet.run.checks["a"].required = (check.replace("CHECKOUT", str(fleet.folder)),)
    fleet.run.checks["a"].last_pass = fleet.run.checks["a"].required
    assert fleet.commit().verdict == verdict
    assert fleet.problems == ([("branch_failed", "a")] if verdict == "failed" else [])
    assert facts(fleet.run).succeeded == (verdict != "failed")


FINDER = """import sys, importlib.util
MAPPING = {'helper': 'SRC/helper', 'shop': 'SRC/shop'}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '.py')
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize(
    ("module", "verdicts"),
    [("", ["passed", "failed"]), ("__editable___shop", ["passed", "failed"]), ("odd_finder", ["unknown", "unknown"])],
)
def test_an_editable_install_gives_no_pass_for_code_that_did_not_run(tmp_path, module, verdicts):
    fleet = started(
        tmp_path, "echo .venv > .gitignore; mkdir src", f"{sys.executable} -m venv --without-pip .venv; touch mine"
    )
    (packages,) = fleet.folder.glob(".venv/lib/*/site-packages")
    (packages / "shop.pth").write_text(f"import {module}\n" if module else f"{fleet.folder}/src\n")
    (packages / f"{module or 'unused'}.py").write_text(FINDER.replace("SRC", f"{fleet.folder}/src"))
    fleet.shell("a", "echo 'import helper' > src/shop.py; echo 'N = 1' > src/helper.py")
    fleet.passes(a=".venv/bin/python -B -c 'import shop'")
    whole = fleet.commit(name="whole").verdict
    assert [whole, fleet.commit(Choices(dropped=("src/helper.py",))).verdict] == verdicts


def test_a_workspaces_package_is_the_branchs_own(tmp_path):
    link = "mkdir -p node_modules/@shop; ln -s ../../core node_modules/@shop/core"
    fleet = started(tmp_path, "echo node_modules/ > .gitignore; mkdir core; touch core/index.js", link)
    fleet.shell("a", "touch core/new.js by-a")
    fleet.passes(a="test -f node_modules/@shop/core/new.js")
    assert fleet.commit(Choices(dropped=("core/new.js",))).verdict == "failed"


@pytest.mark.parametrize(
    ("checks", "expected", "remark"),
    [
        ({"a": "test -f by-a", "b": "test -f by-a"}, ["Build the a", "Build the b", "Build the c"], ""),
        ({"a": "test -f by-b"}, ["Build the b", "Build the a", "Build the c"], "The commit of a comes later"),
        ({"a": "test -f by-b", "b": "test -f by-a"}, ["Build the a; Build the b", "Build the c"], "a and b share"),
        ({"a": "test -f by-c"}, ["Build the b", "Build the a; Build the c"], "a and c share"),
    ],
)
def test_a_commit_that_needs_a_later_one_is_moved_or_joined(tmp_path, checks, expected, remark):
    fleet = started(tmp_path)
    for todo in "abc":
        fleet.shell(todo, f"echo {todo} > by-{todo}")
    fleet.passes(**checks)
    branch = fleet.commit(each_commit=True)
    assert (subjects(fleet), branch.verdict) == (expected, "passed")
    assert "".join(branch.remarks).startswith(remark)
    assert bool(branch.remarks) == bool(remark)


HOOKS = """
echo '! git diff --cached | grep FORBIDDEN' > .git/hooks/pre-commit
echo 'echo "Change-Id: $(git branch --show-current)" >> $1' > .git/hooks/commit-msg
chmod +x .git/hooks/pre-commit .git/hooks/commit-msg
"""


def test_the_commit_hooks_run_for_each_commit_only_if_that_is_asked_for(tmp_path):
    fleet = started(tmp_path, mine=HOOKS)
    fleet.shell("a", "echo FORBIDDEN > by-a")
    fleet.shell("b", "echo fine > by-b")
    assert "hooks pre-commit and commit-msg did not run" in fleet.commit(name="unchecked").remarks[0]
    assert (fleet.ran, fleet.problems) == ([], [])
    branch = fleet.commit(each_commit=True)
    assert [commit.verdict for commit in branch.listing] == ["failed", "passed"]
    assert fleet.problems == [("branch_failed", "a")]
    message = bash(fleet.folder, "git log -1 --format=%B fleet").stdout.strip()
    assert message == f"Build the b\n\nTodo: b\n{COPILOT}\nChange-Id: fleet"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("Done.\nCommit: feat: add it", "feat: add it"),
        ("Commit: first\nNo, rather:\n**Commit:** `fix(api): second`\n\nThe body.\n", "fix(api): second\n\nThe body."),
        ("```\nCommit: Add `x` to `y`\nBody\n```", "Add `x` to `y`\n\nBody"),
        ("`Commit: Add it`", "Add it"),
        ("Commit: \x1b[2JAdd it", "␛[2JAdd it"),
        ("I did not Commit: anything.", ""),
        ("Commit:\n", ""),
    ],
)
def test_a_workers_proposed_message(reply, message):
    assert proposed_in(reply) == message


def test_a_proposed_message_outlasts_later_replies_that_propose_none():
    record = diamond().start("schema").say("Done.\nCommit: Add the schema", "schema")
    record.say("Commit hooks are not affected by that change.", "schema")
    assert message_for(record.run(), ("schema",), credits_copilot=False) == "Add the schema\n\nTodo: schema"


def test_a_check_that_was_not_allowed_to_run_again_is_still_wanted_of_the_branch(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "echo x > by-a")
    fleet.shell("b", "echo x > by-b")
    fleet.passes(a="test -f by-a")
    fleet.shell("c", "rm by-a")
    fleet.note(CheckJudged("a", "cut off"))
    fleet.passes(b="true")
    assert fleet.commit().verdict == "unknown"
    assert "test -f by-a" in fleet.ran


def test_the_branch_names_a_check_that_the_user_did_without(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "echo x > by-a")
    fleet.passes(a="true", b="true")
    fleet.note(CheckJudged("a", "accepted"))
    assert fleet.commit().remarks == ("The check of a was not run on it: you accepted that without a pass.",)
