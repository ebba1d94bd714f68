"""Recording who changed what, taking it back, and committing it, in real repositories."""

import os
import random
import shutil
from functools import partial

import pytest

from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.records import Check
from fleet_tui.core.shell import git_effect
from fleet_tui.session.branch.bases import ensure_possible
from fleet_tui.session.changes import reading, reverting
from fleet_tui.session.changes.windows import Window
from tests.support.fleet import TODOS, Fleet, bash
from tests.support.repository import contents, git, repository, users_state

SEEDS = int(os.environ.get("TEST_BRANCHES", 1))
LINES = b"".join(b"line %d\n" % number for number in range(60))
FILES = {
    "plain.txt": LINES,
    "crlf.txt": LINES.replace(b"\n", b"\r\n"),
    "no newline.txt": LINES.rstrip(),
    'odd "näme"\t[1]*.txt': LINES,
    "deep/er/x.txt": LINES,
    "image.bin": bytes(range(256)),
    ".gitignore": b"*.log\n",
}


def swap(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new, 1))


def laid_out(kind, root):
    """Return the working folder, and the root of its repository."""
    if kind == "below the root":
        repository(root, {f"in/side/{name}": text for name, text in FILES.items()})
        return root / "in/side", root
    repository(root, FILES, commit=kind != "no commit")
    if kind == "converted":
        (root / ".gitattributes").write_text("* text=auto\n")
        git(root, "add", "--renormalize", ".")
        git(root, "add", ".")
        git(root, "commit", "-qm", "Normalise")
    if kind == "worktree":
        linked = root.with_name("linked")
        git(root, "worktree", "add", "-q", linked)
        return linked, linked
    if kind == "submodule":
        library = repository(root.with_name("lib"), {"s.txt": LINES})
        git(root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
        git(root, "commit", "-qm", "Add the library")
    return root, root


def random_step(dice, todo, number):
    """Return a change to a folder. Each todo keeps to its own lines and files, so the folder without it is known."""
    own_line = 5 + 15 * list(TODOS).index(todo)
    text_files = [name for name in FILES if name.endswith("txt")]
    edited = dice.choice([*text_files, "lib/s.txt"])
    content = dice.choice([b"", b"x", b"x\r\n", b"\0\xff" * 9, LINES])

    def edit(folder):
        if (folder / edited).exists():
            swap(folder / edited, b"line %d" % own_line, b"line %d by %s" % (own_line, todo.encode()))

    def create(folder):
        (folder / todo).mkdir(exist_ok=True)
        (folder / f"{todo}/new {number}\n.dat").write_bytes(content)

    def first_own_file(folder):
        return min((folder / todo).glob("*.dat"), default=None)

    def delete(folder):
        if path := first_own_file(folder):
            path.unlink()

    def make_executable(folder):
        if path := first_own_file(folder):
            path.chmod(0o755)

    def move(folder):
        if path := first_own_file(folder):
            path.rename(path.with_name(f"moved{number}.dat"))

    def link(folder):
        (folder / f"{todo}{number}.link").symlink_to("plain.txt")

    def overwrite_binary(folder):
        (folder / "image.bin").write_bytes(content)

    steps = [edit, edit, edit, create, create, delete, make_executable, move, link]
    if todo == "b":
        steps.append(overwrite_binary)
    return dice.choice(steps)


def copy_of(root, target):
    return shutil.copytree(root, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))


