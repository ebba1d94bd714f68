"""A session on the real runtime, with no screen."""

import contextlib

import anyio

from fleet_tui.core import commands
from fleet_tui.core.facts import facts
from fleet_tui.session.session import Session
from tests.support.driver import ignore_the_sdks_own_slips, until
from tests.support.wire import through_json


@contextlib.asynccontextmanager
async def serving(source):
    session = Session(source)
    ignore_the_sdks_own_slips()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(session.serve)
        yield session
        tasks.cancel_scope.cancel()


async def approve(session, action="autopilot_fleet", **choices):
    await session.ask(through_json(commands.Send("Ship it")))
    await until(lambda: session.run.approval)
    await session.ask(through_json(commands.Approve(action, **choices)))


async def ended(session):
    await until(lambda: facts(session.run).ended, lambda: facts(session.run).headline)


async def reach(session, headline):
    """Wait until the run's headline has these words."""
    await until(lambda: headline in facts(session.run).headline, lambda: facts(session.run).headline)


async def carry_out(session):
    await approve(session)
    await ended(session)


async def next_request(session):
    """Return the oldest request that waits, or None once the run has ended."""
    await until(lambda: session.run.requests or facts(session.run).ended)
    return next(iter(session.run.requests.values()), None)
