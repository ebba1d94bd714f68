"""The bindings of a screen: how they reach the screen's parts, and which of them a key would run now."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from textual import actions
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.screen import Screen

from fleet_tui.ui.keys import KEYS, bind
from fleet_tui.ui.textual_private import binding_chain


def bind_to_part(names: str, *, show: bool = False) -> list[BindingType]:
    """Return bindings whose actions belong to one of a screen's parts.

    Textual runs actions only on the nodes around the focus, so these go by way of the screen's `action_in_part`.
    """
    bindings: list[BindingType] = []
    for name in names.split():
        bindings += bind(name, f"in_part('{name}')", show=show)
    return bindings


def action_meant(action: str, parameters: Sequence[object]) -> str:
    """Return the name of the action that a binding runs in the end, such as `stop` for `in_part('stop')`."""
    return str(parameters[0]) if action == "in_part" else action


def combined(*groups: Sequence[BindingType]) -> list[BindingType]:
    """Return the groups as one list. A later binding takes the place of an earlier one that has the same id."""
    by_id: dict[str | None, BindingType] = {}
    for group in groups:
        for binding in group:
            assert isinstance(binding, Binding)
            by_id[binding.id] = binding
    return list(by_id.values())


class BoundKey(NamedTuple):
    """One of the `KEYS`, as it is bound on a widget, a screen or the app."""

    name: str
    binding: Binding
    node: DOMNode

    @property
    def why_not(self) -> str | bool:
        """Why its action is off now, or a false value if it is on."""
        namespace, action, parameters = actions.parse(self.binding.action)
        owner = getattr(self.node, namespace) if namespace else self.node
        if not hasattr(owner, "why_not"):
            return False
        reason: str | bool = owner.why_not(action_meant(action, parameters))
        return reason


def bindings_of(screen: Screen[Any]) -> Iterator[BoundKey]:
    """Yield our own bindings from the focus outwards, also those that are off now."""
    for node, bindings in binding_chain(screen):
        for _key, binding in bindings:
            if binding.id:
                name = binding.id.partition(".")[0]
                yield BoundKey(name, binding, node)


def bindings_by_id(screen: Screen[Any]) -> list[BoundKey]:
    """Return for each id the binding that its key would run, in the order of `KEYS`."""
    found: dict[str, BoundKey] = {}
    for bound in sorted(bindings_of(screen), key=lambda bound: bool(bound.why_not)):
        found.setdefault(bound.name, bound)
    return [found[name] for name in KEYS if name in found]


def why_key_is_off(screen: Screen[Any], key: str) -> str:
    """Return the reason to show for a key all of whose actions are off, if one of them gives a reason."""
    reasons = [bound.why_not for bound in bindings_of(screen) if bound.binding.key == key]
    if not all(reasons):
        return ""
    return next((reason for reason in reasons if isinstance(reason, str)), "")
