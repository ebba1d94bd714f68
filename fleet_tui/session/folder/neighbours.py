"""Finds another fleet that works on the same files."""

from pathlib import Path

from fleet_tui.core.text import one_line
from fleet_tui.core.worktree import ANOTHER_FLEET
from fleet_tui.session.folder import lock, status
from fleet_tui.session.folder.catalog import listing_of
from fleet_tui.session.folder.files import held_folders
from fleet_tui.session.paths import repository_root


def other_fleet(home: Path, cwd: str, own_id: str) -> str:
    """Return a sentence about a fleet that is at work in this checkout, or nothing."""
    root = repository_root(Path(cwd))
    for folder in held_folders(home):
        path = folder.path
        if path.name == own_id or not folder.log.exists():
            continue
        listing = listing_of(folder)
        if not listing.cwd or repository_root(Path(listing.cwd).resolve()) != root:
            continue
        if status.read(path).owner:
            is_at_work = listing.outcome == "running" or listing.needs_you
        else:  # Copilot CLI holds a session for as long as its screen is open.
            is_at_work = (path / lock.NAME).exists() or listing.done < listing.total
        if is_at_work:
            title = f", {one_line(listing.title, 60)}" if listing.title else ""
            return f"{ANOTHER_FLEET} ({path.name[:8]}{title}). Their changes would be mixed up."
    return ""
