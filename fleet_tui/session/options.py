"""What a live session is started with."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fleet_tui.core.errors import BadInput
from fleet_tui.core.secrets import Secrets, headers
from fleet_tui.core.tasks.items import TaskFile

CHECK_RETRIES = 2
CHECK_JOBS = 4
WAIT_MINUTES = 720
PLAIN_WAIT_MINUTES = 10
_RULE = re.compile(r"([^\s(),]+)(?:\((.*)\))?", re.DOTALL)
_BETWEEN_RULES = re.compile(r",(?![^(]*\))")
_MANIFESTS = ("plugin.json", ".plugin/plugin.json", ".github/plugin/plugin.json", ".claude-plugin/plugin.json")
_PROVIDER_TEXTS = "type base_url api_key api_key_command bearer_token wire_api transport model_id wire_model"


class Rule(NamedTuple):
    kind: str
    argument: str | None

    def __str__(self) -> str:
        return f"{self.kind}({self.argument})" if self.argument else self.kind


@dataclass(frozen=True)
class Options:
    cwd: str
    """This is a path on the runtime's machine. With `connect` it may be empty, for the runtime's own folder."""
    env: Mapping[str, str]
    fleet: bool = False
    model: str = ""
    effort: str = ""
    agent: str = ""
    added_dirs: tuple[str, ...] = ()
    plugin_dirs: tuple[str, ...] = ()
    allow_all: bool = False
    allowed: tuple[Rule, ...] = ()
    denied: tuple[Rule, ...] = ()
    max_credits: float | None = None
    max_tokens: int | None = None
    max_workers: int | None = None
    wait_minutes: float | None = None
    check: str = ""
    check_each: str = ""
    check_retries: int = CHECK_RETRIES
    check_jobs: int = CHECK_JOBS
    check_minutes: float = 10
    worker_model: str = ""
    escalate: str = ""
    review: bool = False
    review_model: str = ""
    max_worker_tokens: int | None = None
    max_worker_minutes: float | None = None
    tasks: TaskFile | None = None
    tick: bool = False
    commit: str = ""
    check_commits: bool = False
    switch: bool = False
    worktree: str = ""
    """Once that has been made, `cwd`, `commit`, `switch` and `tasks` are set for working there."""
    wants_worktree: bool = False
    """The work is to start in a worktree that is named after the goal."""
    setup: str = ""
    wake_parent: bool = True
    notify_command: str = ""
    keep_running: bool = False
    is_thrown_away: bool = False
    detached: bool = False
    """It starts with no screen, though one may join."""
    runtime: str = ""
    connect: str = ""
    resume: str = ""
    unattended: bool = False
    """Nobody can be asked whether the folder is trusted."""
    given: frozenset[str] = frozenset()
    """These flags were on the command line, so a resume does not take them from the record."""

    @property
    def minutes_to_wait(self) -> float:
        if self.wait_minutes is not None:
            return self.wait_minutes
        return PLAIN_WAIT_MINUTES if self.unattended else WAIT_MINUTES

    @property
    def flags(self) -> list[str]:
        """Return the flags that shape a run, as they are typed."""
        switches = {
            "allow-all": self.allow_all,
            "tick": self.tick,
            "review": self.review,
            "check-commits": self.check_commits,
            "switch": self.switch and not self.worktree,
        }
        flags = [f"--{name}" for name, is_on in switches.items() if is_on]
        return flags + [f"--{name} {shlex.quote(value)}" for name, value in self._values() if value]

    def _values(self) -> list[tuple[str, str]]:
        """Return each flag that takes a value. The value is empty where it is the default."""
        ticked = self.tasks if self.tick else None
        return [
            *(("allow-tool", str(rule)) for rule in self.allowed),
            *(("deny-tool", str(rule)) for rule in self.denied),
            *(("add-dir", folder) for folder in self.added_dirs),
            *(("plugin-dir", folder) for folder in self.plugin_dirs),
            ("max-ai-credits", _number(self.max_credits)),
            ("max-tokens", _number(self.max_tokens)),
            ("wait-minutes", _number(self.wait_minutes)),
            ("max-workers", _number(self.max_workers)),
            ("check", self.check),
            ("check-each", self.check_each),
            ("check-retries", _number(self.check_retries, default=CHECK_RETRIES)),
            ("check-jobs", _number(self.check_jobs, default=CHECK_JOBS)),
            ("worker-model", self.worker_model),
            ("escalate", self.escalate),
            ("review-model", self.review_model if self.review else ""),
            ("max-worker-tokens", _number(self.max_worker_tokens)),
            ("max-worker-minutes", _number(self.max_worker_minutes)),
            ("commit", "" if self.worktree else self.commit),
            ("tasks", (ticked.original or ticked.path) if ticked else ""),
            ("tag", ticked.tag if ticked else ""),
            ("only", ",".join(ticked.part) if ticked else ""),
            ("agent", self.agent),
            ("reasoning-effort", self.effort),
        ]

    @property
    def masked_flags(self) -> list[str]:
        return list(map(Secrets(self.env).mask, self.flags))


def _number(value: float | None, default: float | None = None) -> str:
    if value is None or value == default:
        return ""
    return str(value) if isinstance(value, int) else f"{value:g}"


def ids_in(values: list[str]) -> tuple[str, ...]:
    """Return the ids in the values of a flag, each of which can have several with commas between them."""
    ids = [name.strip() for value in values for name in value.split(",")]
    return tuple(dict.fromkeys(filter(None, ids)))


def rules(patterns: list[str]) -> tuple[Rule, ...]:
    """Take patterns such as `write` or `shell(git:*)` apart for the runtime, which does the matching."""
    found = []
    for pattern in (part.strip() for joined in patterns for part in _BETWEEN_RULES.split(joined)):
        match = _RULE.fullmatch(pattern)
        if match is None:
            raise BadInput(f"{pattern!r} is not a tool pattern. Write it like write, shell or 'shell(git:*)'.")
        found.append(Rule(match[1], match[2] or None))
    return tuple(found)


def plugin_folder(path: Path) -> str:
    """The runtime skips a bad plugin in silence, so it is checked here."""
    if not path.is_dir():
        raise BadInput(f"The plugin folder {path} does not exist.")
    manifest = next((path / name for name in _MANIFESTS if (path / name).is_file()), None)
    if manifest is None:
        raise BadInput(f"{path} is not a plugin: it has no plugin.json.")
    try:
        content = json.loads(manifest.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{manifest} cannot be read as JSON: {error}") from error
    if not (isinstance(content, dict) and isinstance(content.get("name"), str) and content["name"]):
        raise BadInput(f'{manifest} needs a name, as in {{"name": "my-plugin"}}.')
    return str(path.resolve())


def provider(env: Mapping[str, str]) -> dict[str, Any] | None:
    """Return the user's own provider. Copilot CLI reads these variables itself, but the SDK must be handed them."""

    def setting(name: str) -> str:
        return env.get(f"COPILOT_PROVIDER_{name.upper()}", "")

    if not setting("base_url"):
        return None
    found: dict[str, Any] = {"type": "openai"}
    found |= {name: setting(name) for name in _PROVIDER_TEXTS.split() if setting(name)}
    for name in filter(setting, ("max_prompt_tokens", "max_output_tokens")):
        if not setting(name).isdecimal():
            raise BadInput(f"COPILOT_PROVIDER_{name.upper()} must be a whole number.")
        found[name] = int(setting(name))
    if setting("azure_api_version"):
        found["azure"] = {"api_version": setting("azure_api_version")}
    if setting("headers"):
        found["headers"] = headers(setting("headers"))
    return found
