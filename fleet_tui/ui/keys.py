"""Every key, declared once: the footer, the help, the palette, the config and the docs all come from here.

A key with the id `zoom` calls `do_zoom` on the focused pane, the screen or the app, whichever has it first. Where
one of them also has `can_zoom`, that says whether it is worth offering now. Earlier ids win a shared key.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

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
    "newline": Key("ctrl+j", "new line", "Start a new line in what you type"),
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
    "open": Key("enter", "open", "Open or take what is selected"),
    "back": Key("escape", "back", "Go back; it decides nothing and loses nothing"),
    "next_pane": Key("tab", "pane", "Focus the next pane"),
    "previous_pane": Key("shift+tab", "previous pane", "Focus the previous pane"),
    "worker_pane": Key("1 2 3 4 5 6 7 8 9", "worker", "Go to a worker's pane, in the order shown"),
    "parent_pane": Key("0", "parent", "Go to the parent's pane"),
    "next_worker": Key("]", "next worker", "Show the next worker, also one that has no pane now"),
    "previous_worker": Key("[", "previous worker", "Show the previous worker"),
    "zoom": Key("z", "zoom", "Zoom the focused pane, or restore it"),
    "pin": Key("p", "pin", "Pin this worker's pane, or unpin it"),
    "view": Key("v", "view", "Show the todos as a graph, a list or a timeline"),
    "find": Key("/", "find", "Filter todos by text or state, or search a log"),
    "next_match": Key("n", "next", "Go to the next match"),
    "previous_match": Key("N", "previous", "Go to the previous match"),
    "copy": Key("y", "copy", "Copy the focused log or diff, or the selected todo's id"),
    "request_changes": Key("r", "request changes", "Send feedback on the plan, with your comments", True),
    "comment": Key("c", "comment", "Comment on the highlighted block or todo; an empty comment removes it", True),
    "use_advice": Key("f", "advice to feedback", "Turn a piece of advice into feedback", True),
    "changes": Key("d", "diff", "Show what changed since the plan's last revision"),
    "add_todo": Key("+", "add", "Add a todo", True),
    "edit": Key("e", "edit", "Edit the selected todo and its dependencies, or the plan's text", True),
    "delete_todo": Key("-", "delete", "Delete the selected todo", True),
    "undo": Key("u", "undo", "Undo your last change to the todos", True),
    "set_status": Key("s", "status", "Mark the selected todo done, blocked or pending", True),
    "message": Key("m", "message", "Message the selected worker, or the parent", True),
    "stop": Key("x", "stop", "Stop the selected worker", True),
    "stop_all": Key("X", "stop all", "Stop the parent and every worker", True),
    "retry": Key("R", "retry", "Retry the selected todo, with a note", True),
    "go_on": Key("C", "go on", "Go on after a fault, a stop or a limit; interrupted todos start again", True),
    "reconcile": Key("F", "fix the check", "Hand the failed check to the parent to reconcile", True),
    "plan_again": Key("L", "plan again", "Plan a new goal in this session", True),
    "inbox": Key("a", "requests", "Open the inbox of permission requests and questions"),
    "problems": Key("!", "problems", "Open the problems"),
    "plan": Key("P", "plan", "Open the plan, and its approval if that waits"),
    "account": Key("A", "account", "Open the account of the run"),
    "run_diff": Key("D", "run's diff", "Open the whole run's diff"),
    "workers": Key("W", "workers", "Switch between the conversation and the workers' dashboard"),
    "worker_types": Key("T", "worker types", "List the available worker types", True),
    "model": Key("M", "model", "Choose the model", True),
    "earlier": Key(",", "earlier", "Go back one change of state in a finished session"),
    "later": Key(".", "later", "Go forward one change of state"),
    "beginning": Key("<", "beginning", "Go to the session's first change of state"),
    "next_problem": Key(">", "next problem", "Go to the moment when the next problem arose"),
    "theme": Key("t", "theme", "Choose a theme"),
    "help": Key("?", "help", "Explain the focused pane and its keys"),
    "palette": Key(":", "commands", "Open the command palette"),
    "quit": Key("q ctrl+c", "quit", "Quit; it asks first while work runs"),
}

_NAMED = ("up", "down", "left", "right", "home", "end", "pageup", "pagedown", "enter", "escape", "tab", "space")
_TYPING = ("submit", "newline", "save")
_ALIASES = {"esc": "escape", "return": "enter"}
_NAMES = (*_NAMED, *_ALIASES, "backspace", "delete", "insert", *(f"f{number}" for number in range(1, 25)))
_KEY = re.compile(rf"\S|(?:(?:ctrl|alt|shift)\+)*(?:[a-z0-9]|{'|'.join(_NAMES)})")
_SHOWN = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→"}


class Keymap:
    def __init__(self, rebound: Mapping[str, tuple[str, ...]]) -> None:
        for name, keys in rebound.items():
            if name not in KEYS:
                raise BadInput(f"There is no key keys.{one_line(name, 60)}. The nearest is keys.{nearest(name, KEYS)}.")
            if wrong := [key for key in keys if not _KEY.fullmatch(key)]:
                raise BadInput(f'keys.{name}: {wrong[0][:40]!r} is not a key. Write it like "i", "ctrl+o" or "f2".')
        chosen = {name: tuple(_ALIASES.get(key, key) for key in keys) for name, keys in rebound.items()}
        taken = {key for keys in chosen.values() for key in keys}
        # A key that the user chose is theirs: its default action gives it up, unless that only applies to typing.
        self.keys = {
            name: chosen.get(name, tuple(k for k in key.keys.split() if k not in taken or name in _TYPING))
            for name, key in KEYS.items()
        }

    def names(self, key: str) -> list[str]:
        return [name for name, keys in self.keys.items() if key in keys]

    def shown(self, name: str, *, every: bool = False) -> str:
        keys = [_SHOWN.get(key, key) for key in self.keys[name]]
        if len(keys) > 3:
            return f"{keys[0]}-{keys[-1]}"
        return ", ".join(keys if every else keys[:1]) or f":{name}"
