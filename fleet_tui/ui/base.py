"""The base class of both apps, with the keyboard, the paint clock, the theme, and the terminal's title."""

import asyncio
import os
import time
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from textual import events, work
from textual.app import App
from textual.binding import Binding
from textual.driver import Driver
from textual.filter import LineFilter
from textual.worker import WorkerFailed

from fleet_tui.core.commands import Result
from fleet_tui.core.text import clean, one_line
from fleet_tui.ui.keyboard import Burst, Keyboard
from fleet_tui.ui.keys import Explaining, Keymap, bind, key_display
from fleet_tui.ui.look import Look
from fleet_tui.ui.textual_private import ExceptionHook, write_to_terminal
from fleet_tui.ui.themes import DARK, LIGHT, AsciiOnly, Backdrop, Tones, theme_named

T = TypeVar("T")
FRAME = 1 / 10
"""Seconds between paintings of news. A key is painted at once."""
FLASH_SECONDS = {"news": 600, "ok": 4, "warn": 10, "bad": 60, "refused": 6, "done": 600}
STYLESHEETS = ("app", "talk", "review", "dashboard", "changes", "branch", "dialogs")
_SAVE_TITLE = "\x1b[22;0t"
_RESTORE_TITLE = "\x1b]2;\x07\x1b[23;0t"


def _styles() -> Path:
    """Return the folder of the stylesheets: a wheel has it inside the package, and a clone beside it."""
    package = Path(__file__).parents[1]
    if (package / "styles").is_dir():
        return package / "styles"
    return package.parent / "styles"


def _environment_says_light() -> bool:
    background = os.environ.get("COLORFGBG", "").rpartition(";")[2]
    return background in ("7", "15")


class Flash(NamedTuple):
    """A message that the banner shows for a while."""

    text: str
    tone: str
    until: float


