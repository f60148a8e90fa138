"""
Each program is launched, attached to, and outlives its tracer, on each engine.

It takes the flags of tests/run.
"""

import os
import random
import re
import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count, product
from typing import Any

from harness import Box, Failure, Process, code_of, found, need, wait_until
from harness.cases import Case
from harness.checks import abridged
from harness.marks import Marks
from harness.runner import main

from .interpreters import Java, Node, Perl, Php, Python, Ruby, Sqlite
from .program import WITNESS_CALLS, Program
from .servers import Go, Nginx, Postgresql, Redis
from .stacks import stack_cases
from .syscalls import syscall_cases

PROGRAMS = Go, Java, Nginx, Node, Perl, Php, Postgresql, Python, Redis, Ruby, Sqlite

KILLS = int(os.environ.get("REAL_KILLS", 2))
KILL_SEED = int(os.environ.get("KILL_SEED", random.randrange(1 << 32)))

# Only the tracer can take a stack, so a jump that took one at each call would never run a clause.
CALLS_PER_STACK = {"trap": 1, "jump": 256}

SCRIPT = r"""
BEGIN { printf("armed\n"); }
pid$target:::entry { @entries = count(); self->calls++; self->entered = timestamp; }
pid$target:::entry /self->calls % $1 == 0/ { @stacks[ustack(8)] = count(); }
pid$target:::return { @returns = count(); }
pid$target:::return /self->entered/ { @time = sum(timestamp - self->entered); }
pid$target::$$2:entry { @witness = count(); }
END {
    printa("entries %@d\n", @entries);
    printa("returns %@d\n", @returns);
    printa("time %@d\n", @time);
    printa("witness %@d\n", @witness);
    trunc(@stacks, 3);
}
"""

# In Go, self-> belongs to the goroutine, which only the tracer can tell. So nothing would jump.
SCRIPT_WITHOUT_SELF = (SCRIPT.replace(" self->calls++; self->entered = timestamp;", "")
                       .replace("self->calls", "timestamp").replace("/self->entered/ ", "")
                       .replace("timestamp - self->entered", "timestamp % 1000"))


def start_tracer(program: Program, engine: str, *target: str, **how: Any) -> Process:
    """-Z is for a witness in a library that is loaded later."""
    box = program.box
    script = SCRIPT_WITHOUT_SELF if isinstance(program, Go) and engine == "jump" else SCRIPT
    return box.start_trace("-Zqo", box.write("trace", ""), "-x", f"engine={engine}", "-x", "follow",
                           "-x", "stats", "-s", box.write("every_call.d", script), *target,
                           str(CALLS_PER_STACK[engine]), program.witness, **how)


@contextmanager
def errors_to_file(box: Box) -> Iterator[Any]:
    """Nobody reads them during the run, and there are more than a pipe holds."""
    with open(box.dir / "errors", "w") as errors:
        try:
            yield errors
        except (Failure, OSError) as failure:
            notices = re.sub(r"(?m)^udtrace:  .*\n", "", box.read("errors"))  # but for listed sites
            raise Failure(f"{failure}\nstandard error:\n{abridged(notices)}") from None


def check_trace(box: Box, engine: str) -> None:
    trace = box.read("trace")
    for total in "entries", "returns", "time":
        found(rf"^{total} [1-9]\d{{3,}}$", trace)
    found(rf"^witness {WITNESS_CALLS}$", trace)
    found(r"(^ +\S+`.+\n){2}", trace)
    found(rf"{engine}s: \d+ sites, [1-9]\d{{3,}} hits", box.read("errors"))


def end(program: Program, process: Process) -> None:
    program.ask_to_end()
    out, _ = process.finish()
    need(not out, "unexpected output", out)


def launched(kind: type[Program], engine: str, box: Box) -> None:
    program = kind(box)
    with errors_to_file(box) as errors:
        tracer = start_tracer(program, engine, "-x", "exitstatus",
                              "-c", shlex.join(program.command),
                              env=program.environment, stderr=errors)
        program.await_ready(tracer)
        program.do_job(tracer, 1000)
        end(program, tracer)
        check_trace(box, engine)


def attached(kind: type[Program], engine: str, box: Box) -> None:
    """One job comes before the attach, and so gives the untraced result; one follows the detach."""
    program = kind(box)
    with errors_to_file(box) as errors:
        process = box.start(*program.command, env=program.environment, stderr=errors)
        program.await_ready(process)
        program.do_job(process, 1000)
        code = code_of(process.pid)

        tracer = start_tracer(program, engine, "-p", str(process.pid), stderr=errors)
        wait_until(lambda: box.read("trace") or tracer.poll() is not None, "the tracer is armed")
        program.do_job(process, 2000)
        tracer.interrupt()
        need(code.items() <= code_of(process.pid).items(), "code was left patched")
        program.do_job(process, 3000)
        end(program, process)
        check_trace(box, engine)


def killed(kind: type[Program], engine: str, box: Box) -> None:
    """The tracer dies at a random moment of its attach or of a job, again and again."""
    program, choose, seeds = kind(box), random.Random(KILL_SEED), count(2000)
    with errors_to_file(box) as errors:
        process = box.start(*program.command, env=program.environment, stderr=errors)
        program.await_ready(process)
        program.do_job(process, 1000)
        code = code_of(process.pid)
        script = f"pid$target:libc::entry, pid$target::{program.witness}: {{ @ = count(); }}"
        argv = ["-Z", "-x", f"engine={engine}", "-x", "follow", "-n", script,
                "-p", str(process.pid)]

        for kill in range(KILLS):
            start = box.start_armed if kill % 3 != 1 else box.start_trace
            tracer = start(*argv, stderr=errors)
            timer = threading.Timer(choose.uniform(0, 0.05 if kill % 3 != 1 else 0.3), tracer.kill)
            timer.start()
            while tracer.poll() is None:
                program.do_job(process, next(seeds))
            timer.join()
            tracer.finish(status=-signal.SIGKILL)
            program.do_job(process, next(seeds))

        box.trace("-q", "-n", "BEGIN { exit(0); }", *argv)
        need(code.items() <= code_of(process.pid).items(), "code was left patched")
        program.do_job(process, next(seeds))
        end(program, process)


WAYS = attached, launched, killed


def real_cases() -> list[Case]:
    return [Case(f"real/{kind.__name__.lower()}.{way.__name__}.{engine}",
                 partial(way, kind, engine),
                 Marks(timeout_s=1800, arch="x86_64" if engine == "jump" else None))
            for kind, way, engine in product(PROGRAMS, WAYS, CALLS_PER_STACK)]


if __name__ == "__main__":
    sys.exit(main(real_cases() + stack_cases() + syscall_cases()))
