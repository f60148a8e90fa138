"""What a compile error shows: where it is, what is wrong and what to do."""

from harness import Box, found, need


def complaint(box: Box, script: str, *flags: str) -> str:
    return box.trace("-es", box.write("bad.d", script), *flags, status=1)[1]


def test_the_caret_stands_under_the_fault(box: Box) -> None:
    lines = complaint(box, 'BEGIN\n{\n\tprintf("é %d", nothing);\n}\n').splitlines()
    found(r"script \./bad\.d: line 3, column 17: .*nothing", lines[0])
    need(lines[1:] == ['    \tprintf("é %d", nothing);', "    \t" + " " * 15 + "^"], "caret", lines)


def test_a_tag_is_shown_only_on_request(box: Box) -> None:
    need("D_SYNTAX" not in complaint(box, "BEGIN {"), "a tag without errtags")
    found(r"\[D_SYNTAX\] line 1, column 8: .*expected \"}\"",
          complaint(box, "BEGIN {", "-xerrtags"))


def test_the_way_out_is_suggested(box: Box) -> None:
    for script, advice in [
        ("BEGIN { trace(exename); }", "did you mean execname"),
        ('BEGIN { pritnf("x"); }', "did you mean printf"),
        ("BEGIN { self->start = 1; trace(start); }", "did you mean self->start"),
        ("BEGIN { self->start = 1; trace(self->strat); }", "did you mean start"),
        ("BEGIN { @calls = count(); printa(@cals); }", "did you mean calls"),
        ("BEGIN { trace(curpsinfo->pr_psarg); }", "did you mean pr_psargs"),
        ("BEGIN { trace($traget); }", "did you mean target"),
        ("struct s { uint64t x; };", "did you mean uint64_t"),
        ("#pragma D optoin quiet", "did you mean option"),
        ("#include <stdio.h>", "-C"),
        ('BEGIN { printf("%s", arg0); }', r"copyinstr\(\)"),
        ('BEGIN { x = "a" + "b"; }', r"strjoin\(\)"),
        ("BEGIN { while (1) {} }", "D has no \"while\""),
        ("BEGIN { trace(1.5); }", "no floating-point"),
        ("int i = 0;", "BEGIN"),
        ("BEGIN { @a = sum(1); @b = max(1); aggmove(@a, @b); }", "same function"),
        ("BEGIN { @a = sum(1); @b[1] = sum(1); aggmove(@a, @b); }", "keys"),
        ("BEGIN { @a = sum(1); aggmove(@a, @a); }", "two different"),
    ]:
        found(advice, complaint(box, script))


def test_characters_from_web_pages_are_named(box: Box) -> None:
    for script, advice in [
        ("BEGIN { trace(“x”); }", 'curly double quote.*straight quote "'),
        ('BEGIN { trace("x”); }', "curly double quote"),
        ("BEGIN { trace(‘x’); }", "curly single quote"),
        ("BEGIN { trace(2 – 1); }", "en dash.* -"),
        ("tick—1s { }", "em dash"),
        ("BEGIN\u00a0{ }", "no-break space.*ordinary space"),
        ("#pragma D option\u00a0quiet", "no-break space"),
        ("BEGIN { x\u200b = 1; }", "zero-width.*delete"),
        ("BEGIN { größe = 1; }", r"U\+00F6"),
    ]:
        found(advice, complaint(box, script))
        found(advice, complaint(box, script, "-C"))


def test_windows_punctuation_is_named_too(box: Box) -> None:
    script = box.write("ansi.d", "BEGIN { trace(“x”); }".encode("cp1252"))
    found("curly double quote", box.trace("-s", script, status=1)[1])
    found('closing " is missing', complaint(box, 'BEGIN { trace("àœÓ); }'))


def test_a_pasted_command_line_is_explained(box: Box) -> None:
    for argv, advice in [
        (["–n", "BEGIN"], "argument –n has .*en dash"),
        (["-n", "BEGIN", "-c", "“true”"], 'argument “true” has .*straight quote "'),
        (["-x", "strsize=1k\u00a0-q", "-n", "BEGIN"], "no-break space"),
    ]:
        found(advice, box.trace(*argv, status=1)[1])
    for argv in (["-qn", 'BEGIN { trace("–"); nothing; }'],
                 ["-qn", "BEGIN { trace($$1); exit(1); }", "–"]):
        need("pasted" not in box.trace(*argv, status=1)[1], "advice where none is due", argv)


def test_each_bad_description_has_its_tag(box: Box) -> None:
    for description, tag in [
        ("dtrace:::nothing", "D_PDESC_ZERO"),
        ("pid$target:libnothing::entry", "D_PDESC_ZERO"),
        ("pid0:::entry", "D_PROC_BADPID"),
        ("pid$target:a.out:nothing:entry", "D_PROC_FUNC"),
        ("pid$target:libc:-:0", "D_PROC_LIB"),
        ("pid$target:a.out:main:sideways", "D_PROC_NAME"),
        ("pid$target:a.out:-:*", "D_PROC_NAME"),
        ("pid$target:a.out:main:fffff", "D_PROC_OFF"),
    ]:
        found(rf"\[{tag}\]", complaint(box, description + " { }", "-xerrtags", "-c", "chain"))


def test_what_is_past_a_limit_is_refused(box: Box) -> None:
    many = 100_000
    doubling = "".join(f"inline int i{n + 1} = i{n} + i{n};" for n in range(60))
    for script in [
        "BEGIN { trace(" + "(" * many + "1" + ")" * many + "); }",
        "BEGIN { trace(" + "-~" * many + "1); }",
        "BEGIN { trace(" + "pid + " * many + "1); }",
        "BEGIN { " + "x = " * many + "1; }",
        "BEGIN { " + "if (1) " * many + "; }",
        "BEGIN { trace(offsetof(psinfo_t, " + "a." * many + "a)); }",
        "int " + "*" * many + "p;",
        "int a" + "[1]" * many + ";",
        "struct { " * many,
        "typedef int t0;" + "".join(f"typedef t{n} *t{n + 1};" for n in range(2000)),
        "inline int i0 = pid;" + doubling,
        'BEGIN { printf("' + "%d" * 300 + '"' + ", pid" * 300 + "); }",
        "BEGIN { a[" + "1, " * 100 + "1] = 1; }",
        "char a[1 << 29]; BEGIN { a[0] = 1; }",
        " " * (17 << 20),
        f'inline string s = "{"x" * (1 << 20)}"; BEGIN {{ {"trace(s);" * 5000} }}',
        "BEGIN, " * many + f'END {{ trace("{"x" * (1 << 20)}"); }}',
    ]:
        found("limit of|limit is", complaint(box, script))


def test_large_scripts_within_the_limits_run(box: Box) -> None:
    script = "BEGIN { x = 0; " + "x += 1;" * 50_000 + "trace(" + "(" * 300 + "x" + ")" * 300
    out, _ = box.trace("-qs", box.write("large.d", script + "); exit(0); }"))
    need(out.strip() == "50000", "wrong sum", out)
