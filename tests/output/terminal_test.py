"""What differs on a terminal: colours, and escapes for a target's control bytes."""

from harness import Box, Terminal, need

FLOW = "pid$target:a.out:one:entry, pid$target:libc:malloc:entry, pid$target:libc:malloc:return"
FLOW += ", syscall::write:entry"
HOSTILE = "strings '\033]0;title\a\033[7m'"


def shown(box: Box, *argv: str, env: dict[str, str] | None = None) -> bytes:
    terminal = Terminal(box, box.tracer, *box.flags, *argv, env=env)
    terminal.finish()
    return terminal.raw


def test_flow_is_coloured_by_layer(box: Box) -> None:
    raw = shown(box, "-Fn", FLOW, "-c", "chain", env={"NO_COLOR": ""})
    for line in (b"\033[32m -> one", b"\033[36m   -> malloc", b"\033[31m   => write"):
        need(line in raw, f"expected {line!r}", raw)


def test_colour_can_be_turned_off_and_on(box: Box) -> None:
    argv = ("-Fn", FLOW, "-c", "chain")
    need(b"\033" not in shown(box, *argv, env={"NO_COLOR": "1"}), "NO_COLOR was ignored")
    need(b"\033" not in shown(box, "-x", "color=never", *argv), "color=never was ignored")
    need("\033" not in box.trace(*argv)[0], "a pipe got colours")
    need("\033[32m" in box.trace("-x", "color=always", *argv)[0], "color=always was ignored")


def test_a_targets_control_bytes_are_escaped(box: Box) -> None:
    script = r"""pid$target:a.out:take:entry {
        this->text = copyinstr(arg0);
        printf("%s %c ", this->text, this->text[0]); trace(this->text); @[this->text] = count();
    }"""
    raw = shown(box, "-qn", script, "-c", HOSTILE)
    need(raw.count(rb"\033]0;title\007\033[7m") == 3 and b"\033" not in raw, "not escaped", raw)
    need("\033]0;title\a" in box.trace("-qn", script, "-c", HOSTILE)[0], "a pipe got escapes")


def test_a_scripts_own_sequences_are_not(box: Box) -> None:
    script = r"""pid$target:a.out:take:entry {
        printf("\033[1m%c[2m%s%s", 27, "\033[2J", strjoin("\033[3m", copyinstr(arg0)));
    }"""
    raw = shown(box, "-qn", script, "-c", HOSTILE)
    need(b"\033[1m\033[2m\033[2J\033[3m" + rb"\033]0;title\007\033[7m" in raw, "wrong escapes", raw)


def test_slow_start_shows_progress(box: Box) -> None:
    argv = ("-en", "pid$target:libc:_*: {}", "-c", "chain")
    raw = shown(box, *argv)
    need(b"0 probes so far, now in libc.so.6\r\033[K" in raw, "no progress", raw)
    need(not raw.endswith(b"libc.so.6"), "the last line was not erased", raw)
    need("so far" not in box.trace(*argv)[1], "a pipe got progress")
