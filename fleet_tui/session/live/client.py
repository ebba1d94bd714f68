"""The runtime's process, or the connection to one elsewhere: started, asked who is signed in, and left clean."""

import asyncio
import contextlib
import importlib
import logging
import os
import sys
import uuid
from collections.abc import AsyncIterator, Iterator
from datetime import datetime

import anyio
from copilot import CopilotClient as CopilotClient
from copilot import RuntimeConnection

from fleet_tui.core.account import SIGN_IN
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.text import one_line, version_numbers
from fleet_tui.session import leftovers
from fleet_tui.session.listing import Listing
from fleet_tui.session.options import Options, provider
from fleet_tui.session.runtime import RUNTIME_VERSION, Program

START_SECONDS = 60
STOP_SECONDS = 8
_OWN_SESSION = "import os, sys; os.setsid(); os.execv(sys.argv[1], sys.argv[2:])"
"""Ctrl+C and a closing terminal signal the whole process group. The runtime must outlive them to shut down cleanly."""
NO_MODEL = (
    "No model can be reached: you are not signed in to GitHub, and no provider is set.\n"
    f"{SIGN_IN} "
    "For a provider of your own, set COPILOT_PROVIDER_BASE_URL and COPILOT_MODEL. "
    "`fleet-tui demo` needs neither."
)

# With no handler, the SDK's own complaints would be printed over the screen.
logging.getLogger("copilot").addHandler(logging.NullHandler())

# The SDK has dateutil guess the form of each timestamp, which takes a fifth of a busy fleet's time. All are ISO 8601.
for _module in "copilot.client", "copilot.generated.session_events":
    vars(importlib.import_module(_module))["from_datetime"] = datetime.fromisoformat


@contextlib.contextmanager
def failing_as(kind: type[Failure], what: str) -> Iterator[None]:
    """The SDK raises many types, most of them private. Each becomes a sentence."""
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        cause = str(error).rpartition("failed with message: ")[2] or type(error).__name__
        if "AUTHENTICATION_FAILED" in cause:
            raise kind("The runtime refused the connection. Set COPILOT_CONNECTION_TOKEN to its token.") from error
        if "Unhandled method" in cause or "protocol version" in cause.lower():
            raise kind(
                f"{what}: this runtime does not fit fleet-tui, which needs version {RUNTIME_VERSION}. "
                f"Without --runtime, COPILOT_CLI_PATH and --connect, it fetches that one.\n{one_line(cause, 400)}"
            ) from error
        raise kind(f"{what}: {one_line(cause, 400)}") from error


@contextlib.asynccontextmanager
async def connected(options: Options, program: Program | None) -> AsyncIterator[CopilotClient]:
    mark = uuid.uuid4().hex
    unreachable = f"No runtime answers at {options.connect}" if program is None else "The runtime did not start"
    with failing_as(RuntimeFault, unreachable):
        client = _remote(options) if program is None else _local(options, program, mark)
    with contextlib.nullcontext() if program is None else leftovers.in_case_of_death("mark", mark):
        family, watching = None if program is None or leftovers.MARK_IS_READABLE else leftovers.Family(), None
        try:
            with failing_as(RuntimeFault, unreachable), anyio.fail_after(START_SECONDS):
                await client.start()
            if family:
                family.adopt_new_children()
                watching = asyncio.create_task(_watch(family))
            yield client
        finally:
            if family and watching:
                watching.cancel()
                family.look()
            with anyio.move_on_after(STOP_SECONDS, shield=True), contextlib.suppress(Exception):
                await client.stop()  # raises if the runtime has died
            if family:
                family.end()
            elif program is not None:
                leftovers.end_marked(mark)


async def _watch(family: leftovers.Family) -> None:
    while True:
        await anyio.sleep(leftovers.LOOK_SECONDS)
        family.look()


def _remote(options: Options) -> CopilotClient:
    token = options.env.get("COPILOT_CONNECTION_TOKEN") or None
    return CopilotClient(connection=RuntimeConnection.for_uri(options.connect, connection_token=token))


def _local(options: Options, program: Program, mark: str) -> CopilotClient:
    # COPILOT_ALLOW_ALL would approve and trust behind the user's back; only a key or a flag may.
    env = {name: value for name, value in options.env.items() if name != "COPILOT_ALLOW_ALL"}
    if not provider(env) and env.get("COPILOT_OFFLINE") == "true":
        raise RuntimeFault(f"{NO_MODEL} (COPILOT_OFFLINE is set, which rules out signing in.)")
    if os.name == "posix":
        shim = ["-ISc", _OWN_SESSION, str(program.host), str(program.named)]
        connection = RuntimeConnection.for_stdio(path=sys.executable, args=shim)
    else:
        connection = RuntimeConnection.for_stdio(path=str(program.host))
    return CopilotClient(
        connection=connection, env={**env, leftovers.MARK: mark}, working_directory=options.cwd or None
    )


async def remote_listings(options: Options) -> list[Listing]:
    async with connected(options, None) as client:
        with failing_as(RuntimeFault, "The sessions could not be listed"):
            sessions = await client.list_sessions()
    found = (
        Listing(
            one.session_id,
            one.summary or "",
            one.context.working_directory if one.context else "",
            one.modified_time.timestamp(),
        )
        for one in sessions
    )
    return sorted(found, key=lambda one: -one.changed)


async def check_version(client: CopilotClient, options: Options) -> str:
    """Return the runtime's version, and refuse one that is older than the tested one.

    Older ones lack calls that a session needs, or take the approval of a fleet and then start no worker.
    """
    with failing_as(RuntimeFault, "The runtime did not answer"):
        version = one_line((await client.get_status()).version, 40)
    if version_numbers(version) < version_numbers(RUNTIME_VERSION):
        raise RuntimeFault(
            f"The runtime is version {version}, which is too old to run a fleet: fleet-tui needs {RUNTIME_VERSION}. "
            + how_to_get_the_runtime(options)
        )
    return version


def how_to_get_the_runtime(options: Options) -> str:
    if options.connect:
        return f"On its machine, install that with `npm install -g @github/copilot@{RUNTIME_VERSION}`."
    return "Leave out --runtime and COPILOT_CLI_PATH, and fleet-tui fetches that version by itself."
