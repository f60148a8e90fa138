"""The default engine counts the same system calls as traps do, which stop at every one."""

import re
import shlex
from functools import partial

from harness import Box, need
from harness.cases import Case
from harness.marks import Marks

from .interpreters import Java, Node, Perl, Php, Python, Ruby, Sqlite
from .program import Program
from .servers import Go, Nginx, Postgresql, Redis

SCRIPT = r"""
syscall:::entry, syscall:::return { @[probefunc, probename] = count(); }
END { printa("%s:%s %@d\n", @); }
"""

# For each program: enough jobs that hooks are tried well before the last, and the calls whose
# number depends on those jobs alone, and not on timers or on how threads take turns.
WORK: dict[type[Program], tuple[int, str]] = {
    Go: (8, "openat rt_sigaction getsockname"),
    Java: (3, "pipe2 dup2 execve wait4"),
    Nginx: (15, "openat connect sendfile"),
    Node: (3, "getrusage kill socketpair dup2 execve"),
    Perl: (50, "getppid openat close write lseek pipe2 clone dup2 execve kill rt_sigaction"),
    Php: (8, "getppid openat pipe2 dup2 execve kill"),
    Postgresql: (2, "dup chdir"),
    Python: (20, "getppid openat close write pipe2 vfork dup2 execve tgkill rt_sigaction"),
    Redis: (4, "clone rename pipe2"),
    Ruby: (30, "getppid openat writev pipe2 vfork dup2 execve"),
    Sqlite: (12, "openat close pread64 pwrite64 fcntl fdatasync unlink newfstatat"),
}


def count_calls(kind: type[Program], engine: str, box: Box) -> tuple[dict[str, int], str]:
    """The hits by probe, and what -x stats says of the last process in which hooks were tried."""
    program = kind(box)
    with open(box.dir / "errors", "w") as errors:
        tracer = box.start_trace("-qo", box.write("trace", ""), "-x", f"engine={engine}",
                                 "-x", "follow", "-x", "stats", "-x", "exitstatus", "-n", SCRIPT,
                                 "-c", shlex.join(program.command),
                                 env=program.environment, stderr=errors)
    program.await_ready(tracer)
    for job in range(WORK[kind][0]):
        program.do_job(tracer, 1000 + 10 * job)
    program.ask_to_end()
    tracer.finish()

    counts = {probe: int(hits) for probe, hits in re.findall(r"(\S+) (\d+)", box.read("trace"))}
    verdict = re.search(r"system calls are seen by hooks|every system call stops.*",
                        box.read("errors"))
    return counts, verdict[0] if verdict else "hooks were not tried"


def empty_folder(box: Box) -> None:
    """Of what a run has left, such as a database."""
    box.run("find", ".", "-mindepth", "1", "-delete")


def same_counts(kind: type[Program], engine: str, box: Box) -> None:
    stopped, _ = count_calls(kind, "trap", box)
    empty_folder(box)
    hooked, verdict = count_calls(kind, engine, box)
    print(f"     {kind.__name__.lower()}, {engine}: {verdict}", flush=True)

    for call in WORK[kind][1].split():
        for probe in f"{call}:entry", f"{call}:return":
            need(probe in stopped, f"the work has no {probe}", stopped)
            need(hooked.get(probe) == stopped[probe],
                 f"{probe} fired {hooked.get(probe, 0)} times, and {stopped[probe]} with traps")


def syscall_cases() -> list[Case]:
    return [Case(f"real/{kind.__name__.lower()}.syscalls.{engine}",
                 partial(same_counts, kind, engine), Marks(timeout_s=600, arch="x86_64"))
            for kind in WORK for engine in ("auto", "jump")]
