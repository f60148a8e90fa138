"""Processes that are hard to get hold of, or that must not be held."""

import shutil
import signal
from pathlib import Path

from harness import (Box, Process, code_of, found, need, rows, same, state_of, status_field,
                     timeout, wait_until)
from harness.box import with_asan_options

ONES = "pid$target::one:entry { @ = count(); }"
WORK = "pid$target::work:entry /++calls == 50/ { trace(calls); exit(0); }"
CLOCK = "pid$target::now_ms:entry { @ = count(); }"


def _start_sleeper(box: Box, *argv: str) -> Process:
    target = box.start_ready("sleeper", *argv)
    tasks = Path(f"/proc/{target.pid}/task")
    wait_until(lambda: all(state_of(int(task.name)) in "SZ" for task in tasks.iterdir()), "asleep")
    return target


def test_script_that_execs_the_real_program(box: Box) -> None:
    wrapper = box.write("wrapper", "#!/bin/sh\nexec chain\n")
    same(box.trace("-Zqn", ONES, "-c", wrapper)[0], ["3"])


def test_unfollowed_children_are_counted(box: Box) -> None:
    out, err = box.trace("-Zqn", ONES, "-c", "sh -c 'chain; chain; :'")
    same(out, [])
    found("2 child processes were not traced.*-x follow.*udtruss -f", err)


def test_followed_children_are_matched_again_after_exec(box: Box) -> None:
    same(box.trace("-x", "follow", "-Zqn", ONES, "-c", "sh -c 'chain; chain; :'")[0], ["6"])


def test_following_takes_in_children_that_already_run(box: Box) -> None:
    parent = box.start_ready("sh", "-c", "busy; :")
    same(box.trace("-x", "follow", "-qn", WORK, "-p", str(parent.pid))[0], ["50"])
    same(parent.finish()[0], ["intact"])


def test_process_named_in_a_description(box: Box) -> None:
    target = box.start_ready("busy")
    same(box.trace("-qn", WORK.replace("$target", str(target.pid)))[0], ["50"])
    same(target.finish()[0], ["intact"])


def test_attach_after_the_first_thread_has_exited(box: Box) -> None:
    target = _start_sleeper(box, "-1", "in another thread")
    box.start_armed("-n", CLOCK, "-p", str(target.pid)).interrupt()
    tracer = box.start_armed("-n", CLOCK, "-p", str(target.pid))
    same(target.finish()[0], ["result 1, early 0"])
    same(tracer.finish()[0], ["1"])


def test_attach_to_a_stopped_process(box: Box) -> None:
    target = box.start_ready("busy", "expects interruptions")
    before = code_of(target.pid)
    target.send_signal(signal.SIGSTOP)
    wait_until(lambda: state_of(target.pid) == "T", "it is stopped")
    box.start_armed("-n", WORK, "-p", str(target.pid)).interrupt()
    wait_until(lambda: state_of(target.pid) == "T", "it is stopped again")
    need(code_of(target.pid) == before, "code was left patched")

    tracer = box.start_armed("-n", WORK, "-p", str(target.pid))
    target.send_signal(signal.SIGCONT)
    same(tracer.finish()[0], ["50"])
    same(target.finish()[0], ["intact"])


def test_sleeper_is_not_woken_by_attach_or_detach(box: Box) -> None:
    target = _start_sleeper(box, "-1")
    for script in CLOCK, "syscall::: { @ = count(); }":
        same(box.start_armed("-n", script, "-p", str(target.pid)).interrupt()[0], [])
    same(target.finish()[0], ["result 1, early 0"])


def _visit_restless(box: Box, manner: str) -> None:
    target = box.start_ready("restless", manner)
    for _ in range(5):
        for probes in "BEGIN", "tick-20ms", "pid$target::main:entry, tick-20ms":
            box.trace("-qn", probes + " { exit(0); }", "-p", str(target.pid))
    same(target.finish()[0], ["0 wrong"])


@timeout(180)
def test_attach_fails_no_call_whose_thread_is_awake_in_it(box: Box) -> None:
    _visit_restless(box, "stirred")


@timeout(180)
def test_attach_repeats_no_call_that_a_handler_has_ended(box: Box) -> None:
    _visit_restless(box, "signalled")


def test_sleeper_is_not_woken_by_the_child_of_a_thread_in_vfork(box: Box) -> None:
    target = box.start_ready("vforker")
    for _ in range(5):
        box.trace("-qn", "syscall:::entry { n++; } tick-80ms { exit(0); }", "-p", str(target.pid))
    same(target.finish()[0], ["result 1"])


def test_timeout_ends_however_often_the_tracer_comes(box: Box) -> None:
    target = _start_sleeper(box, "1500")
    while target.poll() is None:
        box.trace("-qn", CLOCK + " tick-20ms { exit(0); }", "-p", str(target.pid), status=None)
    same(target.finish()[0], ["result 0, early 0"])


def test_call_in_progress_returns_under_its_own_name(box: Box) -> None:
    target = _start_sleeper(box, "-1")
    script = r'syscall::epoll*: { printf("%s %d\n", probename, arg0); }'
    tracer = box.start_armed("-n", script, "-p", str(target.pid))
    target.finish()
    same(tracer.finish()[0], ["return 1"])


def test_replaced_executable_and_deleted_library(box: Box) -> None:
    libc = found(r"/\S+/libc\.so\.6", Path("/proc/self/maps").read_text())[0]
    shutil.copy(libc, box.dir)
    program = box.write("busy", (box.targets / "busy").read_bytes())
    target = box.start_ready(program, env={"LD_LIBRARY_PATH": "."})
    (box.dir / "libc.so.6").unlink()
    (box.dir / "busy").unlink()
    box.write("busy", (box.targets / "chain").read_bytes())

    script = "pid$target:busy:work:entry { self->in = 1; }"
    script += " pid$target:libc:malloc:entry /self->in/ { ustack(2); exit(0); }"
    found(r"libc.so.6`malloc\n +busy`work\+", box.trace("-qn", script, "-p", str(target.pid))[0])
    same(target.finish()[0], ["intact"])


