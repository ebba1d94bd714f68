"""Whose lines are whose, where one look finds several things at once, or the folder changes between two starts."""

import pytest

from fleet_tui.session.changes.windows import Window, suspects
from tests.support.fleet import bash, started

MINE = "echo PRIVATE >> a.txt"
SIDE = "git checkout -qb side; sed -i 5s/5/side/ a.txt; git commit -qam Side; git checkout -q main"


def on_the_branch(fleet):
    fleet.commit()
    return bash(fleet.folder, "git show fleet:a.txt").stdout.split()


def test_an_edit_in_the_command_that_pops_the_stash_is_the_agents(tmp_path):
    fleet = started(tmp_path, mine=MINE)
    fleet.shell("a", "git stash -q")
    fleet.shell("a", "git stash pop -q && sed -i 1s/1/one/ a.txt")
    assert on_the_branch(fleet) == ["one", *"23456789"]
    assert fleet.problems == []
    assert fleet.run.history.totals == {"a.txt": (1, 1)}


def test_popping_another_stash_does_not_count_as_putting_wiped_work_back(tmp_path):
    fleet = started(tmp_path, mine=MINE)
    fleet.shell("a", "git checkout a.txt")
    fleet.shell("a", "echo x >> b.txt; git stash -q; git stash pop -q; sed -i 1s/1/one/ a.txt")
    assert [kind for kind, _ in fleet.problems] == ["work_lost"]


def test_a_stash_that_the_user_makes_during_the_run_stays_theirs(tmp_path):
    fleet = started(tmp_path, mine=MINE)
    fleet.by_hand("git stash -q")
    fleet.shell("a", "git stash pop -q; sed -i 1s/1/one/ a.txt")
    assert on_the_branch(fleet) == ["one", *"23456789"]


@pytest.mark.parametrize("then", [":", "git commit -qam Mine"])
def test_an_edit_in_the_command_that_switches_is_the_agents(tmp_path, then):
    fleet = started(tmp_path, mine=SIDE)
    fleet.shell("a", f"git merge -q side && sed -i 1s/1/one/ a.txt && {then}")
    assert on_the_branch(fleet) == ["one", *"23456789"]
    assert fleet.run.history.totals == {"a.txt": (2, 2)}


def test_the_users_lines_that_a_switch_carries_along_stay_theirs(tmp_path):
    fleet = started(tmp_path, mine=f"{SIDE}; {MINE}")
    fleet.shell("a", "echo x >> b.txt; git checkout -qm side")
    assert on_the_branch(fleet) == [*"123456789"]


def test_a_switch_that_comes_after_gits_answer_is_still_a_switch(tmp_path, monkeypatch):
    fleet = started(tmp_path, mine=SIDE)
    survey = fleet.checkout.survey()
    bash(fleet.folder, "git checkout -q side")
    with monkeypatch.context() as patch:
        patch.setattr(fleet.checkout, "survey", lambda: survey)
        fleet.look(Window("call_a", command="git checkout side"))
    fleet.look(Window("call_a", command="git checkout side"))
    assert fleet.files == {"(a switch of branch)": {"a.txt": ()}}


@pytest.mark.parametrize(
    ("meanwhile", "expires"),
    [
        (":", False),
        ("touch a.txt notes.md", False),
        ("git checkout a.txt", True),
        ("echo more >> a.txt", True),
        ("rm notes.md", True),
        ("echo new > new.txt", True),
        ("echo broken > b.txt; git commit -qm Break b.txt", True),
    ],
)
def test_a_pass_expires_if_the_user_changes_anything_between_two_starts(tmp_path, meanwhile, expires):
    fleet = started(tmp_path, mine=f"{MINE}; echo notes > notes.md")
    fleet.shell("a", "echo x > by-a")
    fleet.passes(a="test -f by-a")
    bash(fleet.folder, meanwhile)
    fleet.open()
    assert fleet.run.has_expired("a") == expires


def test_a_file_of_the_users_that_was_moved_as_the_process_died_stays_theirs(tmp_path):
    fleet = started(tmp_path, mine=MINE)
    fleet.workshop.note_running([Window("call_a", command="mv a.txt moved.txt; echo x > by-a")])
    bash(fleet.folder, "mv a.txt moved.txt; echo x > by-a")
    fleet.open()
    fleet.commit()
    assert bash(fleet.folder, "git diff --name-only main fleet").stdout.split() == ["by-a"]


@pytest.mark.parametrize("state", ["waiting", "starting"])
def test_an_edit_that_queues_behind_another_agents_request_has_not_begun(state):
    asking = Window("one", ("a.txt",), state=state, allowed="its request")
    queued = Window("two", ("a.txt",))
    assert suspects("a.txt", [asking, queued]) == []
    assert suspects("a.txt", [queued, asking]) == []
    assert suspects("a.txt", [queued]) == [queued]
