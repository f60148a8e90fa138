"""-x seccomp: fewer stops, the same results, and no process left with a filter but no tracer."""

import shlex
import signal

from harness import (Box, Process, found, need, only_on, rows, same, state_of, status_field,
                     wait_until)

PARENTS = "syscall::getppid: { @[probename] = count(); }"
ALL_WORK = ["getppid works", "getgid works", "getegid works"]
FILTER = ("-x", "seccomp")


def _same_either_way(box: Box, script: str, command: str, *flags: str) -> list[str]:
    """The trace, which the filter must not change, any more than what the command prints."""
    untraced, _ = box.run(*shlex.split(command))
    traces: list[str] = []
    for option in (), FILTER:
        out, _ = box.trace(*option, *flags, "-o", "trace", "-qn", script, "-c", command)
        same(out, rows(untraced))
        traces.append(box.read("trace"))
        (box.dir / "trace").unlink()
    same(traces[1], rows(traces[0]))
    need(rows(traces[0]), "nothing fired")
    return rows(traces[0])


def _start_with_child(box: Box, mode: str, *argv: str) -> tuple[Process, int]:
    tracer = box.start_trace(*FILTER, *argv, "-qn", PARENTS, "-c", f"filtered {mode}")
    return tracer, int(found(r"child (\d+)", tracer.expect("^child"))[1])


def _await_end(pid: int) -> None:
    wait_until(lambda: state_of(pid) in ("", "Z"), f"pid {pid} has ended")


def test_only_probed_calls_stop(box: Box) -> None:
    for option, verdict in (("-x", "engine=trap"), "stopped"), (FILTER, "free"):
        out, _ = box.trace(*option, "-qn", PARENTS, "-c", "filtered count")
        same(out, [verdict, "getppid works", "entry 1", "return 1"])


def test_pragma_turns_it_on(box: Box) -> None:
    script = box.write("script.d", f"#pragma D option seccomp\n{PARENTS}\n")
    found("^free$", box.trace("-qs", script, "-c", "filtered count")[0])


def test_no_filter_where_it_would_spare_nothing(box: Box) -> None:
    command = "grep -E '^(Seccomp|NoNewPrivs)' /proc/self/status"
    for script in "syscall:::entry { n++; }", "pid$target::malloc:entry { n++; }":
        out, _ = box.trace(*FILTER, "-qn", script, "-c", command)
        same(out, rows(box.run(*shlex.split(command))[0]))


def test_calls_of_a_pipeline(box: Box) -> None:
    script = """syscall::openat:return, syscall::execve:, syscall::exit_group:entry, proc:::exec
        { @[execname, probefunc, probename, probename == "return" ? errno : 0] = count(); }"""
    for flags in (), ("-x", "follow"):
        _same_either_way(box, script, "sh -c 'ls /missing / | wc -l'", *flags)


def test_signals_that_are_sent(box: Box) -> None:
    script = "proc:::signal-send, proc:::signal-handle { trace(probename); }"
    _same_either_way(box, script, "sh -c 'trap \"echo caught\" USR1; kill -USR1 $$'")


def test_signal_avoids_a_thread_that_is_about_to_block_it(box: Box) -> None:
    out, _ = box.trace(*FILTER, "-qn", "syscall::rt_sigprocmask:entry { n++; }",
                       "-c", "filtered blocking")
    same(out, ["all handled"])


def test_interrupted_call_fires_once(box: Box) -> None:
    script = "syscall::*sleep:, syscall::restart_syscall: { @[probefunc, probename] = count(); }"
    trace = _same_either_way(box, script + " profile-997 { n++; }", "sleep 0.2")
    need(trace == ["clock_nanosleep entry 1", "clock_nanosleep return 1"], "wrong calls", trace)


def test_calls_of_the_tracer_fire_no_probes(box: Box) -> None:
    script = """syscall::mmap:entry, syscall::munmap:entry, syscall::futex:entry,
        syscall::gettid:entry, syscall::prctl:entry, syscall::seccomp:entry,
        pid$target::one:entry { @[probefunc] = count(); }"""
    for engine in "trap", "jump":
        trace = _same_either_way(box, script, "chain", "-x", f"engine={engine}")
        need("one 3" in trace, "calls were lost", trace)


