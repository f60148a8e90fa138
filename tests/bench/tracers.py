"""Runs udtrace or a peer once, makes sure that it saw every hit, and gives one figure."""

import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

# The same work in every run, with each of Python's objects made by malloc().
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONMALLOC": "malloc", "LC_ALL": "C"}
KIB = 1024


class Failure(Exception):
    """A run went wrong or lost hits."""


class Unavailable(Exception):
    """A peer cannot be run here."""


def _argv(program: str, *arguments: str) -> list[str]:
    if not shutil.which(program):
        raise Unavailable(f"{program} is not installed")
    if program == "bpftrace" and os.geteuid() != 0:
        raise Unavailable("bpftrace needs root")
    return [program, *arguments]


def run(*argv: str) -> str:
    """Its output and errors together."""
    done = subprocess.run(_argv(*argv), env=os.environ | ENVIRONMENT, text=True, errors="replace",
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)
    if done.returncode != 0:
        raise Failure(f"{shlex.join(argv)}: status {done.returncode}\n{done.stdout[-2000:]}")
    return done.stdout


def figure(pattern: str, output: str) -> float:
    match = re.search(pattern, output, re.MULTILINE)
    if not match:
        raise Failure(f"no /{pattern}/ in:\n{output[-2000:]}")
    return float(match[1])


def _time_ns(output: str) -> float:
    return figure(r"took ([\d.]+)", output)


def _check(who: str, seen: float, hits: int) -> None:
    if seen != hits:
        raise Failure(f"{who} counted {seen:.0f} hits of {hits}")


# --- The time that the work takes, by its own clock ---

def untraced(command: str) -> float:
    return _time_ns(run(*shlex.split(command)))


def bare_stop(hits: int) -> float:
    output = run("./bare_stop", str(hits))
    _check("bare_stop", figure(r"^hits (\d+)", output), hits)
    return _time_ns(output)


def libunwind(depth: int, command: str, hits: int) -> float:
    """The command has its traps built in."""
    if not Path("bare_unwind").exists():
        raise Unavailable("libunwind-dev is not installed")
    output = run("./bare_unwind", str(depth), *shlex.split(command))
    _check("libunwind", figure(r"^whole stacks (\d+)", output), hits)
    return _time_ns(output)


def udtrace_output(flags: str, script: str, command: str, hits: int) -> str:
    """The script counts in @hits."""
    report = r' END { printa("\nhits %@d\n", @hits); }'
    output = run("./udtrace", *flags.split(), "-qn", script + report, "-c", command)
    _check("udtrace", figure(r"^hits (\d+)", output), hits)
    return output


def udtrace(flags: str, script: str, command: str, hits: int) -> float:
    return _time_ns(udtrace_output(flags, script, command, hits))


def bpftrace(script: str, command: str, hits: int) -> float:
    """A uprobe patches every process that maps its file, so probe only private copies."""
    output = run("bpftrace", "-e", script, "-c", command)
    _check("bpftrace", figure(r"^@hits: (\d+)", output), hits)
    return _time_ns(output)


def ltrace(function: str, command: str, calls: int) -> float:
    output = run("ltrace", "-c", "-L", "-x", function, *shlex.split(command))
    _check("ltrace", figure(rf"(\d+) {function}$", output), calls)
    return _time_ns(output)


def strace(flags: str, call: str, command: str, calls: int) -> float:
    output = run("strace", "-c", "-U", "calls,name", *flags.split(), *shlex.split(command))
    _check("strace", figure(rf"(\d+) {call}$", output), calls)
    return _time_ns(output)


def uftrace(function: str, command: str, calls: int) -> float:
    output = run("uftrace", "record", "--no-libcall", "--no-event", "-P", function,
                 *shlex.split(command))
    report = run("uftrace", "report", "--no-pager", "-f", "call")
    shutil.rmtree("uftrace.data")
    _check("uftrace", figure(rf"(\d+) +{function}$", report), calls)
    return _time_ns(output)


# --- The tracer as a whole ---

def elapsed_ns(*argv: str) -> float:
    start_ns = time.monotonic_ns()
    run(*argv)
    return time.monotonic_ns() - start_ns


def udtrace_peak_bytes(script: str, command: str, hits: int) -> float:
    """From /proc, since wait() would give the peak of this program if that were higher."""
    ask = ' END { system("grep VmHWM /proc/%d/status", $pid); }'
    return figure(r"VmHWM:\s+(\d+)", udtrace_output("-w", script + ask, command, hits)) * KIB


def peak_bytes(*argv: str) -> float:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(_argv(*argv), stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise Failure(f"{shlex.join(argv)}: wait status {status}")
    return float(usage.ru_maxrss) * KIB


def private_libc() -> str:
    """A copy in the current folder, for LD_LIBRARY_PATH."""
    maps = Path("/proc/self/maps").read_text()
    return str(shutil.copy(re.findall(r"/\S+/libc\.so\.6", maps)[0], Path.cwd()))
