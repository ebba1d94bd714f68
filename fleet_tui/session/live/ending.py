"""What follows the work: the wait for commands in the background, the checks, the diff and the branch."""

import contextlib
import time
from collections.abc import Iterator, Sequence

import anyio

from fleet_tui.core import notes, updates
from fleet_tui.core.agents import Background
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.shell import purpose
from fleet_tui.core.text import one_line
from fleet_tui.session.live.last_checks import LastChecks
from fleet_tui.session.live.policies.policy import Means, Policy
from fleet_tui.session.live.runtime import lookups, shell
from fleet_tui.session.live.runtime.client import failing_as
from fleet_tui.session.live.shipping import Shipping

TESTS_SECONDS = 120
OTHER_SECONDS = 20
LOOK_SECONDS = 0.5
KEPT_OUTPUT = 4000


class Ending:
    def __init__(self, means: Means, last_checks: LastChecks, shipping: Shipping, policies: Sequence[Policy]) -> None:
        self._connection = means.connection
        self._run = means.connection.run
        self._options = means.connection.options
        self._recording = means.recording
        self._supervisor = means.supervisor
        self._mail = means.mail
        self._is_held_off = False
        self._last_checks = last_checks
        self._shipping = shipping
        self._policies = policies
        self._finished_on: int | None = None
        """The run was last finished on this version of the files. It is None if the work was not whole then."""
        self._reconsidered_at: float | None = None
        """This was the latest turn when the user acted on a todo. With no later one, only that made an ending due."""

    def ask_for_another(self) -> None:
        """What was checked or committed at the end may no longer be what the files hold."""
        self._reconsidered_at = None
        self._connection.emit(updates.EndDue(True))

    @contextlib.contextmanager
    def reconsidering(self) -> Iterator[None]:
        """The user acts on a todo. If the run had ended, and this makes its work whole, it is finished once more."""
        run = self._run
        had_ended = facts(run).phase == "ended"
        latest_turn = self._latest_turn
        yield
        if had_ended and run.carrying_out and not run.joined:
            self._reconsidered_at = latest_turn
            self._connection.emit(updates.EndDue(True))

    @contextlib.contextmanager
    def held_off(self) -> Iterator[None]:
        """Agents are stopped only to be started again, so the run does not end in between."""
        self._is_held_off = True
        try:
            yield
        finally:
            self._is_held_off = False
            self._connection.notify()

    def take_up_a_resumed_run(self) -> None:
        """Have the run finished if an earlier process did not get that far, or the flags ask for more now."""
        run = self._run
        options = self._options
        lacks_check = options.check and ("check" in options.given or not run.current_verdict_of_check)
        lacks_branch = options.commit and ("commit" in options.given or not run.branch_is_current)
        has_more_to_do = bool(lacks_check or lacks_branch) and facts(run).outcome == "complete"
        was_cut_off = any(check.state == "cut off" for check in run.checks.values())
        if has_more_to_do or was_cut_off or any(map(run.missed_the_final_round, run.plan.todos)):
            self.ask_for_another()
        elif self._is_whole:
            self._finished_on = run.files.version

    async def watch(self) -> None:
        connection = self._connection
        while True:
            await connection.wait_until(self._is_due)
            await self._supervisor.caught_up()  # A verdict is recorded before the status that follows from it.
            if not self._is_due():
                continue
            is_reconsidered = self._reconsidered_at == self._latest_turn
            self._reconsidered_at = None
            is_needed = self._run.carrying_out
            if is_reconsidered:
                is_needed = self._is_whole and self._finished_on != self._run.files.version
            connection.emit(updates.EndDue(False), updates.FinishingChanged(is_needed))
            if is_needed:
                self._last_checks.stopped = False
                await self._finish(is_taken_up=is_reconsidered or self._run.resumed)
                await connection.caught_up()
                connection.emit(updates.FinishingChanged(False, time.time()))

    def _is_due(self) -> bool:
        has_a_message_to_hand_over = any(unread.receipt is None for unread in self._run.parent.unread.values())
        if facts(self._run).phase != "finishing" or self._connection.unfolded or has_a_message_to_hand_over:
            return False
        will_go_on = self._mail.will_wake_the_parent or any(policy.keeps_the_run_going for policy in self._policies)
        return not (will_go_on or self._is_held_off)

    @property
    def _latest_turn(self) -> float:
        return max(agent.turn_started for agent in self._run.agents)

    @property
    def _is_whole(self) -> bool:
        """Say whether every todo is done or dropped, and no verdict speaks against that."""
        run = self._run
        if not run.plan.todos or run.has_todos_left or facts(run).cut_off:
            return False
        return not any(run.check_state(todo) in ("cut off", "regressed") for todo in run.plan.todos)

    async def _finish(self, *, is_taken_up: bool) -> None:
        """A run that was stopped is left as it is, until the user takes it up again."""
        run = self._run
        is_conversing = run.stage == "interactive" and run.has_todos_left
        was_stopped = run.aborted and not run.halt_reason
        was_cut_short = was_stopped and not is_taken_up
        if not (was_cut_short or is_conversing):
            with self._noting("A command in the background could not be read"):
                await self._await_background()
            self._connection.emit(updates.BackgroundAwaited(0))
            await self._last_checks.of_todos()
        stays_stopped = was_stopped and not (is_taken_up and self._is_whole)
        is_unfinished = stays_stopped or is_conversing or (run.resumed and run.has_todos_left)
        if self._options.check and not run.parent.error:
            if not is_unfinished:
                with self._noting("The check could not be run"):
                    await self._last_checks.of_the_run()
            elif self._is_whole:
                with self._noting("The check could not be recorded"):
                    await self._last_checks.skip_that_of_the_run()
        for policy in self._policies:
            await policy.at_the_end()
        with self._noting("The run's diff could not be read"):
            await self._read_diff()
        if self._options.commit and not is_unfinished:
            with self._noting("The branch could not be made"):
                await self._shipping.make_as_flagged()
        self._finished_on = None
        if self._is_whole and not (is_unfinished or self._last_checks.stopped):
            self._finished_on = run.files.version

    @contextlib.contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        try:
            with failing_as(Failure, what):
                yield
        except Failure as failure:
            self._connection.emit(updates.Noted(str(failure)))

    async def _read_diff(self) -> None:
        run = self._run
        await self._recording.look_at_all()
        if run.history.scope == "all":
            return
        await lookups.read_changes(self._connection)
        if run.changes:
            lines = [f"{one_line(change.path)} +{change.added} -{change.removed}" for change in run.changes]
            await self._connection.log(notes.CHANGES_TOPIC, "\n".join(lines))

    async def _await_background(self) -> None:
        """The runtime tells nobody how a command ended whose worker had finished, so it is asked."""
        now = time.time()
        deadlines = {name: now + _patience(command) for name, command in self._run.background.items()}
        outputs = dict.fromkeys(deadlines, "")
        while deadlines and self._run.settled:
            for name, deadline in list(deadlines.items()):
                reading = await shell.read(self._connection, name, seconds=0)
                outputs[name] = (outputs[name] + reading.output)[-KEPT_OUTPUT:]
                if not reading.is_running or self._last_checks.stopped or time.time() >= deadline:
                    del deadlines[name]
                    output = Secrets(self._options.env).mask(outputs[name])
                    await self._connection.record(notes.BackgroundEnded(name, reading.exit_code, output))
            if deadlines:
                self._connection.emit(updates.BackgroundAwaited(max(deadlines.values())))
                await anyio.sleep(LOOK_SECONDS)


def _patience(command: Background) -> float:
    if command.on_purpose:
        return 0
    return TESTS_SECONDS if purpose(command.command).verifications else OTHER_SECONDS
