"""The toolkit's scripts and whole commands, as a user runs them."""

import re
import shlex
import sys

from . import tracers
from .attach import node_pause_percent, redis_ns
from .row import FEW, SOME, Row, python, repeat
from .tracers import Failure, available, elapsed_ns, elapsed_ns_logging, figure, timed

SQLITE = ["sqlite3", ":memory:", ".read table.sql"]
RANKS = [sys.executable, "-S", "ranks.py"]
PROFILED_ROUNDS = 4000  # of the Python workload


def sqlite_leaks_ns() -> float:
    took_ns, output = timed("toolkit/leaks.d", "-c", shlex.join(available(*SQLITE)))
    figure(r"^customers (100000)$", output)
    figure(r"^(\d+) bytes in", output)
    return took_ns


def script_times_ns() -> float:
    took_ns, output = timed("toolkit/scripttimes.d", "-c", shlex.join(RANKS))
    if re.findall(r"ranks\.py:(\w+)", output)[-1:] != ["laborious"]:
        raise Failure(f"laborious() is not ranked as the costliest:\n{output[-2000:]}")
    return took_ns


def flow_ns(*flags: str) -> float:
    count = 4 * SOME
    return elapsed_ns_logging("<- step", count, "./udtrace", "-F", *flags, "-o", "log",
                              "-n", "pid$target::step:entry, pid$target::step:return",
                              "-c", repeat("calls", count)) / count


def added_ns(count: int, *tracer: str) -> float:
    """To each round of four system calls, with the tracer's start and all of its writing."""
    command = repeat("files", count).split()
    traced_ns = elapsed_ns_logging('"/dev/zero"', count, *tracer, *command)
    return (traced_ns - elapsed_ns(*command)) / count


def python_profile() -> float:
    return tracers.udtrace_profile(100, python(PROFILED_ROUNDS))


TOOLS = [
    Row("leaks", "`leaks.d` on sqlite3, the whole run", sqlite_leaks_ns,
        "heaptrack", lambda: elapsed_ns("heaptrack", "-o", "heap", *available(*SQLITE)), 0.7),
    Row("redis-leaks", "A request to redis with `leaks.d` attached",
        lambda: redis_ns("leaks.d", r"^(\d+) bytes in"), "untraced", redis_ns, 1.5),
    Row("redis-syscalls", "The same with `syscalltimes.d`",
        lambda: redis_ns("syscalltimes.d", r"^write .* (\d{5,})$"), "untraced", redis_ns, 1.2),
    Row("udtruss", "What `udtruss` to a file adds to an open, a stat, a read and a close",
        lambda: added_ns(SOME // 2, "toolkit/udtruss", "-O", "log"),
        "strace", lambda: added_ns(FEW // 4, "strace", "-o", "log"), 0.1),
    Row("scripttimes", "`scripttimes.d` on a Python script, the whole run", script_times_ns,
        "cProfile", lambda: elapsed_ns(sys.executable, "-S", "-m", "cProfile", "ranks.py"), 1.5),
    Row("flowargs", "A call under `-F -x flowargs`, to a file", lambda: flow_ns("-x", "flowargs"),
        "`-F` alone", flow_ns, 2),
    Row("node-pause", "The longest pause of node in an attach to every entry, of the whole run",
        node_pause_percent, most=10, unit="percent"),
]

PROFILES = [
    Row("python-profile", "Time that a Python workload loses to `jstack()` at 100 Hz",
        python_profile, most=2, unit="percent"),
    Row("py-spy", "The same", python_profile,
        "py-spy record", lambda: tracers.py_spy(100, python(PROFILED_ROUNDS)), unit="percent"),
]
