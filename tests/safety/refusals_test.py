"""What cannot be traced is named, and runs on."""

import os

from harness import Box, found, only_on, same
from harness.box import with_asan_options

CALLS = "syscall:::entry { n++; }"


@only_on("x86_64")
def test_32_bit_program_is_refused(box: Box) -> None:
    target = box.start_ready("thirty_two")
    for argv in ["-c", "thirty_two"], ["-p", str(target.pid)]:
        found("32-bit", box.trace("-n", CALLS, *argv, status=1)[1])
    target.finish()


@only_on("x86_64")
def test_32_bit_program_is_let_go_after_exec(box: Box) -> None:
    out, err = box.trace("-x", "exitstatus", "-qn", CALLS + " pid$target:libc::entry { n++; }",
                         "-c", "sh -c 'exec thirty_two'")
    same(out, ["ready"])
    found("no longer traced.*32-bit", err)


def test_policy_that_forbids_ptrace(box: Box) -> None:
    _, err = box.run("refusing", "ptrace", box.tracer, "-n", CALLS, "-c", "true", status=1,
                     env=with_asan_options("detect_leaks=0"))  # which needs ptrace too
    found("seccomp.*container.*SYS_PTRACE", err)


def test_thread_id_is_not_a_process(box: Box) -> None:
    target = box.start_ready("busy")
    tid = os.listdir(f"/proc/{target.pid}/task")[1]  # in order of birth; later ones are brief
    found(f"thread of process {target.pid}", box.trace("-n", CALLS, "-p", tid, status=1)[1])
    same(target.finish()[0], ["intact"])
