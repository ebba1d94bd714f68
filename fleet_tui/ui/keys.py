"""Every key, declared once: the bindings, the footer, the help, the palette, the config and the docs come from here."""

import re
import string
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from textual.binding import Binding, BindingType

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import nearest, one_line
from fleet_tui.ui.textual_private import key_name


class Key(NamedTuple):
    keys: str
    label: str
    help: str
    live: bool = False
    """Whether its action needs a live session, and so is off in one that is only watched."""


KEYS = {
    "submit": Key("enter", "send", "Send or save what you typed"),
    "newline": Key("ctrl+j shift+enter", "new line", "Start a new line in what you type"),
    "complete": Key("tab", "complete", "Take the suggested path or command"),
    "save": Key("ctrl+s", "save", "Save the plan's text"),
    "worktree": Key("ctrl+t", "worktree", "Start the fleet in a worktree of its own, or in this folder", live=True),
    "allow": Key("y", "allow", "Allow this request once", live=True),
    "allow_session": Key("Y", "for the session", "Allow requests like this one for the whole session", live=True),
    "deny": Key("n", "deny", "Deny this request", live=True),
    "deny_reason": Key("N", "with a reason", "Deny this request, and say why", live=True),
    "choose": Key("1 2 3 4 5 6 7 8 9", "choose", "Choose by number"),
    "up": Key("up k", "up", "Move up"),
    "down": Key("down j", "down", "Move down"),
    "left": Key("left h", "left", "Move left: in the graph, to a todo that this one waits for"),
    "right": Key("right l", "right", "Move right: in the graph, to a todo that waits for this one"),
    "page_up": Key("pageup", "page up", "Move up a page"),
    "page_down": Key("pagedown", "page down", "Move down a page"),
    "top": Key("g home", "top", "Go to the start"),
    "bottom": Key("G end", "end", "Go to the end; a log then follows its tail again"),
    "open": Key("enter", "open", "Open or take what is selected; on a running or failed todo, its log"),
    "back": Key("escape", "back", "Go back; it decides nothing and loses nothing"),
    "next_pane": Key("tab", "pane", "Focus the next pane"),
    "previous_pane": Key("shift+tab", "previous pane", "Focus the previous pane"),
    "worker_pane": Key("1 2 3 4 5 6 7 8 9", "worker", "Go to a worker's pane, in the order shown"),
    "parent_pane": Key("0", "parent", "Go to the parent's pane"),
    "next_worker": Key("]", "next worker", "Show the next worker, also one that has no pane now"),
    "previous_worker": Key("[", "previous worker", "Show the previous worker"),
    "zoom": Key("z", "zoom", "Zoom the focused pane, or restore it"),
    "pin": Key("p", "pin", "Pin this worker's pane, or unpin it"),
    "follow": Key("f", "follow", "Let the graph and the selection follow the running work again"),
    "inspect": Key("i", "inspect", "Show all that is known of the selected todo"),
    "view": Key("v", "view", "Show the todos as a graph, a list or a timeline, or the changes by todo or by file"),
    "find": Key("/", "find", "Filter todos by text or state, or search a log"),
    "next_match": Key("n", "next", "Go to the next match"),
    "previous_match": Key("N", "previous", "Go to the previous match"),
    "copy": Key("y", "copy", "Copy the focused log or diff, or the selected todo's id"),
    "request_changes": Key("r", "request changes", "Send your comments on the plan or the changes", live=True),
    "comment": Key(
        "c", "comment", "Comment on the highlighted block, todo or line; an empty comment removes it", live=True
    ),
    "use_advice": Key("f", "advice to feedback", "Turn a piece of advice into feedback", live=True),
    "allow_edits": Key("w", "allow edits", "Allow edits in this folder for the run, or ask for each again", live=True),
    "allow_programs": Key("x", "allow programs", "Allow the programs that the checks use, for the run", live=True),
    "arrangement": Key("S", "how it runs", "Show and change how the fleet will run", live=True),
    "review": Key("R", "review", "Have a reviewer read each todo's diff, or not; it says what that costs", live=True),
    "try_checks": Key("Y", "try checks", "Run the plan's checks now, to see which pass or cannot start", live=True),
    "edit_model": Key("m", "model", "Edit the model that the selected todo names", live=True),
    "tick": Key("b", "tick boxes", "Tick the task file's boxes as their todos are done, or leave it alone", live=True),
    "drop_optional": Key("o", "drop optional", "Drop the task file's optional tasks", live=True),
    "parallelise": Key("p", "parallelise", "Ask the agent which todos of a chain can run in parallel", live=True),
    "edit_check": Key("K", "check", "Edit the selected todo's check", live=True),
    "changes": Key("d", "diff", "Show what changed since the plan's last revision, or since your comments on the diff"),
    "add_todo": Key("+", "add", "Add a todo", live=True),
    "edit": Key(
        "e",
        "edit",
        "Edit the selected todo and its dependencies, the plan's text, a changed file, or a commit's message",
        live=True,
    ),
    "delete_todo": Key("-", "delete", "Delete the selected todo", live=True),
    "undo": Key("u", "undo", "Undo your last change to the todos, or a taking back", live=True),
    "set_status": Key("s", "status", "Mark the selected todo done, blocked or pending", live=True),
    "next_file": Key("]", "next file", "Show the next changed file"),
    "previous_file": Key("[", "previous file", "Show the previous changed file"),
    "next_hunk": Key("}", "next hunk", "Go to the next hunk"),
    "previous_hunk": Key("{", "previous hunk", "Go to the previous hunk"),
    "seen": Key("space", "seen", "Mark this file as seen, and show the next"),
    "take_back": Key("U", "take back", "Take back the selected todo's changes", live=True),
    "put_back": Key("Z", "put back", "Put back the edits that a git command wiped", live=True),
    "commit": Key("B", "branch", "Preview the branch, with one commit for each done todo", live=True),
    "make_branch": Key("enter", "make it", "Make the branch, once its checks have ended", live=True),
    "switch_branch": Key("s", "make it and switch", "Make the branch, and switch your checkout to it", live=True),
    "toggle_file": Key("space", "file", "Drop the selected file from the branch, or take it in", live=True),
    "read_file": Key("d", "diff", "Read the diff of the branch's selected file", live=True),
    "rename_branch": Key("r", "rename", "Give the branch another name", live=True),
    "check_branch": Key("c", "checks", "Skip the branch's checks while they run, or else run them again", live=True),
    "message": Key("m", "message", "Message the selected worker, or the parent", live=True),
    "link": Key("=", "link", "Say which todo the selected worker works on", live=True),
    "stop": Key("x", "stop", "Stop the selected worker, and its todo's check", live=True),
    "stop_all": Key("X", "stop all", "Stop the parent and every worker, or a check", live=True),
    "pause": Key("H", "pause", "Hold every agent before its next tool call, or let them go on", live=True),
    "retry": Key("R", "retry", "Retry the selected todo with a note, or restart a stalled model call", live=True),
    "run_check": Key("K", "check again", "Run the selected todo's check again", live=True),
    "accept": Key(
        "V", "accept", "Accept the selected todo as done, whatever its check or its reviewer says", live=True
    ),
    "dismiss_warning": Key("d", "dismiss", "Dismiss the selected problem, if it is only a warning", live=True),
    "go_on": Key(
        "C", "continue", "Continue after a pause, a fault or a stop; interrupted todos start again", live=True
    ),
    "reconcile": Key("F", "fix the check", "Hand the failed checks to the parent to fix", live=True),
    "plan_again": Key("L", "plan again", "Plan a new goal in this session", live=True),
    "inbox": Key("a", "requests", "Open the inbox of permission requests and questions"),
    "problems": Key("!", "problems", "Open the problems"),
    "plan": Key("P", "plan", "Open the plan, and its approval if that waits"),
    "account": Key("A", "summary", "Open the summary of the run"),
    "run_diff": Key("D", "changes", "Review the run's changes"),
    "workers": Key("W", "workers", "Switch between the conversation and the workers' dashboard"),
    "overview": Key("O", "all fleets", "Open the overview of all fleets"),
    "worker_types": Key("T", "worker types", "List the available worker types", live=True),
    "model": Key("M", "model", "Choose the model", live=True),
    "earlier": Key(",", "earlier", "Go back one change of state in a finished session"),
    "later": Key(".", "later", "Go forward one change of state"),
    "beginning": Key("<", "beginning", "Go to the session's first change of state"),
    "next_problem": Key(">", "next problem", "Go to the moment when the next problem arose"),
    "theme": Key("t", "theme", "Choose a theme"),
    "help": Key("?", "help", "Explain the focused pane and its keys"),
    "palette": Key(":", "commands", "Open the command palette"),
    "suspend": Key("ctrl+z", "suspend", "Suspend to the shell; `fg` returns"),
    "quit": Key("q ctrl+c", "quit", "Quit; while work runs, it asks whether to stop it or leave it running"),
}

