"""`fleet-tui doctor`"""

import os
import platform
import shutil
import sys
from argparse import Namespace
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import anyio
from rich.console import Console

from fleet_tui import __version__
from fleet_tui.commands import live, settings
from fleet_tui.commands.console import say
from fleet_tui.core.errors import Failure, RuntimeFault
from fleet_tui.core.text import clean
from fleet_tui.session import runtime
from fleet_tui.session.background.wire import NOT_ON_WINDOWS
from fleet_tui.session.live.runtime import saved_settings, setup, sign_in
from fleet_tui.session.live.runtime.client import CopilotClient, check_version, connected, failing_as
from fleet_tui.session.live.runtime.trust import bare_session, holds_without_asking
from fleet_tui.session.options import Options, plugin_folder, provider
from fleet_tui.ui.themes import theme_named

CONNECT_SECONDS = 5
DEFAULT_PORTS = {"http": 80, "https": 443}
LIMITS = {
    "darwin": "If its background process is killed outright, the workers' commands are left running.",
    "win32": f"{NOT_ON_WINDOWS} If fleet-tui is killed outright, the workers' commands are left running.",
}


def _line(mark: str, topic: str, text: object) -> None:
    indented = clean(str(text)).replace("\n", "\n" + " " * 16)
    say(f"{mark:<6}{topic:<10}{indented}")


def main(arguments: Namespace) -> int:
    sdk = version("github-copilot-sdk")
    _line("ok", "versions", f"fleet-tui {__version__}, Copilot SDK {sdk}, Python {platform.python_version()}")
    if limits := LIMITS.get(sys.platform):
        _line("note", "system", f"fleet-tui has not been tried here. {limits}")
    _check_terminal()
    config_code = 0
    chosen = settings.Settings(model=arguments.model or os.environ.get("COPILOT_MODEL", ""))
    try:
        chosen = settings.load(arguments)
        _check_config(chosen)
    except Failure as failure:
        _line("FAIL", "config", failure)
        config_code = failure.exit_code
    runtime_code = anyio.run(_check_runtime, live.runtime_options(arguments, chosen, os.environ))
    return runtime_code or config_code


def _check_terminal() -> None:
    if not sys.stdout.isatty():
        _line("note", "terminal", "none here; the screens need one, and --plain does not")
        return
    width, height = shutil.get_terminal_size()
    encoding = sys.stdout.encoding
    fixes = []
    if width < 80 or height < 24:
        fixes.append("make it at least 80x24")
    if not encoding.lower().startswith("utf"):
        fixes.append("set a UTF-8 locale, or the screens are drawn in ASCII")
    found = f"{width}x{height}, {encoding}, colours: {Console().color_system or 'none'}"
    _line("note" if fixes else "ok", "terminal", "; ".join([found, *fixes]))


def _check_config(chosen: settings.Settings) -> None:
    theme_named(chosen.look.theme or "dark")
    for folder in chosen.plugin_dirs:
        plugin_folder(Path(folder))
    path = settings.config_path()
    _line("ok", "config", path if path.exists() else f"none; it would be {path}")


async def _check_runtime(options: Options) -> int:
    """Check the runtime, Copilot's settings and the model in turn, and return the exit code."""
    topic = "runtime"
    try:
        program = None if options.connect else await _obtain_runtime(options)
        async with connected(options, program) as client:
            found = await check_version(client, options)
            _line("ok", topic, f"{found} at {program.host if program else options.connect}")
            if found != runtime.RUNTIME_VERSION:
                fix = "leave out --runtime and COPILOT_CLI_PATH to use it"
                _line("note", topic, f"the tested version is {runtime.RUNTIME_VERSION}; {fix}")
            topic = "settings"
            model = await _check_settings(client, options)
            topic = "model"
            access = await sign_in.check_access(client, options, model)
            if not model and access.offers is not None:
                await _check_default_model(client, options, access)
        own_provider = provider(options.env)
        if own_provider and not options.connect:
            await _check_provider(own_provider["base_url"])
        _line("ok", topic, f"{model or 'the default'}, paid by {access.name}")
    except Failure as failure:
        if "No model" in str(failure):
            topic = "model"
        _line("FAIL", topic, failure)
        return failure.exit_code
    return 0


async def _obtain_runtime(options: Options) -> runtime.Program:
    has_announced = False

    def announce_once(progress: str) -> None:
        nonlocal has_announced
        if not has_announced:
            has_announced = True
            _line("note", "runtime", progress.partition("…")[0])

    return await runtime.obtain(options.runtime, options.env, announce_once)


async def _check_settings(client: CopilotClient, options: Options) -> str:
    """Say what Copilot's own settings allow and restrict here, and return the model."""
    with failing_as(RuntimeFault, "Copilot's settings could not be read"):
        cwd = "" if options.connect else str(Path.cwd())
        is_trusted = not options.connect and await holds_without_asking(client, cwd)
        saved = await saved_settings.read(client, options, cwd, trusted=is_trusted)
        async with bare_session(client) as probe:
            rights = await setup.rights(probe, options, saved, cwd)
        findings = [f"allowed without asking: {', '.join(rights.saved) or 'nothing'}"]
        if rights.sandboxed:
            findings.append("commands run in the sandbox")
        if saved.get("deniedUrls"):
            findings.append(f"denied: {', '.join(saved['deniedUrls'])}")
        _line("ok", "settings", "; ".join(findings))
        for warning in await saved_settings.warnings(client, saved):
            _line("note", "settings", warning)
    return str(options.model or saved.get("model", ""))


async def _check_default_model(client: CopilotClient, options: Options, access: sign_in.Access) -> None:
    with failing_as(RuntimeFault, "The default model could not be read"):
        async with bare_session(client) as probe:
            await sign_in.check_session(client, probe, options, access)


async def _check_provider(url: str) -> None:
    """Check only that something listens there, because a real call would cost money."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in DEFAULT_PORTS or not parts.hostname:
            raise ValueError("it must start with http:// or https://")
        with anyio.fail_after(CONNECT_SECONDS):
            connection = await anyio.connect_tcp(parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme])
            await connection.aclose()
    except (OSError, ValueError) as error:
        cause = str(error) or "no answer"  # a timeout has no text
        raise RuntimeFault(
            f"Nothing answers at {sign_in.without_secrets(url)} ({cause}). "
            "Start the provider, or fix COPILOT_PROVIDER_BASE_URL."
        ) from error
