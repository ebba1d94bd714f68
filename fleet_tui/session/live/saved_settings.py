"""What the user and the repository have set for Copilot CLI. A session of the SDK has to be told most of it."""

from pathlib import Path
from typing import Any

from copilot import CopilotClient

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import decoded, listing, one_line
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.options import Options

Saved = dict[str, Any]
RESTRICTIONS = ("sandbox", "deniedUrls", "disabledSkills", "disabledMcpServers", "disableAllHooks", "disabledHooks")
_REPOSITORY_ADDS = ("deniedUrls", "disabledSkills", "disabledMcpServers")
_REPOSITORY_CHOOSES = {"model": str, "effortLevel": str, "contextTier": str, "includeCoAuthoredBy": bool}
_NOT_HONOURED = ("planModel", "planEffortLevel", "planContextTier", "modelProviderId", "autoTier", "keepAlive")
MOST_BYTES = 1 << 20


def _parsed(path: Path) -> Saved:
    """It may hold a restriction, so one that cannot be read stops the run."""
    if not path.is_file():
        return {}
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError("it is larger than 1 MB")
        import json5  # Copilot allows comments and trailing commas

        text = decoded(path.read_bytes(), str(path))
        found = json5.loads(text) if text.strip() else {}
        if not isinstance(found, dict):
            raise ValueError("it holds no object")
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"Copilot's settings in {path} cannot be read: {one_line(str(error), 200)}") from error
    return found


async def read(client: CopilotClient, options: Options, cwd: str, *, trusted: bool) -> Saved:
    """Only what differs from the defaults. A repository can always restrict, but choose a model only if trusted."""
    saved = {
        name: one.value for name, one in (await client.rpc.user.settings.get()).settings.items() if not one.is_default
    }
    if options.connect:
        return saved
    own = sessions_home(options.env).parent / "settings.json"
    written = _parsed(own)
    if lost := [name for name in RESTRICTIONS if written.get(name) and name not in saved]:
        raise BadInput(
            f"The runtime does not accept {own}, so {listing(lost)} would not apply. "
            "Look there for a value of the wrong type, and save it as UTF-8."
        )
    line = [Path(cwd), *Path(cwd).parents]
    root = next((folder for folder in line if (folder / ".git").exists()), line[0])
    for path in (root / ".github/copilot" / name for name in ("settings.json", "settings.local.json")):
        found = _parsed(path)
        for name in filter(found.get, _REPOSITORY_ADDS):
            if not (isinstance(found[name], list) and all(isinstance(one, str) for one in found[name])):
                raise BadInput(f"{name} in {path} must be a list of strings.")
            saved[name] = saved.get(name, []) + found[name]
        saved |= {
            name: found[name]
            for name, kind in _REPOSITORY_CHOOSES.items()
            if trusted and isinstance(found.get(name), kind)
        }
    return saved


def is_sandboxed(saved: Saved) -> bool:
    return bool(saved.get("sandbox", {}).get("enabled"))


async def warnings(client: CopilotClient, saved: Saved) -> list[str]:
    ignored = [name for name in _NOT_HONOURED if name in saved]
    ignored += ['defaultPermissionMode "assisted"'] * (saved.get("defaultPermissionMode") == "assisted")
    found = [f"These settings of Copilot CLI have no effect here: {listing(ignored, 10)}."] * bool(ignored)
    if is_sandboxed(saved) and not (host := await client.rpc.sandbox.get_host_support()).supported:
        found.append(
            f"Copilot's sandbox cannot work here, so every command will fail: {one_line(host.reason or '', 300)}"
        )
    return found
