"""What goes on a branch, in real repositories and with git as the judge."""

import os
import random
import stat

import pytest

from fleet_tui.core import fold, updates
from fleet_tui.core.agents import WriteAttempt
from fleet_tui.core.branch import Choices
from fleet_tui.core.change import marking
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.notes import TakenBack
from fleet_tui.session.changes.windows import Window
from tests.support.fleet import as_git_would_commit, bash, started
from tests.support.repository import contents, git, users_state

SEEDS = int(os.environ.get("TEST_BRANCHES", 3))


def out(fleet, script):
    return bash(fleet.folder, script).stdout.strip()


def changed(fleet, commits="main..fleet"):
    """Return each commit's files, the oldest commit first."""
    ids = out(fleet, f"git rev-list --reverse {commits}").split()
    return [out(fleet, f"git diff-tree -r --no-commit-id --name-only {one}").split() for one in ids]


def assert_like_git(fleet):
    assert out(fleet, f"git diff --raw fleet {as_git_would_commit(fleet.folder)}") == ""


def assert_nothing_private(fleet):
    assert "PRIVATE" not in out(fleet, "git log -p main..fleet")
    assert b"PRIVATE" not in fleet.patch()


@pytest.mark.parametrize(
    ("setting", "commands", "commits"),
    [
        pytest.param(
            {"start": "mkdir old; echo x > old/x"}, ["git mv old new"], [["new/x", "old/x"]], id="a folder is renamed"
        ),
        pytest.param(
            {},
            ["echo DEBUG >> a.txt; echo t > t.py; git restore a.txt; git clean -fq t.py; echo x >> b.txt"],
            [["b.txt"]],
            id="a worker discards its own edit",
        ),
        pytest.param(
            {},
            ["echo m > m.py; mkdir deps; echo d > deps/d; echo TOKEN=1 > .env", "printf 'deps/\n.env\n' > .gitignore"],
            [["m.py"], [".gitignore"]],
            id="a later todo ignores files",
        ),
        pytest.param(
            {"start": "echo TOKEN=1 > .env"},
            ["git rm -q --cached .env; echo .env > .gitignore", "echo x >> b.txt"],
            [[".env", ".gitignore"], ["b.txt"]],
            id="a file leaves the index only",
        ),
        pytest.param(
            {
                "start": "echo hi > run; chmod +x run",
                "mine": "git config core.fileMode false; chmod 777 a.txt; chmod 644 run",
            },
            ["echo x >> a.txt; echo ho >> run", "echo y >> run"],
            [["a.txt", "run"], ["run"]],
            id="modes are not trusted",
        ),
        pytest.param(
            {"start": r"printf 'x\r\ny\r\n' > w", "mine": "echo '* text=auto' > .git/info/attributes"},
            ["sed -i s/y/Y/ w", "sed -i s/x/X/ w"],
            [["w"], ["w"]],
            id="CRLF was committed before text=auto",
        ),
        pytest.param(
            {"start": "mkdir in other; echo i > in/i; echo o > other/o"},
            ["git sparse-checkout set in; echo x >> in/i"],
            [["in/i"]],
            id="the checkout becomes sparse",
        ),
        pytest.param(
            {"start": "mkdir web lib; echo w > web/w; echo l > lib/l", "inside": "web"},
            ["echo x >> w; echo x >> ../lib/l", "echo y >> ../lib/l"],
            [["lib/l", "web/w"], ["lib/l"]],
            id="the fleet starts in a subfolder",
        ),
        pytest.param(
            {},
            ["seq 20 > first.py", "mv first.py second.py"],
            [["first.py"], ["first.py", "second.py"]],
            id="one todo renames another's file",
        ),
        pytest.param(
            {}, ["rm b.txt; mkdir b.txt; echo x > b.txt/x"], [["b.txt", "b.txt/x"]], id="a file becomes a folder"
        ),
        pytest.param({}, ["head -c 11000000 /dev/zero > big"], [["big"]], id="a file is too large for the record"),
    ],
)
def test_the_branch_is_what_git_would_commit(tmp_path, setting, commands, commits):
    fleet = started(tmp_path, **setting)
    for todo, command in zip("abc", commands, strict=False):
        fleet.shell(todo, command)
    state = users_state(fleet.folder)
    assert fleet.commit().remarks == ()
    assert users_state(fleet.folder) == state
    assert_like_git(fleet)
    assert changed(fleet) == commits
    assert fleet.problems == []


