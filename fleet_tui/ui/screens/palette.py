"""The command palette."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from rich.text import Text as RichText
from textual.command import Command, CommandList, CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.widgets import Input

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.keys import KEYS, Bound, bind, bindings_by_id
from fleet_tui.ui.rows import Row, fit, text_of

_NOT_BY_NAME = ("palette", "choose", "worker_pane", "submit", "newline")


class Offer(NamedTuple):
    row: Row
    take: Callable[[], Any]
    names: str = ""
    """What it is called. A match here counts for more than one in its row."""


def actions(app: BaseApp) -> list[Offer]:
    async def take(bound: Bound) -> None:
        if not await app.run_action(bound.binding.action, bound.node):
            app.say(why if isinstance(why := bound.why_not, str) else "That does nothing here and now.", "bad")
        app.wake()

    def offer(bound: Bound) -> Offer:
        key = KEYS[bound.name]
        shown = fit(((app.keymap.shown(bound.name).partition(f":{bound.name}")[0], "run bold"),), 10)
        row = (*shown, (key.help, "dim" if bound.why_not else ""))
        return Offer(row, partial(take, bound), f"{bound.name.replace('_', ' ')} {bound.name} {key.label}")

    bindings = [bound for bound in bindings_by_id(app.screen) if bound.name not in _NOT_BY_NAME]
    return [offer(bound) for bound in sorted(bindings, key=lambda b: (b.node is app.focused, bool(b.why_not)))]


class Palette(CommandPalette):
    BINDINGS = bind("quit", "app.")

    def __init__(self, app: BaseApp, offers: Sequence[Offer], placeholder: str) -> None:
        def shown(offer: Offer) -> RichText:
            return app.tones.text([offer.row])

        class Offers(Provider):
            async def discover(self) -> Hits:
                for offer in offers:
                    yield DiscoveryHit(shown(offer), offer.take)

            async def search(self, query: str) -> Hits:
                words = query.lower().split()
                for offer in offers:
                    if all(word in f"{offer.names} {text_of(offer.row)}".lower() for word in words):
                        yield Hit(1 + sum(word in offer.names.lower() for word in words), shown(offer), offer.take)

        super().__init__([Offers], placeholder=placeholder)

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        """Enter can come before the search has ended, and must take what that finds."""
        event.prevent_default()
        if searches := [worker for worker in self.workers if worker.node is self and not worker.is_cancelled]:
            await self.workers.wait_for_complete(searches)
        if isinstance(chosen := self.query_one(CommandList).highlighted_option, Command):
            self.dismiss()
            self.app.call_later(chosen.hit.command)
