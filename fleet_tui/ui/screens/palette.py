"""The command palette."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from rich.text import Text as RichText
from textual.command import Command, CommandList, CommandPalette, DiscoveryHit, Hit, Hits, Provider
from textual.widgets import Input

from fleet_tui.ui.base import BaseApp
from fleet_tui.ui.bindings import BoundKey, bindings_by_id
from fleet_tui.ui.keys import KEYS, bind
from fleet_tui.ui.rows import Row, fit, text_of

_NOT_BY_NAME = ("palette", "choose", "worker_pane", "submit", "newline", "complete")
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
    row: Row
    take: Callable[[], Any]
    names: str = ""
    """What it is called. A match here counts for more than one in its row."""


def actions(app: BaseApp) -> list[Offer]:
    async def take(bound: BoundKey) -> None:
        if not await app.run_action(bound.binding.action, bound.node):
            app.say(why if isinstance(why := bound.why_not, str) else "That does nothing here and now.", "bad")
        app.wake()

    def offer(bound: BoundKey) -> Offer:
        key = KEYS[bound.name]
        shown = fit(((app.keymap.shown(bound.name).partition(f":{bound.name}")[0], "run bold"),), 10)
        row = (*shown, (key.help, "dim" if bound.why_not else ""))
        names = f"{bound.name.replace('_', ' ')} {bound.name} {key.label} {_ALSO_CALLED.get(bound.name, '')}"
        return Offer(row, partial(take, bound), names)

    bindings = [bound for bound in bindings_by_id(app.screen) if bound.name not in _NOT_BY_NAME]
    return [offer(bound) for bound in sorted(bindings, key=lambda b: (b.node is app.focused, bool(b.why_not)))]


class Palette(CommandPalette):
    BINDINGS = bind("quit", "app.")

    def __init__(self, app: BaseApp, offers: Sequence[Offer], placeholder: str) -> None:
        def shown(offer: Offer) -> RichText:
            return app.tones.text([offer.row])

        class Offers(Provider):
            async def discover(self) -> Hits:
                for offer in offers[:MOST_SHOWN]:
                    yield DiscoveryHit(shown(offer), offer.take)

            async def search(self, query: str) -> Hits:
                words = query.lower().split()

                def score(offer: Offer) -> int:
                    names = offer.names.lower()
                    return 1 + sum((word in names) + (word in names.split()) for word in words)

                found = (o for o in offers if all(word in f"{o.names} {text_of(o.row)}".lower() for word in words))
                for offer in sorted(found, key=score, reverse=True)[:MOST_SHOWN]:
                    yield Hit(score(offer), shown(offer), offer.take)

        super().__init__([Offers], placeholder=placeholder)

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        """Enter can come before the search has ended, and must take what that finds."""
        event.prevent_default()
        if searches := [worker for worker in self.workers if worker.node is self and not worker.is_cancelled]:
            await self.workers.wait_for_complete(searches)
        if isinstance(chosen := self.query_one(CommandList).highlighted_option, Command):
            self.dismiss()
            self.app.call_later(chosen.hit.command)