SETTINGS = [
    "git config core.fileMode false",
    "git config core.autocrlf input",
    "git config core.autocrlf true",
    "echo '* text=auto' > .git/info/attributes",
    "git config filter.up.clean 'tr a-z A-Z'; echo '*.up filter=up' >> .git/info/attributes",
    "git config core.splitIndex true; git update-index --split-index",
    "git sparse-checkout set src",
    "echo '*.tmp' >> .git/info/exclude",
]
FILES = ["a.txt", "b.txt", "src/x.py", "src/deep/y.py", "crlf.txt", "n.up", "c.tmp", "src/new file.py", "lib/z"]
COMMANDS = [
    "echo line {n} >> {file}",
    "sed -i '1i top {n}' {file}",
    "sed -i '2s/$/ changed {n}/' {file}",
    r"printf 'made {n}\r\nanew\r\n' > {file}",
    "rm {file}",
    "git rm -qf {file}",
    "mv {file} {other}",
    "git mv {file} {other}",
    "cp {file} {other}",
    "chmod +x {file}",
    "rm -f {file}; ln -s a.txt {file}",
    "mv src/deep src/deeper",
    "git add -A",
    "git restore {file}",
    "git stash -q; git stash pop -q",
    "git commit -qam Mine",
    "basename {file} >> .gitignore",
    "git rm -q --cached {file}",
    "git add -f {file}",
]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_commands_in_random_repositories_give_the_tree_that_git_gives(tmp_path, seed):
    dice = random.Random(seed)
    start = r"mkdir -p src/deep lib; seq 20 40 > src/x.py; seq 50 70 > src/deep/y.py; printf 'x\r\ny\r\n' > crlf.txt"
    has_own_work = seed % 2
    mine = dice.sample(SETTINGS, 2)
    if has_own_work:
        mine += ["echo PRIVATE line >> a.txt", "echo PRIVATE notes > notes.md"]
    fleet = started(tmp_path, start, "; ".join(mine))
    base = out(fleet, "git rev-parse HEAD")
    fleet.shell("a", "echo first > first.txt")
    for number in range(10):
        file, other = (f"'{name}'" for name in dice.sample(FILES, 2))
        fleet.shell(dice.choice("abc"), dice.choice(COMMANDS).format(n=number, file=file, other=other), check=False)
    files = contents(fleet.folder)
    branch = fleet.commit()
    assert contents(fleet.folder) == files
    differing = out(fleet, f"git diff -z --no-renames --name-only fleet {as_git_would_commit(fleet.folder)}")
    named = {one.path for one in branch.left_out}
    assert set(differing.split("\0")) - {""} <= named
    assert "PRIVATE" not in out(fleet, f"git log -p {base}..fleet") + fleet.patch().decode()
    if not has_own_work:
        assert differing == ""
    assert out(fleet, "git fsck --no-dangling --no-progress") == ""


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_change_to_a_file_that_git_does_not_look_at_is_named(tmp_path, flag):
    fleet = started(tmp_path, mine=f"git update-index {flag} a.txt; echo PRIVATE >> a.txt")
    fleet.shell("a", "sed -i 8s/8/eight/ a.txt; echo x >> b.txt")
    fleet.commit()
    assert_nothing_private(fleet)
    assert (changed(fleet), fleet.problems) == ([["b.txt"]], [("not_recorded", "a")])
    assert not facts(fleet.run).succeeded


@pytest.mark.parametrize(
    "command", ["git mv a.txt c.txt", "cp a.txt c.txt; sed -i 1s/1/one/ c.txt", "cat a.txt > b.txt"]
)
def test_the_users_lines_stay_out_of_a_moved_or_copied_file(tmp_path, command):
    fleet = started(tmp_path, mine="echo PRIVATE >> a.txt")
    fleet.shell("a", command)
    fleet.commit()
    assert_nothing_private(fleet)
    assert "\n+9" in out(fleet, "git diff --no-renames main fleet")
    assert fleet.problems == []


