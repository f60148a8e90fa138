"""The tracer's own limits, and its waits, cost the target nothing."""

import socket

from harness import Box, code_of, found, need, same, status_field

WORK = "pid$target:a.out:work:entry { @ = count(); }"


def test_more_children_than_descriptors(box: Box) -> None:
    for limit in "20:4096", "24:24":
        out, _ = box.run("prlimit", f"--nofile={limit}", box.tracer, *box.flags, "-x", "follow",
                         "-qn", WORK, "-c", "peculiar parent")
        same(out, ["40 whole", "ready", "0", "40"])


def test_kernel_that_refuses_writes_through_proc(box: Box) -> None:
    target = box.start_ready("peculiar")
    before = code_of(target.pid)
    tracer = box.start("refusing", "pwrite", box.tracer, *box.flags, "-p", str(target.pid),
                       "-qn", WORK + r'BEGIN { printf("armed\n"); }')
    tracer.expect("armed")
    target.send("\n")
    target.expect("ready")
    same(tracer.interrupt()[0], ["1"])
    need(code_of(target.pid) == before, "the code is not restored")
    same(target.finish()[0], ["1"])


def test_target_runs_while_debuginfod_is_silent(box: Box) -> None:
    box.run("strip", "-o", "bare", str(box.targets / "peculiar"))
    target = box.start_ready("./bare")
    with socket.create_server(("127.0.0.1", 0)) as server:
        urls = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"}
        for _ in range(2):  # giving up must not be cached as a missing file
            tracer = box.start_trace("-Zqn", "pid$target:a.out::entry, pid$target::strlen:entry {}",
                                     "-p", str(target.pid), env=urls)
            with server.accept()[0]:
                same(status_field(target.pid, "TracerPid"), ["0"])
                target.send("\n")
                target.expect("ready")
                tracer.terminate()
                found("interrupted", tracer.finish(status=1)[1])
    same(target.finish()[0], ["2"])


def test_target_that_runs_exec_while_its_probes_are_prepared(box: Box) -> None:
    box.run("strip", "-o", "bare", "/bin/sh")
    target = box.start_ready("./bare", "-c", "echo ready; read line; exec peculiar")
    with socket.create_server(("127.0.0.1", 0)) as server:
        urls = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"}
        tracer = box.start_trace("-Zqn", WORK + r'BEGIN { printf("armed\n"); }',
                                 "-p", str(target.pid), env=urls)
        with server.accept()[0] as request:
            target.send("\n")
            target.expect("ready")
            request.sendall(b"HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n")
            tracer.expect("armed")
    same(target.finish(stdin="\n")[0], ["ready", "1"])
    same(tracer.finish()[0], ["1"])
