"""Attaches to a self-checking target and leaves it, at random moments and in random ways."""

import os
import random
import signal
import time
from pathlib import Path

from harness import Box, Process, code_of, need, status_field, timeout

CYCLES = int(os.environ.get("SOAK_CYCLES", 40))
KILLS = int(os.environ.get("SOAK_KILLS", CYCLES // 2))
SEED = int(os.environ.get("SOAK_SEED", random.randrange(1 << 32)))
LONGEST_STAY_S = 0.15

SCRIPTS = [
    "pid$target:a.out::entry, pid$target:a.out::return { @[probefunc] = count(); }",
    "pid$target:::entry, pid$target:::return { @ = count(); }",
    "pid$target:libc::entry, syscall::: { @ = count(); }",
    "syscall:::entry { self->t = timestamp; } syscall:::return { @ = sum(timestamp - self->t); }",
    "pid$target:a.out:work:, pid$target:a.out:scale: { @ = count(); }",
    "pid$target:libc:malloc:entry { @[ustack(4)] = count(); }",
    "pid$target:libc::return { @ = sum(arg1); }",
    'pid$target:libsoak.so::entry, pid$target::work:entry { printf("%d", arg0); }',
    "pid$target:a.out::entry { self->t = timestamp; } "
    "pid$target:a.out::return /self->t/ { @ = quantize(timestamp - self->t); }",
    "pid$target:libc:*alloc:entry /arg0 % 8 == 0/ { @[copyinstr(arg0)] = count(); } "
    "pid$target::work:entry /arg0 % 100 == 0/ { @stacks[ustack(2)] = count(); }",
    "profile-997, pid$target::scale:return { @ = count(); }",
]
ENDINGS = [None, None, signal.SIGINT, signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGSEGV]


def _visit(box: Box, target: Process, choose: random.Random,
           ending: signal.Signals | None) -> str:
    """One attach and detach. Returns a description of it."""
    stay_s = choose.uniform(0.001, LONGEST_STAY_S)
    script = choose.choice(SCRIPTS)
    script += "" if ending else f" tick-{stay_s * 1000:.0f}ms {{ exit(0); }}"
    argv = ["-Zn", script, "-p", str(target.pid)] + ["-x", "follow"] * (choose.random() < 0.3)

    start = box.start_armed if ending and choose.random() < 0.7 else box.start_trace
    tracer = start(*argv)
    if ending:
        time.sleep(stay_s)  # not a wait: it picks the moment, which may be during the attach
        tracer.send_signal(ending)
    _, err = tracer.finish(status=None)
    description = f"{argv}, ended by {ending.name if ending else 'exit()'}\n{err}"
    expected = [0, -(ending or 0)] + [1] * bool(ending and ": interrupted" in err)  # in the attach
    need(tracer.returncode in expected, f"status {tracer.returncode}", description)
    return description


def _lasting_code(pid: int) -> dict[str, bytes]:
    return code_of(pid, without="libsoak")


def _cycle(box: Box, target: Process, choose: random.Random, ending: signal.Signals | None,
           cycle: int) -> str:
    visit = f"in cycle {cycle} of SOAK_SEED={SEED}: {_visit(box, target, choose, ending)}"
    need(target.poll() is None, f"the target ended with {target.returncode}", visit)
    target.send("\n")
    answer = target.expect("")
    need(answer == "intact\n", f"the target says: {answer}", visit)
    need(status_field(target.pid, "TracerPid") == "0", "it is still traced", visit)
    return visit


def _finish(target: Process, code: dict[str, bytes]) -> None:
    maps = Path(f"/proc/{target.pid}/maps").read_text()
    need(maps.count("xp ") + maps.count("xs ") <= len(code) + 8, "mappings pile up", maps)
    target.finish()


@timeout(60 + 3 * CYCLES)
def test_no_cycle_harms_the_target(box: Box) -> None:
    choose = random.Random(SEED)
    target = box.start_ready("soak", env={"LD_LIBRARY_PATH": str(box.targets)})
    code = _lasting_code(target.pid)
    for cycle in range(CYCLES):
        visit = _cycle(box, target, choose, choose.choice(ENDINGS), cycle)
        need(_lasting_code(target.pid) == code, "code was left patched", visit)
    _finish(target, code)


@timeout(60 + 3 * KILLS)
def test_no_kill_harms_the_target(box: Box) -> None:
    choose = random.Random(SEED)
    target = box.start_ready("soak", env={"LD_LIBRARY_PATH": str(box.targets)})
    code = _lasting_code(target.pid)
    for cycle in range(KILLS):
        _cycle(box, target, choose, signal.SIGKILL, cycle)
    visit = _cycle(box, target, choose, None, KILLS)
    need(_lasting_code(target.pid) == code, "code was left patched", visit)
    _finish(target, code)
