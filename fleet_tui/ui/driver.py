"""Reading the terminal. Textual's own reader ends the app at the first byte that it cannot read."""

import codecs
import os
import re
import select
import signal
import sys

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

from fleet_tui.ui.keyboard import Burst
from fleet_tui.ui.themes import Backdrop

_OLD_MOUSE_REPORT = re.compile(rb"\x1b\[M.{3}", re.DOTALL)
_BACKDROP = re.compile(rb"\x1b\]11;([^\x07\x1b]*)(?:\x07|\x1b\\)")
_HALF_A_BACKDROP = re.compile(rb"\x1b\][^\x07\x1b]{0,40}\x1b?\Z")
_COLOUR = re.compile(rb"rgba?:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})", re.IGNORECASE)
_LINES = re.compile(r"[^\x1b]*[\r\n][^\x1b]*[^\x00-\x1f][^\x1b]*")
PASTE_GAP = 0.01
"""A long paste comes in pieces, at most this many seconds apart."""


class TolerantDriver(LinuxDriver):
    _asked_for_backdrop = False

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if not self._asked_for_backdrop and self._writer_thread:
            self._asked_for_backdrop = True
            self.write("\x1b]11;?\x07")

    def _take_backdrop(self, answer: re.Match[bytes]) -> bytes:
        if colour := _COLOUR.match(answer[1]):
            red, green, blue = (int(part, 16) / (16 ** len(part) - 1) for part in colour.groups())
            self.process_message(Backdrop(light=0.3 * red + 0.59 * green + 0.11 * blue > 0.5))
        return b""

    def run_input_thread(self) -> None:
        parser, decode = XTermParser(), codecs.getincrementaldecoder("utf-8")("ignore").decode
        while not self.exit_event.is_set():
            try:
                text = decode(_BACKDROP.sub(self._take_backdrop, _OLD_MOUSE_REPORT.sub(b"", self._read())))
            except (OSError, EOFError):
                if sys.platform != "win32":  # the terminal is gone, though the shell has not said so
                    os.kill(os.getpid(), signal.SIGHUP)
                return
            try:
                found = [*(parser.feed(text) if text else ()), *parser.tick()]
            except (ValueError, OverflowError):  # an escape code that it cannot read
                parser, found = XTermParser(), []
            keys = [event for event in found if isinstance(event, events.Key)]
            for event in [Burst(keys)] if len(keys) == len(found) > 1 and _LINES.fullmatch(text) else found:
                self.process_message(event)

    def _read(self) -> bytes:
        read, patience = b"", 0.1
        while select.select([self.fileno], [], [], patience)[0] and len(read) < 1 << 20:
            if not (piece := os.read(self.fileno, 1 << 16)):
                raise EOFError
            read += piece
            patience = 0.2 if _HALF_A_BACKDROP.search(read[-50:]) else PASTE_GAP if len(read) > 64 else 0
        return read