def test_other_mount_and_pid_namespaces(box: Box) -> None:
    (box.dir / "private").mkdir()
    inside = "mount -t tmpfs none private && cp $TARGETS/chain private/ && exec private/chain"
    script = box.write("inside", f"#!/bin/sh\n{inside}\n")
    command = f"unshare --map-root-user --mount --pid --fork {script}"
    out, _ = box.trace("-x", "follow", "-Zqn", "pid$target::one:entry { @[ustack(2)] = count(); }",
                       "-c", command)
    found(r"chain`one\n +chain`two\+0x\w+\n +3$", out)


def test_signal_in_another_pid_namespace_names_its_receiver(box: Box) -> None:
    inside = box.write("inside", "#!/bin/sh\ntrap : USR1\nkill -USR1 $$\n")
    script = "proc:::signal-send /args[2] == SIGUSR1/ { trace(args[1]->pr_pid == pid); }"
    command = f"unshare --map-root-user --pid --fork {inside}"
    same(box.trace("-x", "follow", "-qn", script, "-c", command)[0], ["1"])


def _set_id_program(box: Box) -> str:
    """One that shows its effective user ID. Only root can make it."""
    if not box.is_root:
        return ""
    path = box.dir / "privileged"
    shutil.copy(box.targets / "identity", path)
    shutil.chown(path, box.another_uid())
    path.chmod(0o4755)
    return "./privileged"


def test_set_id_program_keeps_its_privilege(box: Box) -> None:
    program = _set_id_program(box) or "mount --version"
    for shell in f"sh -c 'exec {program}'", f"sh -c '{program}; :'":
        expected, _ = box.run("sh", "-c", shell)
        for script in "pid$target:libc:malloc:entry { n++; }", "syscall:::entry { n++; }":
            out, err = box.trace("-x", "follow", "-qn", script, "-c", shell)
            same(out, rows(expected))
            found("no longer traced.*would lose its privilege", err)


def test_set_id_command_is_refused(box: Box) -> None:
    program = _set_id_program(box) or "mount --version"
    found("set-id.*as root", box.trace("-n", "syscall:::entry", "-c", program, status=1)[1])


def test_process_that_closes_its_memory_is_let_go(box: Box) -> None:
    out, err = box.trace("-qn", "pid$target:libc::entry { n++; }", "-c", "identity undumpable")
    need(rows(out) == [f"euid {box.uid}", "child 0"], "the target was harmed", out)
    found("no longer traced.*closed its memory", err)


def test_tracer_that_runs_out_of_memory_restores_the_target(box: Box) -> None:
    target = box.start_ready("busy")
    before = code_of(target.pid)
    script = 'pid$target::work:entry { printf("%*d", ++calls * 65536, 0); }'
    tracer = box.start_armed("-x", "engine=trap", "-n", script, "-p", str(target.pid),
                             env=with_asan_options("allocator_may_return_null=1:abort_on_error=1"))
    size = int(status_field(tracer.pid, "VmData").split()[0]) * 1024
    box.run("prlimit", f"--data={size}", "--pid", str(tracer.pid))
    found("out of memory|failed to allocate|Failed to mmap", tracer.communicate()[1])
    need(code_of(target.pid) == before, "code was left patched")
    same(target.finish()[0], ["intact"])


def test_thread_that_hangs_in_the_kernel_holds_up_no_other(box: Box) -> None:
    target = box.start_ready("hanging")
    before = code_of(target.pid)
    out, err = box.trace("-qn", WORK, "-p", str(target.pid))
    same(out, ["50"])
    found("hangs in the kernel", err)
    need(code_of(target.pid) == before, "code was left patched")
    same(target.finish()[0], ["woke"])


def test_ctrl_c_reaches_a_command_that_never_gets_to_main(box: Box) -> None:
    tracer = box.start_trace("-x", "evaltime=main", "-n", "BEGIN", "-c", "hanging early")
    tracer.expect("ready")
    tracer.send_signal(signal.SIGINT)
    wait_until(lambda: tracer.poll() is not None, "the tracer ends")
    found("interrupted while pid", tracer.finish(status=None)[1])


def test_calls_are_still_seen_once_hooks_have_to_go(box: Box) -> None:
    for way in "closed", "jailed":
        target = box.start_ready("recluse", way)
        tracer = box.start_armed("-n", "syscall::getppid: { @[probename] = count(); }",
                                 "-p", str(target.pid))
        target.finish(stdin="\n")
        out, err = tracer.finish()
        same(out, ["entry 9000", "return 9000"])
        need("no longer traced" not in err, "it was let go", err)


def test_exec_goes_on_while_hooks_have_to_go(box: Box) -> None:
    out, _ = box.trace("-qn", "syscall::getppid:entry { @ = count(); }", "-c", "recluse replaced",
                       stdin="\n")
    same(out, ["ready", "3000"])


def test_a_thread_that_is_yet_to_be_seized_runs_exec(box: Box) -> None:
    for whose in ("main", "idler") * 2:
        target = box.start_ready("usurper", whose)
        tracer = box.start_armed("-n", "pid$target:libc:exit:entry { @ = count(); }",
                                 "-p", str(target.pid))
        target.expect("replaced")
        target.finish()
        same(tracer.finish()[0], ["1"])
