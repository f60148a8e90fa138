"""
Kills the tracer just before its Nth ptrace request or write, for each N of some stretch of its
work. `make check` tries a few N that a seed picks, and `make soak` tries them all.
"""

import itertools
import os
import random
import signal
from collections.abc import Callable
from pathlib import Path

from harness import Box, Failure, Process, code_of, need, only_on, timeout, wait_until
from harness.box import with_asan_options

STRIDE = int(os.environ.get("KILL_STRIDE", 61))
SEED = int(os.environ.get("KILL_SEED", random.randrange(1 << 32)))
TIME_LIMIT_S = 120 + 2400 // STRIDE

SCRIPT = ("pid$target:a.out:work:, pid$target:a.out:scale:entry, survivor$target:::tick, "
          "pid$target:libsoak::entry { @ = count(); }")
FAULTING = "pid$target:a.out:work:entry { @ = sum(*(int *)copyin(8, 4)); } ERROR { @e = count(); }"
TRAPS, JUMPS = ("-x", "engine=trap"), ("-x", "engine=jump")


def _ask(target: Process, *jobs: str) -> None:
    for job in jobs:
        target.send(job + "\n")
        answer = target.expect("")
        need(answer == "intact\n", f"after `{job}` the target says: {answer}")


def _looks(pid: int) -> dict[str, object]:
    """What /proc shows of the actions and of the descriptors."""
    status = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {"actions": [line for line in status if line.startswith(("SigCgt", "SigIgn"))],
            "descriptors": sorted(os.listdir(f"/proc/{pid}/fd"))}


class Trial:
    """One target, and one tracer that dies at a given count."""

    def __init__(self, box: Box, count: int, way: str) -> None:
        self.box, self.count = box, count
        self.tracer: Process | None = None
        self.target = box.start_ready("survivor", way, env={"LD_LIBRARY_PATH": str(box.targets)})
        self.code, self.looks = code_of(self.target.pid), _looks(self.target.pid)

    def _how(self, **more: str) -> dict[str, str]:
        return {"LD_PRELOAD": str(self.box.targets / "libmortal.so"), "DIE_AT": str(self.count),
                **with_asan_options("verify_asan_link_order=0"), **more}

    def attach(self, *argv: str) -> Process:
        """Counts from the start, and leaves as soon as the probes are in."""
        self.tracer = self.box.start_trace("-qZ", *argv, "-n", "tick-1ms { exit(0); }",
                                           "-p", str(self.target.pid), env=self._how())
        return self.tracer

    def during(self, jobs: list[str], *argv: str) -> Process:
        """Counts only what the jobs make it do. If it lives through them, it leaves."""
        tracer = self.tracer = self.box.start_armed("-Z", *argv, "-p", str(self.target.pid),
                                                    env=self._how(DIE_AFTER_SIGNAL="1"))
        _ask(self.target, "compute")
        tracer.send_signal(signal.SIGWINCH)
        tracer.expect("switched")
        _ask(self.target, *jobs)
        tracer.send_signal(signal.SIGWINCH)
        tracer.send_signal(signal.SIGHUP)
        return tracer

    def last_words(self) -> str:
        """The tracer's stack when it died, for addr2line."""
        if not self.tracer:
            return ""
        self.tracer.kill()
        return self.tracer.communicate()[1]

    def check(self) -> None:
        pid = self.target.pid
        _ask(self.target, "compute", "blocker", "masks", "sigtrap")
        wait_until(lambda: _looks(pid) == self.looks, f"it is back to {self.looks}")
        _ask(self.target, "look", "semaphore")

        # The padding of a page may still hold a return path, and the memory is still there.
        self.box.trace("-qn", "pid$target::work:entry {} BEGIN { exit(0); }", "-p", str(pid))
        need(code_of(pid) == self.code, "code was left patched")
        _ask(self.target, "compute", "blocker", "look")
        self.target.finish()


