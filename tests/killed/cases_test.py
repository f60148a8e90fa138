"""States in which a target may be when its tracer is killed, and those in which it is refused."""

import os
import signal
from pathlib import Path

from harness import Box, Process, code_of, found, need, only_on, same, state_of, wait_until

WORK = "pid$target:a.out:work:entry { @ = count(); }"
JOBS = ("compute", "blocker", "masks", "actions", "sigtrap", "signals", "thread", "fork", "spawn",
        "bare fork", "bare vfork", "forward")


def _ask(target: Process, *jobs: str) -> None:
    for job in jobs:
        target.send(job + "\n")
        same(target.expect(""), ["intact"])


def _kill(tracer: Process) -> None:
    tracer.kill()
    tracer.finish(status=-signal.SIGKILL)


def _mappings(pid: int) -> list[str]:
    """Those that could be ours."""
    return [line for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
            if "memfd" in line or (" r-xp " in line and len(line.split()) == 5)]


def test_program_sees_its_own_signals_while_traced(box: Box) -> None:
    for way in "default", "ignores", "catches":
        target = box.start_ready("survivor", way)
        tracer = box.start_armed("-x", "follow", "-n", WORK, "-p", str(target.pid))
        _ask(target, *JOBS, "hot", *JOBS, "look")
        same(tracer.interrupt()[1], [])
        _ask(target, *JOBS, "look")
        need(not _mappings(target.pid), "memory was left", "\n".join(_mappings(target.pid)))
        target.finish()


def test_calls_that_the_tracer_answers_still_fire(box: Box) -> None:
    target = box.start_ready("survivor")
    script = "syscall::rt_sigprocmask: { @calls[probename] = count(); } END { trunc(@); }"
    tracer = box.start_armed("-n", WORK + script, "-p", str(target.pid))
    _ask(target, "masks")
    same(tracer.interrupt()[0], ["entry 3", "return 3"])


def test_first_trap_restores_the_code(box: Box) -> None:
    target = box.start_ready("survivor", "catches")
    code = code_of(target.pid)
    tracer = box.start_armed("-n", "pid$target:::entry, survivor$target::: { @ = count(); }",
                             "-p", str(target.pid))
    _ask(target, "hot")
    _kill(tracer)
    _ask(target, "compute")
    need(code_of(target.pid) == code, "code was left patched")
    _ask(target, "semaphore", "look", *JOBS)


@only_on("x86_64")
def test_short_jumps_before_system_calls_are_taken_out(box: Box) -> None:
    target = box.start_ready("survivor", env={"LD_LIBRARY_PATH": str(box.targets)})
    code = code_of(target.pid)
    tracer = box.start_armed("-x", "engine=jump", "-n", "syscall:::entry { @ = count(); }",
                             "-p", str(target.pid))
    _ask(target, *["masks"] * 40)
    need(any("memfd" in line for line in _mappings(target.pid)), "hooks have not taken over")
    _kill(tracer)
    _ask(target, "masks")
    need(code_of(target.pid) == code, "code was left patched")
    _ask(target, "dlopen")


def test_next_tracer_of_an_idle_target_removes_all(box: Box) -> None:
    target = box.start_ready("peculiar")
    code = code_of(target.pid)
    _kill(box.start_armed("-x", "engine=jump", "-n", WORK, "-p", str(target.pid)))
    need(code_of(target.pid) != code and _mappings(target.pid), "nothing was left")

    tracer = box.start_armed("-n", WORK, "-p", str(target.pid))
    target.send("\n")
    target.expect("ready")
    out, err = tracer.interrupt()
    same(out + err, ["1"])
    need(code_of(target.pid) == code and not _mappings(target.pid), "something was left")
    same(target.finish()[0], ["1"])


def test_next_tracer_of_a_lone_sleeper_in_epoll(box: Box) -> None:
    sleeper = "import select; e = select.epoll(); e.register(0); print('ready', flush=1); e.poll()"
    target = box.start_ready("python3", "-c", sleeper)
    for _ in range(2):
        tracer = box.start_armed("-n", "syscall::: {}", "-p", str(target.pid))
        wait_until(lambda: state_of(target.pid) == "S", "it sleeps again")
        _kill(tracer)
    box.trace("-qn", "BEGIN { exit(0); } syscall::: {}", "-p", str(target.pid))
    need(not _mappings(target.pid), "memory was left")
    target.finish(stdin="\n")


def test_attach_goes_on_if_the_first_thread_that_it_takes_exits(box: Box) -> None:
    target = box.start_ready("baton")
    for _ in range(150):
        box.trace("-qn", "BEGIN { exit(0); }", "-p", str(target.pid))
    target.finish()


def test_stopped_process_stays_stopped_and_then_goes_on(box: Box) -> None:
    target = box.start_ready("peculiar")
    target.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(target.pid) == "T", "it is stopped")
    _kill(box.start_armed("-n", WORK, "-p", str(target.pid)))
    wait_until(lambda: state_of(target.pid) == "T", "it is stopped again")

    found("SIGCONT", box.trace("-qn", WORK, "-p", str(target.pid), status=1)[1])
    target.send_signal(signal.SIGCONT)
    same(target.finish(stdin="\n\n")[0], ["ready", "ready", "2"])


