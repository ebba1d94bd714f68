"""The rules for waiting out an outage. They are told the time, and do no I/O.

The runtime tries each model call six times, and asks fleet-tui before each new try. An agent is held there, and keeps
its context for as long as it has a try left. So one agent tries at a time, and none uses its last try to find out.
"""

import random
from dataclasses import dataclass, field
from typing import Literal

from fleet_tui.core import pause
from fleet_tui.core.agents import PARENT
from fleet_tui.core.pause import Pause

TRIES = 6
FIRST_SECONDS = 1
MOST_SECONDS = 30
LONG_SECONDS = 180
LONGEST_RETRY_AFTER = 180
"""The runtime itself waits out a `Retry-After` of up to this, once it is let go on. At a longer one it gives up."""
RELAPSE_SECONDS = 120
OTHER = "(not a held agent)"
Due = Literal["", "try", "too long"]
"""With `try`, no held agent can find out whether the outage is over, so something else must."""


@dataclass
class Outage:
    reason: str
    since: float
    next_try: float
    """It is 0 while only the user can ask for one."""
    failed_at: float
    tried: int = 0
    reset: float = 0
    """The provider has said that its limit lasts until then."""
    is_fatal: bool = False
    """The runtime has ended an agent for it, so a held agent that tried might lose its context too."""
    trying: str | None = None
    trying_since: float = 0
    held: dict[str, int] = field(default_factory=dict)
    """It has the number of tries that each held agent has left."""


