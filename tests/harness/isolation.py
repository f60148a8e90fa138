"""Keeps a test away from the machine's other processes, and ends those that it leaves behind."""

import ctypes
import os
import pwd
import signal
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

from .checks import Failure
from .proc import all_pids, status_field

SCRATCH_UIDS = range(50000, 60000)
PR_SET_CHILD_SUBREAPER, PR_SET_PTRACER, PR_SET_PTRACER_ANY = 36, 0x59616D61, -1
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWPID = 0x20000, 0x10000000, 0x20000000

libc = ctypes.CDLL(None, use_errno=True)


def claim_scratch_uid(claims: ExitStack) -> int:
    """A uid with no account and no process. An abstract socket name reserves it among runners."""
    taken = {account.pw_uid for account in pwd.getpwall()}
    taken |= {int(uid) for pid in all_pids() for uid in status_field(pid, "Uid").split()}
    lock = claims.enter_context(socket.socket(socket.AF_UNIX))
    for uid in SCRATCH_UIDS:
        if uid not in taken:
            with suppress(OSError):
                lock.bind(f"\0udtrace-test-uid-{uid}")
                return uid
    raise Failure("no scratch uid is free")


def enter_pid_namespace() -> None:
    """For those who cannot change uid. Returns in a child that sees only its own descendants."""
    uid, gid = os.getuid(), os.getgid()
    if libc.unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS):
        raise Failure("this test searches for processes: run it as root, or allow user namespaces")
    for name, text in ("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), \
            ("gid_map", f"{gid} {gid} 1"):
        Path("/proc/self", name).write_text(text)
    if child := os.fork():
        signal.alarm(0)
        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    if libc.mount(b"proc", b"/proc", b"proc", 0, None):
        raise Failure(f"cannot mount /proc: {os.strerror(ctypes.get_errno())}")


def allow_any_tracer() -> None:
    """Lets a sibling attach under Yama's ptrace_scope=1. It lasts across exec."""
    libc.prctl(PR_SET_PTRACER, ctypes.c_long(PR_SET_PTRACER_ANY), 0, 0, 0)


def adopt_orphans() -> None:
    libc.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_long(1), 0, 0, 0)


def end_descendants() -> None:
    """Each child that dies hands its own children to us, so this goes on until none is left."""
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for pid in all_pids():
                if status_field(pid, "PPid") == str(os.getpid()):
                    os.kill(pid, signal.SIGKILL)
            os.wait()
