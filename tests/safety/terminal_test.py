"""The tracer and its command share a terminal, and with it the keys that send signals."""

import shlex

from harness import Box, Terminal, same

COUNT = "pid$target:libc:read:entry { @ = count(); }"
ECHO = "sh -c 'echo started; while read line; do echo \"got $line\"; done'"


def _type_into_shell(box: Box, *argv: str) -> Terminal:
    terminal = Terminal(box, "bash", "--norc", "-i", env={"PS1": "prompt> "})
    terminal.expect("prompt> ")
    terminal.type(shlex.join([box.tracer, *box.flags, *argv]) + "\n")
    return terminal


def test_command_reads_the_terminal_and_ctrl_c_prints_the_results(box: Box) -> None:
    terminal = Terminal(box, box.tracer, *box.flags, "-qn", COUNT, "-c", ECHO)
    terminal.type("hello\n")
    terminal.expect("^got hello")
    terminal.type("\x03")
    terminal.expect(r"^ +[67]$")
    terminal.finish()


def test_ctrl_z_suspends_both_and_fg_resumes_them(box: Box) -> None:
    terminal = _type_into_shell(box, "-qn", COUNT, "-c", ECHO)
    terminal.expect("^started")
    terminal.type("\x1a")
    terminal.expect(r"Stopped[\s\S]*prompt> ")
    terminal.type("fg\n")
    terminal.expect("udtrace")
    terminal.type("again\n")
    terminal.expect("^got again")
    terminal.type("\x04")
    terminal.expect(r"^ +\d+$[\s\S]*prompt> ")


def test_ctrl_z_does_not_freeze_an_attached_process(box: Box) -> None:
    target = box.start_ready("busy")
    script = r'BEGIN { printf("%s\n", "armed"); } pid$target::work:entry { @ = count(); }'
    terminal = _type_into_shell(box, "-qn", script, "-p", str(target.pid))
    terminal.expect("^armed")
    terminal.type("\x1a")
    terminal.expect("not suspending")
    same(target.finish()[0], ["intact"])
    terminal.expect("prompt> ")
