"""ustack() against libunwind-ptrace, frame by frame, at instructions that a seed chooses.

A thread has one tracer at a time, so the two take turns on a process that stays stopped:

1. unwind_judge steps the thread by a random number of instructions and prints its stack.
2. udtrace attaches, and the thread is sent SIGCONT. It receives that before it runs an instruction,
   so proc:::signal-handle fires in the very state that the judge saw.
3. The clause calls stop(), which also takes effect before any instruction, and udtrace detaches.

libunwind is no judge of signed return addresses or of deleted files, where it loses the stack with
no error. aarch64/branch_protection.d and unwinding_test.py check those against known callers.
"""

import ctypes
import os
import platform
import random
import signal
from pathlib import Path

from harness import Box, found, need, rows, same, state_of, wait_until

SEED = int(os.environ.get("UNWIND_SEED", "1"))
ON_AARCH64 = platform.machine() == "aarch64"
# aarch64 is tested under emulation, where each stop takes far longer.
STOPS = int(os.environ.get("UNWIND_STOPS", 6 if ON_AARCH64 else 40))
MOST_STEPS = 1000

ENVIRONMENT = {"PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0"}
# glibc's frame information for _dl_runtime_resolve leaves out the 16 bytes that the PLT has pushed,
# so both unwinders go astray while a symbol is being bound.
if ON_AARCH64:
    ENVIRONMENT["LD_BIND_NOW"] = "1"

PYTHON = """import json, os, re, signal
def work():
    words = sorted(re.findall("[a-z]+", "to be or"), key=lambda word: repr([word]))
    return json.loads(json.dumps({"words": words}))
work()
print(os.getpid(), flush=True)
os.kill(os.getpid(), signal.SIGSTOP)
while True:
    work()"""

PERL = r"""$| = 1; print "$$\n"; kill STOP => $$;
while (1) {
    my @words = sort { lc $a cmp lc $b } split / /, "to be or";
    "@words" =~ s/(\w+)/sprintf "%5s", $1/ger;
}"""

Stack = list[str]


def signal_thread(pid: int, tid: int, number: int) -> None:
    need(ctypes.CDLL(None).tgkill(pid, tid, number) == 0, f"cannot signal thread {tid}")


def await_group_stop(pid: int) -> None:
    threads = [int(tid) for tid in os.listdir(f"/proc/{pid}/task")]
    wait_until(lambda: all(state_of(tid) == "T" for tid in threads), "every thread has stopped")


def locate(pid: int, addresses: list[str]) -> Stack:
    """Each address as MODULE:OFFSET, which is how -x noresolve shows it."""
    starts: dict[str, int] = {}
    places: dict[str, str] = {}
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, *_, path = line.split(maxsplit=5)
        low, high = (int(part, 16) for part in span.split("-"))
        start = starts.setdefault(path, low)
        places |= {address: f"{Path(path).name}:{int(address, 16) - start:#x}"
                   for address in addresses if low <= int(address, 16) < high}
    return [places.get(address, address) for address in addresses]


def compare_next_stop(box: Box, pid: int, tid: int, steps: int) -> Stack:
    sp, *addresses = rows(box.run("unwind_judge", str(tid), str(steps))[0])
    await_group_stop(pid)

    script = rf"""proc:::signal-handle /tid == {tid}/
        {{ printf("%#x %#x\n", uregs[R_PC], uregs[R_SP]); ustack(1000); stop(); exit(0); }}"""
    tracer = box.start_armed("-x", "noresolve", "-wn", script, "-p", str(pid))
    signal_thread(pid, tid, signal.SIGCONT)
    out, _ = tracer.finish()
    await_group_stop(pid)

    stack = locate(pid, addresses)
    same(out, [f"{addresses[0]} {sp}", *stack])
    return stack


def compare_stops(box: Box, *command: str, signals: tuple[int, ...] = ()) -> list[Stack]:
    """The command prints a thread's ID and stops. The signals come in pairs, so handlers nest."""
    target = box.start(*command, env=ENVIRONMENT)
    tid = int(target.expect(r"^\d+$"))
    await_group_stop(target.pid)

    chance, stacks = random.Random(SEED), []
    for stop in range(STOPS):
        if signals and stop % 6 in (1, 2):
            signal_thread(target.pid, tid, signals[stop % len(signals)])
        stacks.append(compare_next_stop(box, target.pid, tid, chance.randint(1, MOST_STEPS)))

    need(len({tuple(stack) for stack in stacks}) >= min(STOPS // 2, 100), "few places", stacks)
    need(len({stack[-1] for stack in stacks}) == 1, "the outermost frames differ", stacks)
    need(sum(map(len, stacks)) >= 6 * STOPS, "few frames", stacks)
    return stacks


def compare_winding(box: Box, *command: str) -> None:
    stacks = compare_stops(box, *command, signals=(signal.SIGUSR1, signal.SIGUSR2))
    symbols, _ = box.run("nm", "-S", str(box.targets / command[0]))
    start, size = (int(part, 16) for part in found(r"(\w+) (\w+) T on_signal$", symbols).groups())
    handler = {f"{command[0]}:{offset:#x}" for offset in range(start, start + size)}
    nestings = {sum(frame in handler for frame in stack) for stack in stacks}
    need(nestings >= {0, 1, 2}, "no stop outside handlers, in one, or in two at once", stacks)


def test_python(box: Box) -> None:
    compare_stops(box, "python3", "-Sc", PYTHON)


def test_perl(box: Box) -> None:
    compare_stops(box, "perl", "-e", PERL)


def test_signal_handlers(box: Box) -> None:
    # For aarch64, clang 14's frame information is wrong within prologues, and misleads both.
    compare_winding(box, "winding" if ON_AARCH64 else "winding-clang")


def test_signal_handlers_in_a_thread(box: Box) -> None:
    compare_winding(box, "winding", "thread")