_NAMED = ("up", "down", "left", "right", "home", "end", "pageup", "pagedown", "enter", "escape", "tab", "space")
_ALIASES = {"esc": "escape", "return": "enter"}
_FUNCTION_KEYS = [f"f{number}" for number in range(1, 25)]
_NAMES = (*_NAMED, *_ALIASES, "backspace", "delete", "insert", *_FUNCTION_KEYS)
_VALID_KEY = re.compile(rf"\S|(?:(?:ctrl|alt|shift)\+)*(?:[a-z0-9]|{'|'.join(_NAMES)})")
_SHOWN = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→"}
_PUNCTUATION = {key_name(mark): mark for mark in string.punctuation}
_TYPING = ("submit", "newline", "complete", "save", "worktree")
"""The ids that work while the user types. They may share a key with one of the others."""
_NUMBERED = {"choose": 16, "worker_pane": 16}
"""The ids that have a binding for each of their keys, and how many keys they can have. The action gets the number."""


def _textual_keys(keys: Sequence[str], binding_id: str) -> str:
    """Return the keys as Textual names them, parted by commas."""
    if not keys:
        # Textual has no binding without a key, so this one gets a key that nobody can press.
        return f":{binding_id}"
    return ",".join(key_name(key) if len(key) == 1 else key for key in keys)


