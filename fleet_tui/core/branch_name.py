"""Makes the name of a branch or a worktree from a goal."""

from fleet_tui.core.change import slug
from fleet_tui.core.text import one_line

_FILLERS = {"a", "an", "and", "for", "from", "in", "of", "on", "please", "the", "to", "with"}


def name_from(goal: str) -> str:
    """Join the first words that say something."""
    words = [word for word in one_line(goal, 200).split() if word.lower() not in _FILLERS]
    return slug(" ".join(words)).strip("-")
