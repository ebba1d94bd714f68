"""The command palette."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from textual.command import Command, CommandList, CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.widgets import Input

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.bindings import BoundKey, bindings_by_id
from fleet_tui.ui.keys import KEYS, bind
from fleet_tui.ui.rows import Row, fit, text_of

_NOT_BY_NAME = ("palette", "choose", "worker_pane", "submit", "newline", "complete")
"""The ids that make no sense without their key, and so are not offered."""
MOST_SHOWN = 150
_ALSO_CALLED = {
    "account": "report results verdict",
    "accept": "skip waive override",
    "add_todo": "new create task",
    "allow": "approve accept permit",
    "commit": "git keep save push pull request",
    "copy": "clipboard yank",
    "delete_todo": "remove task",
    "deny": "reject refuse",
    "find": "search filter grep",
    "go_on": "resume go on",
    "help": "keys shortcuts",
    "inbox": "permissions approvals approve questions",
    "inspect": "details",
    "link": "assign owner correct",
    "message": "chat send steer prompt",
    "overview": "sessions list switch",
    "problems": "errors failures",
    "quit": "exit close detach background",
    "retry": "rerun restart again",
    "run_diff": "changes files patch",
    "stop": "kill cancel abort",
    "stop_all": "kill cancel abort interrupt",
    "take_back": "revert discard",
    "theme": "dark light colours colors",
    "workers": "dashboard conversation chat",
    "zoom": "maximize maximise fullscreen",
}


class Offer(NamedTuple):
    """An entry of the palette."""

    row: Row
    take: Callable[[], Any]
    names: str = ""
    """What it is called. A match here counts for more than one in its row."""

    def matches(self, words: Sequence[str]) -> bool:
        text = f"{self.names} {text_of(self.row)}".lower()
        return all(word in text for word in words)

    def score(self, words: Sequence[str]) -> int:
        names = self.names.lower()
        score = 1
        for word in words:
            if word in names.split():
                score += 2
            elif word in names:
                score += 1
        return score


def action_offers(app: BaseApp) -> list[Offer]:
    """Return an offer for each action of the screen: its own before the focused pane's, and those that are on first."""
    bindings = [bound for bound in bindings_by_id(app.screen) if bound.name not in _NOT_BY_NAME]
    bindings.sort(key=lambda bound: (bound.node is app.focused, bool(bound.why_not)))
    return [_offer_of(app, bound) for bound in bindings]


def _offer_of(app: BaseApp, bound: BoundKey) -> Offer:
    name = bound.name
    key = KEYS[name]
    shown_key = app.keymap.shown(name) if app.keymap.keys[name] else ""
    tone = "dim" if bound.why_not else ""
    row = (*fit(((shown_key, "run bold"),), 10), (key.help, tone))
    names = [name.replace("_", " "), name, key.label, _ALSO_CALLED.get(name, "")]
    return Offer(row, partial(_run_bound_action, app, bound), " ".join(names))


async def _run_bound_action(app: BaseApp, bound: BoundKey) -> None:
    if not await app.run_action(bound.binding.action, bound.node):
        reason = bound.why_not
        app.say(reason if isinstance(reason, str) else "That does nothing here and now.", "bad")
    app.wake()


def _provider_of(app: BaseApp, offers: Sequence[Offer]) -> type[Provider]:
    """Return a provider of these offers. Textual takes a class, and makes the instance itself."""

    class OfferProvider(Provider):
        async def discover(self) -> Hits:
            for offer in offers[:MOST_SHOWN]:
                yield DiscoveryHit(app.tones.text([offer.row]), offer.take)

        async def search(self, query: str) -> Hits:
            words = query.lower().split()
            found = [offer for offer in offers if offer.matches(words)]
            found.sort(key=lambda offer: offer.score(words), reverse=True)
            for offer in found[:MOST_SHOWN]:
                yield Hit(offer.score(words), app.tones.text([offer.row]), offer.take)

    return OfferProvider


class Palette(CommandPalette):
    BINDINGS = bind("quit", "app.")

    def __init__(self, app: BaseApp, offers: Sequence[Offer], placeholder: str) -> None:
        super().__init__([_provider_of(app, offers)], placeholder=placeholder)

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        """Enter can come before the search has ended, and must take what that finds."""
        event.prevent_default()
        searches = [worker for worker in self.workers if worker.node is self and not worker.is_cancelled]
        if searches:
            await self.workers.wait_for_complete(searches)
        chosen = self.query_one(CommandList).highlighted_option
        if isinstance(chosen, Command):
            self.dismiss()
            self.app.call_later(chosen.hit.command)