def _keys_by_binding_id(name: str, keys: Sequence[str]) -> dict[str, str]:
    if name not in _NUMBERED:
        return {name: _textual_keys(keys, name)}
    numbered = {}
    for number in range(_NUMBERED[name]):
        binding_id = f"{name}.{number}"
        numbered[binding_id] = _textual_keys(keys[number : number + 1], binding_id)
    return numbered


def bind(names: str, action: str = "", *, show: bool | str = False, priority: bool = False) -> list[BindingType]:
    """Return the bindings for these ids, which are parted by spaces.

    Each runs the action that has its id's name, and with `action="app."` the app's action of that name. Any other
    `action` is run as it is. `show` puts the key in the footer, and may be another label for it.
    """
    bindings: list[BindingType] = []
    for name in names.split():
        key = KEYS[name]
        called = action + name if action in ("", "app.") else action
        label = show if isinstance(show, str) else key.label
        display = "↑↓" if label == "move" else None
        keys_by_id = _keys_by_binding_id(name, key.keys.split())
        for number, (binding_id, keys) in enumerate(keys_by_id.items()):
            call = f"{called}({number})" if name in _NUMBERED else called
            binding = Binding(keys, call, label, show=bool(show), key_display=display, priority=priority, id=binding_id)
            bindings.append(binding)
    return bindings


MOVES = [*bind("down", show="move"), *bind("up page_up page_down top bottom")]


def key_display(key: str) -> str:
    """Return a key of Textual's as the footer shows it."""
    if key in _SHOWN:
        return _SHOWN[key]
    return _PUNCTUATION.get(key, key)


def needs_live_session(action: str) -> bool:
    return action in KEYS and KEYS[action].live


def reason_against(owner: object, action: str) -> str | bool:
    """Return why an action is off now, as its owner's `cannot_<action>` method tells.

    That is a sentence for the user, or just True. A false value means that the action is on.
    """
    cannot = getattr(owner, f"cannot_{action}", None)
    if cannot is None:
        return False
    reason: str | bool = cannot()
    return reason


class Explaining:
    """A mixin for a widget or an app that switches `action_stop`, say, off while `cannot_stop` gives a reason."""

    def why_not(self, action: str) -> str | bool:
        return reason_against(self, action)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return not self.why_not(action)


def _check_rebinding(name: str, keys: Sequence[str]) -> None:
    if name not in KEYS:
        raise BadInput(f"There is no key keys.{one_line(name, 60)}. The nearest is keys.{nearest(name, KEYS)}.")
    for key in keys:
        if not _VALID_KEY.fullmatch(key):
            raise BadInput(f'keys.{name}: {key[:40]!r} is not a key. Write it like "i", "ctrl+o" or "f2".')


def _not_taken(keys: Sequence[str], name: str, chosen: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Return those of an id's keys that the user has not chosen for another. Keys for typing are a set apart."""
    taken: set[str] = set()
    for other, chosen_keys in chosen.items():
        if (other in _TYPING) == (name in _TYPING):
            taken.update(chosen_keys)
    return tuple(key for key in keys if key not in taken)


class Keymap:
    """The keys of every id, after the user's own choices from the config."""

    def __init__(self, rebound: Mapping[str, tuple[str, ...]]) -> None:
        chosen: dict[str, tuple[str, ...]] = {}
        for name, keys in rebound.items():
            _check_rebinding(name, keys)
            chosen[name] = tuple(_ALIASES.get(key, key) for key in keys)
        self._is_rebound = bool(rebound)
        self.keys: dict[str, tuple[str, ...]] = {}
        for name, default in KEYS.items():
            if name in chosen:
                self.keys[name] = chosen[name]
            else:
                self.keys[name] = _not_taken(default.keys.split(), name, chosen)
        if not self.keys["submit"] and "submit" not in chosen:
            # Without another key, nothing could be sent.
            self.keys["submit"] = _not_taken(("ctrl+j", "alt+enter"), "submit", chosen)

    def for_textual(self) -> dict[str, str]:
        """Return the keys of all bindings or of none: to move one, Textual drops the others that shared its key."""
        keymap: dict[str, str] = {}
        if self._is_rebound:
            for name, keys in self.keys.items():
                keymap.update(_keys_by_binding_id(name, keys))
        return keymap

    def shown(self, name: str, *, every: bool = False) -> str:
        """Return an id's first key, or every key, for the user to read. With no key, it is reached by the palette."""
        keys = [_SHOWN.get(key, key) for key in self.keys[name]]
        if not keys:
            return f":{name}"
        if len(keys) > 3:
            return f"{keys[0]}-{keys[-1]}"
        return ", ".join(keys) if every else keys[0]

    def fill_in(self, text: str) -> str:
        """Replace each {binding_id} in a sentence of our own by its key."""
        return re.sub(r"\{(\w+)\}", lambda found: self.shown(found[1]), text)