@pytest.mark.parametrize("kind", ["plain", "converted", "below the root", "worktree", "submodule", "no commit"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_changes_add_up_and_taking_one_todo_back_loses_nothing_else(tmp_path, kind, seed):
    dice = random.Random(f"{kind}{seed}")
    folder, root = laid_out(kind, tmp_path / "repo")
    swap(folder / "plain.txt", b"line 55", b"the user's")
    (folder / "draft.txt").write_text("the user's")
    patched = copy_of(root, tmp_path / "patched")
    without_the_todo = copy_of(root, tmp_path / "without")
    fleet = Fleet(folder, tmp_path)
    state = users_state(root)
    taken_back = dice.choice(list(TODOS))
    for number in range(14):
        todo = dice.choice(list(TODOS))
        step = random_step(dice, todo, number)
        fleet.work(todo, partial(step, folder))
        if todo != taken_back:
            step(without_the_todo / folder.relative_to(root))

    whole = contents(root)
    if kind != "no commit":  # There every line is the user's, and so in no patch.
        git(patched, "apply", "--whitespace=nowarn", given=fleet.patch())
        assert contents(patched) == whole
    assert set(fleet.files) <= set(TODOS)
    for files in fleet.files.values():
        assert not any(files.values())

    made = fleet.commit()
    assert b"the user's" not in git(root, "log", "-p", "fleet")
    mentions_users_edits = any("your own" in remark for remark in made.remarks)
    assert mentions_users_edits == (kind == "no commit")

    reverts = fleet.revert(fleet.edits_of(taken_back))
    assert contents(root) == contents(without_the_todo)
    assert taken_back not in fleet.files

    fleet.revert(reverts)
    assert contents(root) == whole
    assert users_state(root) == state


@pytest.fixture
def fleet(tmp_path):
    folder = repository(tmp_path / "repo", FILES)
    swap(folder / "plain.txt", b"line 55", b"the user's")
    return Fleet(folder, tmp_path)


def test_where_commands_overlap_the_evidence_decides_and_otherwise_the_change_is_shared(fleet):
    (fleet.folder / "by hand").write_text("x")
    fleet.look()
    windows = [
        Window("call_a", command="sed -i x named"),
        Window("call_b", command="./gen"),
        Window("call_c", command="pytest"),
    ]
    for name in "named", "unnamed", "ignored.log":
        (fleet.folder / name).write_text("x")
    fleet.look(*windows)
    assert fleet.files == {
        "a": {"named": (), "unnamed": ("b",)},
        "b": {"unnamed": ("a",)},
        "(outside any tool)": {"by hand": ()},
    }
    assert fleet.commit().commits == 1


def test_a_conflict_changes_nothing(fleet):
    def edit_and_create():
        swap(fleet.folder / "plain.txt", b"line 3", b"first")
        (fleet.folder / "own").write_text("x")

    fleet.work("a", edit_and_create)
    fleet.work("b", lambda: swap(fleet.folder / "plain.txt", b"first", b"second"))
    before = contents(fleet.folder)
    with pytest.raises(Failure, match=r"in the way in plain\.txt"):
        fleet.revert(fleet.edits_of("a"))
    assert contents(fleet.folder) == before


def test_commits_follow_the_finishing_of_their_todos_and_the_edits_and_leave_the_users_own_out(fleet):
    file = fleet.folder / "plain.txt"
    fleet.work("c", lambda: swap(file, b"line 20", b"by c"))
    fleet.work("b", lambda: swap(file, b"line 3", b"by b"))
    fleet.work("a", lambda: swap(file, b"by b", b"by b and a"))
    assert fleet.commit().commits == 3
    subjects = git(fleet.folder, "log", "--format=%s", "fleet").splitlines()
    assert subjects[:3] == [b"Build the c", b"Build the a", b"Build the b"]
    assert git(fleet.folder, "show", "fleet:plain.txt") == file.read_bytes().replace(b"the user's", b"line 55")
    own = fleet.patch("c")
    assert b"+by c" in own
    assert b"by b" not in own
    for name in "fleet", "fleet/x", "a b", "-f":
        with pytest.raises(BadInput):
            ensure_possible(str(fleet.folder), name)


def test_wiped_edits_are_lost_work_until_they_are_popped_or_put_back(fleet):
    def lost():
        return {problem.todo for problem in facts(fleet.run).problems if problem.kind == "work_lost"}

    fleet.work("a", lambda: swap(fleet.folder / "crlf.txt", b"line 3", b"by a"))
    before = contents(fleet.folder)
    fleet.work("b", lambda: git(fleet.folder, "stash"), "git stash")
    assert lost() == {"a", None}
    fleet.work("b", lambda: git(fleet.folder, "stash", "pop"), "git stash pop")
    assert lost() == set()
    assert fleet.files == {"a": {"crlf.txt": ()}}
    fleet.work("b", lambda: git(fleet.folder, "reset", "--hard"), "git reset --hard")
    assert lost() == {"a", None}
    fleet.revert(fleet.edits_of("b"))
    assert lost() == set()
    assert contents(fleet.folder) == before


def test_a_name_that_is_no_text_is_recorded_and_a_file_past_the_limit_is_only_listed(fleet, monkeypatch):
    monkeypatch.setattr(reading, "MOST_BYTES", 1000)
    fleet.work("a", lambda: (fleet.folder / "caf\udce9").write_text("x"))
    fleet.work("b", lambda: (fleet.folder / "big").write_bytes(b"x" * 1001))
    assert fleet.files == {"a": {"caf\udce9": ()}, "b": {"big": ()}}
    with pytest.raises(Failure, match="big is too large"):
        fleet.revert(fleet.edits_of("b"))


@pytest.mark.parametrize(
    ("command", "wipes"),
    [
        ("git stash", True),
        ("git -C . stash -u", True),
        ("git checkout .", True),
        ("git checkout -- a", True),
        ("git restore a", True),
        ("make && git reset --hard HEAD", True),
        ("git clean -fd", True),
        ("git stash list", False),
        ("git checkout -b v1.2", False),
        ("git reset", False),
        ("git clean -nd", False),
        ("echo git stash", False),
    ],
)
def test_a_command_that_wipes_is_known(command, wipes):
    assert git_effect(command).wipes == wipes


def test_a_write_that_fails_halfway_is_undone(fleet, monkeypatch):
    def edit_two_files():
        swap(fleet.folder / "plain.txt", b"line 3", b"by a")
        swap(fleet.folder / "crlf.txt", b"line 3", b"by a")

    fleet.work("a", edit_two_files)
    before = contents(fleet.folder)
    write = reverting._write
    outcomes = [None, OSError(28, "No space", "x"), None]

    def failing(*given):
        if error := outcomes.pop(0):
            raise error
        write(*given)

    monkeypatch.setattr(reverting, "_write", failing)
    with pytest.raises(Failure, match="x: No space"):
        fleet.revert(fleet.edits_of("a"))
    assert contents(fleet.folder) == before


def test_nothing_is_restored_through_a_link(fleet, tmp_path):
    fleet.work("a", lambda: shutil.rmtree(fleet.folder / "deep"))
    outside = tmp_path / "outside"
    outside.mkdir()
    fleet.work("b", lambda: (fleet.folder / "deep").symlink_to(outside))
    with pytest.raises(Failure, match="behind a link"):
        fleet.revert(fleet.edits_of("a"))
    assert contents(outside) == {}


@pytest.mark.parametrize("status", ["pending", "in_progress", "blocked"])
def test_a_todo_that_is_not_done_is_not_committed(fleet, status):
    for todo in "ab":
        fleet.work(todo, (fleet.folder / f"{todo}.txt").touch)
    fleet.set_status("b", status)
    assert fleet.commit().remarks[0] == "Left out: b.txt (b is not done)."
    assert git(fleet.folder, "diff", "--name-only", "HEAD", "fleet") == b"a.txt\n"


@pytest.mark.parametrize(("undone", "warnings"), [("a", ["it has c, built on a, which it lacks."]), ("b", [])])
def test_a_branch_says_when_it_lacks_what_its_todos_were_built_on(fleet, undone, warnings):
    fleet.work("c", (fleet.folder / "c.txt").touch)
    fleet.set_status(undone, "pending")
    *remarks, left_out = fleet.commit().remarks
    assert [remark.removeprefix("The branch may not work: ") for remark in remarks] == warnings
    assert left_out == "Left out: plain.txt (yours)."


def test_a_revert_voids_the_last_result_of_the_users_check(fleet):
    fleet.work("a", (fleet.folder / "a.txt").touch)
    fleet.run.check = Check("make test", 0, running=False)
    fleet.revert(fleet.edits_of("a"))
    assert facts(fleet.run).headline == "Complete: 3/3 done, none checked"


@pytest.mark.parametrize("path", ["tracked.txt", "recorded.txt", "new.txt"])
@pytest.mark.parametrize("command", ["echo 2 > {}", "touch {0}; rm {0}", "touch {0}; chmod +x {0}"])
def test_a_file_is_as_known_only_if_a_look_finds_no_change(tmp_path, path, command):
    project = repository(tmp_path / "project", {"tracked.txt": "1\n"})
    fleet = Fleet(project, tmp_path)
    fleet.by_hand("echo 1 > recorded.txt")
    assert fleet.checkout.is_as_known("recorded.txt")
    bash(project, command.format(path))
    is_as_known = fleet.checkout.is_as_known(path)
    assert is_as_known == (not fleet.checkout.look([path]).found)
