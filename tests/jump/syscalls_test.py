"""Hooks take over from the stops at every system call, and miss none."""

import re

from harness import Box, found, need, only_on, rows, same
from harness.box import with_asan_options

COUNT = """syscall::getppid:entry { self->in = 1; @entries = count(); }
    syscall::getppid:return /arg0 > 0/ { @returns = count(); }
    END { printa("%@d entries\\n", @entries); printa("%@d returns\\n", @returns); }"""


def _trace(box: Box, script: str, mode: str, *flags: str) -> tuple[list[str], str]:
    out, err = box.trace("-x", "engine=auto", "-x", "stats", *flags, "-qn", script,
                         "-c", f"caller {mode}")
    need("wrong" not in out, "the target was harmed", out)
    return rows(out), err


def _counts_agree(out: list[str]) -> None:
    count = out[0].split()[0]
    same("\n".join(out[:3]), [f"{count} calls", f"{count} entries", f"{count} returns"])


def _hits_in_target(err: str) -> int:
    return int(re.findall(r"jumps: \d+ sites?, (\d+) hits", err)[0])


@only_on("x86_64")
def test_counts_are_exact_amid_threads_and_signals(box: Box) -> None:
    out, err = _trace(box, COUNT, "threads")
    _counts_agree(out)
    found("system calls are seen by hooks", err)
    need(_hits_in_target(err) > 100000, "most calls stopped their thread", err)


@only_on("x86_64")
def test_generated_code_brings_the_stops_back(box: Box) -> None:
    out, err = _trace(box, COUNT, "generated")
    _counts_agree(out)
    found("every system call stops its thread: the process makes code of its own", err)
    need(_hits_in_target(err) > 10000, "hooks never took over", err)


@only_on("x86_64")
def test_children_are_counted(box: Box) -> None:
    _counts_agree(_trace(box, COUNT, "children", "-x", "follow")[0])


@only_on("x86_64")
def test_sleeping_calls_end_as_they_would_untraced(box: Box) -> None:
    """The reads of one byte fail on purpose, or are the sleepers': five, and one restart."""
    script = """syscall::read:entry /arg2 == 1/ { self->fd = (int)arg0 + 2;
        @[self->fd > 1] = count(); }
        syscall::read:return /self->fd/ { @ends[arg0, errno] = count(); self->fd = 0; }
        syscall::epoll_wait:return { @polls[arg0, errno] = count(); }"""
    out, err = _trace(box, script, "sleeps")
    expected, _ = box.trace("-x", "engine=trap", "-qn", script, "-c", "caller sleeps")
    same("\n".join(out), rows(expected))
    need({"1 6", "0 6000", "-1 9 6000", "0 0 6001"} <= set(out), "calls were lost", out)
    found("system calls are seen by hooks", err)


@only_on("x86_64")
def test_clauses_that_need_the_tracer_now_and_then(box: Box) -> None:
    script = """syscall::getppid:entry /++n % 500 == 0/ { @a = sum(ppid > 0); }
        syscall::getppid:entry { @b = count(); }
        syscall::read:return /n % 1000 == 0/ { @c = sum(*(int *)8); }
        syscall::read:return /errno/ { @d[ustack(1), errno] = count(); }
        ERROR { @e = count(); }"""
    out, err = _trace(box, script, "quietly", "-x", "noerror")
    expected, _ = box.trace("-x", "engine=trap", "-x", "noerror", "-qn", script,
                            "-c", "caller quietly")
    same("\n".join(out), rows(expected))
    found(r"[1-9]\d* bailed out", err)


@only_on("x86_64")
def test_event_loop_under_a_pid_probe_does_not_stop(box: Box) -> None:
    _, err = _trace(box, "pid$target::main:entry {}", "threads")
    need(_hits_in_target(err) > 10000, "its calls stopped their threads", err)


@only_on("x86_64")
def test_attached_process_outlives_a_detach_and_a_kill(box: Box) -> None:
    target = box.start_ready("caller", "serve")
    for is_killed in False, True, False:
        tracer = box.start_armed("-x", "engine=auto", "-qn", COUNT, "-p", str(target.pid))
        target.send("\n\n")
        target.expect("ready")
        if is_killed:
            tracer.kill()
            tracer.finish(status=-9)
        else:
            tracer.interrupt()
        need("wrong" not in target.expect("ready"), "the target was harmed")
    need("wrong" not in target.finish()[0], "the target was harmed")


@only_on("x86_64")
def test_no_call_is_lost_as_the_stops_come_back(box: Box) -> None:
    _counts_agree(_trace(box, COUNT, "mapping")[0])


@only_on("x86_64")
def test_errno_and_registers_are_those_of_the_stops(box: Box) -> None:
    for key, expected in ("errno", "9 3000"), ("(long)uregs[R_RAX]", "-38 3000"):
        script = f"syscall::epoll_wait:entry {{ @[{key}] = count(); }}"
        same("\n".join(_trace(box, script, "quietly")[0]), [expected])


@only_on("x86_64")
def test_every_call_can_have_a_hook(box: Box) -> None:
    """No instruction is then left for the tracer's own calls, which new threads need."""
    script = "syscall:::entry { @[probefunc] = count(); }"
    out, err = _trace(box, script, "threads")
    need("getppid " + out[0].split()[0] in out, "calls were lost", out)
    found("system calls are seen by hooks", err)
    need("no more memory" not in err and "no memory" not in err, "the jumps were lost", err)


@only_on("x86_64")
def test_tables_of_constants_in_code_are_not_taken_for_calls(box: Box) -> None:
    _, err = box.trace("-x", "engine=jump", "-x", "stats", "-qn", COUNT, "-c", "caller quietly",
                       env={"LD_PRELOAD": "libcrypto.so.3", **with_asan_options(
                           "verify_asan_link_order=0")})
    found("system calls are seen by hooks", err)
