"""Repositories to work in, and a folder's exact contents."""

import os
import subprocess

IDENTITY = {"user.name": "Test", "user.email": "test@example.com"}


def git(cwd, *words, given=None):
    return subprocess.run(["git", *map(str, words)], cwd=cwd, input=given, check=True, capture_output=True).stdout


def repository(folder, files, *, commit=True):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q")
    for key, value in IDENTITY.items():
        git(folder, "config", key, value)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    git(folder, "add", ".")
    if commit:
        git(folder, "commit", "-qm", "Start")
    return folder


def contents(folder):
    """Return each link's target, and each file's bytes together with whether it is executable."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if ".git" in name.parts:
            continue
        if path.is_symlink():
            found[name.as_posix()] = ("link", os.fsencode(path.readlink()))
        elif path.is_file():
            found[name.as_posix()] = (os.access(path, os.X_OK), path.read_bytes())
    return found


def users_state(folder):
    """Return what must never be touched, besides the files."""
    return _git_file(folder, "index"), _git_file(folder, "HEAD"), git(folder, "stash", "list")


def _git_file(folder, name):
    path = git(folder, "rev-parse", "--git-path", name).strip()
    return (folder / os.fsdecode(path)).read_bytes()
