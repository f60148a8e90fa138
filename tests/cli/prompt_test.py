"""The prompt, from a pipe and on a real pseudo-terminal."""

import re
import signal
import termios

from harness import Box, Terminal, code_of, found, need, rows, same, status_field

PROMPT = "udtrace> "
CTRL_C, CTRL_D, CTRL_U, UP = "\x03", "\x04", "\x15", "\x1b[A"
COUNT_ONES = 'pid$target::one:entry { @["ones"] = count(); }'


def _pipe(box: Box, lines: list[str], *argv: str) -> tuple[str, str]:
    return box.trace("--repl", "-q", *argv, stdin="\n".join(lines) + "\n")


def _open(box: Box, *argv: str, env: dict[str, str] | None = None) -> Terminal:
    terminal = Terminal(box, "udtrace", *box.flags, "-q", *argv, env=env)
    terminal.expect(PROMPT)
    return terminal


def _enter(terminal: Terminal, keys: str) -> str:
    terminal.type(keys + "\n")
    return terminal.expect(f"^{PROMPT}")


def _leave(terminal: Terminal) -> None:
    terminal.type(CTRL_U + CTRL_D)
    terminal.finish()


def test_each_program_gets_a_fresh_run(box: Box) -> None:
    out, err = _pipe(box, [COUNT_ONES, "pid$target::one:entry { trace(nothing); }", COUNT_ONES],
                     "-c", "chain")
    same(out, ["ones 3", "ones 3"])
    found("nothing", err)


def test_input_goes_on_until_the_program_is_whole(box: Box) -> None:
    lines = ["/* a {", "comment */", "#pragma D option strsize=99", "BEGIN,", "END /1/", "{",
             'printf("}%c\\n", \'{\'); // }', "exit(0); }", "", "BEGIN { trace(2); exit(0); }"]
    same(_pipe(box, lines)[0], ["}{", "}{", "2"])


def test_no_mistake_ends_it(box: Box) -> None:
    mistakes = {
        ":nosuch": "no command :nosuch",
        ":load": "usage: :load FILE",
        ":load absent.d": "absent.d: No such file",
        ":save early.d": "nothing to save",
        ":set nosuch": "Invalid option name",
        ":help nosuch": "no help on nosuch",
        ":disasm nosuch": "does not match",
        "}": r"\^",
        'BEGIN { trace("open); }\n}': "closing",
    }
    out, err = _pipe(box, [*mistakes, "BEGIN { exit(3); }", COUNT_ONES, "BEGIN {"], "-c", "chain")
    same(out, ["ones 3"])
    found("(?s)" + ".*".join(mistakes.values()), err)


def test_command_does_not_eat_piped_programs(box: Box) -> None:
    same(_pipe(box, ["END { trace(1); }", " " * 9000, "END { trace(2); }"], "-c", "cat")[0],
         ["1", "2"])


def test_pragmas_last_for_one_run_and_settings_for_all(box: Box) -> None:
    show = 'BEGIN { s = "abcdef"; trace(s); exit(0); }'
    out, err = _pipe(box, ["#pragma D option strsize=2", show, show, ":set strsize=3", show, show,
                           ":set", ":quit", show])
    same(out, ["ab", "abcdef", "abc", "abc"])
    settings = [row for row in rows(err) if "udtrace:" not in row and row not in box.flags]
    same("\n".join(settings), ["quiet", "strsize=3"])


def test_saved_program_runs_as_a_script_and_loads(box: Box) -> None:
    out, _ = _pipe(box, [COUNT_ONES, ":save my ones.d", ":load my ones.d"], "-c", "chain")
    same(out, ["ones 3", "ones 3"])
    same(box.run("./my ones.d", "-c", "chain")[0], ["ones 3"])


def test_bare_description_is_saved_with_a_body(box: Box) -> None:
    out, _ = _pipe(box, [":set quiet=off", "pid$target::eight:entry", ":save a.d", ":load a.d"],
                   "-c", "chain")
    need(out.count("eight:entry") == 2, "expected it to fire in both runs", out)


def test_list(box: Box) -> None:
    out, _ = _pipe(box, [":list", ":l syscall::openat:entry"], "-c", "chain")
    found(r"(?s)chain +launch entry.*syscall .*openat entry", out)


def test_disassembly(box: Box) -> None:
    for name in "two", "a.out:two", "chain`two":
        out, _ = _pipe(box, [f":disasm {name}"], "-c", "chain")
        found(r"(?s)two.*\b(callq|bl)\b.*<one.*\bretq?\b", out)
    found(r"(?s)chain`two:\nentry +two", _pipe(box, [":disasm a.out:t*"], "-c", "chain")[0])


def test_words_for_leaving(box: Box) -> None:
    for word in ":quit", "quit", "exit":
        out, _ = _pipe(box, [word, "BEGIN { trace(1); exit(0); }"], "-c", "chain")
        need(out == "", f"{word} did not leave", out)


def test_help(box: Box) -> None:
    _, err = _pipe(box, ["help", ":help probes", ":help quantize"])
    found(r"(?s):disasm FUNCTION.*Topics: .*aggregations.*profile-997.*powers of two", err)
    need("lquantize" not in err, "help on one name showed another", err)


def test_terminal_with_a_target_and_no_program_gets_the_prompt(box: Box) -> None:
    terminal = _open(box, "-c", "chain")
    terminal.type("pid$target::one:entry {\n")
    terminal.expect(r"\.\.\. ")
    found(r"ones +3", _enter(terminal, '@["ones"] = count(); }'))
    terminal.type(":quit\n")
    terminal.finish()


