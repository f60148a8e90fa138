"""Programs that move, copy, guard or trace their own code."""

import re

from harness import Box, Process, code_of, found, need, only_on, same

WORK = "pid$target:a.out:work:entry { @ = count(); }"


def _attach_for_two_calls(box: Box, target: Process, *flags: str) -> tuple[str, str]:
    tracer = box.start_armed(*flags, "-n", WORK, "-p", str(target.pid))
    for _ in range(2):
        target.send("\n")
        same(target.expect("ready"), ["ready"])
    return tracer.interrupt()


def test_second_mapping_is_left_alone(box: Box) -> None:
    target = box.start_ready("peculiar", "mapped")
    same(_attach_for_two_calls(box, target)[0], ["2"])
    same(target.finish()[0], ["2"])


def test_code_that_was_moved_before_the_attach_is_traced(box: Box) -> None:
    target = box.start_ready("peculiar", "moved")
    same(_attach_for_two_calls(box, target)[0], ["2"])
    same(target.finish()[0], ["2"])


def test_copy_of_probed_code_runs_after_the_detach(box: Box) -> None:
    target = box.start_ready("peculiar", "copying")
    same(_attach_for_two_calls(box, target)[0], ["2"])
    same(target.finish()[0], ["3"])


def test_own_trap_in_a_second_mapping_is_not_taken_for_a_copied_one(box: Box) -> None:
    target = box.start_ready("lookalike")
    code = code_of(target.pid)
    same(_attach_for_two_calls(box, target)[0], ["2"])
    need(code_of(target.pid) == code, "its code was changed")
    same(target.finish()[0], ["2"])


def test_relocated_code_runs_after_the_detach(box: Box) -> None:
    for mode in ("remap", "hook"):
        target = box.start_ready("relocating", mode)
        same(_attach_for_two_calls(box, target)[0], ["2"])
        same(target.finish()[0], ["3"])


def test_program_that_is_started_through_the_dynamic_linker(box: Box) -> None:
    program = box.targets / "peculiar"
    linker = re.findall(rb"/lib[\w/]*/ld-[\w.-]+", program.read_bytes())[0].decode()
    out, _ = box.trace("-qn", WORK, "-c", f"{linker} {program}", stdin="\n")
    same(out, ["ready", "ready", "1", "1"])
    same(_attach_for_two_calls(box, box.start_ready(linker, str(program)))[0], ["2"])


def test_process_with_a_filter_is_refused_unless_unguarded(box: Box) -> None:
    target = box.start_ready("peculiar", "jailed")
    _, err = box.trace("-qn", WORK, "-p", str(target.pid), status=1)
    found("filters its system calls.*-x unguarded", err)
    same(box.trace("-qn", "syscall::: {} tick-1ms { exit(0); }", "-p", str(target.pid))[1], [])
    same(_attach_for_two_calls(box, target, "-x", "unguarded")[0], ["2"])
    same(target.finish()[0], ["2"])


def test_command_is_let_go_before_it_puts_its_sigtrap_at_risk(box: Box) -> None:
    out, err = box.trace("-qn", WORK, "-c", "peculiar jailed", stdin="\n")
    same(out, ["ready", "ready", "1"])
    found("no longer traced.*-x unguarded", err)


@only_on("x86_64")
def test_syscall_user_dispatch(box: Box) -> None:
    script = WORK + "pid$target:libc:*write: { @ = count(); } END { trunc(@); }"
    out, _ = box.trace("-qn", script, "-c", "peculiar diverted", stdin="\n")
    same(out, ["ready", "ready", "1"])


@only_on("x86_64")
def test_restartable_sequence_gets_no_probe(box: Box) -> None:
    out, err = box.trace("-qn", "pid$target::bump: {}", "-c", "restartable")
    same(out, ["1000"])
    found("bump.*restartable sequence", err)


def test_leak_sanitizer_reports(box: Box) -> None:
    for script in "pid$target::lose:entry {}", "profile-97 {}", "syscall:::entry {}":
        _, err = box.trace("-qn", script, "-c", "sanitized", env={"LSAN_OPTIONS": ""})
        found(r"Direct leak of \d+ byte", err)


def test_followed_debugger_gets_its_child(box: Box) -> None:
    command = "strace -o calls -e trace=write /bin/echo hello"
    for script in "syscall::write:entry {}", "pid$target::write:entry {}", "profile-97 {}":
        same(box.trace("-x", "follow", "-qn", script, "-c", command)[0], ["hello"])
        found(r'write\(1, "hello', box.read("calls"))
