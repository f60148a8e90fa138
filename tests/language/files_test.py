"""Scripts as files: how they are saved, preprocessed, given libraries and listed."""

import os

from harness import Box, found, same, status_field

CLEAN = '''#!/usr/bin/env udtrace
#pragma D option quiet
/* größe */
BEGIN
{
\tprintf("é \\
joined\\n"); // naïve
\texit(0);
}
'''


def test_every_way_of_saving_gives_the_same(box: Box) -> None:
    texts = [CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), CLEAN.rstrip()]
    marked = [("\ufeff" + CLEAN).encode(code) for code in ("utf-8", "utf-16-le", "utf-16-be")]
    for text in [text.encode() for text in texts] + marked:
        for flags in ("-s", "-Cs"):
            same(box.trace(flags, box.write("saved.d", text))[0], ["é joined"])


def test_a_script_can_come_from_a_pipe(box: Box) -> None:
    for flags in ("-s", "-Cs"):
        same(box.trace(flags, "/dev/stdin", stdin=CLEAN)[0], ["é joined"])


def test_no_target_is_held_while_a_script_is_awaited(box: Box) -> None:
    target = box.start_ready("busy")
    os.mkfifo(box.dir / "slow.d", 0o644)
    tracer = box.start_trace("-s", "slow.d", "-p", str(target.pid))
    with open(box.dir / "slow.d", "w", encoding="utf-8") as script:  # waits for the reader
        same(status_field(target.pid, "TracerPid"), ["0"])
        script.write(CLEAN)
    same(tracer.finish()[0], ["é joined"])


def test_a_projects_header_lends_its_types(box: Box) -> None:
    (box.dir / "sub").mkdir()
    box.write("sub/shop.h", """
        #pragma once
        static const double rate = 1.5e3, others[] = { 1, 2 };
        struct order { int self, string; char tail[]; };
        extern struct order *find(int this, char name[static 3]) __asm__("find2");
        static inline int twice(int n) { for (;;) return n * 2.0; }
        _Static_assert(sizeof (struct order) == 8, "two ints");
        enum { BIG = 1ul << 40 };
        """)
    box.write("sub/use.d", """#include "shop.h"
        BEGIN { printf("%d %d %d\\n", offsetof(struct order, string), BIG, GIVEN); exit(0); }""")
    same(box.trace("-qC", "-DGIVEN=3", "-s", "sub/use.d")[0], ["4 1099511627776 3"])


def test_errors_name_the_line_before_preprocessing(box: Box) -> None:
    box.write("late.d", "#!/bin/false\n#include <stdio.h>\n\nBEGIN { trace(oops); }\n")
    found(r"late\.d: line 4, column 15: .*oops", box.trace("-Cs", "late.d", status=1)[1])

    box.write("bad.h", "\nstruct a { struct b inner; };\n")
    box.write("early.d", '#include "bad.h"\nBEGIN { }\n')
    found(r'early\.d: "(\./)?bad\.h", line 2, ', box.trace("-Cs", "early.d", status=1)[1])


def test_a_failing_preprocessor_is_reported(box: Box) -> None:
    script = box.write("open.d", "#if 1\nBEGIN { }\n")
    found("Preprocessor failed", box.trace("-Cs", script, status=1)[1])
    found("cannot run the preprocessor /absent",
          box.trace("-x", "cpppath=/absent", "-Cs", script, status=1)[1])


def test_libraries_load_in_the_order_of_their_dependencies(box: Box) -> None:
    (box.dir / "lib").mkdir()
    box.write("lib/a.d", "#pragma D depends_on library z.d\ninline int doubled = 2 * base;\n")
    box.write("lib/z.d", "inline int base = 21;\n")
    box.write("lib/notes.txt", "not D")
    same(box.trace("-L", "lib", "-qn", "BEGIN { trace(doubled); exit(0); }")[0], ["42"])

    box.write("lib/m.d", "BEGIN { }\n")
    found(r"lib/m\.d: .*only declarations", box.trace("-L", "lib", "-en", "END", status=1)[1])
    found("library directory absent", box.trace("-L", "absent", "-en", "END", status=1)[1])


def test_the_listing_reads_as_statements(box: Box) -> None:
    _, listing = box.trace("-Sen", 'BEGIN /pid/ { self->a[1] = strlen("x"); @n[2] = sum(3); }')
    for line in (r"r0 = pid\(", r"if r0 goto \d", 'r0 = "x"', r"r0 = strlen\(r0\)",
                 r"self->a\[r1\] = r0", r"@n\[r0\] = sum\(r1\)"):
        found(rf"^ +\d+  {line}", listing)


def test_the_preprocessor_takes_its_options(box: Box) -> None:
    (box.dir / "include").mkdir()
    box.write("include/base.h", "#define BASE 40\n")
    script = box.write("sum.d", "#include <base.h>\nBEGIN { trace(BASE + A + B); exit(0); }")
    out, err = box.trace("-qCHs", script, "-xincdir=include", "-xcppargs=-DA=1 -DB=7", "-xundef=B",
                         "-xdefine=B=1")
    same(out, ["42"])
    found(r"^\. include/base\.h", err)


def test_pspec_prefers_a_description_to_a_type(box: Box) -> None:
    script = box.write("both.d", "typedef int BEG;\nBEG* { trace(probename); exit(0); }")
    found("syntax error", box.trace("-qs", script, status=1)[1])
    same(box.trace("-xpspec", "-qs", script)[0], ["BEGIN"])


def test_argref_allows_an_unused_operand(box: Box) -> None:
    argv = "-qn", "BEGIN { trace($$1); exit(0); }", "007", "spare"
    found("extraneous argument 'spare'", box.trace(*argv, status=1)[1])
    same(box.trace("-xargref", *argv)[0], ["007"])
