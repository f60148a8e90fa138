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
LONGEST_RUN_S = 120


class Failure(Exception):
    """A run went wrong or lost hits."""


class Unavailable(Exception):
    """A peer cannot be run here."""


def available(program: str, *arguments: str) -> list[str]:
    if not shutil.which(program):
        raise Unavailable(f"{program} is not installed")
    if program == "bpftrace" and os.geteuid() != 0:
        raise Unavailable("bpftrace needs root")
    return [program, *arguments]


def run(*argv: str, worst_status: int = 0) -> str:
    """Its output and errors together."""
    try:
        done = subprocess.run(available(*argv), env=os.environ | ENVIRONMENT, text=True,
                              errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=LONGEST_RUN_S)
    except subprocess.TimeoutExpired:
        raise Failure(f"{shlex.join(argv)}: still running after {LONGEST_RUN_S} s") from None
    if not 0 <= done.returncode <= worst_status:
        raise Failure(f"{shlex.join(argv)}: status {done.returncode}\n{done.stdout[-2000:]}")
    return done.stdout


def figure(pattern: str, output: str) -> float:
    match = re.search(pattern, output, re.MULTILINE)
    if not match:
        raise Failure(f"no /{pattern}/ in:\n{output[-2000:]}")
    return float(match[1])


def _time_ns(output: str) -> float:
    return figure(r"took ([\d.]+)", output)


def check_hits(who: str, seen: float, hits: int) -> None:
    if seen != hits:
        raise Failure(f"{who} counted {seen:.0f} hits of {hits}")


# --- The time that the work takes, by its own clock ---

def untraced(command: str) -> float:
    return _time_ns(run(*shlex.split(command)))


def bare_stop(hits: int) -> float:
    output = run("./bare_stop", str(hits))
    check_hits("bare_stop", figure(r"^hits (\d+)", output), hits)
    return _time_ns(output)


def libunwind(depth: int, command: str, hits: int) -> float:
    """The command has its traps built in."""
    if not Path("bare_unwind").exists():
        raise Unavailable("libunwind-dev is not installed")
    output = run("./bare_unwind", str(depth), *shlex.split(command))
    check_hits("libunwind", figure(r"^whole stacks (\d+)", output), hits)
    return _time_ns(output)


def udtrace_output(flags: str, script: str, command: str, hits: int) -> str:
    """The script counts in @hits."""
    report = r' END { printa("\nhits %@d\n", @hits); }'
    output = run("./udtrace", *flags.split(), "-qn", script + report, "-c", command)
    check_hits("udtrace", figure(r"^hits (\d+)", output), hits)
    return output


def udtrace(flags: str, script: str, command: str, hits: int) -> float:
    return _time_ns(udtrace_output(flags, script, command, hits))


def bpftrace(script: str, command: str, hits: int) -> float:
    """A uprobe patches every process that maps its file, so probe only private copies."""
    output = run("bpftrace", "-e", script, "-c", command)
    check_hits("bpftrace", figure(r"^@hits: (\d+)", output), hits)
    return _time_ns(output)


def ltrace(flags: str, function: str, command: str, calls: int) -> float:
    output = run("ltrace", "-c", *flags.split(), function, *shlex.split(command))
    check_hits("ltrace", figure(rf"(\d+) {function}$", output), calls)
    return _time_ns(output)


def strace(flags: str, call: str, command: str, calls: int) -> float:
    output = run("strace", "-c", "-U", "calls,name", *flags.split(), *shlex.split(command))
    check_hits("strace", figure(rf"(\d+) {call}$", output), calls)
    return _time_ns(output)


def uftrace(function: str, command: str, calls: int) -> float:
    output = run("uftrace", "record", "--no-libcall", "--no-event", "-P", function,
                 *shlex.split(command))
    report = run("uftrace", "report", "--no-pager", "-f", "call")
    shutil.rmtree("uftrace.data")
    check_hits("uftrace", figure(rf"(\d+) +{function}$", report), calls)
    return _time_ns(output)


# --- The share of its time for which a profiler keeps the Python workload from running ---

def _idle_share(output: str) -> float:
    return 1 - figure(r"ran (\d+)", output) / _time_ns(output)


def _lost_percent(who: str, rate: int, command: str, output: str) -> float:
    """
    Beyond what the command loses untraced, to a host that takes its CPU away. The folded stacks in
    the file `profile` must have a sample for most periods.
    """
    ran_ns = figure(r"ran (\d+)", output)
    lines = Path("profile").read_text().splitlines()
    Path("profile").unlink()
    samples = sum(int(line.split()[-1]) for line in lines if "workload.py" in line)
    if samples < ran_ns * rate / 1e9 / 2:
        raise Failure(f"{who} has {samples} samples for {ran_ns / 1e9:.2f} s at {rate} Hz")
    return 100 * (_idle_share(output) - _idle_share(run(*shlex.split(command))))


def udtrace_profile(rate: int, command: str) -> float:
    output = run("./udtrace", "-x", "oformat=folded", "-o", "profile", "-c", command,
                 "-qn", f"profile-{rate} {{ @[jstack()] = count(); }}")
    return _lost_percent("udtrace", rate, command, output)


def py_spy(rate: int, command: str) -> float:
    """It often ends with status 1, having written its profile, when its child exits."""
    output = run("py-spy", "record", "--rate", str(rate), "--format", "raw", "--output", "profile",
                 "--", *shlex.split(command), worst_status=1)
    return _lost_percent("py-spy", rate, command, output)


# --- The tracer as a whole ---

def timed(*argv: str) -> tuple[float, str]:
    """The nanoseconds from its start to its end, and its output."""
    start_ns = time.monotonic_ns()
    output = run(*argv)
    return time.monotonic_ns() - start_ns, output


def elapsed_ns(*argv: str) -> float:
    return timed(*argv)[0]


def elapsed_ns_logging(event: str, events: int, *argv: str) -> float:
    """It has to write the file `log`, with that text for each event."""
    took_ns = elapsed_ns(*argv)
    seen = Path("log").read_text().count(event)
    Path("log").unlink()
    check_hits(argv[0], seen, events)
    return took_ns


def udtrace_memory(script: str, command: str, hits: int) -> tuple[float, str]:
    """The tracer's peak in bytes, and the output.

    It is from /proc, since wait() would give the peak of this program if that were higher.
    """
    ask = ' END { system("grep VmHWM /proc/$PPID/status"); }'
    output = udtrace_output("-w", script + ask, command, hits)
    return figure(r"VmHWM:\s+(\d+)", output) * KIB, output


def peak_bytes(*argv: str) -> float:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(available(*argv), stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise Failure(f"{shlex.join(argv)}: wait status {status}")
    return float(usage.ru_maxrss) * KIB


def private_libc() -> str:
    """A copy in the current folder, for LD_LIBRARY_PATH."""
    maps = Path("/proc/self/maps").read_text()
    return str(shutil.copy(re.findall(r"/\S+/libc\.so\.6", maps)[0], Path.cwd()))
