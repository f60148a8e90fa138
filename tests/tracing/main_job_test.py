"""The main job, on our own programs and on the system's: launch or attach, trap, print."""

import re
from collections import Counter

from harness import Box, code_of, found, need, only_on, rows, same, timeout

FLOW = "pid$target:a.out::entry, pid$target:a.out::return"


def _flow(text: str, names: str) -> list[tuple[int, str]]:
    """The arrows to and from some functions, each with its depth below the first."""
    arrows = re.findall(rf"^(.*?)((?:->|<-) (?:{names}))\b", text, re.M)
    return [((len(lead) - len(arrows[0][0])) // 2, arrow) for lead, arrow in arrows]


def test_call_graph_of_each_kind_of_executable(box: Box) -> None:
    calls = list(enumerate(["launch", "three", "two", "one"]))
    expected = [(n, f"-> {f}") for n, f in calls] + [(n, f"<- {f}") for n, f in calls[::-1]]
    for program in "chain", "chain-fixed", "chain-static":
        out, err = box.trace("-Fn", FLOW, "-c", program)
        found(r"matched \d+ probes", err)
        need(_flow(out, "launch|three|two|one") == expected * 3, f"wrong flow in {program}", out)


def test_call_graph_across_libraries_does_not_drift(box: Box) -> None:
    out, _ = box.trace("-Fn", "pid$target:::entry, pid$target:::return", "-c", "chain")
    need(_flow(out, "launch") == [(0, "-> launch"), (0, "<- launch")] * 3, "launch moved", out)


def test_call_graph_keeps_a_depth_for_each_thread(box: Box) -> None:
    script = "pid$target:a.out:run:entry, pid$target::work:entry, pid$target::work:return"
    out, _ = box.trace("-Fn", script, "-c", "workers --threads 4 --calls 50")
    seen = Counter(_flow(out, "run|work"))
    need(seen == {(0, "-> run"): 4, (1, "-> work"): 200, (1, "<- work"): 200}, "depths", seen)


def test_call_graph_of_bash(box: Box) -> None:
    out, _ = box.trace("-o", "flow", "-Fn", FLOW, "-c", 'bash -c "echo hi"')
    same(out, ["hi"])
    echo = _flow(box.read("flow"), "echo_builtin")
    need(echo == [(0, "-> echo_builtin"), (0, "<- echo_builtin")], "expected one call", echo)


def test_allocations_of_ls_by_stack(box: Box) -> None:
    script = "pid$target:libc:malloc:entry { @[ustack(6)] = sum(arg0); }"
    out, _ = box.trace("-o", "stacks", "-n", script, "-c", "ls -l /usr")
    need(out == box.run("ls", "-l", "/usr")[0], "ls behaved differently", out)
    found(r"^ +libc\.so\.6`malloc\n( +\S+`.+\n){1,5} +\d+$", box.read("stacks"))
    found(r"^ +ls`", box.read("stacks"))


def test_files_that_python_opens(box: Box) -> None:
    script = 'syscall::openat:entry { printf("%s", copyinstr(arg1)); }'
    out, _ = box.trace("-n", script, "-c", "python3 -c pass")
    found(r"^ +\d+ +\d+ +openat:entry /usr/lib/python3\S*/encodings/", out)


def test_stack_without_frame_pointers(box: Box) -> None:
    script = "pid$target:libc:malloc:entry /arg0 == 4242/ { ustack(6); exit(0); }"
    out, _ = box.trace("-qn", script, "-c", "chain")
    callers = [f"chain`{name}" for name in ("one", "two", "three", "launch", "main")]
    same(re.sub(r"\+0x\w+", "", out), ["libc.so.6`malloc", *callers])


def test_system_calls_agree_with_strace(box: Box) -> None:
    command = "ls -lR /usr/include/linux"
    box.run("strace", "-o", "log", *command.split())
    expected = Counter(re.findall(r"^(\w+)\(", box.read("log"), re.M)[1:])
    script = r'syscall:::entry { @[probefunc] = count(); } END { printa("%s %@d\n", @); }'
    box.trace("-qo", "counts", "-n", script, "-c", command)
    counts = {name: int(count) for name, count in map(str.split, rows(box.read("counts")))}
    need(counts == expected, f"strace counts {expected}", counts)


def test_attach_sees_every_thread_and_restores_every_byte(box: Box) -> None:
    target = box.start_ready("busy")
    before = code_of(target.pid)
    script = """pid$target::work:return /!self->seen/ { self->seen = 1; threads++; }
        pid$target::work:return /threads == 10/ { exit(0); }"""
    box.trace("-qn", script, "-p", str(target.pid))
    need(code_of(target.pid) == before, "code was left patched")
    same(target.finish()[0], ["intact"])


def test_interrupt_prints_and_detaches(box: Box) -> None:
    target = box.start_ready("busy")
    script = r"""pid$target:libc::entry { @[probefunc] = count(); }
        pid$target:libc:free:entry /frees++ == 0/ { printf("freed\n"); }"""
    tracer = box.start_armed("-n", script, "-p", str(target.pid))
    tracer.expect("freed")
    found(r"^  malloc +[1-9]\d*$", tracer.interrupt()[0])
    same(target.finish()[0], ["intact"])


def test_several_commands_and_processes(box: Box) -> None:
    first, second = box.start_ready("busy"), box.start_ready("busy")
    script = r"""syscall::exit_group:entry { @[execname, pid == $target] = count(); }
        END { printa("%s %d %@d\n", @); }"""
    tracer = box.start_armed("-n", script, "-c", "true", "-p", str(first.pid),
                             "-c", "false", "-p", str(second.pid))
    same(first.finish()[0] + second.finish()[0], ["intact", "intact"])
    same("\n".join(sorted(rows(tracer.finish()[0]))), ["busy 0 2", "false 0 1", "true 1 1"])


def test_symbols_come_from_a_file_named_by_debuglink(box: Box) -> None:
    program = str(box.targets / "chain")
    box.run("objcopy", "--only-keep-debug", program, "bare.debug")
    box.run("objcopy", "--strip-all", "--add-gnu-debuglink=bare.debug", program, "bare")
    same(box.trace("-qn", "pid$target::one:entry { @ = count(); }", "-c", "./bare")[0], ["3"])


def test_symbols_come_from_a_file_named_by_build_id(box: Box) -> None:
    script = "pid$target:libc:_int_malloc:entry { @ = count(); }"
    found(r"[1-9]", box.trace("-qn", script, "-c", "chain")[0])


EVERYTHING = "pid$target:::entry, pid$target:::return, syscall::: { @ = count(); }"
PYTHON_JOB = """import hashlib, subprocess, sys, threading
print("ready", flush=True); input()
thread = threading.Thread(target=lambda: print(hashlib.sha256(b"x" * 999).hexdigest()))
thread.start(); thread.join()
print(subprocess.run(["echo", "child"], capture_output=True).stdout, flush=True)
sys.stdin.read()"""


def _behaves_with_every_function_traced(box: Box, command: str) -> None:
    out, _ = box.trace("-qo", "count", "-n", EVERYTHING, "-c", command, stdin="\n")
    need(out == box.run(*command.split(), stdin="\n")[0], f"{command} behaved differently", out)
    need(int(rows(box.read("count"))[-1]) > 500, "too few probes fired")


@timeout(300)
def test_every_function_of_real_programs(box: Box) -> None:
    box.write("job.sh", "for i in 1 2 3; do echo $((i * i)) | cat; done; trap 'echo bye' EXIT")
    for command in "bash job.sh", "sha256sum /bin/bash", "ls -l /usr":
        _behaves_with_every_function_traced(box, command)


@timeout(300)
def test_every_function_of_a_running_python(box: Box) -> None:
    command = "python3", "-S", box.write("job.py", PYTHON_JOB)
    target = box.start_ready(*command)
    tracer = box.start_armed("-n", EVERYTHING, "-p", str(target.pid))
    target.send("\n")
    out = target.expect("child")
    need(int(rows(tracer.interrupt()[0])[-1]) > 500, "too few probes fired")
    need("ready\n" + out == box.run(*command, stdin="\n")[0], "it behaved differently", out)


@only_on("x86_64")
@timeout(300)
def test_every_function_of_python_from_its_start(box: Box) -> None:
    """Millions of hits, for which an emulated machine without jumps would need too long."""
    _behaves_with_every_function_traced(box, "python3 -S " + box.write("job.py", PYTHON_JOB))
