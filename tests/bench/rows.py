"""What is measured, against what, and how well udtrace has to do."""

import platform
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from . import tracers
from .tracers import bare_stop, bpftrace, libunwind, ltrace, strace, udtrace, uftrace, untraced
from .workload import MARK_SIZE

Measure = Callable[[], float]
Unit = Literal["ns", "bytes", "percent"]


@dataclass(frozen=True)
class Row:
    name: str
    work: str
    ours: Measure
    peer_name: str = ""
    peer: Measure | None = None
    most: float | None = None  # a ratio if there is a peer, else in the row's unit
    least: float | None = None
    unit: Unit = "ns"
    varies: bool = True  # from run to run


TRAP, JUMP = "-x engine=trap", "-x engine=jump"
COUNT = "pid$target::step:entry { @hits = count(); }"
BOTH_ENDS = "pid$target::step:entry, pid$target::step:return { @hits = count(); }"
STACKS = "pid$target::step:entry { @[ustack(10)] = count(); @hits = count(); }"
STRINGS = "pid$target::step:entry { @[copyinstr(arg1)] = count(); @hits = count(); }"
LATENCY = """pid$target::step:entry { self->start = timestamp; }
    pid$target::step:return /self->start/
    { @ = quantize(timestamp - self->start); self->start = 0; @hits = count(); }"""
MALLOCS = f"""pid$target:libc:malloc:entry {{ @ = quantize(arg0); }}
    pid$target:libc:malloc:entry /arg0 == {MARK_SIZE}/ {{ @hits = count(); }}"""
FUNCTIONS = """pid$target:::entry { @[probefunc] = count(); }
    pid$target:libc:getppid:entry { @hits = count(); }"""
EVERYTHING = FUNCTIONS + " pid$target:::return { @returns = count(); }"
ONE_PROBE = ("-e", "uprobe:./repeat:step { @hits = count(); }", "-c", "./repeat calls 1")

FEW, MANY, VERY_MANY = 10_000, 200_000, 10_000_000
ROUNDS = 30  # of the Python workload


def calls(count: int, threads: int = 1) -> str:
    return f"./repeat calls {count} {threads}"


def syscalls(count: int) -> str:
    return f"./repeat syscalls {count}"


def python(rounds: int) -> str:
    return f"{sys.executable} -S workload.py {rounds}"


def one_trap() -> float:
    return udtrace(TRAP, COUNT, calls(FEW), FEW)


def one_stack() -> float:
    return udtrace(TRAP, STACKS, calls(FEW), FEW)


def one_count() -> float:
    return udtrace("", COUNT, calls(VERY_MANY), VERY_MANY)


def bpftrace_mallocs() -> float:
    script = f"""uprobe:{tracers.private_libc()}:malloc /pid == cpid/
        {{ @ = hist(arg0); if (arg0 == {MARK_SIZE}) {{ @hits = count(); }} }}"""
    return bpftrace(script, f"/usr/bin/env LD_LIBRARY_PATH=. {python(ROUNDS)}", ROUNDS)


def start_up_ns(flags: str) -> float:
    script = "pid$target:::entry, pid$target:::return { @ = count(); }"
    return tracers.elapsed_ns("./udtrace", *flags.split(), "-qn", script + " tick-1ms { exit(0); }",
                              "-c", python(ROUNDS))


def interval_ns(flags: str, clock: str) -> float:
    script = f"""pid$target::empty:entry {{ self->start = {clock}; }}
        pid$target::empty:return {{ @ = avg({clock} - self->start); @hits = count(); }}
        END {{ printa("\\ninterval %@d\\n", @); }}"""
    count = FEW // 4 if flags == TRAP else FEW * 4
    output = tracers.udtrace_output(flags, script, f"./repeat empty {count}", count)
    return tracers.figure(r"^interval (\d+)", output)


def share_that_jumps(module: str, probe: str, label: str) -> float:
    script = f"pid$target:{module}::{probe} {{ @ = count(); }} tick-1ms {{ exit(0); }}"
    output = tracers.run("./udtrace", *JUMP.split(), "-x", "stats", "-qn", script,
                         "-c", python(ROUNDS))
    return tracers.figure(rf"{label}: \d+ of \d+ jump \(([\d.]+)%", output)


def share_row(module: str, probe: str, label: str, least: float) -> Row:
    name = "python3" if module == "a.out" else module
    return Row(f"{name}-{label}", f"{label.capitalize()} of {name} that can jump",
               lambda: share_that_jumps(module, probe, label),
               least=least, unit="percent", varies=False)


def interval_row(engine: str, clock: str) -> Row:
    return Row(f"{engine}-{clock}", f"`{clock}` across an empty function, {engine}s",
               lambda: interval_ns(f"-x engine={engine}", clock))


