"""What both apps stand on: keys handled strictly in order, a paint clock, the theme, and the terminal's title."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from textual import events
from textual.app import App
from textual.worker import WorkerFailed

from fleet_tui.core.errors import Failure
from fleet_tui.core.text import clean, one_line
from fleet_tui.ui.keys import KEYS, Keymap
from fleet_tui.ui.look import Look
from fleet_tui.ui.themes import DARK, LIGHT, Palette, theme_named

if TYPE_CHECKING:
    from fleet_tui.ui.screens.page import Page

FRAME = 1 / 12
"""Seconds between paintings of news. A key is painted at once."""
FLASH_SECONDS = {"ok": 4, "warn": 10, "bad": 60}
Action = Callable[[], Awaitable[object] | object]


class Flash(NamedTuple):
    text: str
    tone: str
    until: float


class Shell(App[Any], inherit_bindings=False):
    CSS = "\n".join(
        sheet.read_text(encoding="utf-8")
        for sheet in sorted(files("fleet_tui_styles").iterdir(), key=lambda sheet: sheet.name)
        if sheet.name.endswith(".tcss")
    )
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look, self.keymap = look, Keymap(look.keys)
        self.crash: BaseException | None = None
        self.flash: Flash | None = None
        self.drafts: dict[object, str] = {}
        """What was typed and not sent, by what it was for."""
        self.history: list[str] = []
        self.number = 0
        """Which of an action's keys was pressed, counting from 0."""
        self.last_key = 0.0
        self.away = False
        """The terminal is lent to an editor, or lost."""
        self.now: Callable[[], float] = time.time
        self.on_painted: Callable[[], None] = lambda: None
        self._due: asyncio.TimerHandle | None = None
        self._painted = 0.0
        self._window_title = ""
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        # Pastels all turn grey when they are rounded to 16 colours, so there the terminal's own are used.
        sixteen = self.console.color_system == "standard" and look.theme in ("", "dark", "light")
        self.use_theme(f"ansi-{look.theme or 'dark'}" if sixteen else look.theme or "dark")

    def use_theme(self, name: str) -> None:
        self.palette = Palette(theme_named(name), self.look.ascii, self.get_line_filters)
        self.theme = name

    @property
    def page(self) -> "Page":
        return cast("Page", self.screen)

    def _handle_exception(self, error: Exception) -> None:
        """Textual would print every variable's value, secrets included."""
        self.fail(error.error if isinstance(error, WorkerFailed) else error)

    def fail(self, error: BaseException) -> None:
        self.crash = self.crash or error
        self.exit(return_code=1)

    # Keys

    async def on_event(self, event: events.Event) -> None:
        """Textual hands keys to widgets through queues, so the text typed fast after `m` could run as commands."""
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.last_key, self.flash = time.monotonic(), None
            if isinstance(event, events.Paste):
                self.page.paste(event.text)
            else:
                await self.attempt(lambda: self.page.press(event))
            self.paint()
        else:
            await super().on_event(event)
            if isinstance(event, events.Resize):
                self.wake()

    def handlers(self) -> Sequence[object]:
        """What else has `do_` methods here, besides the focused pane, the screen and the app."""
        return ()

    def knows(self, name: str) -> bool:
        return any(self._owners(name))

    def _owners(self, name: str) -> Iterator[tuple[Any, bool]]:
        for node in (self.focused, self.screen, *self.handlers(), self):
            if hasattr(node, f"do_{name}"):
                yield node, bool(getattr(node, f"can_{name}", lambda: True)())

    def offers(self, name: str) -> bool:
        """Whether a key is worth showing here and now."""
        return not self.refusal(name) and any(able for _, able in self._owners(name))

    def refusal(self, name: str) -> str:
        return ""

    async def perform(self, *names: str) -> bool:
        """Do the first of these that can be done now or, failing that, let the first that exists say why not."""
        found = [(name, node, able) for name in names for node, able in self._owners(name)]
        if not found:
            return False
        name, node, _ = next((one for one in found if one[2]), found[0])
        if refusal := self.refusal(name):
            raise Failure(refusal)
        await _done(getattr(node, f"do_{name}"))
        return True

    async def attempt(self, action: Action) -> None:
        try:
            await _done(action)
        except Failure as failure:
            self.say(str(failure), "bad")
        self.wake()

    def later(self, action: Action) -> None:
        """Do something slow without holding up the keys."""
        self.run_worker(self.attempt(action))

    def key(self, name: str) -> str:
        return self.keymap.shown(name)

    def keyed(self, text: str) -> str:
        """A sentence of our own, with each {binding_id} replaced by its key."""
        return text.format_map({name: self.key(name) for name in KEYS})

    def do_quit(self) -> None:
        self.exit()

    # Painting

    def say(self, text: str, tone: str = "ok") -> None:
        """Show a line in the banner until the next key, or for a while."""
        self.flash = Flash(text, tone, time.monotonic() + FLASH_SECONDS[tone])
        self.wake()

    def copy(self, text: str, what: str) -> None:
        self.copy_to_clipboard(clean(text))
        self.say(f"Copied {what}.")

    def wake(self, delay: float = 0) -> None:
        """Have the screen painted at the next tick of the clock. With nothing to paint, no timer runs."""
        loop = asyncio.get_running_loop()
        when = max(loop.time() + delay, self._painted + FRAME)
        if self._due is None or when < self._due.when() - 0.01:
            if self._due:
                self._due.cancel()
            self._due = loop.call_at(when, self._fall_due)

    def _fall_due(self) -> None:
        self._due, self._painted = None, asyncio.get_running_loop().time()
        self.call_later(self.tick)

    async def tick(self) -> None:
        if self.flash and time.monotonic() >= self.flash.until:
            self.flash = None
        elif self.flash:
            self.wake(self.flash.until - time.monotonic())
        self.paint()

    def paint(self) -> None:
        if not self.away and self.is_running and hasattr(self.screen, "paint") and self.screen.is_mounted:
            self.page.paint()

    # The terminal

    def _emit(self, codes: str) -> None:
        if self._driver and not self.away:
            self._driver.write(codes)

    def entitle(self, title: str) -> None:
        if title != self._window_title:
            keep_old = "" if self._window_title else "\x1b[22;0t"
            self._window_title = title
            self._emit(f"{keep_old}\x1b]2;{one_line(title, 120)}\x07")

    def call_user(self, why: str) -> None:
        if self.look.notifications == "terminal":
            self._emit(f"\x1b]9;fleet-tui: {one_line(why, 200)}\x07")
        elif self.look.notifications == "bell" and not self.away:
            self.bell()

    def exit(self, *args: Any, **kwargs: Any) -> None:
        if self._window_title:
            self._emit("\x1b]2;\x07\x1b[23;0t")
        self.away = True
        super().exit(*args, **kwargs)


async def _done(action: Action) -> None:
    if inspect.isawaitable(result := action()):
        await result