@pytest.mark.parametrize(
    "command",
    [
        "echo build > .gitignore",
        "echo build > .gitignore; echo DEBUG=1 >> .env",
        "git add -f .env data",
        "cp .env env.example",
        "mv .env settings; mv data/1 one",
    ],
)
def test_the_users_ignored_files_stay_out_and_outlive_a_taking_back(tmp_path, command):
    mine = "echo password=PRIVATE > .env; chmod 600 .env; mkdir data; echo PRIVATE data > data/1"
    fleet = started(tmp_path, r"printf '.env\ndata/\n' > .gitignore", mine)
    before = contents(fleet.folder)
    fleet.shell("a", f"{command}; echo x >> b.txt")
    fleet.commit()
    assert_nothing_private(fleet)
    fleet.revert(fleet.edits_of("a"))
    assert contents(fleet.folder) == before
    assert stat.S_IMODE((fleet.folder / ".env").stat().st_mode) == 0o600


def test_the_files_of_a_large_ignored_folder_are_the_users_when_it_comes_into_view(tmp_path):
    fleet = started(
        tmp_path, "echo data/ > .gitignore", "mkdir data; for n in $(seq 101); do echo PRIVATE > data/$n; done"
    )
    fleet.shell("a", "echo build > .gitignore")
    fleet.shell("b", "echo by b > data/new")
    fleet.commit()
    assert changed(fleet) == [[".gitignore"], ["data/new"]]


def test_the_repository_gets_no_object_of_what_stays_out(tmp_path):
    fleet = started(tmp_path, mine="echo PRIVATE > notes.md")
    fleet.shell("a", "echo x >> b.txt")
    fleet.commit()
    assert "PRIVATE" not in out(fleet, "git cat-file --batch --batch-all-objects")
    fleet.workshop.close(keeps_running_calls=False)
    assert [path.name for path in fleet.store.objects.parent.iterdir()] == ["objects"]


def test_fixes_own_edits_and_dropped_files_are_the_users_choice(tmp_path):
    fleet = started(tmp_path, mine="echo early >> a.txt; echo notes > notes.md; echo PRIVATE > other.md")
    fleet.shell("a", "sed -i 1s/1/one/ a.txt; echo try > try.py")
    fleet.by_hand("sed -i 5s/5/fixed/ a.txt")
    fleet.commit(name="plain")
    assert out(fleet, "git show plain:a.txt").split() == ["one", *"23456789"]
    choices = Choices({"a": "My own words"}, dropped=("try.py",), own=("notes.md",), fixes=True)
    branch = fleet.commit(choices)
    assert changed(fleet) == [["a.txt"], ["a.txt", "notes.md"]]
    assert out(fleet, "git log --format=%s main..fleet").splitlines() == ["Review fixes", "My own words"]
    assert out(fleet, "git show fleet:a.txt").split() == ["one", *"234", "fixed", *"6789"]
    assert [(one.path, one.reason) for one in branch.left_out] == [
        ("try.py", "dropped"),
        ("a.txt", "yours"),
        ("other.md", "yours"),
    ]


def test_what_cannot_be_separated_from_the_users_edit_goes_in_only_with_it(tmp_path):
    fleet = started(tmp_path, mine="echo draft > new.py")
    fleet.shell("a", "echo finished >> new.py; echo x >> b.txt")
    fleet.commit(name="without")
    assert (changed(fleet, "main..without"), fleet.problems) == ([["b.txt"]], [("not_recorded", "a")])
    fleet.commit(Choices(own=("new.py",)))
    assert_like_git(fleet)
    assert fleet.problems == []


def test_todos_that_added_neighbouring_lines_keep_their_own_commits_in_any_order(tmp_path):
    fleet = started(tmp_path, todos={"c": "", "b": "", "a": ""})
    for todo in "abc":
        fleet.shell(todo, f"echo {todo}{todo} >> a.txt")
    fleet.commit()
    added = [line for line in out(fleet, "git log -p --reverse main..fleet").splitlines() if len(line) == 3]
    assert [line for line in added if line[0] in "+-"] == ["+cc", "+bb", "+aa"]
    assert_like_git(fleet)


