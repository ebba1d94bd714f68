"""A program on a real pseudo-terminal."""

import os
import pty
import select
import sys
import termios
import threading

from tests.support.driver import wait

AS_CONTROLLING = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
ENTER_ALTERNATE_SCREEN = "\x1b[?1049h"
LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l"
SHOW_CURSOR = "\x1b[?25h"
HIDE_CURSOR = "\x1b[?25l"


class Terminal:
    def __init__(self, world, words, **more):
        self._master, self._slave = pty.openpty()
        termios.tcsetwinsize(self._master, (40, 140))
        self._modes = termios.tcgetattr(self._slave)
        self._output = b""
        self.process = world.spawn([sys.executable, "-c", AS_CONTROLLING, *words], stdin=self._slave, **more)
        self._open = True
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        while self._open:
            readable, _, _ = select.select([self._master], [], [], 0.05)
            if readable:
                self._output += os.read(self._master, 1 << 16)

    def shown(self):
        return self._output.decode(errors="replace")

    def see(self, text):
        wait(lambda: text in self.shown(), lambda: self.shown()[-3000:])

    def send(self, keys):
        os.write(self._master, keys if isinstance(keys, bytes) else keys.encode())

    def type_until_seen(self, letter):
        """Type the letter again and again: one that comes in one piece with an unreadable code is lost with it."""

        def is_seen():
            if letter in self.shown():
                return True
            self.send(letter)
            return False

        wait(is_seen, lambda: self.shown()[-3000:])

    def is_as_it_was(self):
        shown = self.shown()
        has_entered = ENTER_ALTERNATE_SCREEN in shown
        has_left = shown.rfind(LEAVE_ALTERNATE_SCREEN) > shown.rfind(ENTER_ALTERNATE_SCREEN)
        shows_cursor = shown.rfind(SHOW_CURSOR) > shown.rfind(HIDE_CURSOR)
        return has_entered and has_left and shows_cursor and termios.tcgetattr(self._master) == self._modes

    def close(self):
        if self._open:
            self._open = False
            self._reader.join()
            os.close(self._master)
            os.close(self._slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
