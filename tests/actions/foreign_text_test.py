"""A target's text is never syntax in system(), and never a directory in freopen()."""

import json
import shlex

from harness import Box, found, need, same

TAKE = "pid$target:a.out:take:entry"
TEXT = "a'\"  ; touch ran; $(touch ran) `touch ran` * \\ $HOME )}\nEND\ntouch ran #"

# SHOW prints each of its arguments in brackets. In the results, @ stands for the target's text.
SHOW = "printf '[%%s]'"
COMMANDS = [
    ("SHOW %s", "[@]"),
    ("SHOW '%s' \"%s\" a%sb 'a %s b' \"a '%s' b\"", "[@][@][a@b][a @ b][a '@' b]"),
    ("SHOW \"$(SHOW %s '%s' \"%s\")\" '%s'", "[[@][@][@]][@]"),
    ("SHOW \"`SHOW %s '%s' \"%s\"`\" '%s'", "[[@][@][@]][@]"),
    ("SHOW \"$( (SHOW '%s'); case x in x) SHOW '%s';; esac)'%s'\"", "[[@][@]'@']"),
    ("SHOW ${unset:-%s} \"${unset:-'%s'}\" ${unset:-'%s'}", "[@]['@'][@]"),
    ("SHOW \\%s \"\\%s\" '\\%s' $%s \"$%s\" \\'%s \"\\\"%s\"", "[@][\\@][\\@][$@][$@]['@][\"@]"),
    ("SHOW \"`SHOW \"\\\\%s\"`\"", "[[\\@]]"),
    ("# it's %s\nSHOW %s a#'%s'", "[@][a#@]"),
    ("cat <<END\nit's %s \"%s\" $(SHOW '%s')\nEND\nSHOW '%s'", "it's @ \"@\" [@]\n[@]"),
    ("cat <<'END'; cat <<-\\TOO\n$0 `%s` \\\nEND\n\t'%s\n\tTOO\nSHOW %s", "$0 `@` \\\n'@\n[@]"),
    ("show() { SHOW $# %s; }; show 1 2; SHOW $#; x=%s; SHOW \"$x\"", "[2][@][0][@]"),
    ("case %s in a\\'*) SHOW %s;; esac; case x in %s) SHOW wrong;; esac", "[@]"),
]


def run_on(box: Box, body: str, *texts: str) -> tuple[str, str]:
    """Runs the body once for each text, with that text in this->s."""
    script = f"{TAKE} {{ this->s = copyinstr(arg0); {body} }}"
    return box.trace("-qwn", script, "-c", shlex.join(["strings", *texts]))


def test_a_value_is_one_word_in_any_quoting(box: Box) -> None:
    body = ""
    for command, _ in COMMANDS:
        values = ", this->s" * command.count("%s")
        body += f'system({json.dumps(command.replace("SHOW", SHOW))}{values}); printf("~");'
    for text in TEXT, "":
        results = run_on(box, body, text)[0].split("~")
        for (command, expected), result in zip(COMMANDS[:None if text else -1], results):
            need(result == expected.replace("@", text), f"wrong result of {command}", result)
        need(len(results) > len(COMMANDS), "a command is missing", results)
    need(not (box.dir / "ran").exists(), "the text was run")


def test_every_kind_of_conversion_is_one_word(box: Box) -> None:
    body = f"""system("{SHOW} %c %C %S %6s %-*.*s %4d %A %k", this->s[0], this->s[1], this->s,
        this->s, 3, 1, this->s, 7, uregs[R_PC], ustack(1));"""
    out, _ = run_on(box, body, ';"&')
    need(out.startswith(r'[;][\"][;\"&\0][   ;"&][;  ][   7][strings`take]'), "wrong words", out)
    found(r"\]\[\n *strings`take\n\]", out)


def test_arithmetic_takes_numbers_only(box: Box) -> None:
    out, err = run_on(box, 'system("echo $(( (%s + 1) * %d ))", this->s, -2);', "20", "x=1")
    same(out, ["-42"])
    found('only a number can go into the shell.s arithmetic, not "x=1"', err)


def test_so_does_the_arithmetic_of_bash(box: Box) -> None:
    forms = ["$[ %s ]", "${HOME:%s}", "${HOME:0:%s}", "${list[%s]}", "; (( %s ))"]
    _, err = run_on(box, "".join(f'system("echo {form}", this->s);' for form in forms), "x")
    need(err.count("only a number") == len(forms), "not all were refused", err)


def test_eval_runs_a_value_when_that_is_meant(box: Box) -> None:
    same(run_on(box, 'system("eval %s", this->s);', "echo a; echo b")[0], ["a", "b"])


def test_commands_that_cannot_be_served_are_refused(box: Box) -> None:
    body = f'system("cat <<%s", this->s); system("echo {200 * "$("}%s", this->s);'
    out, err = run_on(box, body, "word")
    same(out, [])
    found("cannot be the delimiter(.|\n)*nested deeper than the limit", err)


def test_freopen_stays_in_the_directory_that_the_script_names(box: Box) -> None:
    box.run("mkdir", "-p", "logs/inner")
    body = r'freopen("%s/%s", "logs/inner", this->s); printf("one\n"); freopen("");'
    body += r'freopen("logs/%s/log", this->s); printf("two\n"); freopen("");'
    _, err = run_on(box, body, "../../out", "..", "inner")
    files = sorted(str(path.relative_to(box.dir)) for path in box.dir.rglob("*") if path.is_file())
    need(files == ["logs/inner/inner", "logs/inner/log"], "wrong files", files)
    need(err.count("can name a file but no directory") == 4, "not refused", err)


def test_children_get_the_limit_of_files_that_the_tracer_was_given(box: Box) -> None:
    box.write("cpp", '#!/bin/sh\nexec cpp -DLIMIT="$(ulimit -Sn)" "$@"\n')
    box.write("s.d", r'BEGIN { printf("%d\n", LIMIT); system("ulimit -Sn"); exit(0); }')
    command = 'chmod +x cpp; ulimit -Sn 77; exec "$0" -x cpppath=./cpp -wqCs s.d'
    same(box.run("sh", "-c", command, box.tracer)[0], ["77", "77"])
