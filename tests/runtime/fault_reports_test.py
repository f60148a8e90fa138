"""A fault is reported with its place in the script, a few times and then as a count."""

import re

from harness import Box, found, need, same

SCRIPT = """pid$target:a.out:descend:entry
{
    this->n = 1 +
        *(int *)(arg0 & 7);
}
pid$target:a.out:descend:entry /arg0 == 7/ { trace(1 / (arg0 - 7)); }
ERROR { @ = count(); }
"""


def test_a_repeated_fault_is_counted(box: Box) -> None:
    out, err = box.trace("-qs", box.write("bad.d", SCRIPT), "-c", "descent 3000")
    same(out, ["3001"])
    shown = re.findall(r"\): (.*?)(?: \(0x\w+\))? at pc \d+ \(\S*(bad.d:\d+)\)", err)
    need(shown == 5 * [("invalid address", "bad.d:4")] + [("divide-by-zero", "bad.d:6")],
         "wrong reports", err)
    found(r"invalid address at \S*bad.d:4: 3000 times in all", err)
    need(len(err.splitlines()) == 7, "more was said", err)


def test_the_place_is_the_users_own_text(box: Box) -> None:
    box.write("lib.h", "\ninline int broken = *(int *)8;\n")
    box.write("s.d", '#include "lib.h"\nBEGIN { trace(broken); }\n\nBEGIN { trace(*(int *)8); }\n')
    _, err = box.trace("-qCs", "s.d", "-n", "BEGIN { x = 0; x = 1 % x; } BEGIN { exit(0); }")
    found(r"lib.h:2\)\n.*\(s.d:4\)\n.*\(line 1, column 22\)", err)


def test_an_action_that_keeps_failing_is_counted(box: Box) -> None:
    box.write("s.d", 'pid$target:a.out:descend:entry\n{ freopen("missing/file"); }')
    _, err = box.trace("-qws", "s.d", "-c", "descent 30")
    need(err.count("No such file or directory (s.d:2)") == 5, "wrong reports", err)
    found("failed action at s.d:2: 30 times in all", err)
