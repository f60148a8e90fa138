"""Runs the chosen tests in parallel, each in a forked worker with a time limit."""

import argparse
import os
import platform
import shlex
import signal
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from .box import Box
from .cases import Case
from .checks import Failure
from .isolation import adopt_orphans, end_descendants, enter_pid_namespace
from .stage import CHECKOUT, Stage

SLOW_ENOUGH_TO_MENTION_S = 5


def _parse_share(text: str) -> slice:
    index, count = map(int, text.split("/"))
    if not 1 <= index <= count:
        raise ValueError
    return slice(index - 1, None, count)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="run the tests whose names hold this text or glob")
    add("--build", type=Path, default=CHECKOUT / "build", help="where make put the programs")
    add("--targets", type=Path, help="where it put the targets (default: BUILD/targets)")
    add("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="tests at once")
    add("--repeat", type=int, default=1, metavar="N", help="run each test N times")
    add("--flags", type=shlex.split, default=[], help="for the tracer: --flags='-x engine=jump'")
    add("--skip", action="append", default=[], metavar="NAME", help="leave these tests out")
    add("--exclude", type=Path, action="append", default=[], metavar="FILE",
        help="leave out a list of `GLOB reason` lines")
    add("--share", type=_parse_share, default="1/1", metavar="I/N",
        help="run only every Nth test, from the Ith")
    add("--slow", type=float, default=1, metavar="FACTOR", help="multiply the time limits")
    add("--list", action="store_true", help="print the names and run nothing")
    return parser.parse_intermixed_args()


def _is_named(case: Case, names: list[str]) -> bool:
    return any(fnmatch(case.name, f"*{name}*") for name in names)


def choose_cases(cases: list[Case], arguments: argparse.Namespace) -> list[Case]:
    cases = [case for case in cases if case.marks.arch in (None, "", platform.machine())]
    for name in arguments.names:
        if not any(_is_named(case, [name]) for case in cases):
            sys.exit(f"no test is named like '{name}'")
    cases = [case for case in cases
             if _is_named(case, arguments.names or [""]) and not _is_named(case, arguments.skip)]
    for line in (line for file in arguments.exclude for line in file.read_text().splitlines()):
        if line.strip() and not line.startswith("#"):
            glob, reason = line.split(maxsplit=1)
            for case in [case for case in cases if fnmatch(case.name, glob)]:
                print(f"omit {case.name}: {reason}")
                cases.remove(case)
    share: slice = arguments.share
    return cases[share]


def _raise_timeout(*_: object) -> None:
    raise Failure("timed out")


def _attempt(case: Case, stage: Stage, arguments: argparse.Namespace) -> None:
    with ExitStack() as claims:
        if case.marks.searches and os.geteuid() != 0:
            enter_pid_namespace()
        folder = Path(claims.enter_context(tempfile.TemporaryDirectory(dir=stage.root)))
        box = Box(stage, folder, arguments.flags, claims)
        adopt_orphans()
        claims.callback(end_descendants)
        claims.callback(signal.alarm, 0)
        signal.signal(signal.SIGALRM, _raise_timeout)
        signal.alarm(round(case.marks.timeout_s * arguments.slow))
        case.run(box)


def work(case: Case, stage: Stage, arguments: argparse.Namespace) -> bool:
    """Runs in a worker, and reports in a single write so that reports do not mingle."""
    start, problem = time.monotonic(), None
    try:
        _attempt(case, stage, arguments)
    except Failure as failure:
        problem = str(failure)
    except Exception:
        problem = traceback.format_exc()

    elapsed = time.monotonic() - start
    report = f"{'ok  ' if problem is None else 'FAIL'} {case.name}"
    report += f" ({elapsed:.0f} s)" * (elapsed >= SLOW_ENOUGH_TO_MENTION_S)
    report += "".join(f"\n     {line}" for line in (problem or "").splitlines())
    os.write(sys.stdout.fileno(), f"{report}\n".encode(errors="replace"))
    return problem is None


def run_cases(cases: list[Case], stage: Stage, arguments: argparse.Namespace) -> list[str]:
    """Returns the names of those that failed."""
    waiting, failed = cases[::-1], []
    running: dict[int, Case] = {}
    sys.stdout.flush()
    while waiting or running:
        if waiting and len(running) < arguments.jobs:
            case = waiting.pop()
            if (worker := os.fork()) == 0:
                try:
                    os._exit(not work(case, stage, arguments))
                finally:
                    os._exit(1)
            running[worker] = case
        else:
            worker, status = os.wait()
            case = running.pop(worker)
            failed += [case.name] * (status != 0)
    return failed


def main(suite: list[Case]) -> int:
    arguments = parse_arguments()
    cases = choose_cases(suite, arguments) * arguments.repeat
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return 0

    os.umask(0o22)
    with tempfile.TemporaryDirectory(prefix="udtrace-tests-", dir="/tmp") as folder:
        stage = Stage(Path(folder))
        stage.fill(arguments.build, arguments.targets or arguments.build / "targets")
        failed = run_cases(cases, stage, arguments)
    for name in sorted(set(failed)):
        print(f"failed: {name}")
    print(f"{len(cases) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed or not cases else 0
