"""Clauses that run inside the target, under the default engine."""

from . import tracers
from .row import (COUNT, FEW, JUMP, MANY, ROUNDS, SOME, STACKS, VERY_MANY, Measure, Row, each_hit,
                  interval_row, python, repeat)
from .tracers import bpftrace, ltrace, strace, udtrace, uftrace, untraced
from .workload import MARK_SIZE

STRINGS = "pid$target::step:entry { @[copyinstr(arg1)] = count(); @hits = count(); }"
GLOBALS = "pid$target::step:entry { seen[arg0 % 1000] = arg0; n++; } END { @hits = sum(n); }"
TYPED = """pid$target:a.out:step:entry
    { @[execname] = sum(args.number + *args.colour); @hits = count(); }"""
LIBRARY = "libcall$target:a.out:rand_r:entry { @hits = count(); }"
LOCKS = """plockstat$target:::mutex-acquire /arg0 == (uintptr_t)&a.out`mutex/
    { @hits = count(); }"""
MALLOCS = f"""pid$target:libc:malloc:entry {{ @ = quantize(arg0); }}
    pid$target:libc:malloc:entry /arg0 == {MARK_SIZE}/ {{ @hits = count(); }}"""
FUNCTIONS = """pid$target:::entry { @[probefunc] = count(); }
    pid$target:libc:getppid:entry { @hits = count(); }"""

CALLS_PER_RARE_ONE = 1000  # as in repeat.c


def latency(function: str) -> str:
    return f"""{function}:entry {{ self->start = timestamp; }}
        {function}:return /self->start/
        {{ @ = quantize(timestamp - self->start); self->start = 0; @hits = count(); }}"""


def uprobe(actions: str, kind: str = "calls", end: str = "") -> Measure:
    return lambda: bpftrace(f"uprobe:./repeat:step {{ {actions} }} {end}", repeat(kind, SOME), SOME)


def bpftrace_mallocs() -> float:
    script = f"""uprobe:{tracers.private_libc()}:malloc /pid == cpid/
        {{ @ = hist(arg0); if (arg0 == {MARK_SIZE}) {{ @hits = count(); }} }}"""
    return bpftrace(script, f"/usr/bin/env LD_LIBRARY_PATH=. {python(ROUNDS)}", ROUNDS)


def idle_row(name: str, work: str, probe: str, kind: str) -> Row:
    """The probe never fires."""
    script = f"{probe}, pid$target::main:entry {{ @hits = count(); }}"
    command = repeat(kind, MANY)
    return Row(name, work, lambda: udtrace("", script, command, 1),
               "untraced", lambda: untraced(command), 1.15)


def share_row(module: str, probe: str, label: str, least: float) -> Row:
    name = "python3" if module == "a.out" else module
    script = f"pid$target:{module}::{probe} {{ @ = count(); }} tick-1ms {{ exit(0); }}"

    def share_that_jumps() -> float:
        output = tracers.run("./udtrace", *JUMP.split(), "-x", "stats", "-qn", script,
                             "-c", python(ROUNDS))
        return tracers.figure(rf"{label}: \d+ of \d+ jump \(([\d.]+)%", output)

    return Row(f"{name}-{label}", f"{label.capitalize()} of {name} that can jump", share_that_jumps,
               least=least, unit="percent", varies=False)


one_count = each_hit(COUNT, "calls", 3 * VERY_MANY)

CLAUSES = [
    Row("count", "`count()`", one_count, "bpftrace", uprobe("@hits = count();"), 0.002),
    Row("strings", "`count()` by a string key", each_hit(STRINGS, "calls", VERY_MANY // 2),
        "bpftrace", uprobe("@[str(arg1)] = count(); @hits = count();"), 0.01),
    Row("latency", "A latency histogram, entry and return",
        each_hit(latency("pid$target::step"), "calls", VERY_MANY // 2),
        "uftrace record", lambda: uftrace("step", repeat("calls", MANY), MANY), 0.4),
    Row("tail-call", "The same, of a function that ends in a tail call",
        each_hit(latency("pid$target::hand_over"), "tail", MANY),
        "uftrace record", lambda: uftrace("hand_over", repeat("tail", MANY), MANY), 1),
    Row("ustack", "`count()` by `ustack(10)`", each_hit(STACKS, "calls", MANY),
        "bpftrace", uprobe("@[ustack(10)] = count(); @hits = count();"), 0.04),
    Row("globals", "A global and an associative array", each_hit(GLOBALS, "calls", VERY_MANY // 2),
        "bpftrace", uprobe("@seen[arg0 % 1000] = arg0; @hits++;", end="END { clear(@seen); }"),
        0.01),
    Row("typed", "Typed arguments and `execname`", each_hit(TYPED, "calls", VERY_MANY // 2),
        "bpftrace", uprobe("@[comm] = sum(arg0 + *(int8 *)arg1); @hits = count();"), 0.01),
    Row("under", "Calls of which one in 1,000 is `--under` a function",
        lambda: udtrace("--under rarely", COUNT, repeat("callers", VERY_MANY),
                        VERY_MANY // CALLS_PER_RARE_ONE),
        "bpftrace", uprobe("@hits = count();", "callers"), 0.005),
    Row("libcall", "A `libcall` probe", each_hit(LIBRARY, "library", VERY_MANY),
        "ltrace -c", lambda: ltrace("-e", "rand_r", repeat("library", FEW // 2), FEW // 2), 0.002),
    Row("locks", "A `plockstat` probe on an uncontended mutex", each_hit(LOCKS, "locks", MANY),
        "bpftrace", uprobe("@hits = count();", "locks"), 0.02),
    Row("threads", "`count()` in each of two threads on one site",
        lambda: udtrace("", COUNT, repeat("calls", 3 * VERY_MANY, 2), 6 * VERY_MANY),
        "one thread", one_count, 1.3),
    interval_row("jump", "timestamp", SOME),
    interval_row("jump", "vtimestamp", SOME),
    Row("malloc", "A Python workload, a histogram of every `malloc`",
        lambda: udtrace("", MALLOCS, python(ROUNDS), ROUNDS), "bpftrace", bpftrace_mallocs),
    Row("functions", "The same, a count of every function of python3 and its libraries",
        lambda: udtrace("", FUNCTIONS, python(ROUNDS), ROUNDS),
        "untraced", lambda: untraced(python(ROUNDS))),
]

SYSCALLS = [
    Row("syscall", "A latency histogram of a system call",
        each_hit(latency("syscall::getppid"), "syscalls", MANY // 2),
        "strace -c", lambda: strace("", "getppid", repeat("syscalls", FEW), FEW), 0.05),
    idle_row("other-syscall", "A system call beside a probed one",
             "syscall::fsync:entry", "syscalls"),
    idle_row("event-loop", "An event loop under a pid probe that never fires",
             "pid$target::rarely:entry", "events"),
]

SITES = [share_row(module, probe, label, least) for module in ("libc", "a.out")
         for probe, label, least in (("entry", "entries", 90), ("return", "exits", 75))]
