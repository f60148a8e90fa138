"""Calls that are decoded are logged in the target, and their probes fire as they would at stops."""

import re

from harness import Box, found, need, only_on, rows, same
from harness.toolkit import tool_path

SHOW = '''syscall::access:return, syscall::socketpair:return, syscall::fcntl:return,
    syscall::write*:return, syscall::recvfrom:return, syscall::sendto:return, syscall::close:return
    { printf("%s = %s %d\\n", calltext, resulttext, errno); }'''


def _trace(box: Box, engine: str, script: str, mode: str, *flags: str) -> tuple[list[str], str]:
    out, err = box.trace("-x", f"engine={engine}", "-x", "stats", *flags, "-qn", script,
                         "-c", f"chatter {mode}")
    return rows(out), err


def _need_hits(err: str, least: int) -> None:
    hits = int(re.findall(r"jumps: \d+ sites?, (\d+) hits", err)[0])
    need(hits >= least, "the calls stopped their thread", err)


@only_on("x86_64")
def test_text_is_that_of_the_stops(box: Box) -> None:
    for size in "32", "100000":
        flags = "-x", f"decodesize={size}", "-x", "strsize=1m"
        out, err = _trace(box, "jump", SHOW, "files", *flags)
        same("\n".join(out), _trace(box, "trap", SHOW, "files", *flags)[0])
        _need_hits(err, 10000)
        found(r"[1-9]\d* bailed out", err)


@only_on("x86_64")
def test_udtruss_shows_each_call_once_amid_signals(box: Box) -> None:
    box.run(tool_path(box, "udtruss"), "-O", "log", "-t", "write", "chatter", "signals")
    text = (box.dir / "log").read_text()
    need(re.findall(r'write\(99, "(\d+)"', text) == [str(i) for i in range(30000)],
         "the numbered writes differ", text[-2000:])
    need(text.count('"!"') == text.count("--- SIGALRM") > 0, "a handler's write is missing")


@only_on("x86_64")
def test_a_call_fires_before_what_it_causes(box: Box) -> None:
    script = """syscall::write:entry /arg0 != 99/ { sent++; this->text = calltext; }
        syscall::read:return /arg0 == 1/ { @[++got > sent] = count(); }"""
    out, err = _trace(box, "auto", script, "rally")
    same("\n".join(out), ["0 30000"])
    _need_hits(err, 50000)


@only_on("x86_64")
def test_blocked_fires_for_the_call_that_sleeps(box: Box) -> None:
    script = """syscall::read:entry { self->fd = arg0; }
        syscall::read:blocked /self->fd == 0/ { printf("%s...\\n", calltext); }
        syscall::read:blocked /self->fd == 99/ { printf("blocked after its return\\n"); }"""
    tracer = box.start_trace("-x", "engine=auto", "-x", "stats", "-qn", script,
                             "-c", "chatter sleep")
    tracer.expect(r"read\(0, \.\.\.")
    out, err = tracer.finish(stdin="\n")
    need("after its return" not in out, "it fired too late", out)
    _need_hits(err, 5000)


@only_on("x86_64")
def test_clauses_that_need_the_thread_are_not_deferred(box: Box) -> None:
    faulty = "syscall::write:entry { this->text = calltext; this->ratio = 1 / (++n - 2900); }"
    out, _ = _trace(box, "auto", faulty + " ERROR { ustack(1); }", "none", "-x", "noerror")
    found(r"libc.*write", "\n".join(out))

    copying = "syscall::write:entry { @[calltext, stringof(copyin(arg1, 2))] = count(); }"
    same("\n".join(_trace(box, "auto", copying, "none")[0]), ['write(99, "-1", 2 -1 3000'])


@only_on("x86_64")
def test_a_decoded_call_leaves_the_others_in_the_target(box: Box) -> None:
    script = """syscall::write:entry { @[execname] = count(); }
        syscall::openat:entry { s = calltext; }"""
    out, err = _trace(box, "auto", script, "none")
    same("\n".join(out), ["chatter 3000"])
    _need_hits(err, 2000)
