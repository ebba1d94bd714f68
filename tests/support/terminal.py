"""A program on a real pseudo-terminal."""

import os
import pty
import select
import sys
import termios
import threading

from tests.support.driver import wait

AS_CONTROLLING = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, world, words, **more):
        self._master, self._slave = pty.openpty()
        termios.tcsetwinsize(self._master, (40, 140))
        self._modes, self._output = termios.tcgetattr(self._slave), b""
        self.process = world.spawn([sys.executable, "-c", AS_CONTROLLING, *words], stdin=self._slave, **more)
        self._open = True
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        while self._open:
            if select.select([self._master], [], [], 0.05)[0]:
                self._output += os.read(self._master, 1 << 16)

    def shown(self):
        return self._output.decode(errors="replace")

    def see(self, text):
        wait(lambda: text in self.shown(), lambda: self.shown()[-3000:])

    def send(self, keys):
        os.write(self._master, keys if isinstance(keys, bytes) else keys.encode())

    def type_until_seen(self, letter):
        """A letter that comes in one piece with an unreadable code is lost with it."""
        wait(lambda: letter in self.shown() or self.send(letter), lambda: self.shown()[-3000:])

    def is_as_it_was(self):
        shown = self.shown()
        left = shown.rfind("\x1b[?1049l") > shown.rfind("\x1b[?1049h") >= 0
        return (
            left
            and shown.rfind("\x1b[?25h") > shown.rfind("\x1b[?25l")
            and termios.tcgetattr(self._master) == self._modes
        )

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
