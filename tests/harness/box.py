"""The scratch folder and the scratch user in which one test starts, runs and traces programs."""

from __future__ import annotations

import fcntl
import os
import re
import shlex
import signal
import stat
import subprocess
import termios
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .checks import Failure, abridged, need
from .isolation import allow_any_tracer, claim_scratch_uid
from .stage import Stage

SANITIZER_STATUS = 97
SANITIZER_ENVIRONMENT = {
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:handle_segv=0:handle_sigbus=0:handle_sigfpe=0",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
}


def with_asan_options(options: str) -> dict[str, str]:
    """For `env`, where a test gets in the way of ASan itself."""
    return {"ASAN_OPTIONS": f"{SANITIZER_ENVIRONMENT['ASAN_OPTIONS']}:{options}"}


class Process(subprocess.Popen[str]):
    """A started program whose standard streams are pipes, unless the test chose otherwise."""

    def send(self, text: str) -> None:
        assert self.stdin
        self.stdin.write(text)
        self.stdin.flush()

    def expect(self, pattern: str, stream: str = "stdout") -> str:
        """Reads up to the end of the first line that matches, and returns all that it read."""
        fd, seen, line = getattr(self, stream).fileno(), "", b""
        try:
            while byte := os.read(fd, 1):  # unbuffered, or finish() would miss the rest
                line += byte
                if byte == b"\n":
                    text, line = line.decode(errors="replace"), b""
                    seen += text
                    if re.search(pattern, text):
                        return seen
            errors = self.communicate()[1]
            raise Failure(f"{stream} ended (status {self.returncode}, stderr {errors!r})")
        except Failure as failure:
            raise Failure(f"{failure}, waiting for /{pattern}/ after:\n{abridged(seen)}") from None

    def finish(self, status: int | None = 0, stdin: str = "") -> tuple[str, str]:
        """Closes its input and returns the rest of its output and errors. None is any status."""
        out, err = self.communicate(stdin if self.stdin and not self.stdin.closed else None)
        need(self.returncode == status or (status is None and self.returncode != SANITIZER_STATUS),
             f"{self.args!r}: status {self.returncode}, expected {status}", err)
        return out or "", err or ""

    def interrupt(self) -> tuple[str, str]:
        """Ctrl-C, then finish()."""
        self.send_signal(signal.SIGINT)
        return self.finish()


def _become(uid: int) -> None:
    """With the pipes too, or /dev/stdin and its like could not be opened."""
    for fd in 0, 1, 2:
        if stat.S_ISFIFO(os.fstat(fd).st_mode):
            os.fchown(fd, uid, uid)
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)


def _prepare_child(uid: int, ptraceable: bool, owns_terminal: bool) -> None:
    """A background shell ignores SIGINT, which its descendants would inherit."""
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    if os.geteuid() == 0:
        _become(uid)
    if ptraceable:
        allow_any_tracer()
    if owns_terminal:
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Box:
    def __init__(self, stage: Stage, folder: Path, flags: list[str], claims: ExitStack) -> None:
        self.root, self.targets = stage.root, stage.targets
        self.tracer = str(stage.build / "udtrace")
        self.dir = folder
        self.flags = flags
        self.is_root = os.geteuid() == 0
        self.uid = claim_scratch_uid(claims) if self.is_root else os.getuid()
        self.environment = SANITIZER_ENVIRONMENT | {
            "PATH": f"{stage.build}:{stage.targets}:/usr/bin:/bin:/usr/sbin",
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "LC_ALL": "C.UTF-8",
            "TZ": "UTC",
            "ROOT": str(stage.root),
            "TARGETS": str(stage.targets),
        }
        self._claims = claims
        self._started: list[Process] = []  # so that dropping one does not close its pipes
        self._hand_over(folder)

    def _hand_over(self, path: Path) -> None:
        path.chmod(0o755)
        if self.is_root:
            os.chown(path, self.uid, self.uid)

    def another_uid(self) -> int:
        """For start(uid=...), when the runner is root."""
        return claim_scratch_uid(self._claims)

    def write(self, name: str, content: str | bytes) -> str:
        """Makes an executable file and returns its path from the scratch folder."""
        (self.dir / name).write_bytes(content.encode() if isinstance(content, str) else content)
        self._hand_over(self.dir / name)
        return f"./{name}"

    def read(self, name: str) -> str:
        return (self.dir / name).read_text(errors="replace")

    def start(self, *argv: str, env: dict[str, str] | None = None, uid: int | None = None,
              ptraceable: bool = True, owns_terminal: bool = False, **popen: Any) -> Process:
        """In a session of its own. Whatever still runs at the test's end is killed."""
        how: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        how |= {"cwd": self.dir, "start_new_session": True}
        user = self.uid if uid is None else uid
        how["preexec_fn"] = lambda: _prepare_child(user, ptraceable, owns_terminal)
        try:
            process = Process(argv, env=self.environment | (env or {}), text=True, errors="replace",
                              **how | popen)
        except OSError as error:
            raise Failure(f"cannot start {shlex.join(argv)}: {error}") from None
        self._started.append(process)
        return process

    def run(self, *argv: str, status: int | None = 0, stdin: str = "",
            **how: Any) -> tuple[str, str]:
        """Returns the output and the errors."""
        return self.start(*argv, **how).finish(status, stdin)

    def trace(self, *argv: str, **how: Any) -> tuple[str, str]:
        return self.run(self.tracer, *self.flags, *argv, **how)

    def start_trace(self, *argv: str, **how: Any) -> Process:
        return self.start(self.tracer, *self.flags, *argv, **how)

    def start_armed(self, *argv: str, **how: Any) -> Process:
        """start_trace(), quiet, that returns once the probes are in place."""
        tracer = self.start_trace("-qn", r'BEGIN { printf("armed\n"); }', *argv, **how)
        tracer.expect("armed")
        return tracer

    def start_ready(self, *argv: str, **how: Any) -> Process:
        """start(), that returns once the program has printed "ready"."""
        process = self.start(*argv, **how)
        process.expect("^ready")
        return process
