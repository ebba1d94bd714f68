"""Lost work is found by the files' contents, whatever the command was."""

import pytest

from fleet_tui.core.authorship import losses
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.session import cleaning
from tests.support.fleet import started
from tests.support.repository import contents

MINE = "echo mine >> b.txt; echo my notes > notes.md; echo KEY=1 > .env; echo old > run.log"


def fleet_with_work(tmp_path, **more):
    fleet = started(tmp_path, r"printf '.env\n*.log\n' > .gitignore", MINE, **more)
    fleet.shell("a", "sed -i 5s/5/five/ a.txt; echo by a > new.py")
    return fleet


def losers(fleet):
    return {todo for kind, todo in fleet.problems if kind == "work_lost"}


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git stash -q", {"a", None}),
        ("git reset -q --hard", {"a", None}),
        ("git checkout a.txt", {"a"}),
        ("git checkout a.txt; echo more >> a.txt", {"a"}),
        ("bash -c 'git restore b.txt'", {None}),
        ("echo a.txt | xargs git checkout --", {"a"}),
        ("git show HEAD:a.txt > a.txt", {"a"}),
        ("git clean -fq", {"a", None}),
        ("git clean -fqX", {None}),
        ("rm notes.md", {None}),
        ("rm new.py", {"a"}),
        ("echo KEY= > .env", {None}),
    ],
)
def test_work_is_lost_until_it_is_put_back(tmp_path, command, expected):
    fleet = fleet_with_work(tmp_path, in_turn=False)
    before = contents(fleet.folder)
    fleet.shell("b", command)
    assert losers(fleet) == expected
    fleet.revert(list({edit.number: edit for edits in losses(fleet.run).values() for edit in edits}.values()))
    assert losers(fleet) == set()
    assert contents(fleet.folder) | {"run.log": None} == before | {"run.log": None}


@pytest.mark.parametrize(
    ("todo", "command"),
    [
        ("a", "git checkout a.txt; rm new.py"),
        ("b", "sed -i s/five/FIVE/ a.txt; sed -i s/mine/MINE/ b.txt"),
        ("b", "mv new.py newer.py; mv notes.md notes.txt"),
        ("b", "rm run.log; echo MORE=1 >> .env"),
        ("c", "rm new.py"),
    ],
)
def test_ordinary_work_loses_nothing(tmp_path, todo, command):
    fleet = fleet_with_work(tmp_path)
    fleet.shell(todo, command)
    assert losers(fleet) == set()


def test_taking_back_does_not_delete_the_only_copy_of_the_users_file(tmp_path):
    fleet = fleet_with_work(tmp_path)
    fleet.shell("b", "cp notes.md copy.md")
    fleet.shell("c", "rm notes.md")
    with pytest.raises(Failure, match=r"copy\.md now holds the only copy"):
        fleet.revert(fleet.edits_of("b"))


@pytest.mark.parametrize("taken_back", "abc")
def test_taking_back_works_beside_a_neighbours_added_line(tmp_path, taken_back):
    fleet = started(tmp_path)
    for todo in "abc":
        fleet.shell(todo, f"sed -i '/^9/i {todo}' a.txt")
    fleet.revert(fleet.edits_of(taken_back))
    assert (fleet.folder / "a.txt").read_text().split()[8:] == [*"abc".replace(taken_back, ""), "9"]


def test_counts_are_net_and_a_commands_change_is_marked_as_inferred(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "sed -i 1s/1/first/ a.txt; echo try > try.py")
    fleet.shell("b", "echo x >> a.txt; echo y >> try.py")
    fleet.shell("a", "sed -i 1s/first/second/ a.txt; sed -i 1d try.py")
    file = facts(fleet.run).work["a"][0]
    assert (file.path, file.added, file.removed, file.inferred) == ("a.txt", 1, 1, True)


def test_cleaning_keeps_the_only_copy_of_wiped_work(tmp_path):
    fleet = fleet_with_work(tmp_path)
    assert cleaning._why_contents_are_kept(fleet.run, []) == ""
    fleet.shell("b", "git checkout a.txt")
    assert "only copy" in cleaning._why_contents_are_kept(fleet.run, [])
