"""Watchpoints in a process that has to outlive its tracer."""

import itertools
import os
import signal

from harness import Box, Process, found, need, rows, same, timeout
from harness.box import with_asan_options

SHOW = r'watch$target:a.out:balance:write { printf("%d %d\n", arg0, arg1); }'
COUNT = "watch$target:a.out:balance:write { @ = count(); }"
STRIDE = int(os.environ.get("KILL_STRIDE", 61))


def _ask(target: Process, job: str) -> list[str]:
    target.send(job + "\n")
    return rows(target.expect("^done"))


def _check_unharmed(target: Process) -> None:
    need(_ask(target, "plain") == ["done: -1"], "it has miscounted")
    need(_ask(target, "threads") == ["done: 119"], "it has miscounted")
    target.finish()


def _way_to_attach(box: Box) -> list[str]:
    """Where the system forbids events, the tracer must say so, and ptrace's are tested instead."""
    target = box.start_ready("watched", "serve")
    tracer = box.start_trace("-qn", SHOW + " tick-1ms { exit(0); }", "-p", str(target.pid))
    _, err = tracer.finish(status=None)
    _check_unharmed(target)
    if tracer.returncode == 0:
        return []
    found("perf_event_open.*-x unguarded", err)
    return ["-x", "unguarded"]


def test_hits_and_a_detach(box: Box) -> None:
    for flags in _way_to_attach(box), ["-x", "unguarded"]:
        target = box.start_ready("watched", "serve")
        tracer = box.start_armed(*flags, "-n", SHOW, "-p", str(target.pid))
        _ask(target, "plain")
        _ask(target, "increment")
        need(_ask(target, "blocking")[:-1] == ["blocked 0, caught 0", "blocked 1, caught 0",
                                               "ignored 1, caught 1"], "SIGTRAP is not its own")
        same(tracer.interrupt()[0], ["0 5", "5 5", "5 -1", "-1 0", "0 1", "1 2"])
        _check_unharmed(target)


def test_later_threads(box: Box) -> None:
    target = box.start_ready("watched", "serve")
    tracer = box.start_armed(*_way_to_attach(box), "-n", COUNT, "-p", str(target.pid))
    need(_ask(target, "threads") == ["done: 120"], "it has miscounted")
    same(tracer.interrupt()[0], ["120"])


def test_detach_amid_hits(box: Box) -> None:
    script = "watch$target:a.out:balance:write /++hits == 30/ { exit(0); } BEGIN { hits = 0; }"
    for flags in _way_to_attach(box), ["-x", "unguarded"]:
        target = box.start_ready("watched", "serve")
        tracer = box.start_armed(*flags, "-n", "int hits;" + script, "-p", str(target.pid))
        need(_ask(target, "threads") == ["done: 120"], "it has miscounted")
        tracer.finish()
        _check_unharmed(target)


def test_refused_without_events(box: Box) -> None:
    target = box.start_ready("watched", "serve")
    _, err = box.run("refusing", "perf_event_open", box.tracer, "-qn", SHOW, "-p", str(target.pid),
                     status=1)
    found("cannot set a watchpoint.*perf_event_open.*with -c.*-x unguarded", err)
    _check_unharmed(target)


def test_command_needs_no_events(box: Box) -> None:
    out, _ = box.run("refusing", "perf_event_open", box.tracer, "-qn", COUNT, "-c", "watched plain")
    same(out, ["3"])


@timeout(120 + 2400 // STRIDE)
def test_tracer_is_killed(box: Box) -> None:
    """Before its Nth request while the target writes, as in killed/sweep."""
    if _way_to_attach(box):
        return  # which has checked that the tracer refuses, rather than take the risk
    for count in itertools.count(1, 1 + STRIDE // 8):
        target = box.start_ready("watched", "serve")
        tracer = box.start_armed("-n", COUNT, "-p", str(target.pid), env={
            "LD_PRELOAD": str(box.targets / "libmortal.so"), "DIE_AT": str(count),
            "DIE_AFTER_SIGNAL": "1", **with_asan_options("verify_asan_link_order=0")})
        _ask(target, "increment")
        tracer.send_signal(signal.SIGWINCH)
        tracer.expect("switched")
        need(_ask(target, "increment") == ["done: 2"], f"killed at {count}, it has miscounted")
        need(_ask(target, "plain") == ["done: -1"], f"killed at {count}, it has miscounted")
        tracer.send_signal(signal.SIGWINCH)
        tracer.send_signal(signal.SIGHUP)
        tracer.finish(status=None)
        _check_unharmed(target)
        if tracer.returncode != -signal.SIGKILL:
            need(count > 1, "the tracer was never killed")
            return
