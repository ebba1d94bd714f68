"""Why a run is paused, and until when."""

import time
from datetime import UTC, datetime
from typing import NamedTuple

RATE_LIMIT = "rate limit"
QUOTA = "quota used up"
NO_CONNECTION = "no connection"
SERVER_ERROR = "server error"
SIGN_IN = "sign-in refused"
BY_THE_USER = "you paused it"
NEARLY_A_DAY = 23 * 3600


class Pause(NamedTuple):
    reason: str
    until: float = 0
    """The next try is due then. It is 0 while one is under way, and where the run waits for the user."""
    is_long: bool = False
    """It lasts more than a few minutes, so the user is told."""

    @property
    def waits_for_the_user(self) -> bool:
        return self.reason in (SIGN_IN, BY_THE_USER)

    @property
    def words(self) -> str:
        """Word it as in `rate limit · goes on at 03:10`."""
        if self.until:
            return f"{self.reason} · goes on at {time_of_day(self.until)}"
        return self.reason if self.waits_for_the_user else f"{self.reason} · trying again"

    def as_json(self) -> dict[str, str | None]:
        until = datetime.fromtimestamp(self.until, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if self.until else None
        return {"reason": self.reason, "until": until}


class PastPause(NamedTuple):
    reason: str
    began: float
    ended: float


def time_of_day(moment: float) -> str:
    is_far_off = moment - time.time() > NEARLY_A_DAY
    return time.strftime("%H:%M on %b %d" if is_far_off else "%H:%M", time.localtime(moment))
