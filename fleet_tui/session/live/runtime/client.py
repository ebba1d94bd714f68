"""Starts the runtime or connects to one elsewhere, checks its version, and cleans up after it."""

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
from fleet_tui.core.secrets import Secrets
from fleet_tui.core.text import one_line, version_numbers
from fleet_tui.session import leftovers
from fleet_tui.session.listing import Listing
from fleet_tui.session.options import Options, provider
from fleet_tui.session.runtime import RUNTIME_VERSION, Program

START_SECONDS = 60
STOP_SECONDS = 8
_EXEC_IN_NEW_SESSION = "import os, sys; os.setsid(); os.execv(sys.argv[1], sys.argv[2:])"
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


def cause_of(error: Exception) -> str:
    """Return what the runtime gives as the cause. Secrets are masked now, because a shortened one cannot be found."""
    cause = str(error).rpartition("failed with message: ")[2] or type(error).__name__
    return Secrets(os.environ).mask(cause)


@contextlib.contextmanager
def failing_as(kind: type[Failure], what: str) -> Iterator[None]:
    """Turn any error into a failure of this kind, which begins with `what`. The SDK raises many private types."""
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        cause = cause_of(error)
        if "AUTHENTICATION_FAILED" in cause:
            raise kind("The runtime refused the connection. Set COPILOT_CONNECTION_TOKEN to its token.") from error
        if "Unhandled method" in cause or "protocol version" in cause.lower():
            raise kind(
                f"{what}: this runtime does not fit fleet-tui, which needs version {RUNTIME_VERSION}. "
                f"Without --runtime, COPILOT_CLI_PATH and --connect, it fetches that one.\n{one_line(cause, 400)}"
            ) from error
        raise kind(f"{what}: {one_line(cause, 400)}") from error


def connected(options: Options, program: Program | None) -> contextlib.AbstractAsyncContextManager[CopilotClient]:
    """Start this program as the runtime for an `async with` block. With no program, connect to `options.connect`."""
    if program is None:
        return _remote_runtime(options)
    return _local_runtime(options, program)


@contextlib.asynccontextmanager
async def _remote_runtime(options: Options) -> AsyncIterator[CopilotClient]:
    no_answer = f"No runtime answers at {options.connect}"
    token = options.env.get("COPILOT_CONNECTION_TOKEN") or None
    with failing_as(RuntimeFault, no_answer):
        client = CopilotClient(connection=RuntimeConnection.for_uri(options.connect, connection_token=token))
    async with _started(client, no_answer):
        yield client


@contextlib.asynccontextmanager
async def _local_runtime(options: Options, program: Program) -> AsyncIterator[CopilotClient]:
    """Start the runtime. Afterwards, end the commands that it has left running."""
    no_start = "The runtime did not start"
    mark = uuid.uuid4().hex
    with failing_as(RuntimeFault, no_start):
        client = _local_client(options, program, mark)
    with leftovers.in_case_of_death("mark", mark):
        if leftovers.MARK_IS_READABLE:
            try:
                async with _started(client, no_start):
                    yield client
            finally:
                leftovers.end_marked(mark)
        else:
            family = leftovers.Family()
            try:
                async with _started(client, no_start):
                    with _watching(family):
                        yield client
            finally:
                family.end()


@contextlib.asynccontextmanager
async def _started(client: CopilotClient, on_failure: str) -> AsyncIterator[None]:
    try:
        with failing_as(RuntimeFault, on_failure), anyio.fail_after(START_SECONDS):
            await client.start()
        yield
    finally:
        with anyio.move_on_after(STOP_SECONDS, shield=True), contextlib.suppress(Exception):
            await client.stop()  # This raises if the runtime has died.


@contextlib.contextmanager
def _watching(family: leftovers.Family) -> Iterator[None]:
    """Note the runtime's descendants now and then, on a system where their mark cannot be read."""

    async def keep_looking() -> None:
        while True:
            await anyio.sleep(leftovers.LOOK_SECONDS)
            family.look()

    family.adopt_new_children()
    looking = asyncio.create_task(keep_looking())
    try:
        yield
    finally:
        looking.cancel()
        family.look()


def _local_client(options: Options, program: Program, mark: str) -> CopilotClient:
    # COPILOT_ALLOW_ALL would approve and trust behind the user's back; only a key or a flag may.
    env = {name: value for name, value in options.env.items() if name != "COPILOT_ALLOW_ALL"}
    if not provider(env) and env.get("COPILOT_OFFLINE") == "true":
        raise RuntimeFault(f"{NO_MODEL} (COPILOT_OFFLINE is set, which rules out signing in.)")
    env[leftovers.MARK] = mark
    if os.name == "posix":
        arguments = ["-ISc", _EXEC_IN_NEW_SESSION, str(program.host), str(program.named)]
        connection = RuntimeConnection.for_stdio(path=sys.executable, args=arguments)
    else:
        connection = RuntimeConnection.for_stdio(path=str(program.host))
    return CopilotClient(connection=connection, env=env, working_directory=options.cwd or None)


async def remote_listings(options: Options) -> list[Listing]:
    """Return the sessions of the runtime at `options.connect`, the latest first."""
    async with connected(options, None) as client:
        with failing_as(RuntimeFault, "The sessions could not be listed"):
            sessions = await client.list_sessions()
    listings = []
    for session in sessions:
        cwd = session.context.working_directory if session.context else ""
        listings.append(Listing(session.session_id, session.summary or "", cwd, session.modified_time.timestamp()))
    return sorted(listings, key=lambda listing: listing.changed, reverse=True)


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
