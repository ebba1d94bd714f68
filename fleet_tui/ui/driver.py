"""Our own reader of the terminal. Textual's ends the app at the first byte that it cannot read."""

import codecs
import os
import re
import select
import signal
import sys

from textual import events
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from fleet_tui.ui.keyboard import Burst
from fleet_tui.ui.textual_private import can_write, new_input_parser
from fleet_tui.ui.themes import Backdrop

_ASK_FOR_BACKDROP = "\x1b]11;?\x07"
_OLD_MOUSE_REPORT = re.compile(rb"\x1b\[M.{3}", re.DOTALL)
_BACKDROP = re.compile(rb"\x1b\]11;([^\x07\x1b]*)(?:\x07|\x1b\\)")
_HALF_A_BACKDROP = re.compile(rb"\x1b\][^\x07\x1b]{0,40}\x1b?\Z")
_COLOUR = re.compile(rb"rgba?:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})", re.IGNORECASE)
_SEVERAL_LINES = re.compile(r"[^\x1b]*[\r\n][^\x1b]*[^\x00-\x1f][^\x1b]*")
IDLE_WAIT = 0.1
"""Seconds to wait for input before looking whether the app has ended."""
BACKDROP_GAP = 0.2
"""Seconds to wait for the rest of the terminal's answer about its background colour."""
PASTE_GAP = 0.01
"""A long paste comes in pieces, at most this many seconds apart."""
LEAST_PASTE_BYTES = 65
PIECE_BYTES = 64 * 1024
MOST_BYTES = 1024 * 1024


class TolerantDriver(LinuxDriver):
    _asked_for_backdrop = False

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if not self._asked_for_backdrop and can_write(self):
            self._asked_for_backdrop = True
            self.write(_ASK_FOR_BACKDROP)

    def run_input_thread(self) -> None:
        parser = new_input_parser()
        decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        while not self.exit_event.is_set():
            try:
                text = decoder.decode(self._without_reports(self._read()))
            except (OSError, EOFError):
                # The terminal is gone, though the shell has not said so.
                if sys.platform != "win32":
                    os.kill(os.getpid(), signal.SIGHUP)
                return
            try:
                messages = list(parser.feed(text)) if text else []
                messages += parser.tick()
            except (ValueError, OverflowError):
                # The parser has met an escape code that it cannot read.
                parser = new_input_parser()
                continue
            for message in _with_paste_joined(messages, text):
                self.process_message(message)

    def _read(self) -> bytes:
        """Return the input that has come, which is none if the terminal stays quiet for a moment."""
        data = b""
        timeout = IDLE_WAIT
        while self._has_input(timeout) and len(data) < MOST_BYTES:
            piece = os.read(self.fileno, PIECE_BYTES)
            if not piece:
                raise EOFError
            data += piece
            timeout = _wait_for_more(data)
        return data

    def _has_input(self, timeout: float) -> bool:
        readable, _, _ = select.select([self.fileno], [], [], timeout)
        return bool(readable)

    def _without_reports(self, data: bytes) -> bytes:
        """Take out the terminal's reports that Textual's parser does not know."""
        data = _OLD_MOUSE_REPORT.sub(b"", data)
        return _BACKDROP.sub(self._take_backdrop, data)

    def _take_backdrop(self, answer: re.Match[bytes]) -> bytes:
        colour = _COLOUR.match(answer[1])
        if colour:
            red, green, blue = (int(digits, 16) / (16 ** len(digits) - 1) for digits in colour.groups())
            brightness = 0.3 * red + 0.59 * green + 0.11 * blue
            self.process_message(Backdrop(light=brightness > 0.5))
        return b""


def _wait_for_more(data: bytes) -> float:
    """Return for how many seconds more input may still belong to this."""
    if _HALF_A_BACKDROP.search(data[-50:]):
        return BACKDROP_GAP
    if len(data) >= LEAST_PASTE_BYTES:
        return PASTE_GAP
    return 0


def _with_paste_joined(messages: list[Message], text: str) -> list[Message]:
    """Return the messages as one burst if they are only keys, and their text has several lines."""
    keys = [message for message in messages if isinstance(message, events.Key)]
    only_keys = len(keys) == len(messages)
    if only_keys and len(keys) > 1 and _SEVERAL_LINES.fullmatch(text):
        return [Burst(keys)]
    return messages
