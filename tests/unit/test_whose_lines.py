"""Whose lines are whose, where one look finds several things at once, or the folder changes between two starts."""

import pytest

from fleet_tui.session.changes.windows import Window, suspects
from tests.support.fleet import bash, started

MINE = "echo PRIVATE >> a.txt"
SIDE = "git checkout -qb side; sed -i 5s/5/side/ a.txt; git commit -qam Side; git checkout -q main"


def on_the_branch(fleet):
    fleet.commit()
    return bash(fleet.folder, "git show fleet:a.txt").stdout.split()


def kinds_of_problems(fleet):
    return {kind for kind, _ in fleet.problems}


def test_an_edit_in_the_command_that_pops_the_stash_is_the_agents(tmp_path):
    fleet = started(tmp_path, mine=MINE)
    fleet.shell("a", "git stash -q")
    fleet.shell("a", "git stash pop -q && sed -i 1s/1/one/ a.txt")
    assert on_the_branch(fleet) == ["one", *"23456789"]
    assert fleet.problems == []
    assert fleet.run.history.totals == {"a.txt": (1, 1)}


def test_the_users_line_stays_out_when_the_command_that_pops_it_reformats_the_file(tmp_path):
    fleet = started(tmp_path, mine=MINE)
    fleet.shell("a", "echo x > by-a; git stash -q")
    fleet.shell("a", "git stash pop -q; sed -i 's/$/;/' a.txt")
    assert "PRIVATE;" not in on_the_branch(fleet)


def test_popping_another_stash_does_not_count_as_putting_wiped_work_back(tmp_path):
    fleet = started(tmp_path, mine=MINE)
    fleet.shell("a", "git checkout a.txt")
    fleet.shell("a", "echo x >> b.txt; git stash -q; git stash pop -q; sed -i 1s/1/one/ a.txt")
    assert [kind for kind, _ in fleet.problems] == ["work_lost"]


def test_a_pop_that_brings_nothing_back_does_not_hide_the_loss(tmp_path):
    fleet = started(tmp_path, mine=MINE)
    fleet.shell("a", "git reset -q --hard")
    fleet.shell("a", "git stash pop -q; sed -i 1s/1/one/ a.txt")
    assert kinds_of_problems(fleet) == {"work_lost"}
    assert on_the_branch(fleet) == ["one", *"23456789"]


def test_an_edit_of_the_users_is_not_taken_for_a_stash(tmp_path):
    fleet = started(tmp_path)
    fleet.by_hand("sed -i s/8/PRIVATE/ a.txt")
    fleet.shell("a", "git stash -q; git stash pop -q; sed -i '2a 8' a.txt")
    assert on_the_branch(fleet) == [*"1283456789"]


@pytest.mark.parametrize(("before", "during"), [(MINE, ":"), (":", MINE)])
def test_a_stash_that_the_user_makes_during_the_run_stays_theirs(tmp_path, before, during):
    fleet = started(tmp_path, mine=before)
    fleet.by_hand(f"{during}; git stash -q")
    fleet.shell("a", "git stash pop -q; sed -i 1s/1/one/ a.txt")
    assert on_the_branch(fleet) == ["one", *"23456789"]


def test_a_stash_that_an_agent_makes_is_not_the_users(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "sed -i 1s/1/one/ a.txt; git stash -q")
    fleet.shell("a", "git stash pop -q")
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


@pytest.mark.parametrize(
    "commands",
    [
        ["git stash -q && git merge -q side", "git stash pop -q && sed -i 1s/1/one/ a.txt"],
        ["git stash -q && git switch -q side", "git switch -q main && git stash pop -q", "sed -i 1s/1/one/ a.txt"],
        ["git stash -q && git merge -q side && git stash pop -q && sed -i 1s/1/one/ a.txt"],
        ["git stash -q && git merge -q side && sed -i 1s/1/one/ a.txt", "git add a.txt; git stash pop -q"],
    ],
)
def test_a_stash_in_the_command_that_switches_leaves_everybody_their_lines(tmp_path, commands):
    fleet = started(tmp_path, mine=f"{SIDE}; {MINE}")
    for command in commands:
        fleet.shell("a", command)
    assert on_the_branch(fleet) == ["one", *"23456789"]
    assert kinds_of_problems(fleet) == {"head_moved"}


