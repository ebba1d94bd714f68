"""Repositories to work in, and a folder's exact contents."""

import os
import subprocess

IDENTITY = {"user.name": "Test", "user.email": "test@example.com"}


def git(cwd, *words, given=None):
    return subprocess.run(["git", *map(str, words)], cwd=cwd, input=given, check=True, capture_output=True).stdout


def repository(folder, files, *, commit=True):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q")
    for pair in IDENTITY.items():
        git(folder, "config", *pair)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    git(folder, "add", ".")
    if commit:
        git(folder, "commit", "-qm", "Start")
    return folder


def contents(folder):
    def of(path):
        return (
            ("link", os.fsencode(path.readlink()))
            if path.is_symlink()
            else (os.access(path, os.X_OK), path.read_bytes())
        )

    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {path.relative_to(folder).as_posix(): of(path) for path in paths if path.is_symlink() or path.is_file()}


def users_state(folder):
    """What must never be touched, besides the files."""
    index = folder / os.fsdecode(git(folder, "rev-parse", "--git-path", "index").strip())
    head = folder / os.fsdecode(git(folder, "rev-parse", "--git-path", "HEAD").strip())
    return index.read_bytes(), head.read_bytes(), git(folder, "stash", "list")