def test_interrupt_prints_and_returns_with_the_target_untouched(box: Box) -> None:
    target = box.start_ready("busy")
    before = code_of(target.pid)
    terminal = _open(box, "-p", str(target.pid))
    for _ in range(2):
        terminal.type(r'pid$target::work:entry { @["calls"] = count(); } '
                      r'pid$target::work:entry /n++ == 0/ { printf("hit %d\n", n); }' + "\n")
        terminal.expect("hit 1")
        terminal.type(CTRL_C)
        found(r"calls +[1-9]", terminal.expect(PROMPT))
        need(code_of(target.pid) == before, "code was left patched")
        need(status_field(target.pid, "TracerPid") == "0", "the target is still held")
    _leave(terminal)
    same(target.finish()[0], ["intact"])


def test_interrupt_discards_what_was_typed(box: Box) -> None:
    terminal = _open(box, "--repl")
    terminal.type("BEGIN { trace(\n")
    terminal.expect(r"\.\.\. ")
    terminal.type("half" + CTRL_C)
    terminal.expect(PROMPT)
    found("^42$", _enter(terminal, "BEGIN { trace(6 * 7); exit(0); }"))
    _leave(terminal)


def test_line_survives_suspension(box: Box) -> None:
    shell = Terminal(box, "bash", "--norc", env={"PS1": "shell> "})
    for awaited, keys in [
        ("shell> ", "udtrace --repl -q\n"),
        (PROMPT, "BEGIN { trace(6 *"),
        (r"6 \*", "\x1a"),
        ("shell> ", "fg\n"),
        ("--repl", " 7); exit(0); }\n"),
    ]:
        shell.expect(awaited)
        shell.type(keys)
    shell.expect("^42$")


def test_tab_completes(box: Box) -> None:
    box.write("some-script.d", "")
    terminal = _open(box, "-c", "chain")
    for keys, completed in [
        ("sysc\t:getpp\tr\t", "syscall::getppid:return "),
        ("pid\ta.o\tlau\te\t", r"pid\$target:a.out:launch:entry "),
        ("BEGIN, pid$target:libc.s\tstrverscm\t", r"libc.so.6:strverscmp:"),
        ("BEGIN { trace(copyins\t", "copyinstr"),
        ("BEGIN /execn\t", "execname"),
        ("pid$target::one:entry { trace(args.wo\t", r"args\.word"),
        ("BEGIN { trace(curpsinfo->pr_psa\t", "pr_psargs"),
        (":help predi\t", "predicate"),
        (":dis\teig\t", ":disasm eight"),
        (":set flowind\t", "flowindent"),
        (":help variab\t", "variables"),
        (":load ./some\t", "some-script.d"),
    ]:
        terminal.type(keys)
        terminal.expect(completed)
        terminal.type(CTRL_C)
        terminal.expect(f"^{PROMPT}")
    _leave(terminal)


def test_tab_completes_members(box: Box) -> None:
    terminal = _open(box, "-c", "orders")
    for keys, completed in [
        ("pid$target::ship:entry { trace(1 + args.order->cus\t->ra\t", "customer->rating"),
        ("pid$target::ship:entry /args[1][0].cus\t", r"\.customer"),
        ("pid$target::ship:entry { ((struct order *)arg0)->cus\t", "->customer"),
    ]:
        terminal.type(keys)
        terminal.expect(completed)
        terminal.type(CTRL_C)
        terminal.expect(f"^{PROMPT}")
    _leave(terminal)


def test_each_word_is_explained_with_an_example_that_compiles(box: Box) -> None:
    words = found(r"(?s)Words:(.*)", box.trace("--repl", stdin=":help\n")[1])[1].split()
    _, err = box.trace("--repl", stdin="".join(f":help {word}\n" for word in words))
    examples = re.findall(r"^\w+: .*\n  (.*)", err, re.MULTILINE)
    need("predicate" in words and len(examples) == len(words), "a word is not explained", err)
    box.trace("-eZ", "-c", "chain", *(f"-n{example}" for example in examples))
    glossary = (box.root / "docs/glossary.md").read_text().lower()
    need(all(re.search(rf"^\| `?\$?{word}", glossary, re.MULTILINE) for word in words),
         "a word is not in the glossary")
    found("between slashes", box.trace("--repl", stdin=":help Predicates\n")[1])


def test_history_outlasts_the_prompt(box: Box) -> None:
    env = {"XDG_STATE_HOME": str(box.dir / "new/state")}
    terminal = _open(box, "--repl", env=env)
    _enter(terminal, "BEGIN {\ntrace(6 * 7); exit(0); }")
    _leave(terminal)
    found(r"6 \* 7", box.read("new/state/udtrace/history"))

    terminal = _open(box, "--repl", env=env)
    found("^42$", _enter(terminal, UP))
    _leave(terminal)


def test_command_reads_the_terminal_and_its_modes_are_put_back(box: Box) -> None:
    terminal = _open(box, "-c", "sh -c 'stty -echo; echo asking; read x; echo got $x'")
    terminal.type("END { n = 1; }\n")
    terminal.expect("asking")
    found("got it", _enter(terminal, "it"))
    terminal.process.send_signal(signal.SIGTERM)
    terminal.finish(status=-signal.SIGTERM)
    modes = termios.tcgetattr(terminal.fd)
    need(modes[3] & termios.ECHO and modes[6][termios.VINTR] == CTRL_C.encode(), "modes", modes)
