"""override(), and the tools that are made of it."""

from harness import Box, found, need, same
from harness.toolkit import run_tool

UNCHANGED = ["2 2 2 abcdef", "0", "6000 3000"]


def test_system_calls_are_not_made(box: Box) -> None:
    script = r"""syscall::write:entry /arg0 > 2 && ++n < 3/ { override(n == 1 ? -ENOSPC : 1); }
        syscall::write:return /++m < 3/ { printf("%d %d\n", arg0, errno); }
        syscall::epoll_wait:entry { override(-EINTR); }"""
    for seccomp in "no", "yes":
        out, _ = box.trace(f"-xseccomp={seccomp}", "-wqo", "trace", "-n", script, "-c", "fallible")
        same(out, ["-1 1 2 ef", "4", "6000 3000"])
    same(box.read("trace"), ["-1 28", "1 0"] * 2)


def test_a_function_does_not_run_but_its_return_probe_fires(box: Box) -> None:
    script = """self int n; pid$target:a.out:twice:entry /++self->n % 3 == 0/ { override(-1); }
        pid$target:a.out:twice:return { @[(long)arg1] = count(); }"""
    for engine in "trap", "jump":
        out, _ = box.run(box.tracer, "-x", f"engine={engine}", "-wqn", script, "-c", "fallible")
        same(out, UNCHANGED[:2] + ["3000 2000", "-1 1000", "2 2000"])


def test_refusals_leave_the_program_alone(box: Box) -> None:
    for probe, command, reason in (
        ("pid$target:a.out:twice:return", "fallible", "only at the entry probe"),
        ("syscall::write:return", "fallible", "only at the entry probe"),
        ("syscall::write:entry", "fallible filtered", "filters its system calls"),
    ):
        out, err = box.trace("-wqn", probe + " { override(0); }", "-c", command)
        same(out, UNCHANGED)
        found(rf"override\(\) has no effect: .*{reason}", err)
    _, err = box.trace("-n", "syscall::write:entry { override(0); }", "-c", "fallible", status=1)
    found("-w allows", err)


def test_failcall(box: Box) -> None:
    command = "sh -c 'echo 1 >a.db; echo 2 >b; echo 3 >>a.db; echo 4 >>a.db'"
    out = run_tool(box, "failcall.d", command, "write", "ENOSPC", "2", ".db")
    found(r'^\d+ write\(1, "3\\n", 2\) = -1 ENOSPC .*\(INJECTED\)\n1 of 3 calls', out)
    same(box.read("a.db") + box.read("b"), ["1", "4", "2"])


def test_failfunc(box: Box) -> None:
    out = run_tool(box, "failfunc.d", "fallible", "twice", "0", "7")
    found(r"fallible`twice\n +fallible`main\+", out)
    need("1 of 3000 calls" in out, "the count is wrong", out)