class BaseApp(Explaining, ExceptionHook, App[Any], inherit_bindings=False):
    CSS_PATH = [_styles() / f"{name}.tcss" for name in STYLESHEETS]
    BINDINGS = bind("suspend", priority=True)
    ENABLE_COMMAND_PALETTE = False  # The palette is opened by a binding of ours, which has an id.
    ESCAPE_TO_MINIMIZE = False

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.look = look
        self.keymap = Keymap(look.keys)
        self.keyboard = Keyboard(self, self._deliver_input)
        self.crash: BaseException | None = None
        self.asked_to_exit = False
        self.flash: Flash | None = None
        self.drafts: dict[Hashable, str] = {}
        """The texts that were typed and not sent, by what each was for."""
        self.history: list[str] = []
        self.away = False
        """Whether the terminal is lent to an editor, or lost."""
        self.first_paint = asyncio.Event()
        """It is set once the first screen has been painted."""
        self._next_tick: asyncio.TimerHandle | None = None
        self._last_tick_at = 0.0
        self._window_title = ""
        self._own_filters = [AsciiOnly()] if look.ascii else []
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self._use_default_theme(light=_environment_says_light())
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_for = self.theme

    def on_load(self) -> None:
        self.set_keymap(self.keymap.for_textual())
        self.run_worker(self.keyboard.run(self._after_input), "keyboard")

    def get_driver_class(self) -> type[Driver]:
        if os.name != "posix":
            return super().get_driver_class()
        from fleet_tui.ui.driver import TolerantDriver

        return TolerantDriver

    # The theme

    def _use_default_theme(self, *, light: bool) -> None:
        name = self.look.theme.lower()
        if not name:
            name = "light" if light else "dark"
        if self.console.color_system == "standard" and name in ("dark", "light"):
            # Pastels all turn grey when they are rounded to 16 colours, so there the terminal's own are used.
            name = f"ansi-{name}"
        self.use_theme(name)

    def on_backdrop(self, backdrop: Backdrop) -> None:
        self._use_default_theme(light=backdrop.light)
        self.wake()

    def use_theme(self, name: str) -> None:
        self.tones = Tones(theme_named(name), self.look.ascii, self.get_line_filters)
        self.theme = name

    def refresh_css(self, animate: bool = True) -> None:
        """Restyle only for a new theme. Textual would read all stylesheets a second time before the first screen."""
        if self._styled_for != self.theme:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._own_filters]

    # Input

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.keyboard.put(event, by_hand=isinstance(event, events.Key))
        else:
            await super().on_event(event)

    def on_burst(self, burst: Burst) -> None:
        self.keyboard.put(burst, by_hand=False)

    def simulate_key(self, key: str) -> None:
        """Queue the key that a click on the footer stands for."""
        self.keyboard.put(events.Key(key, None), by_hand=False)

    async def _deliver_input(self, event: events.Event) -> None:
        self.flash = None
        await super().on_event(event)

    def _after_input(self, only_typed: bool) -> None:
        # A text shows its new letter by itself, and does so sooner if nothing else is drawn.
        if not only_typed:
            self.paint()
            self.refresh_bindings()
        self.wake()

    def may_approve(self) -> bool:
        """Return whether the input that is being handled may approve something. If not, tell the user."""
        if not self.keyboard.by_hand:
            self.say("Only a key that you press approves, and no click or paste.", "warn")
        return self.keyboard.by_hand

    def get_key_display(self, binding: Binding) -> str:
        return binding.key_display or key_display(binding.key)

    def action_suspend(self) -> None:
        self.action_suspend_process()

    # Results and faults

    @work
    async def when_done(
        self,
        sent: "asyncio.Task[Result[T]]",
        then: Callable[[T], object] = lambda value: None,
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        """Wait for a command's result without holding up the keys, and tell the user if it failed."""
        result = await sent
        if result.exit_code:
            otherwise()
            self.say(result.error, "bad")
        else:
            then(result.unwrap())
        self.wake()

    def handle_crash(self, error: Exception) -> None:
        self.fail(error.error if isinstance(error, WorkerFailed) else error)

    def fail(self, error: BaseException) -> None:
        """End the app, and keep the first error for whoever ran it."""
        if self.crash is None:
            self.crash = error
        self.exit(return_code=1)

    def exit(self, *args: Any, **kwargs: Any) -> None:
        if self._window_title:
            self._write_codes(_RESTORE_TITLE)
        self.away = True
        self.asked_to_exit = True
        super().exit(*args, **kwargs)

    # Painting

    def say(self, text: str, tone: str = "ok") -> None:
        """Show a line in the banner until the next key, or for a while. The tones `done` and `news` stay long."""
        until = time.monotonic() + FLASH_SECONDS[tone]
        self.flash = Flash(text, {"done": "ok", "news": "accent", "refused": "bad"}.get(tone, tone), until)
        self.wake()

    def copy(self, text: str, what: str) -> None:
        self.copy_to_clipboard(clean(text))
        self.say(f"Copied {what}.")

    def wake(self, delay: float = 0) -> None:
        """Have the screen painted at the next tick of the clock. With nothing to paint, no timer runs."""
        loop = asyncio.get_running_loop()
        when = max(loop.time() + delay, self._last_tick_at + FRAME)
        if self._next_tick is not None:
            is_soon_enough = self._next_tick.when() - 0.01 <= when
            if is_soon_enough:
                return
            self._next_tick.cancel()
        self._next_tick = loop.call_at(when, self._queue_tick)

    def _queue_tick(self) -> None:
        self._next_tick = None
        self._last_tick_at = asyncio.get_running_loop().time()
        self.call_later(self.tick)

    def tick(self) -> None:
        if self.flash:
            seconds_left = self.flash.until - time.monotonic()
            if seconds_left > 0:
                self.wake(seconds_left)
            else:
                self.flash = None
        self.paint()

    def paint(self) -> None:
        """Paint the topmost screen that has a `paint` method. A dialog over it lets it show through."""
        if self.away or not self.is_running:
            return
        for screen in reversed(self.screen_stack):
            if screen.is_mounted and hasattr(screen, "paint"):
                screen.paint()
                return

    # The terminal

    def _write_codes(self, codes: str) -> None:
        if not self.away:
            write_to_terminal(self, codes)

    def set_window_title(self, title: str) -> None:
        if title == self._window_title:
            return
        codes = f"\x1b]2;{one_line(title, 120)}\x07"
        if not self._window_title:
            codes = _SAVE_TITLE + codes
        self._window_title = title
        self._write_codes(codes)

    def call_user(self, why: str) -> None:
        """Send a notification or ring the bell, as the user has chosen."""
        if self.look.notifications == "terminal":
            self._write_codes(f"\x1b]9;fleet-tui: {one_line(why, 200)}\x07")
        elif self.look.notifications == "bell" and not self.away:
            self.bell()