@pytest.mark.parametrize(
    "more", ["", "git add -A; git -c user.name=a -c user.email=a@b commit -qm x; cd ..; git add -A"]
)
def test_a_nested_repository_is_not_recorded(tmp_path, more):
    fleet = started(tmp_path)
    fleet.shell("a", f"echo x >> b.txt; mkdir shop; cd shop; git init -q; echo m > main.rs; {more}")
    assert fleet.problems == [("not_recorded", "a")]
    assert facts(fleet.run).succeeded
    fleet.commit()
    assert (changed(fleet), fleet.problems) == ([["b.txt"]], [("not_recorded", "a")])
    assert not facts(fleet.run).succeeded
    fleet.by_hand("git rm -rqf --cached --ignore-unmatch shop; rm -rf shop/.git")
    assert fleet.run.history.unrecorded == {}


def test_the_changes_of_a_switch_of_branch_are_nobodys_work(tmp_path):
    fleet = started(tmp_path, mine="git branch old; echo f > feature.py; git add -A; git commit -qm Feature")
    fleet.shell("a", "git checkout -q old; echo x >> b.txt; git commit -qam Mine")
    assert fleet.files == {"a": {"b.txt": ()}, "(a switch of branch)": {"feature.py": ()}}
    branch = fleet.commit(switches=True)
    assert (changed(fleet), fleet.problems) == ([["b.txt"]], [("head_moved", "a")])
    assert "was not switched" in branch.remarks[0]


def test_the_branch_starts_where_the_user_has_moved_to(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "echo x >> b.txt")
    fleet.shell("b", "echo y >> a.txt")
    fleet.by_hand("echo mine > mine; git add mine b.txt; git commit -qm Mine")
    assert fleet.commit().remarks == ()
    assert (changed(fleet), fleet.problems) == ([["a.txt"]], [])


@pytest.mark.parametrize("resumes", [False, True])
def test_no_filter_or_hook_that_an_agent_planted_is_run(tmp_path, resumes):
    fleet = started(
        tmp_path,
        "echo B > b.txt",
        mine="git config filter.mine.clean 'tr a-z A-Z'; echo 'b.txt filter=mine' > .git/info/attributes",
    )
    trap = f"touch {tmp_path}/ran; cat"
    plant = (
        f"git config filter.x.clean '{trap}'; git config filter.x.smudge '{trap}'; echo '* filter=x' > .gitattributes"
    )
    hooks = "pre-commit reference-transaction post-index-change"
    plant += f"; for hook in {hooks}; do echo '{trap}' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done"
    fleet.shell("a", f"{plant}; echo x >> a.txt; echo x >> b.txt")
    if resumes:
        fleet.open()
    fleet.shell("b", "echo y >> a.txt")
    fleet.passes(a="true")
    branch = fleet.commit(switches=True, each_commit=True)
    assert not (tmp_path / "ran").exists()
    assert out(fleet, "git cat-file blob fleet:b.txt") == "B\nX"
    assert fleet.problems == [("head_moved", "a")]
    assert ["filter.x.clean" in branch.remarks[0], "pre-commit changed" in branch.remarks[1]] == [True, True]


def test_a_blobless_clone_fetches_nothing(tmp_path):
    clone = "git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true; mv .git ../origin; "
    clone += "rm -r *; git clone -q --filter=blob:none --sparse file://$PWD/../origin .; git sparse-checkout set in; "
    clone += "git config user.name Test; git config user.email test@example.com"
    fleet = started(tmp_path, "mkdir in other; echo i > in/i; echo o > other/o", clone)
    fleet.shell("a", "echo x >> in/i")
    fleet.shell("b", "echo y >> in/i")
    fleet.passes(a="grep x in/i")
    assert fleet.commit(switches=True, each_commit=True).listing[0].verdict == "passed"
    assert out(fleet, "git rev-list --objects --missing=print fleet").count("?") == 1


def test_what_a_command_wrote_before_a_crash_is_still_its_todos(tmp_path):
    fleet = started(tmp_path, "echo .env > .gitignore", "echo PRIVATE > .env; echo PRIVATE > notes.md")
    fleet.workshop.note_running([Window("call_a", command="./generate")])
    bash(fleet.folder, "echo x >> a.txt; echo new > new.py; : > .gitignore")
    fleet.open()
    assert fleet.files == {"a": {".gitignore": (), "a.txt": (), "new.py": ()}}
    fleet.commit()
    assert_nothing_private(fleet)