@pytest.mark.parametrize("command", ["git reset -q --hard side", "git checkout -qf side"])
def test_work_that_a_forced_switch_destroys_is_lost_and_can_be_put_back(tmp_path, command):
    fleet = started(tmp_path, mine=f"{SIDE}; {MINE}")
    fleet.shell("a", command)
    assert kinds_of_problems(fleet) == {"work_lost", "head_moved"}
    fleet.revert([edit for edit in fleet.run.history.standing if edit.wipe])
    assert (fleet.folder / "a.txt").read_text().split() == [*"1234", "side", *"6789", "PRIVATE"]
    assert kinds_of_problems(fleet) == {"head_moved"}


def test_work_that_the_other_commit_has_too_is_not_lost_to_a_switch(tmp_path):
    more = "git checkout -q side; echo more >> a.txt; git commit -qam More; git checkout -q main"
    fleet = started(tmp_path, mine=f"{SIDE}; {more}; sed -i 5s/5/side/ a.txt")
    fleet.shell("a", "git checkout -qf side")
    assert kinds_of_problems(fleet) == {"head_moved"}


@pytest.mark.parametrize("command", ["git stash -q", "git checkout -q a.txt"])
def test_an_agent_is_not_blamed_for_work_that_the_user_took_out(tmp_path, command):
    fleet = started(tmp_path, mine=MINE)
    fleet.by_hand(command)
    fleet.shell("a", "sed -i 1s/1/one/ a.txt")
    assert fleet.problems == []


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
        ("git add -A; git commit -qm All", False),
        ("git checkout a.txt", True),
        ("echo more >> a.txt; touch -d '1 minute ago' a.txt; git add a.txt", True),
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
    fleet.close()
    bash(fleet.folder, meanwhile)
    fleet.open()
    assert fleet.run.has_expired("a") == expires


@pytest.mark.parametrize(
    ("agent", "user"),
    [
        (":", "git commit -qm Mine a.txt"),
        (":", "git reset -q HEAD~"),
        ("git add -A", ":"),
        ("git add -A; git commit -qm Work", ":"),
        ("echo notes.md >> .gitignore", ":"),
        ("echo x > .gitignore", ":"),
        ("rm b.txt; chmod +x a.txt", ":"),
    ],
)
def test_what_happened_before_a_pass_does_not_expire_it_at_the_next_start(tmp_path, agent, user):
    mine = f"echo c > c.txt; git add c.txt; git commit -qm More; {MINE}; echo notes | tee notes.md > my.cfg"
    fleet = started(tmp_path, "echo '*.cfg' > .gitignore", mine)
    fleet.shell("a", f"echo x > by-a; {agent}")
    fleet.by_hand(user)
    fleet.passes(a="test -f by-a")
    fleet.close()
    fleet.open()
    assert not fleet.run.has_expired("a")


@pytest.mark.parametrize(("meanwhile", "expires"), [(":", False), ("git commit -qm Mine a.txt", True)])
def test_after_a_crash_a_new_commit_expires_a_pass(tmp_path, meanwhile, expires):
    fleet = started(tmp_path, mine=MINE)
    fleet.passes(a="true")
    bash(fleet.folder, meanwhile)
    fleet.open()
    assert fleet.run.has_expired("a") == expires


def test_a_file_of_the_users_that_was_moved_as_the_process_died_stays_theirs(tmp_path):
    fleet = started(tmp_path, mine=f"{MINE}; touch empty.md")
    command = "mv a.txt moved.txt; touch by-a"
    fleet.workshop.note_running([Window("call_a", command=command)])
    bash(fleet.folder, command)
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
