"""Every key, declared once: the bindings, the footer, the help, the palette, the config and the docs come from here."""

import re
import string
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.keys import _character_to_key
from textual.screen import Screen

from fleet_tui.core.errors import BadInput
from fleet_tui.core.text import nearest, one_line


class Key(NamedTuple):
    keys: str
    label: str
    help: str
    acts: bool = False
    """It needs a live session."""


KEYS = {
    "submit": Key("enter", "send", "Send or save what you typed"),
    "newline": Key("ctrl+j shift+enter", "new line", "Start a new line in what you type"),
    "complete": Key("tab", "complete", "Take the suggested path or command"),
    "save": Key("ctrl+s", "save", "Save the plan's text"),
    "allow": Key("y", "allow", "Allow this request once", True),
    "allow_session": Key("Y", "for the session", "Allow requests like this one for the whole session", True),
    "deny": Key("n", "deny", "Deny this request", True),
    "deny_reason": Key("N", "with a reason", "Deny this request, and say why", True),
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
    "request_changes": Key("r", "request changes", "Send your comments on the plan or the changes", True),
    "comment": Key("c", "comment", "Comment on the highlighted block, todo or line; an empty comment removes it", True),
    "use_advice": Key("f", "advice to feedback", "Turn a piece of advice into feedback", True),
    "allow_edits": Key("w", "allow edits", "Allow edits in this folder for the run, or ask for each again", True),
    "tick": Key("b", "tick boxes", "Tick the task file's boxes as their todos are done, or leave it alone", True),
    "drop_optional": Key("o", "drop optional", "Drop the task file's optional tasks", True),
    "parallelise": Key("p", "parallelise", "Ask the agent which todos of a chain can run in parallel", True),
    "edit_check": Key("K", "check", "Edit the selected todo's check", True),
    "changes": Key("d", "diff", "Show what changed since the plan's last revision"),
    "add_todo": Key("+", "add", "Add a todo", True),
    "edit": Key("e", "edit", "Edit the selected todo and its dependencies, the plan's text, or a changed file", True),
    "delete_todo": Key("-", "delete", "Delete the selected todo", True),
    "undo": Key("u", "undo", "Undo your last change to the todos, or a taking back", True),
    "set_status": Key("s", "status", "Mark the selected todo done, blocked or pending", True),
    "next_file": Key("]", "next file", "Show the next changed file"),
    "previous_file": Key("[", "previous file", "Show the previous changed file"),
    "next_hunk": Key("}", "next hunk", "Go to the next hunk"),
    "previous_hunk": Key("{", "previous hunk", "Go to the previous hunk"),
    "seen": Key("space", "seen", "Mark this file as seen, and show the next"),
    "take_back": Key("U", "take back", "Take back the selected todo's changes", True),
    "put_back": Key("Z", "put back", "Put back the edits that a git command wiped", True),
    "commit": Key("B", "branch", "Make a new branch with one commit for each done todo", True),
    "message": Key("m", "message", "Message the selected worker, or the parent", True),
    "link": Key("=", "link", "Say which todo the selected worker works on", True),
    "stop": Key("x", "stop", "Stop the selected worker, and its todo's check", True),
    "stop_all": Key("X", "stop all", "Stop the parent and every worker, or a check", True),
    "retry": Key("R", "retry", "Retry the selected todo, with a note", True),
    "run_check": Key("K", "check again", "Run the selected todo's check again", True),
    "accept": Key("V", "accept", "Accept the selected todo as done without its check", True),
    "go_on": Key("C", "continue", "Continue after a fault, a stop or a limit; interrupted todos start again", True),
    "reconcile": Key("F", "fix the check", "Hand the failed checks to the parent to fix", True),
    "plan_again": Key("L", "plan again", "Plan a new goal in this session", True),
    "inbox": Key("a", "requests", "Open the inbox of permission requests and questions"),
    "problems": Key("!", "problems", "Open the problems"),
    "plan": Key("P", "plan", "Open the plan, and its approval if that waits"),
    "account": Key("A", "summary", "Open the summary of the run"),
    "run_diff": Key("D", "changes", "Review the run's changes"),
    "workers": Key("W", "workers", "Switch between the conversation and the workers' dashboard"),
    "overview": Key("O", "all fleets", "Open the overview of all fleets"),
    "worker_types": Key("T", "worker types", "List the available worker types", True),
    "model": Key("M", "model", "Choose the model", True),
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
_TYPING = ("submit", "newline", "complete", "save")
_ALIASES = {"esc": "escape", "return": "enter"}
_NAMES = (*_NAMED, *_ALIASES, "backspace", "delete", "insert", *(f"f{number}" for number in range(1, 25)))
_KEY = re.compile(rf"\S|(?:(?:ctrl|alt|shift)\+)*(?:[a-z0-9]|{'|'.join(_NAMES)})")
_SHOWN = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→"}
_PUNCTUATION = {_character_to_key(mark): mark for mark in string.punctuation}
_NUMBERED = {"choose": 16, "worker_pane": 16}
"""Each of their keys is a binding of its own, whose action is told which it is."""


def _spelled(keys: list[str] | tuple[str, ...], binding_id: str) -> str:
    """As Textual names them. It has no binding without a key, so one that has none gets a key that nobody can press."""
    return ",".join(_character_to_key(key) if len(key) == 1 else key for key in keys) or f":{binding_id}"


def _by_binding(name: str, keys: tuple[str, ...]) -> dict[str, str]:
    if name in _NUMBERED:
        return {f"{name}.{n}": _spelled(keys[n : n + 1], f"{name}.{n}") for n in range(_NUMBERED[name])}
    return {name: _spelled(keys, name)}


def bind(names: str, action: str = "", *, show: bool | str = False, priority: bool = False) -> list[BindingType]:
    """Bindings for these ids. The action has the id's name, unless one is given. `show` may be another label."""
    bindings: list[BindingType] = []
    for name in names.split():
        key, called = KEYS[name], action + name if action in ("", "app.") else action
        label = show if isinstance(show, str) else key.label
        for number, (own, keys) in enumerate(_by_binding(name, tuple(key.keys.split())).items()):
            call = f"{called}({number})" if name in _NUMBERED else called
            display = "↑↓" if label == "move" else None
            bindings.append(Binding(keys, call, label, bool(show), display, priority, id=own))
    return bindings


MOVES = [*bind("down", show="move"), *bind("up page_up page_down top bottom")]


def key_display(key: str) -> str:
    return _SHOWN.get(key) or _PUNCTUATION.get(key, key)


class Explaining:
    """For a node with actions. Its `cannot_stop`, say, returns why `action_stop` is off now, or just True."""

    def why_not(self, action: str) -> str | bool:
        cannot: str | bool = getattr(self, f"cannot_{action}", bool)()
        return cannot

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return not self.why_not(action)


class Bound(NamedTuple):
    name: str
    binding: Binding
    node: DOMNode

    @property
    def why_not(self) -> str | bool:
        where, _, action = self.binding.action.partition("(")[0].rpartition(".")
        node = getattr(self.node, where) if where else self.node
        return isinstance(node, Explaining) and node.why_not(action)


def bindings_of(screen: Screen[Any]) -> Iterator[Bound]:
    """Ours, from the focus outwards. Unlike `active_bindings`, it has those too that are off now."""
    for node, bindings in screen._modal_binding_chain:
        yield from (Bound(binding.id.partition(".")[0], binding, node) for _, binding in bindings if binding.id)


def bindings_by_id(screen: Screen[Any]) -> list[Bound]:
    """For each id the binding that its key would run, in the order of `KEYS`."""
    found = {bound.name: bound for bound in sorted(bindings_of(screen), key=lambda bound: bool(bound.why_not))[::-1]}
    return [found[name] for name in KEYS if name in found]


class Keymap:
    def __init__(self, rebound: Mapping[str, tuple[str, ...]]) -> None:
        for name, keys in rebound.items():
            if name not in KEYS:
                raise BadInput(f"There is no key keys.{one_line(name, 60)}. The nearest is keys.{nearest(name, KEYS)}.")
            if wrong := [key for key in keys if not _KEY.fullmatch(key)]:
                raise BadInput(f'keys.{name}: {wrong[0][:40]!r} is not a key. Write it like "i", "ctrl+o" or "f2".')
        chosen = {name: tuple(_ALIASES.get(key, key) for key in keys) for name, keys in rebound.items()}
        # A key that the user chose is theirs, and its default action gives it up. Keys for typing are a set apart.
        taken = {(key, name in _TYPING) for name, keys in chosen.items() for key in keys}
        self._rebound = bool(rebound)
        self.keys = {
            name: chosen.get(name, tuple(k for k in key.keys.split() if (k, name in _TYPING) not in taken))
            for name, key in KEYS.items()
        }
        if not self.keys["submit"] and "submit" not in chosen:  # or nothing could be sent
            self.keys["submit"] = tuple(key for key in ("ctrl+j", "alt+enter") if (key, True) not in taken)

    def for_textual(self) -> dict[str, str]:
        """All or nothing: to move one binding, Textual drops the others that shared its key."""
        everything = (pair for name, keys in self.keys.items() for pair in _by_binding(name, keys).items())
        return dict(everything) if self._rebound else {}

    def shown(self, name: str, *, every: bool = False) -> str:
        keys = [_SHOWN.get(key, key) for key in self.keys[name]]
        if len(keys) > 3:
            return f"{keys[0]}-{keys[-1]}"
        return ", ".join(keys if every else keys[:1]) or f":{name}"

    def fill_in(self, text: str) -> str:
        """A sentence of our own, with each {binding_id} replaced by its key."""
        return re.sub(r"\{(\w+)\}", lambda found: self.shown(found[1]), text)
