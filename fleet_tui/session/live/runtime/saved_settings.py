"""Reads what the user and the repository have set for Copilot CLI. A session of the SDK has to be told most of it."""

from pathlib import Path
from typing import Any

from copilot import CopilotClient

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import decoded, listing, one_line
from fleet_tui.session.folder.files import sessions_home
from fleet_tui.session.options import Options
from fleet_tui.session.paths import repository_root

Saved = dict[str, Any]
RESTRICTIONS = ("sandbox", "deniedUrls", "disabledSkills", "disabledMcpServers", "disableAllHooks", "disabledHooks")
MOST_BYTES = 1 << 20
_REPOSITORY_FILES = (".github/copilot/settings.json", ".github/copilot/settings.local.json")
_REPOSITORY_RESTRICTIONS = ("deniedUrls", "disabledSkills", "disabledMcpServers")
_REPOSITORY_CHOICES = {"model": str, "effortLevel": str, "contextTier": str, "includeCoAuthoredBy": bool}
_WITHOUT_EFFECT = ("planModel", "planEffortLevel", "planContextTier", "modelProviderId", "autoTier", "keepAlive")


async def read(client: CopilotClient, options: Options, cwd: str, *, trusted: bool) -> Saved:
    """Return the settings that differ from the defaults.

    A repository can always add restrictions, but it can make choices, such as the model, only if it is trusted.
    """
    users_settings = (await client.rpc.user.settings.get()).settings
    saved = {name: setting.value for name, setting in users_settings.items() if not setting.is_default}
    if options.connect:
        return saved
    _refuse_lost_restrictions(sessions_home(options.env).parent / "settings.json", saved)
    root = repository_root(Path(cwd))
    for name in _REPOSITORY_FILES:
        path = root / name
        in_repository = _read_file(path)
        _add_restrictions(saved, in_repository, path)
        if trusted:
            _take_choices(saved, in_repository)
    return saved


def _read_file(path: Path) -> Saved:
    """Return a file's settings. A file that cannot be read stops the run, because it may hold a restriction."""
    if not path.is_file():
        return {}
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ValueError("it is larger than 1 MB")
        import json5  # Copilot allows comments and trailing commas.

        text = decoded(path.read_bytes(), str(path))
        content = json5.loads(text) if text.strip() else {}
        if not isinstance(content, dict):
            raise ValueError("it holds no object")
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"Copilot's settings in {path} cannot be read: {one_line(str(error), 200)}") from error
    return content


def _refuse_lost_restrictions(path: Path, accepted: Saved) -> None:
    """Raise if the runtime has dropped a restriction of this file. One bad value makes it ignore the whole file."""
    written = _read_file(path)
    lost = [name for name in RESTRICTIONS if written.get(name) and name not in accepted]
    if lost:
        raise BadInput(
            f"The runtime does not accept {path}, so {listing(lost)} would not apply. "
            "Look there for a value of the wrong type, and save it as UTF-8."
        )


def _add_restrictions(saved: Saved, in_repository: Saved, path: Path) -> None:
    for name in _REPOSITORY_RESTRICTIONS:
        added = in_repository.get(name)
        if not added:
            continue
        if not isinstance(added, list) or not all(isinstance(item, str) for item in added):
            raise BadInput(f"{name} in {path} must be a list of strings.")
        saved[name] = saved.get(name, []) + added


def _take_choices(saved: Saved, in_repository: Saved) -> None:
    for name, expected_type in _REPOSITORY_CHOICES.items():
        if isinstance(in_repository.get(name), expected_type):
            saved[name] = in_repository[name]


def is_sandboxed(saved: Saved) -> bool:
    return bool(saved.get("sandbox", {}).get("enabled"))


async def warnings(client: CopilotClient, saved: Saved) -> list[str]:
    """Return a sentence for the settings that have no effect here, and one for a sandbox that cannot work."""
    sentences = []
    ignored = [name for name in _WITHOUT_EFFECT if name in saved]
    if saved.get("defaultPermissionMode") == "assisted":
        ignored.append('defaultPermissionMode "assisted"')
    if ignored:
        sentences.append(f"These settings of Copilot CLI have no effect here: {listing(ignored, 10)}.")
    if is_sandboxed(saved):
        host = await client.rpc.sandbox.get_host_support()
        if not host.supported:
            reason = one_line(host.reason or "", 300)
            sentences.append(f"Copilot's sandbox cannot work here, so every command will fail: {reason}")
    return sentences
