"""Has a todo reviewed, and keeps the record of it."""

import secrets
from collections.abc import Callable

import anyio

from fleet_tui.core import notes, review_request
from fleet_tui.core.errors import Failure
from fleet_tui.core.facts import facts
from fleet_tui.core.reviews import ReviewResult
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import one_line
from fleet_tui.core.verification.effects import StartJob
from fleet_tui.core.verification.inputs import JobEnded, Outcome
from fleet_tui.session.changes import patches
from fleet_tui.session.live.recording import Recording
from fleet_tui.session.live.runtime.connection import Connection
from fleet_tui.session.live.runtime.reviewer import Reviewer
from fleet_tui.session.threads import off_the_loop

_OUTCOMES: dict[bool | None, Outcome] = {True: "passed", False: "failed", None: "no verdict"}


class ReviewSteps:
    def __init__(self, connection: Connection, recording: Recording) -> None:
        self._connection = connection
        self._recording = recording
        self._run = connection.run

    async def run(self, start: StartJob, is_stopped: Callable[[], bool]) -> JobEnded:
        """An approval is about the todo's own changes, so it is not paid for again while those stay the same."""
        run = self._run
        todo = start.job.todos[0]
        await self._recording.close_windows()
        if is_stopped() or todo not in run.plan.todos:
            return JobEnded(start.job.number, "no verdict", ReviewResult(None, "It was stopped."))
        if review_request.is_approved_as_it_is(run, todo):
            return JobEnded(start.job.number, "passed", run.checks[todo].review.result)
        work = review_request.digest_of(run, todo)
        agent = facts(run).last_worker_of(todo) if start.agent is None else start.agent
        mark = secrets.token_hex(6)
        call = f"fleet-review-{mark}"
        request = await self._request(todo, mark)
        began = notes.ReviewBegan(call, todo, agent, work)
        await self._connection.record(began)
        result = await self._until_stopped(began, request, is_stopped)
        await self._connection.record(notes.ReviewEnded(call, todo, agent, *result))
        return JobEnded(start.job.number, _OUTCOMES[result.approved], result)

    async def _request(self, todo: str, mark: str) -> str:
        run = self._run
        numbers = review_request.edits_to_show(run, todo)
        try:
            diff = await off_the_loop(lambda: patches.to_read(self._recording.store, run.history, numbers))
        except Failure:
            diff = None
        if todo not in run.plan.todos:
            return ""
        return Secrets(self._connection.options.env).mask_known(review_request.request_for(run, todo, diff, mark))

    async def _until_stopped(
        self, began: notes.ReviewBegan, request: str, is_stopped: Callable[[], bool]
    ) -> ReviewResult:
        async def stop_when_asked() -> None:
            await self._connection.wait_until(is_stopped)
            tasks.cancel_scope.cancel()

        result = ReviewResult(None, "It was stopped.")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(stop_when_asked)
            if request:
                result = await self._review(began, request)
            tasks.cancel_scope.cancel()
        return result

    async def _review(self, began: notes.ReviewBegan, request: str) -> ReviewResult:
        if reason := await self._may_go_on():
            return ReviewResult(None, reason)
        model = self._run.team.review_model or self._run.current_model
        try:
            return await Reviewer(self._connection, began, self._may_go_on).review(request, model)
        except Exception as error:  # Whatever went wrong, the todo has not been approved.
            cause = Secrets(self._connection.options.env).mask(str(error) or type(error).__name__)
            return ReviewResult(None, f"It could not be run: {one_line(cause, 300)}")

    async def _may_go_on(self) -> str:
        """Wait while the run is paused or asks for more tokens. Return why no more may be spent, or nothing."""
        run = self._run
        await self._connection.wait_until(lambda: run.halt or not (run.pause or facts(run).is_out_of_tokens))
        if facts(run).is_out_of_tokens:
            return "The run's tokens are used up."
        if run.max_credits and (facts(run).credits or 0) >= run.max_credits:
            return "The run's credits are used up."
        return ""