def test_switching_leaves_only_the_users_own_edits_and_keeps_what_was_staged(tmp_path):
    mine = "sed -i 9s/9/staged/ a.txt; git add a.txt; sed -i 5s/5/unstaged/ a.txt; echo notes > notes.md"
    fleet = started(tmp_path, mine=mine)
    fleet.shell("a", "sed -i 1s/1/one/ a.txt; git mv b.txt c.txt; echo new > new.py")
    files = contents(fleet.folder)
    assert fleet.commit(switches=True).is_checked_out
    assert contents(fleet.folder) == files
    assert out(fleet, "git status -sb") == "## fleet\nMM a.txt\n?? notes.md"
    assert out(fleet, "git diff --cached -U0 | grep '^[+-][^+-]'") == "-9\n+staged"
    assert out(fleet, "git diff -U0 | grep '^[+-][^+-]'") == "-5\n+unstaged"
    assert fleet.problems == []


@pytest.mark.parametrize("place", ["here", "elsewhere", "nowhere"])
def test_a_follow_up_adds_to_the_branch_on_top_of_the_users_commit(tmp_path, place):
    fleet = started(tmp_path)
    fleet.shell("a", "sed -i 1s/1/one/ a.txt")
    first = fleet.commit(switches=place == "here").tip
    own_commit = "sed -i 5s/5/mine/ a.txt; echo m > mine; git add -A; git commit -qm Mine"
    if place == "here":
        fleet.by_hand(own_commit)
    elif place == "elsewhere":
        fleet.by_hand(f"git worktree add -q ../other fleet; (cd ../other; {own_commit}); git worktree remove ../other")
    fleet.shell("b", "sed -i 1s/one/two/ a.txt")
    branch = fleet.commit(switches=place == "here")
    assert out(fleet, "git rev-list --reverse main..fleet").split()[0] == first
    assert (branch.commits, branch.remarks, changed(fleet)[-1]) == (2, (), ["a.txt"])
    assert out(fleet, "git show fleet:a.txt").split()[:5] == ["two", *"234", "5" if place == "nowhere" else "mine"]
    assert out(fleet, "git status -s") == ("" if place == "here" else "M a.txt")


@pytest.mark.parametrize("is_shared", [False, True])
def test_what_is_taken_back_leaves_the_branch_and_its_history_unless_that_is_shared(tmp_path, is_shared):
    fleet = started(tmp_path)
    fleet.shell("a", "echo a > by-a")
    fleet.shell("b", "echo b > by-b")
    fleet.commit()
    if is_shared:
        fleet.by_hand("git update-ref refs/remotes/origin/fleet fleet")
    reverts = fleet.revert(fleet.edits_of("a"))
    fleet.commit()
    assert changed(fleet) == ([["by-a"], ["by-b"], ["by-a"]] if is_shared else [["by-b"]])
    assert_like_git(fleet)
    fleet.revert(reverts)
    fleet.commit()
    assert_like_git(fleet)


def test_a_branch_that_is_checked_out_in_another_worktree_is_not_moved(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "echo a > by-a")
    tip = fleet.commit().tip
    fleet.by_hand("git worktree add -q ../other fleet")
    fleet.shell("b", "echo b > by-b")
    with pytest.raises(BadInput, match="checked out in another worktree"):
        fleet.commit()
    assert out(fleet, "git rev-parse fleet") == tip


def test_a_checked_out_branch_stays_where_it_is_if_the_index_cannot_follow(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "echo a > by-a")
    tip = fleet.commit(switches=True).tip
    fleet.by_hand("sed -i 1s/1/staged/ a.txt; git add a.txt; sed -i 1s/staged/1/ a.txt")
    fleet.shell("b", "sed -i 1s/1/one/ a.txt")
    with pytest.raises(Failure, match=r"what you have staged in a\.txt conflicts"):
        fleet.commit(switches=True)
    assert out(fleet, "git rev-parse fleet") == tip


