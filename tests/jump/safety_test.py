"""Jumps come out without a trace, and neither side can break the other."""

import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from harness import Box, Process, code_of, found, need, only_on, same, timeout, wait_until

BOTH = "pid$target::work:entry, pid$target::work:return"
RECORDS = (f"{BOTH} {{ @[arg0 % 64] = count(); self->n++; }}"
           f"{BOTH} /self->n % 64 == 0/ {{ trace(self->n); }}")


def _maps(target: Process) -> str:
    return Path(f"/proc/{target.pid}/maps").read_text()


def _go_a_round(target: Process) -> None:
    target.send("\n")
    target.expect("ready")


def _attach(box: Box, target: Process, engine: str, script: str) -> Process:
    tracer = box.start_trace("-x", f"engine={engine}", "-o", "/dev/null", "-qn", script,
                             "-p", str(target.pid))
    wait_until(lambda: "memfd:udtrace" in _maps(target), "a site jumps")
    _go_a_round(target)
    return tracer


@only_on("x86_64")
@timeout(180)
def test_detach_takes_out_code_and_memory(box: Box) -> None:
    target = box.start_ready("meddler", "serve")
    code, executable = code_of(target.pid), _maps(target).count("xp ")
    for engine in ["auto", "jump"] * 5:
        _attach(box, target, engine, RECORDS).interrupt()
        need(code_of(target.pid) == code, "code was left patched")
        maps = _maps(target)
        need("memfd" not in maps and maps.count("xp ") == executable, "memory was left", maps)
    same(target.finish()[0], ["intact"])


@only_on("x86_64")
@timeout(180)
def test_target_outlives_a_killed_tracer(box: Box) -> None:
    """Its output is full, so the tracer leaves the threads waiting for room in their rings."""
    for engine in "auto", "jump":
        target = box.start_ready("meddler", "serve")
        tracer = box.start_armed("-x", f"engine={engine}", "-n", "pid$target::work:entry "
                                 r'{ printf("%d\n", timestamp); }', "-p", str(target.pid))
        wait_until(lambda: "pipe_write" in Path(f"/proc/{tracer.pid}/wchan").read_text(),
                   "its output is full")
        tracer.kill()
        tracer.finish(status=-9)
        _go_a_round(target)
        same(target.finish()[0], ["intact"])


@only_on("x86_64")
@timeout(180)
def test_overwritten_thread_buffer_cannot_harm_the_tracer(box: Box) -> None:
    script = "pid$target::work:entry { @[arg0 % 300] = count(); self->a[arg0] = 1; trace(arg0); }"
    for seed in range(20):
        tracer = box.start_trace("-x", "engine=jump", "-o", "/dev/null", "-qn", script,
                                 "-c", f"meddler scribble {seed}")
        tracer.expect(r"scribbling on [1-9]")
        with suppress(subprocess.TimeoutExpired):  # the target may have made itself hang
            tracer.wait(2)
        tracer.interrupt()


@only_on("x86_64")
def test_forged_fault_cannot_make_the_tracer_read_astray(box: Box) -> None:
    _, err = box.trace("-x", "engine=jump", "-qn", "pid$target::work:entry { copyinstr(arg0); }",
                       "-c", "forger fault")
    found("invalid address|optimised out", err)
    need("optimised out (" not in err, "a name was read", err)


@only_on("x86_64")
def test_thread_that_never_leaves_its_thread_buffer_cannot_hang_the_tracer(box: Box) -> None:
    tracer = box.start_trace("-x", "engine=jump", "-qn", "pid$target::work:entry { @ = count(); }",
                             "-n", "profile-97 { @samples = count(); }", "-c", "forger squat")
    tracer.expect("has overwritten the memory", "stderr")
    tracer.send_signal(signal.SIGINT)
    tracer.finish(status=None)


@only_on("x86_64")
def test_second_tracer_keeps_out_of_an_unguarded_one_s_jumps(box: Box) -> None:
    for first, second, notice in (("inside:entry", "inside:4", "`inside is not fully traced"),
                                  ("beyond:", "beyond:return", "has left its jumps")):
        target = box.start_ready("overlaid")
        tracer = box.start_armed("-x", "engine=jump", "-x", "unguarded", "-p", str(target.pid),
                                 "-n", f"pid$target::{first} {{ @ = count(); }}")
        wait_until(lambda: "memfd:udtrace" in _maps(target), "a site jumps")
        _go_a_round(target)
        tracer.kill()
        tracer.finish(status=-9)

        tracer = box.start_armed("-n", f"pid$target::{second} {{ @ = count(); }}",
                                 "-p", str(target.pid))
        _go_a_round(target)
        found(notice, tracer.interrupt()[1])
        same(target.finish()[0], ["intact"])


@only_on("x86_64")
def test_no_trap_goes_into_a_jump_that_the_program_has_written(box: Box) -> None:
    target = box.start_ready("overlaid", "hooked")
    tracer = box.start_armed("-n", "pid$target::inside:4, pid$target::inside:return "
                             "{ @ = count(); }", "-p", str(target.pid))
    _go_a_round(target)
    found("`inside is not fully traced", tracer.interrupt()[1])
    same(target.finish()[0], ["intact"])


def test_children_lose_their_patches_at_any_limit_of_open_files(box: Box) -> None:
    """At some limit there are jumps, but no descriptor is left for the memory of a child."""
    script = "pid$target:a.out:hot:entry, pid$target:a.out:cold:entry { @ = count(); }"
    for limit in range(24, 36):
        out, _ = box.run("sh", "-c", f'ulimit -n {limit}; exec "$@"', "sh", box.tracer, *box.flags,
                         "-qn", script, "-c", "forking", status=None)
        need(not out or out.startswith("20 survive"), f"with {limit} descriptors:", out)
    same(out, ["20 survive", "1000"])


@only_on("x86_64")
@timeout(180)
def test_more_threads_than_one_robust_list_holds(box: Box) -> None:
    script = "pid$target::step:entry { @ = count(); }"
    out, err = box.trace("-x", "engine=jump", "-x", "stats", "-qn", script, "-c", "legion 2100")
    same(out, ["ready", "21000"])
    found(r"entries: (\d) of \1 jump", err)
