"""No system call ends differently because it is traced."""

import ctypes
import os
import signal
import sys
from pathlib import Path

from harness import Box, Process, found, need, rows, same, state_of, wait_until

CALLS = """pipe terminal inlined writev pwritev2 send timed sendmsg sendmmsg sendfile splice recv
    recvmsg recvmmsg io_getevents io_uring_enter""".split()
WHOLE = [f"{call} whole" for call in CALLS]
TIMED = [f"{call} right" for call in ("recv", "waitall", "part", "send", "io_pgetevents")]
REPORTS = "pid$target:a.out:report:entry { @ = count(); }"
SAMPLES = "-x", "wallclock", "-n", "profile-499 { n++; }"


def _threads(pid: int) -> list[int]:
    return [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]


def _await_sleep(pid: int) -> None:
    def all_sleep() -> bool:
        return all(state_of(tid) in "SZ" for tid in _threads(pid) * 2)

    wait_until(all_sleep, "every thread sleeps")


def _start_blocked(box: Box, *before: str) -> Process:
    target = box.start_ready(*before, "blocked", *CALLS)
    _await_sleep(target.pid)
    return target


def _send_ignored_signals(pid: int) -> None:
    for _ in range(3):
        _await_sleep(pid)
        for tid in _threads(pid):
            ctypes.CDLL(None).tgkill(pid, tid, signal.SIGCHLD)
    _await_sleep(pid)


def _unnamed_code(pid: int) -> list[str]:
    lines = rows(Path(f"/proc/{pid}/maps").read_text())
    return [line for line in lines if " r-xp " in line and line.endswith(" 0")]


def test_calls_finish_after_an_attach(box: Box) -> None:
    target = _start_blocked(box)
    tracer = box.start_armed("-n", REPORTS, "-p", str(target.pid))
    _send_ignored_signals(target.pid)
    same(target.finish()[0], WHOLE)
    same(tracer.finish()[0], [str(len(CALLS))])


def test_calls_finish_after_each_detach(box: Box) -> None:
    target = _start_blocked(box)
    for script in (REPORTS, "syscall:::entry {}", "pid$target:libc::entry {}", "BEGIN {}"):
        tracer = box.start_armed("-n", script, "-p", str(target.pid))
        _await_sleep(target.pid)
        same(tracer.interrupt()[1], [])
    box.trace("-qn", "BEGIN { exit(0); }", "-p", str(target.pid))
    same(target.finish()[0], WHOLE)


def test_ignored_signals_wake_no_sleeper_in_an_attach(box: Box) -> None:
    for way in ("children", "outside", "children main", "outside main"):
        target = box.start_ready("pestered", *way.split())
        for _ in range(3):
            box.trace("-qn", REPORTS + " BEGIN { exit(0); }", "-p", str(target.pid))
        same(target.finish()[0], ["interrupted 0 times"])


def test_a_handler_ends_a_write_after_a_detach(box: Box) -> None:
    target = box.start(sys.executable, "-c", """import os, signal
signal.signal(signal.SIGUSR1, lambda *_: None)
signal.siginterrupt(signal.SIGUSR1, False)
ends = os.pipe()
print("ready", flush=True)
print(os.write(ends[1], bytes(1 << 24)) < 1 << 24)""")
    target.expect("^ready")
    _await_sleep(target.pid)
    box.start_armed("-n", "syscall:::entry {}", "-p", str(target.pid)).interrupt()
    _await_sleep(target.pid)
    os.kill(target.pid, signal.SIGUSR1)
    same(target.finish()[0], ["True"])


def test_calls_finish_after_the_tracer_is_killed(box: Box) -> None:
    target = _start_blocked(box)
    tracer = box.start_armed("-n", "syscall:::entry {}", "-p", str(target.pid))
    _await_sleep(target.pid)
    tracer.kill()
    tracer.wait()
    same(target.finish()[0], WHOLE)


def test_a_finished_call_leaves_no_code_behind(box: Box) -> None:
    target = box.start("sh", "-c", "printf '%0100000d\\n' 0; read line")
    wait_until(lambda: state_of(target.pid) == "S", "it sleeps")
    tracer = box.start_armed("-n", "syscall::read:entry { exit(0); }", "-p", str(target.pid))
    wait_until(lambda: _unnamed_code(target.pid), "the rest of the write is under way")
    need(len(target.expect("^0")) == 100001, "the line was cut")
    tracer.finish()
    need(not _unnamed_code(target.pid), "code stays mapped")


def test_calls_of_a_command_finish_and_fire_once(box: Box) -> None:
    script = r"""syscall::sendmmsg:return, syscall::splice:return, syscall::io_*:return
        /probefunc != "io_uring_setup"/ { printf("%s %d\n", probefunc, arg0); }"""
    tracer = box.start_trace("-qo", "trace", "-n", script, "-c", f"blocked {' '.join(CALLS)}")
    _send_ignored_signals(int(found(r"\d+", tracer.expect("^ready"))[0]))
    same(tracer.finish()[0], WHOLE)
    same("\n".join(sorted(rows(box.read("trace")))),
         ["io_getevents 2", "io_setup 0", "io_submit 2", "io_uring_enter 1", "sendmmsg 256",
          "splice 1048576"])


def test_calls_finish_under_samples_in_a_container(box: Box) -> None:
    target = _start_blocked(box, "contained")
    script = r'profile-97 { n++; } tick-10ms /n > 200/ { printf("sampled\n"); exit(0); }'
    out, err = box.run("contained", box.tracer, *box.flags, "-x", "wallclock", "-qn", script,
                       "-p", str(target.pid))
    same(out + err, ["sampled"])
    same(target.finish()[0], WHOLE)


def test_a_filter_of_its_own_does_not_cut_calls_while_traced(box: Box) -> None:
    target = _start_blocked(box, "contained")
    tracer = box.start_armed("-n", "syscall:::entry {}", "-p", str(target.pid))
    _send_ignored_signals(target.pid)
    same(target.finish()[0], WHOLE)
    tracer.finish()


def test_job_control_still_cuts_a_write(box: Box) -> None:
    target = box.start_ready("blocked", "pipe")
    _await_sleep(target.pid)
    tracer = box.start_armed("-n", REPORTS, "-p", str(target.pid))
    _await_sleep(target.pid)
    os.kill(target.pid, signal.SIGSTOP)
    wait_until(lambda: all(state_of(tid) in "tT" for tid in _threads(target.pid)), "it stops")
    tracer.interrupt()
    os.kill(target.pid, signal.SIGCONT)
    target.expect("^pipe cut")


def test_timeouts_end_under_samples(box: Box) -> None:
    same(box.trace("-q", *SAMPLES, "-c", "impatient")[0], TIMED)


def test_timeouts_end_under_samples_in_a_container(box: Box) -> None:
    same(box.run("contained", box.tracer, *box.flags, "-q", *SAMPLES, "-c", "impatient")[0], TIMED)
