"""What a -c command is given, and scripts that are commands themselves."""

import signal

from harness import Box, found, need, same

SILENT = "BEGIN { n = 0; }"


def test_words_are_split_as_by_a_shell(box: Box) -> None:
    command = r"""printf '<%s>\n' a\ b "c \"d\" \e" 'f\g'"h" '' \
        é"""
    out, _ = box.trace("-qo", "log", "-n", SILENT, "-c", command)
    need(out == box.run("sh", "-c", command)[0], "a shell splits it differently", out)


def test_nothing_is_expanded(box: Box) -> None:
    same(box.trace("-qn", SILENT, "-c", "echo $HOME * > x; y")[0], ["$HOME * > x; y"])


def test_environment_is_inherited_and_changed(box: Box) -> None:
    out, _ = box.trace("-qn", SILENT, "-xsetenv=NEW=a=b", "-xsetenv=OLD=2", "-xunsetenv=GO",
                       "-c", "sh -c 'echo $NEW $OLD ${GO-gone} $GOOD'",
                       env={"OLD": "1", "GO": "1", "GOOD": "kept"})
    same(out, ["a=b 2 gone kept"])


def test_input_and_no_other_descriptor_is_inherited(box: Box) -> None:
    same(box.trace("-qn", SILENT, "-c", "cat", stdin="typed")[0], ["typed"])
    out, _ = box.trace("-qo", "log", "-n", "syscall:::entry { n++; }", "-c", "ls /proc/self/fd")
    same(out, ["0", "1", "2", "3"])


def test_signal_mask_and_ignored_signals_are_those_we_were_given(box: Box) -> None:
    wrapper = """import os, signal, sys
for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGRTMAX: signal.signal(number, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGRTMAX])
os.execvp(sys.argv[1], sys.argv[1:])"""
    show = "grep -E Sig(Blk|Ign) /proc/self/status"
    expected, _ = box.run("python3", "-c", wrapper, *show.split())
    out, _ = box.run("python3", "-c", wrapper, "udtrace", "-qolog", "-n", SILENT, "-c", show)
    need(out == expected, f"expected\n{expected}", out)


def test_interrupt_that_was_ignored_stays_ignored(box: Box) -> None:
    script = r'BEGIN { printf("armed\n"); } tick-10ms /++n == 30/ { exit(5); }'
    tracer = box.start("sh", "-c", 'trap "" INT; exec udtrace -qn "$0"', script)
    tracer.expect("armed")
    tracer.send_signal(signal.SIGINT)
    tracer.finish(status=5)


def test_interrupt_ends_the_wait_for_a_script(box: Box) -> None:
    tracer = box.start_trace("-s", "/dev/stdin", "-c", "true")
    tracer.send(" " * 200000)  # more than a pipe holds, so the tracer is reading
    tracer.send_signal(signal.SIGINT)
    need(tracer.wait() == -signal.SIGINT, "status", tracer.returncode)


def test_script_from_a_pipe(box: Box) -> None:
    same(box.trace("-qs", "/dev/stdin", stdin="BEGIN { trace(7); exit(0); }")[0], ["7"])


def test_executable_script_takes_operands(box: Box) -> None:
    for flags in "-qs", "-q -x strsize=99 -s":
        script = f'#!{box.tracer} {flags}\nBEGIN {{ printf("%d %s", $1 + 1, $$2); exit(3); }}\n'
        same(box.run(box.write("add.d", script), "41", "two words", status=3)[0], ["42 two words"])


def test_scripts_as_editors_save_them(box: Box) -> None:
    clean = '#pragma D option quiet\n/* größe */\nBEGIN\n{\n\tprintf("é\\n");\n\texit(0);\n}\n'
    for text in clean.replace("\n", "\r\n"), "\ufeff" + clean, clean.rstrip():
        same(box.trace("-s", box.write("saved.d", text))[0], ["é"])


def test_typographic_characters_are_named(box: Box) -> None:
    for text, word in ("BEGIN { printf(“x”); }", "quot"), ("BEGIN { trace(2 – 1); }", "dash"):
        found(f"(?i){word}", box.trace("-n", text, status=1)[1])


def test_oversized_programs_are_refused(box: Box) -> None:
    for body in "(" * 200000 + "1" + ")" * 200000, "!" * 400000 + "1":
        script = box.write("deep.d", f"BEGIN {{ trace({body}); }}")
        found("nest|deep|limit", box.trace("-s", script, status=1)[1])