def _sweep(box: Box, run: Callable[[Trial], Process]) -> None:
    choose = random.Random(SEED)
    for count in itertools.chain([1], itertools.count(choose.randrange(STRIDE) + 2, STRIDE)):
        way = choose.choice(["default", "ignores", "catches"])
        trial = Trial(box, count, way)
        try:
            tracer = run(trial)
            _, err = tracer.finish(status=None)
            need(tracer.returncode in (0, -signal.SIGKILL, -signal.SIGHUP), "tracer failed", err)
            trial.check()
        except Failure as failure:
            raise Failure(f"killed at {count}, {way} (KILL_SEED={SEED}): {failure}\n"
                          + trial.last_words()) from None
        if tracer.returncode != -signal.SIGKILL:
            need(count > 1, "the tracer was never killed")
            return


@timeout(TIME_LIMIT_S)
def test_attach_and_detach_with_traps(box: Box) -> None:
    _sweep(box, lambda trial: trial.attach(*TRAPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_attach_and_detach_with_jumps(box: Box) -> None:
    _sweep(box, lambda trial: trial.attach(*JUMPS, "-n", SCRIPT))


@only_on("x86_64")
@timeout(TIME_LIMIT_S)
def test_removal_of_what_the_last_tracer_left(box: Box) -> None:
    """Only the thread buffer that is on its way out at the kill may stay."""
    def is_cleared(pid: int) -> bool:
        box.trace("-qn", "pid$target::work:entry {} BEGIN { exit(0); }", "-p", str(pid))
        return Path(f"/proc/{pid}/maps").read_text().count("/memfd:udtrace") <= 1

    def run(trial: Trial) -> Process:
        pid = trial.target.pid
        first = box.start_armed("-Z", *JUMPS, "-n", SCRIPT, "-p", str(pid))
        _ask(trial.target, "compute", "thread")
        first.kill()
        first.finish(status=-signal.SIGKILL)
        _ask(trial.target, "compute")
        second = trial.attach(*TRAPS, "-n", SCRIPT)
        second.wait()
        need(any(is_cleared(pid) for _ in range(10)), "later tracers leave the rest")
        return second

    _sweep(box, run)


@timeout(TIME_LIMIT_S)
def test_resolvers(box: Box) -> None:
    _sweep(box, lambda trial: trial.attach("-n", "pid$target:libc:strlen:entry {}"))


@timeout(TIME_LIMIT_S)
def test_hits_of_traps(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["compute", "blocker", "sigtrap"], *TRAPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_masks_and_actions_with_traps(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["masks", "actions", "look"], *TRAPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_masks_and_actions_with_jumps(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["masks", "actions", "look"], *JUMPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_signals_with_traps(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["signals"], *TRAPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_signals_with_jumps(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["signals"], *JUMPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_faults_in_the_agent(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["compute"], *JUMPS, "-n", FAULTING))


@timeout(TIME_LIMIT_S)
def test_new_thread(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["thread"], *JUMPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_fork(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["fork"], *JUMPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_followed_fork(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["fork"], *JUMPS, "-x", "follow", "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_spawn(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["spawn"], *TRAPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_fork_that_clears_the_handlers(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["bare fork"], *TRAPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_vfork_that_clears_the_handlers(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["bare vfork"], *JUMPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_forwarded_signal(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["forward"], *TRAPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_held_signal(box: Box) -> None:
    script = "pid$target:a.out:scale:entry /arg0 == 77/ { raise(SIGWINCH); }"
    _sweep(box, lambda trial: trial.during(["held"], *TRAPS, "-wn", script))


@timeout(TIME_LIMIT_S)
def test_dlopen(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["dlopen"], *JUMPS, "-n", SCRIPT))


@timeout(TIME_LIMIT_S)
def test_ignored_signal_in_a_call_that_the_agent_follows(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["nap"], *JUMPS, "-n", SCRIPT))


def test_system_call_probes(box: Box) -> None:
    _sweep(box, lambda trial: trial.during(["masks", "blocker"], "-n", SCRIPT + " syscall::: {}"))


@only_on("x86_64")
@timeout(TIME_LIMIT_S)
def test_hooks_take_over(box: Box) -> None:
    script = "syscall::: { @ = count(); }"
    _sweep(box, lambda trial: trial.during(["compute"] * 10, *JUMPS, "-n", script))