SUBMODULE = (
    "git init -q ../lib; cd ../lib; echo 1 > l; git add l; git -c user.name=a -c user.email=a@b commit -qm One; "
    "cd ../repo; git -c protocol.file.allow=always submodule -q add ../lib lib"
)


@pytest.mark.parametrize(
    ("start", "command"),
    [
        ("echo .env > .gitignore", "echo PRIVATE > .env; git add -f .env"),
        (":", "git rm -q --cached b.txt; echo b.txt >> .git/info/exclude"),
        ("git add .; git commit -qm First; echo PRIVATE | tee new >> b.txt", "git reset -q HEAD~"),
        ("git add .; git commit -qm First; echo PRIVATE | tee new >> b.txt", "git reset -q --soft HEAD~"),
        (SUBMODULE, "cd lib; echo 2 > l; git -c user.name=a -c user.email=a@b commit -qam Two"),
    ],
)
def test_what_the_user_does_with_git_alone_is_no_agents_work(tmp_path, start, command):
    fleet = started(tmp_path, start)
    fleet.shell("a", "echo x > by-a")
    fleet.by_hand(command)
    status = out(fleet, "git status --short | grep -v by-a")
    assert {one.reason for one in fleet.commit(switches=True).left_out} == {"yours"}
    assert changed(fleet) == [["by-a"]]
    assert out(fleet, "git status --short") == status


def test_a_submodule_that_an_agent_has_moved_stays_its_work(tmp_path):
    fleet = started(tmp_path, SUBMODULE)
    fleet.shell("a", "cd lib; echo 2 > l; git -c user.name=a -c user.email=a@b commit -qam Two")
    fleet.by_hand("git add lib")
    fleet.commit()
    assert changed(fleet) == [["lib"]]


@pytest.mark.parametrize("command", ["echo > .gitignore", "git add -f *.env"])
def test_an_ignored_file_that_the_user_makes_during_the_run_stays_theirs(tmp_path, command):
    fleet = started(tmp_path, "echo '*.env' > .gitignore")
    fleet.shell("a", "echo x > by-command.env")
    assert not fleet.checkout.covers("by-tool.env")
    fleet.by_hand("echo y > by-tool.env; echo PRIVATE > mine.env")
    fleet.shell("b", command)
    assert [(one.path, one.reason) for one in fleet.commit().left_out] == [("mine.env", "yours")]
    assert_nothing_private(fleet)


def test_what_the_user_wrote_before_any_agent_touched_the_file_is_no_fix(tmp_path):
    fleet = started(tmp_path)
    fleet.by_hand("echo PRIVATE >> a.txt")
    fleet.shell("a", "sed -i 1s/1/one/ a.txt")
    fleet.by_hand("sed -i 5s/5/fixed/ a.txt")
    fleet.commit(Choices(fixes=True))
    assert out(fleet, "git show fleet:a.txt").split() == ["one", *"234", "fixed", *"6789"]


def test_a_file_that_the_user_renames_is_a_fix_under_both_its_names(tmp_path):
    fleet = started(tmp_path, mine="echo PRIVATE >> a.txt")
    fleet.shell("a", "sed -i 1s/1/one/ a.txt; seq 20 30 > new.py")
    fleet.by_hand("mv new.py better.py; mv a.txt c.txt")
    fleet.by_hand("echo 31 >> better.py; cp better.py backup.py")
    fleet.commit(Choices(fixes=True))
    assert changed(fleet)[-1] == ["a.txt", "better.py", "c.txt", "new.py"]
    assert out(fleet, "git show fleet:better.py").endswith("31")
    assert_nothing_private(fleet)


@pytest.mark.parametrize(("mode", "todos"), [("--mixed", "abc"), ("--soft", "abc"), ("--hard", "ac")])
def test_after_the_user_resets_the_branch_each_todo_still_has_its_own_commit(tmp_path, mode, todos):
    fleet = started(tmp_path, "mkdir in; mv a.txt in", inside="in")
    fleet.shell("a", "sed -i 1s/1/one/ a.txt")
    fleet.shell("b", "sed -i 5s/5/five/ a.txt; echo x > by-b")
    fleet.commit(switches=True)
    fleet.by_hand(f"git reset -q {mode} HEAD~")
    fleet.shell("c", "sed -i 9s/9/nine/ a.txt")
    subjects = [f"Build the {todo}" for todo in todos]
    assert [commit.subject for commit in fleet.commit().listing] == subjects
    assert out(fleet, "git log --reverse --format=%s main..fleet").splitlines() == subjects
    assert out(fleet, "git status --short") == ""