class Waiting:
    def __init__(self, most_seconds: float, dice: random.Random, *, has_a_user: bool) -> None:
        self.outage: Outage | None = None
        self._most_seconds = most_seconds
        self._dice = dice
        self._has_a_user = has_a_user
        self.has_given_up = False
        self._last: Outage | None = None
        self._recovered_at = 0.0

    def holds(self, agent: str) -> bool:
        return self.outage is not None and agent in self.outage.held

    def pause(self, now: float) -> Pause | None:
        outage = self.outage
        if outage is None:
            return None
        until = outage.next_try if outage.trying is None else 0
        return Pause(outage.reason, until, max(now, outage.reset) - outage.since > LONG_SECONDS)

    # What happens

    def call_failed(self, agent: str, reason: str, tries_left: int, now: float, reset: float = 0) -> None:
        """Hold the agent if waiting can help. `reset` is when the quota is renewed, where that is known."""
        if reason == pause.QUOTA and reset <= now:
            self.give_up()
        outage = self._begin(reason, now, reset if reason == pause.QUOTA else 0)
        if outage is None:
            return
        if outage.trying in (agent, OTHER):
            self._back_off(outage, now)
        # At a long limit the runtime has given up already, and holding the agent would only hide that.
        is_lost = outage.reset > now and reason in (pause.RATE_LIMIT, pause.QUOTA)
        if tries_left and not is_lost:
            outage.held[agent] = tries_left

    def about_to_call(self, agent: str) -> None:
        if self.outage and self.outage.trying != agent:
            self.outage.held[agent] = TRIES

    def gave_up(self, agent: str, reason: str, failed_at: float, reset: float, now: float) -> bool:
        """The runtime has ended the agent's turn. Return whether its work is to be started again."""
        if self.has_given_up:
            return False
        if self.outage is None and failed_at < self._recovered_at:
            return True  # It was held with a failure that is out of date.
        outage = self._begin(reason, now, reset)
        if outage is None:
            return False
        outage.is_fatal = True
        outage.held.pop(agent, None)
        if outage.trying == agent:
            self._back_off(outage, now)
        return True

    def try_failed(self, now: float, reset: float = 0) -> None:
        """`reset` is when the limit ends, if the try has learnt that."""
        outage = self.outage
        if outage and outage.trying == OTHER:
            self._back_off(outage, now)
            if reset:
                self._begin(pause.RATE_LIMIT, now, reset)

    def call_succeeded(self, agent: str, began_at: float, now: float) -> None:
        """A call that was under way when the outage began proves nothing."""
        outage = self.outage
        if outage is None:
            self.has_given_up = False
        elif agent == outage.trying or began_at > outage.failed_at:
            self._last = outage
            self._recovered_at = now
            self.outage = None

    def agent_ended(self, agent: str, now: float) -> None:
        if self.outage:
            self.outage.held.pop(agent, None)
            if self.outage.trying == agent:
                self._back_off(self.outage, now)

    def try_now(self, now: float) -> None:
        if self.outage:
            self.outage.next_try = now
            self.outage.trying = None

    def give_up(self) -> None:
        """Let every agent go, and hold none until a call has succeeded or the user has asked for more."""
        self.outage = None
        self.has_given_up = True

    def start_afresh(self) -> None:
        self.has_given_up = False
        self._last = None

    def _begin(self, reason: str, now: float, reset: float) -> Outage | None:
        """Return the outage that a failure belongs to, or None if it is not waited out."""
        needs_the_user = reason == pause.SIGN_IN
        if not (reason and self._most_seconds) or self.has_given_up or (needs_the_user and not self._has_a_user):
            return None
        outage = self.outage or self._new_outage(reason, now)
        if reset > outage.since + self._most_seconds:
            self.give_up()
            return None
        self.outage = outage
        outage.failed_at = now
        if outage.reset <= now or reset:
            outage.reason = reason
        if needs_the_user:
            outage.next_try = 0
        if reset > max(now, outage.reset):
            outage.reset = reset
            outage.next_try = reset
            outage.trying = None
            outage.held = {agent: tries for agent, tries in outage.held.items() if tries == TRIES}
        return outage

    def _new_outage(self, reason: str, now: float) -> Outage:
        """The first try at a rate limit is let go at once, since the runtime then waits for as long as it was asked."""
        delay = 0 if reason == pause.RATE_LIMIT else self._delay(0)
        return Outage(reason, now, now + delay, now)

    def relapsed(self, now: float) -> None:
        """Work that was started again has been cut off again at once, so the last outage goes on."""
        outage = self.outage
        if outage and self._last and now - self._recovered_at < RELAPSE_SECONDS and outage.reset <= now:
            outage.since = self._last.since
            outage.tried = max(outage.tried, self._last.tried)
            self._last = None
            self._back_off(outage, now)

    def _back_off(self, outage: Outage, now: float) -> None:
        outage.trying = None
        outage.tried += 1
        if outage.reason == pause.SIGN_IN:
            outage.next_try = 0
        else:
            outage.next_try = max(outage.reset, now + self._delay(outage.tried))

    def _delay(self, tried: int) -> float:
        longest: float = min(MOST_SECONDS, FIRST_SECONDS * 2 ** min(tried, 10))
        return longest * self._dice.uniform(0.6, 1)

    # What is due

    def next_moment(self) -> float | None:
        """Return when `take_what_is_due` must be called next."""
        outage = self.outage
        if outage is None:
            return None
        deadline = outage.since + self._most_seconds
        if outage.trying is not None:
            return min(deadline, self._end_of_the_try(outage))
        return min(deadline, outage.next_try or deadline)

    def _end_of_the_try(self, outage: Outage) -> float:
        """A try that neither fails nor succeeds must not hold up the next for ever."""
        return outage.trying_since + LONGEST_RETRY_AFTER + MOST_SECONDS

    def take_what_is_due(self, now: float) -> Due:
        outage = self.outage
        if outage is None:
            return ""
        if now >= outage.since + self._most_seconds:
            self.give_up()
            return "too long"
        if outage.trying is not None and now >= self._end_of_the_try(outage):
            self._back_off(outage, now)
        if outage.trying is not None or not outage.next_try or now < outage.next_try:
            return ""
        outage.trying_since = now
        spare = [agent for agent, tries_left in outage.held.items() if tries_left > 1]
        if outage.is_fatal or not spare:
            outage.trying = OTHER
            return "try"
        outage.trying = max(spare, key=lambda agent: (agent == PARENT, outage.held[agent]))
        del outage.held[outage.trying]
        return ""
