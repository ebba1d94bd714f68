"""Making, judging and removing worktrees, with git as the judge. And how much a record keeps."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from fleet_tui.core.branch_name import name_from
from fleet_tui.core.edits import is_kept
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.session.changes import allowance, reading, store
from fleet_tui.session.folder.lock import SessionLock
from fleet_tui.session.options import Rule, rules
from fleet_tui.session.worktrees import imports, making, merging, removing, rights
from tests.support.fleet import Fleet, as_git_would_commit, bash
from tests.support.repository import git, repository
from tests.support.world import command


@pytest.fixture
def project(tmp_path):
    return repository(tmp_path.resolve() / "shop", {".gitignore": ".env\nbuild/\n", "a.txt": "a\n"})


@pytest.fixture
def worktree(project):
    worktree = making.planned(str(project), "team/night")
    making.make(worktree)
    return worktree


@pytest.mark.parametrize(
    ("script", "flags", "cause"),
    [
        ("git branch night", (), "The branch night exists already"),
        ("mkdir -p ../shop.worktrees/night", (), "exists already"),
        ("rm -rf .git", (), "not in a git repository"),
        ("git switch --orphan new", (), "has no commit yet"),
        ("true", ("--worktree", "../up"), "not a name that a branch can have"),
        ("true", ("--worktree", "y" * 251), "not a name that a branch can have"),
        ("true", ("--commit", "other"), "neither --commit nor --switch"),
    ],
)
def test_a_worktree_that_cannot_be_is_refused_at_once(project, script, flags, cause):
    bash(project, script)
    result = command("--plain", "--fleet", "-C", project, "--worktree", "night", *flags, "Go")
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_worktrees_lie_beside_the_main_checkout_and_their_names_are_free(project, worktree):
    assert worktree.path == f"{project}.worktrees/team/night"
    assert making.planned(worktree.path, "day").path == f"{project}.worktrees/day"
    assert making.name_for(str(project), "The team!") == "team-2"


def test_a_name_leaves_out_the_goals_small_words():
    assert name_from("Move billing to the new gateway") == "move-billing-new-gateway"


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_only_ignored_files_that_are_listed_are_copied(project, worktree, encoding, end):
    bash(project, "mkdir build; touch .env build/keep build/skip notes.md; chmod 600 .env")
    (project / ".worktreeinclude").write_bytes(
        end.join([".env", "# why", "build/*", "!build/skip", "*.md"]).encode(encoding)
    )
    making.copy_in(worktree, making.included(str(project)))
    assert bash(worktree.path, "git ls-files -o; stat -c %a .env").stdout.split() == [".env", "build/keep", "600"]


def test_rules_with_paths_into_the_checkout_lead_into_the_worktree(project, worktree, tmp_path):
    (tmp_path / "link").symlink_to(project)
    given = rules([f"write({tmp_path}/link/a)", f"shell(rm {project}/a)", f"write({project}2/a)", "write(.env)", "url"])
    moved = [Rule("write", f"{worktree.path}/a"), Rule("shell", f"rm {worktree.path}/a")]
    assert rights.moved_rules(worktree, given) == [*moved, *given[2:]]
    assert rights.in_both_places(worktree, given) == [*given, *moved]
    sandbox = rights.sandbox_for(worktree, {"userPolicy": {"filesystem": {"deniedPaths": [f"{project}/a"]}}})
    assert sandbox["userPolicy"]["filesystem"]["deniedPaths"] == [f"{project}/a", f"{worktree.path}/a"]


def test_imports_from_the_checkout_are_warned_of(project, worktree):
    packages = project / ".venv/lib/python3.12/site-packages"
    packages.mkdir(parents=True)
    env = {"VIRTUAL_ENV": str(project / ".venv"), "PYTHONPATH": f"src{os.pathsep}{worktree.path}", "PATH": ""}
    (packages / "shop.pth").write_text(f"{worktree.path}/src\n{packages}/vendored\n")
    assert imports.warnings(worktree, env) == []
    (packages / "shop.pth").write_text(f"{project}/src\n")
    warnings = imports.warnings(worktree, {**env, "PYTHONPATH": f"{project}/src"})
    assert [warning.split()[0] for warning in warnings] == ["PYTHONPATH", "The"]


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("touch .env; echo b > a.txt; git commit -am Work", ""),
        ("touch new.txt", "in no commit: new.txt"),
        ("echo b > a.txt; git add .; git show HEAD:a.txt > a.txt", "in no commit: a.txt"),
        ("git update-index --assume-unchanged a.txt; echo b > a.txt", "in no commit: a.txt"),
        ("git switch --detach; git commit --allow-empty -m Work", "on no branch"),
        ("git worktree lock .", "locked"),
        ("mkdir build; touch build/made.o build/notes.md", "git ignores: build/notes.md"),
        ("git init -q .env", "git ignores: .env/"),
        ("git worktree add -q --detach .env", "git ignores: .env/"),
        ("git init -q build/fetched", ""),
        ("git config filter.x.clean 'touch ../ran; cat'; echo '* filter=x' > .gitattributes; touch a.txt", "no commit"),
    ],
)
def test_a_worktree_is_kept_for_work_that_is_in_no_commit(worktree, script, why):
    bash(worktree.path, script)
    found = removing.why_it_is_kept(worktree, trusted=(), written={"a.txt", "build/notes.md"})
    assert (why in found, bool(found)) == (True, bool(why))
    assert not Path(worktree.path, "../ran").exists()


def test_the_outlook_is_what_git_merge_does(project, worktree):
    def outlook():
        return merging.outlook(worktree, *merging.where_both_stand(worktree, worktree.name), trusted=())

    bash(worktree.path, "echo b > a.txt; git commit -am Theirs")
    bash(
        project,
        "echo c > a.txt; git commit -am Mine; git config merge.default x; git config merge.x.driver 'touch ran'",
    )
    objects = git(project, "count-objects")
    assert outlook().conflicts == ("a.txt",)
    assert (git(project, "count-objects"), git(project, "status", "-s")) == (objects, b"")
    bash(project, "git config --unset merge.default; git revert --no-edit HEAD")
    assert (outlook().conflicts, outlook().is_merged) == ((), False)
    bash(project, "git merge --no-edit team/night")
    assert outlook().is_merged


def test_a_session_has_one_owner_until_that_dies(tmp_path):
    holding = "from fleet_tui.session.folder.lock import *; import sys; l = SessionLock(); l.take(Path(sys.argv[1]))"
    words = [sys.executable, "-c", f"{holding}; print(flush=True); input()", tmp_path]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(BadInput, match="runs this session already"):
            SessionLock().take(tmp_path)
        holder.kill()
    SessionLock().take(tmp_path)


def test_past_its_caps_a_record_keeps_only_small_files_and_the_branch_is_still_right(project, tmp_path, monkeypatch):
    monkeypatch.setattr(allowance, "MOST_RECORDED", 500_000)
    monkeypatch.setattr(allowance, "MOST_UNTRACKED", 200_000)
    monkeypatch.setattr(reading, "RACY_SECONDS", 3600)  # Every file is then read again at each look.
    for number in range(10):
        (project / f"data{number}").write_bytes(os.urandom(100_000))
    fleet = Fleet(project, tmp_path)
    assert store.size_on_disk(tmp_path / "session") < 200_000
    fleet.shell("a", "for n in 1 2 3 4 5 6 7 8; do head -c 100000 /dev/urandom > made$n; done")
    fleet.shell("b", "echo b > a.txt; touch made* .gitignore")
    assert store.size_on_disk(fleet.store.objects) < 500_000
    assert [edit.path for edit in fleet.run.history.edits.values() if edit.agents == ["call_b"]] == ["a.txt"]
    assert is_kept(fleet.run.history.whole("a.txt")[1])
    branch = fleet.commit()
    bash(project, "rm data*")
    assert git(project, "rev-parse", f"{branch.tip}^{{tree}}").decode().strip() == as_git_would_commit(project)


def test_a_pack_that_could_not_be_finished_is_removed(tmp_path, monkeypatch):
    git_with_little_room = tmp_path / "bin/git"
    git_with_little_room.parent.mkdir()
    real_git = bash(tmp_path, "command -v git").stdout.strip()
    git_with_little_room.write_text(f'#!/bin/sh\nulimit -f 100; trap "" XFSZ; exec {real_git} "$@"\n')
    git_with_little_room.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}")
    contents = store.Store(tmp_path / "session")
    with pytest.raises(Failure):
        contents.put([os.urandom(1_000_000)])
    assert store.size_on_disk(contents.objects) == 0


def test_a_copied_file_keeps_its_worktree_only_once_it_is_edited_there(project, worktree):
    bash(project, "echo .env > .worktreeinclude; echo A=2 > .env")
    bash(worktree.path, "echo A=1 > .env; touch -d 2001-01-01 .env")
    assert removing.why_it_is_kept(worktree, trusted=(), written=()) == ""
    bash(worktree.path, "echo B=1 >> .env; touch -d tomorrow .env")
    assert removing.why_it_is_kept(worktree, trusted=(), written=()) == "it holds work that git ignores: .env"
