"""The way out of a beginner's mistakes, beyond those that docs/mistakes.md shows."""

import shlex

from harness import Box, found, need, same


def refusal(box: Box, script: str) -> str:
    return box.trace("-n", script, "-c", "orders", status=1)[1]


def test_a_command_line_is_mended(box: Box) -> None:
    box.write("ok.d", "BEGIN { exit(0); }")
    box.write("local", "#!/bin/sh")
    for wrong, right in [
        ("-n BEGIN ls -l 'a b'", "-n BEGIN -c 'ls -l \"a b\"'"),
        ("-n BEGIN -- true x", "-n BEGIN -c 'true x'"),
        ("-n 'pid$target::$$1:entry' ./local", "-n 'pid$target::$$1:entry' -c ./local"),
        ("true -n BEGIN", "-c true -n BEGIN"),
        ("-n BEGIN -c ls /usr", "-n BEGIN -c 'ls /usr'"),
        ("-n BEGIN -c ls --color", "-n BEGIN -c 'ls --color'"),
        ("-n BEGIN -c local", "-n BEGIN -c ./local"),
        ("-n BEGIN -c 'A=1 true'", "-n BEGIN -c 'env A=1 true'"),
        ("-n BEGIN 123", "-n BEGIN -p 123"),
        ("-n BEGIN -p nginx", "-n BEGIN --name nginx"),
        ("-n BEGIN { 'exit(0);' } -c true", "-n 'BEGIN { exit(0); }' -c true"),
        ("-e 'BEGIN { }'", "-n 'BEGIN { }'"),
        ("-s 'BEGIN { }'", "-n 'BEGIN { }'"),
        ("-qn ok.d", "-q -s ok.d"),
        ("ok.d", "-s ok.d"),
    ]:
        _, err = box.run(box.tracer, *shlex.split(wrong), status=None)
        need(f"try\n    udtrace {right}\n" in err, f"{wrong} should become {right}", err)
    _, err = box.trace("-n", "BEGIN { trace($$1); nothing; }", "ls", status=1)
    need("try" not in err, "an operand that is used was taken for a command", err)


def test_a_description_is_mended(box: Box) -> None:
    for wrong, right in [
        ("a.out:ship:return", "pid$target:a.out:ship:return"),
        ("malloc:return", "pid$target::malloc:return"),
        ("pid$target::ship", "pid$target::ship:entry"),
        ("pid$target::ship():exit", "pid$target::ship:return"),
        ("pid$target:a.out:entry", "pid$target:a.out::entry"),
        ("pid$target:libc:ship:entry", "pid$target:a.out:ship:entry"),
        ("syscall:write:entry", "syscall::write:entry"),
        ("syscall::malloc:entry", "pid$target::malloc:entry"),
        ("tracepoint:syscalls:sys_exit_write", "syscall::write:return"),
        ("uretprobe:libc:malloc", "pid$target:libc:malloc:return"),
        ("interval:s:1", "tick-1s"),
        ("python$target:function-entry", "python$target:::function-entry"),
        ("line:a.out:orders.c:67", "line$target:a.out:orders.c:67"),
    ]:
        err = refusal(box, wrong)
        need(f"did you mean {right}?" in err, f"{wrong} should become {right}", err)


def test_a_clause_is_mended(box: Box) -> None:
    for clause, advice in [
        ("{ trace(revenue); }", r"^try .*trace\(a\.out`revenue\)"),
        ("{ @[comm] = count(); }", r"^try .*@\[execname\]"),
        ("{ @ = hist(arg0); }", r"^try .*quantize\(arg0\)"),
        ("{ if (arg0 = 1) trace(1); }", r"^try .*arg0 == 1"),
        ("/arg0 and arg1/ { }", r"^try .*arg0 && arg1"),
        ("{ self.x = 1; }", r"^try .*self->x"),
        ("{ @n++; }", r"@n = count\(\)"),
        ("{ @n = count(); print(@n); }", "printa"),
        ("/execname == orders/ { }", '"orders"'),
        ('/arg0 == "x"/ { }', "copyinstr"),
        ("/pid == / { }", "single quotes"),
        ("{ printf(%d, 1); }", "single quotes"),
        ("{ ship(1); }", "cannot call"),
        ("(arg0) { }", "between slashes"),
        ("END { }", "between braces"),
        ("pid$target::ship:return", "comma"),
    ]:
        found(advice, refusal(box, f"pid$target::ship:entry {clause}"))


def warnings(box: Box, script: str, command: str = "orders") -> str:
    return box.trace("-eqn", script, "-c", command)[1]


def test_what_is_legal_but_hardly_meant_is_warned_of(box: Box) -> None:
    found(r"if the function returns int, compare \(int\)arg1",
          warnings(box, "libcall$target:a.out::return /-1 == arg1/ { }"))
    found(r"main takes int.*\(int\)arg0", warnings(box, "pid$target::main:entry /arg0 > 0/ { }"))
    found("^udtrace: warning: .* == compares\n\\Z", warnings(box, "BEGIN, END /n = 1/ { }"))
    found(r"ustack\(\)", warnings(box, "syscall:::entry { stack(); }"))
    found("no shell", warnings(box, "BEGIN", "true > file"))


def test_what_is_right_is_not(box: Box) -> None:
    same(warnings(box, """pid$target::main:return /(int)arg1 < 0 || arg1 == 0 || args[1] < 0/ { }
        pid$target::main:entry /arg1 > 0/ { } syscall:::return /arg1 < 0/ { }
        syscall:::entry /this->fd = arg0/ { }""", "orders '>' 2"), [])
