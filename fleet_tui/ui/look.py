"""The user's settings for how the screens look and which keys they use."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Notifications = Literal["bell", "terminal", "off"]


class Look(NamedTuple):
    theme: str = ""
    ascii: bool = False
    notifications: Notifications = "bell"
    keys: Mapping[str, tuple[str, ...]] = {}
    screen_reader: bool = False
    """Lines and typed answers take the place of the screens."""