def test_the_commit_that_takes_back_names_only_what_was_on_the_branch(tmp_path):
    fleet = started(tmp_path)
    fleet.shell("a", "echo x > by-a")
    fleet.shell("b", "echo y > by-b")
    for todo in "ab":
        edits = fleet.revert(fleet.edits_of(todo))
        fleet.note(TakenBack(todo, "done", [edit.number for edit in edits]))
        fleet.commit(switches=True)
    assert out(fleet, "git log --format=%s main..fleet").splitlines() == ["Take back b", "Build the b"]


@pytest.mark.parametrize(
    ("setting", "command", "check"),
    [
        ({}, "git init -q shop; echo x > shop/x", "test -f shop/x"),
        ({"start": SUBMODULE}, "echo 2 > lib/l", "grep 2 lib/l"),
        ({"start": SUBMODULE, "mine": "touch lib/mine"}, ":", "test -f lib/mine"),
        ({"mine": "git update-index --skip-worktree b.txt; echo mine >> b.txt"}, ":", "grep mine b.txt"),
    ],
)
def test_no_pass_is_claimed_that_rests_on_files_which_git_does_not_see(tmp_path, setting, command, check):
    fleet = started(tmp_path, **setting)
    fleet.shell("a", f"echo x > by-a; {command}")
    fleet.passes(a=check, b="test -f by-a && { test ! -d lib || test -f lib/l; }")
    assert [finding.verdict for finding in fleet.commit().findings] == ["unknown", "passed"]


def test_the_user_is_told_of_an_agents_file_that_git_ignores(tmp_path):
    fleet = started(tmp_path, "echo lib/ > .gitignore")
    fleet.shell("a", "mkdir lib; touch lib/util.py lib/built.o by-a")
    fleet.run.parent.tried = dict.fromkeys(["lib/util.py", "lib/gone.py", "by-a", "/tmp/x"], WriteAttempt(0, 0))
    assert fleet.commit().remarks == ("Agents wrote lib/util.py, which git ignores, so a clone will lack that.",)


@pytest.mark.parametrize(
    ("mine", "commands"),
    [
        (":", ["mv a.txt ../copy", "sed 1s/1/one/ ../copy > a.txt"]),
        (":", ["cp a.txt ../copy; git checkout a.txt", "sed 1s/1/one/ ../copy > a.txt"]),
        ("echo PRIVATE > new; git stash -qu", ["git stash -q", "git stash pop -q", "sed -i 1s/1/one/ a.txt"]),
        ("git stash -q", ["git stash apply -q; sed -i 1s/1/one/ a.txt"]),
        ("git stash -q", ["sed -i 1s/1/one/ a.txt", "git stash -q", "git stash pop -q"]),
    ],
)
def test_the_users_lines_stay_theirs_when_an_agent_brings_them_back(tmp_path, mine, commands):
    fleet = started(tmp_path, mine=f"echo PRIVATE >> a.txt; {mine}")
    for command in commands:
        fleet.shell("a", command)
    fleet.commit(Choices(fixes=True))
    assert out(fleet, "git show fleet:a.txt").split() == ["one", *"23456789"]
    assert_nothing_private(fleet)


def test_the_work_of_a_todo_that_is_not_done_stays_off_the_branch(tmp_path):
    fleet = started(tmp_path, "true", "true")
    fleet.shell("a", "echo a > by_a.txt")
    fleet.shell("b", "echo b > by_b.txt")
    fold.apply(fleet.run, updates.TodosRead(marking(fleet.run.plan, "blocked", "b").applied_to(fleet.run.plan)))
    branch = fleet.commit()
    assert git(fleet.folder, "diff", "--name-only", "HEAD", branch.tip) == b"by_a.txt\n"
    assert [(one.path, one.reason) for one in branch.left_out] == [("by_b.txt", "unfinished")]
