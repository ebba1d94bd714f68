"""Makes a fleet's worktree where Copilot CLI would: in `<repository>.worktrees/NAME`, on a new branch NAME."""

import os
import shutil
import tempfile
from itertools import count
from pathlib import Path

from fleet_tui.core.branch_name import name_from
from fleet_tui.core.errors import BadInput, Failure
from fleet_tui.core.text import decoded, listing, plural
from fleet_tui.core.worktree import Worktree
from fleet_tui.session.branch.bases import ensure_possible
from fleet_tui.session.changes.git import answer, commit_of, current_branch, git, is_repository, names, terminated

INCLUDE_FILE = ".worktreeinclude"
MOST_INCLUDE_BYTES = 1 << 20


def why_there_can_be_none(cwd: str) -> str:
    if not is_repository(cwd):
        return f"{cwd} is not in a git repository, so no worktree can be made."
    if not commit_of(cwd, "HEAD"):
        return (
            f"The branch {current_branch(cwd)} has no commit yet, so no worktree can be made. Commit something first."
        )
    return ""


def _holder(cwd: str) -> Path:
    """Return the folder for the worktrees. It lies beside the main checkout, also if this is a linked one."""
    listed = git(cwd, "worktree", "list", "--porcelain").stdout
    main = os.fsdecode(listed.partition(b"\n")[0]).removeprefix("worktree ")
    if Path(main).parent.name == "modules":  # For a submodule, git names the folder of its repository.
        main = answer(cwd, "rev-parse", "--show-toplevel")
    return Path(f"{main}.worktrees")


def _branches(cwd: str) -> list[str]:
    return answer(cwd, "for-each-ref", "--format=%(refname:strip=2)", "refs/heads").splitlines()


def name_for(cwd: str, goal: str) -> str:
    """Return a name that is made from the goal, and that no branch or worktree has."""
    if reason := why_there_can_be_none(cwd):
        raise BadInput(reason)
    taken = {branch.partition("/")[0] for branch in _branches(cwd)}
    holder = _holder(cwd)
    stem = name_from(goal)
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in candidates if name not in taken and not os.path.lexists(holder / name))


def planned(cwd: str, name: str) -> Worktree:
    """Return the worktree that would be made, or raise BadInput with the reason why none can be."""
    if reason := why_there_can_be_none(cwd):
        raise BadInput(reason)
    if name in _branches(cwd):
        raise BadInput(f"The branch {name} exists already. Choose another name, or resume the fleet that made it.")
    ensure_possible(cwd, name)
    path = _holder(cwd) / name
    if os.path.lexists(path):
        raise BadInput(f"{path} exists already. Choose another name for the worktree.")
    top = answer(cwd, "rev-parse", "--show-toplevel")
    prefix = answer(cwd, "rev-parse", "--show-prefix")
    return Worktree(name, os.path.realpath(path), top, prefix, commit_of(cwd, "HEAD"), current_branch(cwd))


def make(worktree: Worktree) -> None:
    """Make the branch and the worktree. If that fails, neither is left."""
    try:
        git(worktree.checkout, "branch", "--no-track", worktree.name, worktree.start)
    except Failure as failure:
        raise BadInput(f"The worktree could not be made: {failure}") from failure
    try:
        git(worktree.checkout, "-c", "checkout.workers=0", "worktree", "add", "-q", worktree.path, worktree.name)
    except Failure as failure:
        delete_unused_branch(worktree)
        raise BadInput(f"The worktree could not be made: {failure}") from failure
    Path(worktree.cwd).mkdir(parents=True, exist_ok=True)


def delete_unused_branch(worktree: Worktree) -> None:
    git(worktree.checkout, "update-ref", "-d", f"refs/heads/{worktree.name}", worktree.start, ok=(0, 1, 128))


def ensure_present(worktree: Worktree) -> None:
    if not (Path(worktree.path, ".git").exists() and is_repository(worktree.path)):
        raise BadInput(
            f"This fleet's worktree, {worktree.path}, is gone. What it committed is on the branch {worktree.name}. "
            f"To go on, make it again in your checkout: git worktree add --force {worktree.path} {worktree.name}"
        )
    Path(worktree.cwd).mkdir(parents=True, exist_ok=True)


def uncommitted(checkout: str) -> list[str]:
    """Return the files that differ from the last commit. A folder stands for all its untracked files."""
    rows = names(git(checkout, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal").stdout)
    return list(dict.fromkeys(row[3:] for row in rows))


def what_stays_behind(worktree: Worktree, files: list[str]) -> list[str]:
    """Return a sentence for each kind of thing that the checkout has and the worktree lacks."""
    sentences = []
    if behind := [path for path in files if path not in worktree.copied]:
        amount = plural(len(behind), "uncommitted change")
        sentences.append(f"The worktree lacks {amount} in your checkout: {listing(behind, 8)}.")
    if Path(worktree.path, ".gitmodules").exists():
        status = git(worktree.path, "submodule", "status", ok=(0, 1, 128)).stdout
        if any(row.startswith(b"-") for row in status.splitlines()):
            sentences.append("The worktree's submodules are empty. --setup 'git submodule update --init' fills them.")
    return sentences


def included(checkout: str) -> list[str]:
    """Return the ignored files that `.worktreeinclude` lists."""
    source = Path(checkout, INCLUDE_FILE)
    if not source.is_file():
        return []
    if source.stat().st_size > MOST_INCLUDE_BYTES:
        raise BadInput(f"{source} is longer than the limit of {MOST_INCLUDE_BYTES >> 20} MB.")
    lines = decoded(source.read_bytes(), str(source)).splitlines()
    with tempfile.TemporaryDirectory(prefix="fleet-tui-") as scratch:
        patterns = Path(scratch, "patterns")
        patterns.write_bytes(os.fsencode("\n".join(lines) + "\n"))
        listed = names(git(checkout, "ls-files", "--others", "--ignored", f"--exclude-from={patterns}", "-z").stdout)
    asked = terminated(f"./{path}" for path in listed)
    ignored = git(checkout, "check-ignore", "--stdin", "-z", given=asked, ok=(0, 1)).stdout
    return [path.removeprefix("./") for path in names(ignored)]


def copy_in(worktree: Worktree, paths: list[str]) -> None:
    """Copy these files from the checkout, with their permissions. A link stays a link, and none is written through."""
    for path in paths:
        source = Path(worktree.checkout, path)
        target = Path(worktree.path, path)
        if not target.parent.resolve().is_relative_to(worktree.path):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if path.endswith("/"):  # Git lists a nested repository as a whole.
            shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
        else:
            target.unlink(missing_ok=True)
            shutil.copy2(source, target, follow_symlinks=False)
