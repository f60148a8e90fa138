"""A program on a pseudo-terminal of its own, as a user at a keyboard would run it."""

from __future__ import annotations

import fcntl
import os
import re
import struct
import termios
from contextlib import suppress
from typing import Any

from .box import Box
from .checks import Failure, abridged, need

ROWS, COLUMNS = 50, 200
# What readline and colours add to the text.
DECORATION = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\r\a]")


class Terminal:
    def __init__(self, box: Box, *argv: str, env: dict[str, str] | None = None,
                 **how: Any) -> None:
        self.fd, device = os.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        os.fchown(device, box.uid, -1)
        self.process = box.start(*argv, stdin=device, stdout=device, stderr=device,
                                 env={"TERM": "xterm"} | (env or {}), owns_terminal=True, **how)
        os.close(device)
        self.raw = b""  # all that the program has written so far
        self._consumed = 0

    def _unread(self) -> str:
        return DECORATION.sub("", self.raw.decode(errors="replace"))[self._consumed:]

    def _read_more(self) -> bool:
        """
        A read gives EIO once the last process has closed the terminal. The kernel can give that
        ahead of the last bytes, which the next read then has.
        """
        more = b""
        for _ in range(2):
            with suppress(OSError):
                more = more or os.read(self.fd, 65536)
        self.raw += more
        return bool(more)

    def type(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def expect(self, pattern: str) -> str:
        """Returns the plain text from the end of the last match to the end of this one."""
        try:
            while not (match := re.search(pattern, self._unread(), re.MULTILINE)):
                need(self._read_more(), "the terminal was closed")
        except Failure as failure:
            seen = abridged(self._unread())
            raise Failure(f"{failure}, waiting for /{pattern}/ in:\n{seen}") from None
        self._consumed += match.end()
        return match.string[:match.end()]

    def finish(self, status: int = 0) -> str:
        """Waits for the program's end and returns the rest of the plain text."""
        while self._read_more():
            pass
        need(self.process.wait() == status, f"status {self.process.returncode}", self._unread())
        return self._unread()