def test_calls_that_the_program_s_own_filter_refuses(box: Box) -> None:
    script = """syscall::getppid:return, syscall::getgid:return
        { printf("%s %d %s\\n", probefunc, arg0, errname(errno)); }"""
    trace = _same_either_way(box, script, "filtered own")
    need(trace == ["getppid -1 EPERM", "getgid -1 ENOSYS"], "wrong results", trace)


def test_command_that_has_a_filter_already(box: Box) -> None:
    out, err = box.trace(*FILTER, "-x", "evaltime=main", "-qn", PARENTS, "-c", "filtered",
                         env={"FILTER_EARLY": "1"})
    found("stops at every system call: it has a filter of its own", err)
    need(rows(out)[-2:] == ["entry 1", "return 1"], "calls were lost", out)


def test_process_that_closes_its_memory_runs_on(box: Box) -> None:
    _same_either_way(box, PARENTS, "filtered closed")
    out, err = box.trace(*FILTER, "-qn", PARENTS + " pid$target::malloc:entry { n++; }",
                         "-c", "filtered closed")
    same(out, ALL_WORK)
    found("no longer traced.*closed its memory", err)


@only_on("x86_64")
def test_32_bit_program_runs_on(box: Box) -> None:
    out, err = box.trace(*FILTER, "-qn", "syscall::write:entry { n++; }",
                         "-c", "sh -c 'thirty_two; exec thirty_two'")
    same(out, ["ready", "ready"])
    found("no longer traced", err)


def test_set_id_program_is_said_to_lose_its_privilege(box: Box) -> None:
    for shell in "sh -c 'exec mount --version'", "sh -c 'mount --version; :'":
        out, err = box.trace(*FILTER, "-qn", PARENTS, "-c", shell)
        found("util-linux", out)
        found("runs /usr/bin/mount without its privilege, because of -x seccomp", err)


def test_run_lasts_as_long_as_an_unfollowed_child(box: Box) -> None:
    tracer, _ = _start_with_child(box, "orphan", "-n", "pid$target::getpid:entry { @n = count(); }")
    tracer.expect("waiting for the command's children", "stderr")
    out, err = tracer.finish()
    same(out, ALL_WORK)
    found("1 child process was not traced", err)


def test_children_end_with_the_run(box: Box) -> None:
    for mode, flags in ("orphan", ()), ("parent", ()), ("parent", ("-x", "follow")):
        tracer, child = _start_with_child(box, mode, *flags)
        tracer.send_signal(signal.SIGINT)
        _await_end(child)
        found("killing the command's children", tracer.finish()[1])


def test_children_end_with_a_killed_tracer(box: Box) -> None:
    tracer, child = _start_with_child(box, "parent")
    tracer.kill()
    _await_end(child)


def test_running_process_is_refused(box: Box) -> None:
    target = box.start_ready("busy")
    before = status_field(target.pid, "Seccomp_filters")
    for more in (), ("-c", "chain"):
        _, err = box.trace(*FILTER, "-n", PARENTS, "-p", str(target.pid), *more, status=1)
        found("-x seccomp is only for commands started with -c", err)
    need(status_field(target.pid, "Seccomp_filters") == before, "it was given a filter")
    same(target.finish()[0], ["intact"])


def test_hazards_together_with_traps_and_jumps(box: Box) -> None:
    script = """syscall::rt_sig*:, syscall::clone*:, syscall::futex:, syscall::write:,
        pid$target:a.out::entry { @ = count(); }
        syscall::exit_group:entry { printf("status %d\\n", arg0); } END { trunc(@); }"""
    for name in "fork_child", "vfork_spawn", "sigtrap_handler":
        for engine in "trap", "jump":
            _same_either_way(box, script, f"{box.targets}/hazards/{name}/target",
                             "-x", f"engine={engine}")