def test_target_with_no_descriptor_to_spare(box: Box) -> None:
    target = box.start_ready("peculiar")
    code = code_of(target.pid)
    tracer = box.start_armed("-x", "engine=trap", "-n", WORK, "-p", str(target.pid))
    in_use = len(os.listdir(f"/proc/{target.pid}/fd"))
    box.run("prlimit", f"--pid={target.pid}", f"--nofile={in_use}")
    _kill(tracer)
    target.send("\n")
    target.expect("ready")
    need(b"".join(code_of(target.pid).values()) == b"".join(code.values()),  # now in pieces
         "code was left patched")
    same(target.finish()[0], ["1"])


@only_on("x86_64")
def test_thread_that_waits_for_room_goes_on(box: Box) -> None:
    target = box.start_ready("survivor")
    script = 'pid$target:a.out:work:entry { printf("%d", arg0); }'
    tracer = box.start_armed("-x", "engine=jump", "-n", script, "-p", str(target.pid))
    _ask(target, "compute")
    tracer.send_signal(signal.SIGSTOP)
    target.send("flood\n")
    wait_until(lambda: Path(f"/proc/{target.pid}/syscall").read_text().startswith("202 "),
               "it waits in futex()")
    _kill(tracer)
    same(target.expect(""), ["intact"])


def test_process_is_let_go_before_it_filters_its_calls(box: Box) -> None:
    target = box.start_ready("sh", "-c", "echo ready; read go; exec peculiar jailed")
    tracer = box.start_armed("-Zn", WORK, "-p", str(target.pid))
    target.send("\n")
    target.expect("ready")
    found("no longer traced.*filters its system calls.*-x unguarded", tracer.finish()[1])
    same(target.finish(stdin="\n")[0], ["ready", "1"])


def test_process_is_let_go_if_it_keeps_a_sigtrap_pending(box: Box) -> None:
    target = box.start_ready("survivor", "catches")
    tracer = box.start_armed("-n", WORK, "-p", str(target.pid))
    _ask(target, "pending")
    found("no longer traced.*SIGTRAP is pending.*-x unguarded", tracer.finish()[1])
    _ask(target, "look")


def test_sigtrap_for_the_process_passes_over_a_thread_that_blocks_it(box: Box) -> None:
    target = box.start_ready("survivor", "catches")
    tracer = box.start_armed("-n", WORK, "-p", str(target.pid))
    threads = [int(tid) for tid in os.listdir(f"/proc/{target.pid}/task")]
    wait_until(lambda: all(state_of(tid) == "S" for tid in threads), "no thread is near a trap")
    _kill(tracer)
    _ask(target, "stray", "look", "blocker")


def test_copies_of_probed_code_are_repaired(box: Box) -> None:
    script = "pid$target:a.out:work:entry, pid$target:a.out:work:return { @ = count(); }"
    for engine in "trap", "auto":
        for first in "copies", "original":
            target = box.start_ready("duplicator", first)
            tracer = box.start_armed("-x", f"engine={engine}", "-n", script, "-p", str(target.pid))
            target.send("\n")
            target.expect("copied")
            _kill(tracer)
            same(target.finish(stdin="\n")[0], ["16 19"])


def test_resolver_leaves_the_vector_registers_as_they_were(box: Box) -> None:
    flags = box.dir / box.write("flags", "\0\0")
    target = box.start_ready("slow_resolver", str(flags))
    wait_until(lambda: state_of(target.pid) == "S", "it sleeps")
    tracer = box.start_trace("-qn", "pid$target:a.out:indirect:entry {}", "-p", str(target.pid))
    wait_until(lambda: flags.read_bytes()[0] == 1, "the resolver runs")
    _kill(tracer)
    with flags.open("r+b") as file:
        file.write(b"\1\1")
    same(target.finish(stdin="\n")[0], ["1.5"])


def test_process_is_let_go_if_its_threads_outgrow_the_tables(box: Box) -> None:
    target = box.start_ready("survivor")
    tracer = box.start_armed("-x", "engine=trap", "-n", WORK, "-p", str(target.pid))
    _ask(target, "crowd")
    found("no longer traced.*guard more threads", tracer.finish()[1])
    _ask(target, "look", "blocker")


@only_on("x86_64")
def test_what_cannot_be_taken_out_is_told(box: Box) -> None:
    target = box.start_ready("survivor", "catches")
    tracer = box.start_armed("-x", "engine=trap", "-n", WORK, "-p", str(target.pid))
    _ask(target, "compute", "filter")
    _, err = tracer.interrupt()
    found("keeps a signal handler of ours", err)
    found("memory stays mapped", err)
    _ask(target, "sigtrap", "compute", "look")
