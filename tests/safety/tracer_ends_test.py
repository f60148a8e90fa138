"""Whatever happens to the tracer, the target goes on as if untraced."""

import shlex
import signal
from pathlib import Path

from harness import (Box, Process, code_of, found, need, rows, same, state_of, status_field,
                     timeout, wait_until)

EVERYTHING = "pid$target:::entry, pid$target:::return, syscall::: { @ = count(); }"
FIRST_HIT = r'pid$target::work:entry /hits++ == 0/ { printf("hit\n"); }'
EVERY_CALL = "pid$target::work:entry"


def _start_tracing(box: Box, target: Process) -> Process:
    tracer = box.start_trace("-qn", EVERYTHING, "-n", FIRST_HIT, "-p", str(target.pid))
    tracer.expect("hit")
    return tracer


def _finish(target: Process) -> None:
    same(target.finish()[0], ["intact"])


def _in_shell(box: Box, before: str, *argv: str) -> list[str]:
    return ["sh", "-c", f'{before}; exec "$@"', "sh", box.tracer, *box.flags, *argv]


@timeout(180)
def test_repeated_attaches_leave_nothing_behind(box: Box) -> None:
    target = box.start_ready("busy")
    before = code_of(target.pid)
    for _ in range(30):
        script = EVERYTHING + " pid$target::work:entry /++calls == 20/ { exit(0); }"
        found(r"\d", box.trace("-qn", script, "-p", str(target.pid))[0])
    need(code_of(target.pid) == before, "code was left patched")
    maps = Path(f"/proc/{target.pid}/maps").read_text()
    need(maps.count("xp ") + maps.count("xs ") <= len(before) + 6, "mappings pile up", maps)
    _finish(target)


def test_interrupts_print_the_results(box: Box) -> None:
    target = box.start_ready("busy")
    before = code_of(target.pid)
    for number in signal.SIGINT, signal.SIGTERM:
        tracer = _start_tracing(box, target)
        need(code_of(target.pid) != before, "nothing was patched")
        tracer.send_signal(number)
        found(r"^ +[1-9]\d*$", tracer.finish()[0])
        need(code_of(target.pid) == before, f"code was left patched after {number.name}")
    _finish(target)


@timeout(180)
def test_every_other_deadly_signal_restores_the_target_first(box: Box) -> None:
    names = "HUP QUIT ILL TRAP ABRT BUS FPE USR1 SEGV USR2 PIPE ALRM XCPU XFSZ PROF IO SYS RTMIN"
    target = box.start_ready("busy")
    before = code_of(target.pid)
    for number in (signal.Signals[f"SIG{name}"] for name in names.split()):
        tracer = _start_tracing(box, target)
        tracer.send_signal(number)
        tracer.finish(status=-number)
        need(code_of(target.pid) == before, f"code was left patched after {number.name}")
    _finish(target)


def test_crash_restores_the_target_first(box: Box) -> None:
    """A second tracer finds a function that the first calls often, and the test wrecks it."""
    target = box.start_ready("busy")
    before = code_of(target.pid)
    tracer = _start_tracing(box, target)
    script = "pid$target::session_flush:entry { trace(uregs[R_PC]); exit(0); }"
    address = int(box.trace("-qn", script, "-p", str(tracer.pid))[0])
    with open(f"/proc/{tracer.pid}/mem", "r+b", buffering=0) as memory:
        memory.seek(address)
        memory.write(b"\xff" * 4)  # no instruction on either CPU
    tracer.finish(status=-signal.SIGILL)
    need(code_of(target.pid) == before, "code was left patched")
    _finish(target)


def test_reader_goes_away(box: Box) -> None:
    target = box.start_ready("busy")
    command = shlex.join([box.tracer, *box.flags, "-n", EVERY_CALL, "-p", str(target.pid)])
    out, err = box.run("sh", "-c", f"{command} | head -3")
    need(len(rows(out)) == 3 and "pipe" not in err, "expected three lines, quietly", out + err)
    _finish(target)


def test_second_interrupt_gives_up_on_a_stuck_reader(box: Box) -> None:
    target = box.start_ready("busy")
    script = 'pid$target::work:entry { printf("%9999d", 0); }'
    tracer = box.start_armed("-n", script, "-p", str(target.pid))
    wait_until(lambda: "pipe_write" in Path(f"/proc/{tracer.pid}/wchan").read_text(), "it is stuck")
    tracer.send_signal(signal.SIGINT)
    tracer.send_signal(signal.SIGTERM)
    wait_until(lambda: tracer.poll() is not None, "the tracer ends")
    _finish(target)


def test_signal_that_comes_twice_keeps_the_results(box: Box) -> None:
    """timeout(1) sends one to the process and one to its group."""
    target = box.start_ready("busy")
    script = 'BEGIN { @ = sum(42); } END { printf("%200000d\\n", 0); }'
    tracer = box.start_armed("-n", script, "-p", str(target.pid))
    tracer.send_signal(signal.SIGTERM)
    wait_until(lambda: status_field(tracer.pid, "ShdPnd") == "0" * 16, "it takes the first")
    tracer.send_signal(signal.SIGTERM)
    same(tracer.finish()[0], ["0", "42"])
    _finish(target)


def test_full_disk(box: Box) -> None:
    target = box.start_ready("busy")
    _, err = box.trace("-o", "/dev/full", "-n", EVERY_CALL, "-p", str(target.pid), status=1)
    found("No space", err)
    _finish(target)


def test_file_size_limit(box: Box) -> None:
    target = box.start_ready("busy")
    argv = _in_shell(box, "ulimit -f 40000", "-o", "log", "-p", str(target.pid),
                     "-n", 'pid$target::work:entry { printf("%9999d", 0); }')
    found("File too large", box.run(*argv, status=1)[1])
    _finish(target)


def test_closed_standard_streams(box: Box) -> None:
    target = box.start_ready("busy")
    before = code_of(target.pid)
    box.run(*_in_shell(box, "exec <&- >&- 2>&-", "-n", EVERY_CALL, "-p", str(target.pid)), status=1)
    need(code_of(target.pid) == before, "code was left patched")
    _finish(target)


def test_stopped_target_stays_stopped(box: Box) -> None:
    target = box.start_ready("busy", "expects interruptions")
    tracer = _start_tracing(box, target)
    target.send_signal(signal.SIGSTOP)
    wait_until(lambda: int(status_field(target.pid, "ShdPnd"), 16) == 0, "the signal is taken")
    tracer.interrupt()
    wait_until(lambda: state_of(target.pid) == "T", "the target is stopped")
    target.send_signal(signal.SIGCONT)
    _finish(target)


def test_target_is_killed(box: Box) -> None:
    target = box.start_ready("busy")
    tracer = _start_tracing(box, target)
    target.kill()
    found(r"^ +[1-9]\d*$", tracer.finish()[0])


def test_command_does_not_outlive_the_tracer(box: Box) -> None:
    for number in signal.SIGINT, signal.SIGHUP, signal.SIGKILL:
        tracer = box.start_trace("-qn", r'BEGIN { printf("%d\n", $target); }', "-c", "sleep 999")
        command = int(tracer.expect(r"\d"))
        tracer.send_signal(number)
        tracer.finish(status=None)
        wait_until(lambda: state_of(command) in ("", "Z"), f"it is gone after {number.name}")
