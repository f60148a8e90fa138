"""Hits that stop the thread."""

from .row import COUNT, FEW, MANY, STACKS, TRAP, Row, each_hit, interval_row, repeat
from .tracers import bare_stop, libunwind, ltrace, strace, udtrace, untraced

BOTH_ENDS = "pid$target::step:entry, pid$target::step:return { @hits = count(); }"
SYSCALLS = repeat("syscalls", MANY // 4)

one_trap = each_hit(COUNT, "calls", FEW, TRAP)
one_stack = each_hit(STACKS, "calls", FEW, TRAP)

STOPS = [
    Row("trap", "One trap", one_trap, "a bare ptrace stop", lambda: bare_stop(FEW), 1.25),
    Row("both-ends", "Traps at entry and return",
        lambda: udtrace(TRAP, BOTH_ENDS, repeat("calls", FEW // 2), FEW),
        "ltrace -c", lambda: ltrace("-L -x", "step", repeat("calls", FEW // 2), FEW // 2), 0.4),
    Row("trap-ustack", "A trap with `ustack(10)`", one_stack, "a plain trap", one_trap, 2.5),
    Row("unwind", "The same", one_stack,
        "libunwind-ptrace", lambda: libunwind(10, repeat("traps", FEW), FEW), 1),
    Row("trap-syscall", "A probed system call that stops",
        each_hit("syscall::getppid:entry { @hits = count(); }", "syscalls", FEW, TRAP),
        "strace -c", lambda: strace("", "getppid", repeat("syscalls", FEW), FEW), 1),
    Row("unprobed", "A system call under a pid-only script",
        lambda: udtrace(TRAP, "pid$target::main:entry { @hits = count(); }", SYSCALLS, 1),
        "untraced", lambda: untraced(SYSCALLS), 1.15),
    Row("seccomp", "A system call that is not probed, `-x seccomp`",
        lambda: udtrace("-x seccomp", "syscall::write:entry { @hits = count(); }", SYSCALLS, 1),
        "strace --seccomp-bpf", lambda: strace("-f --seccomp-bpf -e write", "write", SYSCALLS, 1)),
    interval_row("trap", "timestamp", FEW // 4),
    interval_row("trap", "vtimestamp", FEW // 4),
]
