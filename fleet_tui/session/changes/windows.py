"""Works out who made a change, from the calls that were running between the look before it and the look after it."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from fleet_tui.core import shell


@dataclass(eq=False)
class Window:
    """The time in which a call may change files. A file tool has paths, and a command its text."""

    agent: str
    paths: tuple[str, ...] = ()
    command: str = ""
    state: Literal["starting", "open", "waiting", "ended"] = "open"
    """It is `starting` during the look that comes before it, and `waiting` while its call waits for the user."""
    reserves: frozenset[str] = frozenset()
    """The file tools of its reply write these, so another agent's must wait."""
    in_background: bool = False
    allowed: str = ""
    """Its latest request that the user allowed, which stays listed until the runtime has confirmed the answer."""

    @property
    def has_begun(self) -> bool:
        return self.state in ("open", "ended")

    @property
    def is_with_the_user(self) -> bool:
        """Tell whether it waits for the user's answer, or for the look that comes before an allowed call."""
        return self.state == "waiting" or (self.state == "starting" and bool(self.allowed))

    def names(self, path: str) -> bool:
        return path in self.paths or posixpath.basename(path) in self.command


def _begun(path: str, windows: Sequence[Window]) -> list[Window]:
    """Return the calls that may have reached this file.

    The runtime makes the calls on one file in turn, so none has begun that stands behind one which waits for the user.
    """
    on_the_file = [window for window in windows if path in window.paths]
    is_file_held = any(window.is_with_the_user for window in on_the_file)
    begun = []
    starting_agents = set()
    for window in windows:
        if not window.has_begun:
            if window in on_the_file:
                starting_agents.add(window.agent)
        elif window in on_the_file:
            if window.allowed or not (is_file_held or window.agent in starting_agents):
                begun.append(window)
        elif window.command:
            begun.append(window)
    return begun


def suspects(path: str, windows: Sequence[Window]) -> list[Window]:
    """Return the calls that may have changed the file."""
    calls = _begun(path, windows)
    calls = _narrowed(calls, lambda call: path in call.paths)
    calls = _narrowed(calls, lambda call: path in call.paths or shell.purpose(call.command).may_change)
    calls = _narrowed(calls, lambda call: call.names(path))
    return _narrowed(calls, lambda call: not call.in_background)


def movers_of_head(windows: Sequence[Window]) -> list[Window]:
    """Return the commands that may have moved HEAD, or changed git's hooks or settings."""
    calls = [call for call in windows if call.has_begun and call.command and shell.purpose(call.command).may_change]
    return _narrowed(calls, lambda call: "git" in call.command)


def _narrowed(calls: list[Window], is_likelier: Callable[[Window], bool]) -> list[Window]:
    """Keep the calls that a piece of evidence speaks for, unless it speaks for none."""
    likelier = [call for call in calls if is_likelier(call)]
    return likelier or calls


def agents_of(calls: Sequence[Window]) -> list[str]:
    return list(dict.fromkeys(call.agent for call in calls))
