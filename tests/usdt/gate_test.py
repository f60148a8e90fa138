"""Python's function-entry needs the semaphore of `line`, but not that probe's arguments."""

import signal

from harness import Box, Process, code_of, need, only_on, rows, same

PYTHON = "/usr/bin/python3"
JOB = "def tax():\n a = 1\n return a\nfor i in range(100): tax()\n"
SERVER = """def tax(): pass
print('ready', flush=True)
while input(): tax(); print('ok', flush=True)"""
ENTRIES = 'python$target:::function-entry /copyinstr(arg1) == "tax"/ { @entries = count(); }'
LINES = 'python$target:::line /copyinstr(arg1) == "tax"/ { @lines = count(); }'


def _count_zeros_made_one(before: dict[str, bytes], pid: int) -> int:
    now = code_of(pid)
    return sum(pair == (0, 1) for span, code in before.items() for pair in zip(code, now[span]))


def _call(python: Process) -> None:
    python.send("go\n")
    python.expect("ok")


def test_line_fires_beside_function_entry(box: Box) -> None:
    command = f"{PYTHON} -S {box.write('job.py', JOB)}"
    for script in ENTRIES + LINES, LINES + ENTRIES:
        out, _ = box.trace("-qn", script, "-c", command)
        same("\n".join(sorted(rows(out))), ["100", "200"])


@only_on("x86_64")
def test_is_closed_until_the_tracer_goes(box: Box) -> None:
    python = box.start_ready(PYTHON, "-Sc", SERVER)
    code = code_of(python.pid)
    for ending in signal.SIGINT, signal.SIGKILL:
        tracer = box.start_armed("-xengine=trap", "-n", ENTRIES, "-p", str(python.pid))
        _call(python)
        need(_count_zeros_made_one(code, python.pid) == 1, "the gate is open")
        if ending == signal.SIGINT:
            same(tracer.interrupt()[0], ["1"])
        else:
            tracer.kill()
            tracer.finish(status=-ending)
        _call(python)
        need(code_of(python.pid) == code, "the code is not restored")
    python.finish(stdin="\n")
