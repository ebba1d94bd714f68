"""Every private name of Textual's that fleet-tui uses, each with the reason why no public API serves.

Check this file first when Textual is upgraded. A test keeps such names out of all other files.
"""

from typing import TYPE_CHECKING, Any

from textual._xterm_parser import XTermParser
from textual.keys import _character_to_key

if TYPE_CHECKING:
    from textual.app import App
    from textual.binding import BindingsMap
    from textual.dom import DOMNode
    from textual.drivers.linux_driver import LinuxDriver
    from textual.screen import Screen


def new_input_parser() -> XTermParser:
    """Return a parser that turns the terminal's text into events.

    Textual offers its parser only inside a reading loop, and that loop ends the app at a byte that it cannot read.
    """
    return XTermParser()


def key_name(character: str) -> str:
    """Return the name of the key that types a character, such as `question_mark` for `?`.

    Textual's public `key_to_character` only converts in the other direction.
    """
    return _character_to_key(character)


def binding_chain(screen: "Screen[Any]") -> "list[tuple[DOMNode, BindingsMap]]":
    """Return each node that a key would reach, with its bindings, from the focus outwards.

    The public `active_bindings` leaves out the bindings that are off now, which the help and the palette also list.
    """
    return screen._modal_binding_chain


def write_to_terminal(app: "App[Any]", codes: str) -> None:
    """Send escape codes to the terminal, if the app has one.

    Textual has no public way to set the window's title or to send a notification, nor to reach its driver.
    """
    if app._driver:
        app._driver.write(codes)


def can_write(driver: "LinuxDriver") -> bool:
    """Return whether the driver has started the thread that writes to the terminal.

    In a background job `start_application_mode` can return without one, and says so in no public way. A write would
    then fail.
    """
    return driver._writer_thread is not None


class ExceptionHook:
    """A mixin that gives an app's unhandled exceptions to its own `handle_crash`.

    Textual has no public hook for them, and its own handler prints every variable's value, secrets included.
    """

    def handle_crash(self, error: Exception) -> None:
        raise NotImplementedError

    def _handle_exception(self, error: Exception) -> None:
        self.handle_crash(error)
