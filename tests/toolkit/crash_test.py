"""crash.d, and the ubacktrace that it prints."""

import signal

from harness import Box, found, need, rows
from harness.toolkit import run_tool, tool_path

FRAMES = (
    r'^#0 +\S+`peek\(at=0x8\) at crashes.c:\d+ \(inlined\)\n'
    r'#0 +\S+`total\(key=-8, name=0x\w+ "tea\\033", shade=DARK, flag=true\) at crashes.c:\d+\n'
    r'#1 +\S+`look\(unused=.*\) at crashes.c:\d+$')


def test_the_report_is_of_the_thread_that_crashed(box: Box) -> None:
    for program in "crashes", "crashes-optimised":
        out = run_tool(box, "crash.d", program)
        found(r"crashed with SIGSEGV: .*unmapped.*\nThe address was 0x8, .*null pointer", out)
        found(FRAMES, out)
        need(rows(out)[-5:] == ["The last calls and returns:", "-> look", "-> total", "-> find",
                                "<- find"], "wrong calls", out)


def test_abort_in_a_child(box: Box) -> None:
    out = run_tool(box, "crash.d", "sh -c 'crashes abort; :'", "warm")
    found(r"crashed with SIGABRT", out)
    found(r"`main\(argc=2, argv=0x\w+\) at crashes.c", out)
    need(rows(out)[-17:] == ["The last calls and returns:"] + ["-> warm", "<- warm"] * 8, "", out)


def test_a_call_through_a_null_pointer_shows_its_caller(box: Box) -> None:
    for program in "crashes", "crashes-optimised":
        found(r"^#0 +0x0\n#1 +\S+`main\(", run_tool(box, "crash.d", f"{program} call", "main"))


def test_stack_overflow(box: Box) -> None:
    out = run_tool(box, "crash.d", "crashes overflow", "main")
    found("suggests a stack overflow", out)
    inner, outer = found(r"^#62 .*depth=(\d+).*\n#63 .*depth=(\d+).*\n\.\.\.$", out).groups()
    need(int(inner) == int(outer) + 1, "each frame has its own argument", out)


def test_the_programs_own_handler_does_not_hide_the_fault(box: Box) -> None:
    found(r"raised itself.\n.*SIGSEGV at address 0x8", run_tool(box, "crash.d", "crashes reraise"))
    found(r"(?s)handler had taken a SIGSEGV at address 0x8.*total.*No process was killed",
          run_tool(box, "crash.d", "crashes handled"))


def test_the_crash_takes_its_course(box: Box) -> None:
    box.run(tool_path(box, "crash.d"), "-x", "exitstatus", "-c", "crashes",
            status=128 + signal.SIGSEGV)