TRAP_ROWS = [
    Row("trap", "One trap", one_trap, "a bare ptrace stop", lambda: bare_stop(FEW), 1.25),
    Row("both-ends", "Traps at entry and return",
        lambda: udtrace(TRAP, BOTH_ENDS, calls(FEW // 2), FEW),
        "ltrace -c", lambda: ltrace("step", calls(FEW // 2), FEW // 2), 0.4),
    Row("ustack", "A trap with `ustack(10)`", one_stack, "a plain trap", one_trap, 2.5),
    Row("unwind", "The same", one_stack,
        "libunwind-ptrace", lambda: libunwind(10, f"./repeat traps {FEW}", FEW), 1),
    Row("syscall", "A probed system call",
        lambda: udtrace("", "syscall::getppid:entry { @hits = count(); }", syscalls(FEW), FEW),
        "strace -c", lambda: strace("", "getppid", syscalls(FEW), FEW), 1),
    Row("unprobed", "A system call under a pid-only script",
        lambda: udtrace(TRAP, "pid$target::main:entry { @hits = count(); }", syscalls(MANY), 1),
        "untraced", lambda: untraced(syscalls(MANY)), 1.2),
    Row("seccomp", "A system call that is not probed, `-x seccomp`",
        lambda: udtrace("-x seccomp", "syscall::write:entry { @hits = count(); }",
                        syscalls(MANY), 1),
        "strace --seccomp-bpf",
        lambda: strace("-f --seccomp-bpf -e write", "write", syscalls(MANY), 1)),
    interval_row("trap", "timestamp"),
    interval_row("trap", "vtimestamp"),
]

JUMP_ROWS = [
    Row("count", "`count()`", one_count, "bpftrace",
        lambda: bpftrace("uprobe:./repeat:step { @hits = count(); }", calls(MANY), MANY), 1 / 50),
    Row("strings", "`count()` by a string key",
        lambda: udtrace("", STRINGS, calls(VERY_MANY // 2), VERY_MANY // 2), "bpftrace",
        lambda: bpftrace("uprobe:./repeat:step { @[str(arg1)] = count(); @hits = count(); }",
                         calls(MANY), MANY), 1 / 25),
    Row("latency", "A latency histogram, entry and return",
        lambda: udtrace("", LATENCY, calls(VERY_MANY // 4), VERY_MANY // 4), "uftrace record",
        lambda: uftrace("step", calls(VERY_MANY // 8), VERY_MANY // 8), 1),
    Row("threads", "`count()` in each of two threads on one site",
        lambda: udtrace("", COUNT, calls(VERY_MANY, 2), 2 * VERY_MANY),
        "one thread", one_count, 1.3),
    interval_row("jump", "timestamp"),
    interval_row("jump", "vtimestamp"),
    Row("malloc", "A Python workload, a histogram of every `malloc`",
        lambda: udtrace("", MALLOCS, python(ROUNDS), ROUNDS), "bpftrace", bpftrace_mallocs),
    Row("functions", "The same, a count of every function of python3 and its libraries",
        lambda: udtrace("", FUNCTIONS, python(ROUNDS), ROUNDS),
        "untraced", lambda: untraced(python(ROUNDS))),
    *(share_row(module, probe, label, least) for module in ("libc", "a.out")
      for probe, label, least in (("entry", "entries", 90), ("return", "exits", 75))),
]

OVERHEAD_ROWS = [
    Row("start", "Start and end, one probe",
        lambda: tracers.elapsed_ns("./udtrace", "-qn", COUNT, "-c", calls(1)),
        "bpftrace", lambda: tracers.elapsed_ns("bpftrace", *ONE_PROBE)),
    Row("start-all", "Start and end, every entry and return of python3 and its libraries",
        lambda: start_up_ns(""), most=1e9),
    Row("start-jumps", "The same, `-x engine=jump`", lambda: start_up_ns(JUMP)),
    Row("memory", "The tracer's peak memory, one probe",
        lambda: tracers.udtrace_peak_bytes(COUNT, calls(FEW), FEW),
        "bpftrace", lambda: tracers.peak_bytes("bpftrace", *ONE_PROBE), unit="bytes", varies=False),
    Row("memory-all", "The same, every entry and return in the Python workload",
        lambda: tracers.udtrace_peak_bytes(EVERYTHING, python(1), 1), unit="bytes", varies=False),
]

# With traps alone, the rows for jumps would take hours.
ROWS = TRAP_ROWS + (JUMP_ROWS if platform.machine() == "x86_64" else []) + OVERHEAD_ROWS
