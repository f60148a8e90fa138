"""The depth of the flow in programs whose calls do not simply nest."""

import re
from collections import Counter

from harness import Box, need


def depths(box: Box, hazard: str, functions: str) -> Counter[tuple[str, str, int]]:
    """How often each arrow and function occurs at each depth."""
    probes = ", ".join(f"pid$target:a.out:{function}:{name}" for function in functions.split()
                       for name in ("entry", "return"))
    box.trace("-Fo", "flow", "-n", probes, "-c", f"{box.targets}/hazards/{hazard}/target")
    lines = re.findall(r"^[ \d]{3} (?:\[(\d+)\])? ( *)(->|<-) (\S+)", box.read("flow"), re.M)
    return Counter((arrow, name, int(depth or len(indent) // 2))
                   for depth, indent, arrow, name in lines)


def test_exceptions_do_not_make_it_drift(box: Box) -> None:
    seen = depths(box, "cxx_exception", "main relay thrower")
    need({(name, depth) for _, name, depth in seen} == {("main", 0), ("relay", 1), ("thrower", 2)},
         "wrong depths", seen)
    need(seen["->", "thrower", 2] > seen["<-", "thrower", 2] > 0, "nothing was thrown", seen)


def test_longjmp_does_not_make_it_drift(box: Box) -> None:
    seen = depths(box, "longjmp", "main dive")
    entries = {depth: count for (arrow, name, depth), count in seen.items()
               if (arrow, name) == ("->", "dive")}
    need(sorted(entries) == [1, 2, 3, 4, 5] and len(set(entries.values())) == 1, "drift", seen)


def test_each_goroutine_keeps_its_depth_as_its_stack_moves(box: Box) -> None:
    seen = depths(box, "go_stacks", "main.descend")
    need(seen == {(arrow, "main.descend", depth): 8 for arrow in ("->", "<-")
                  for depth in range(500)}, "wrong depths", seen)


def test_a_deep_recursion_gives_short_lines(box: Box) -> None:
    script = "pid$target:a.out:descend:entry, pid$target:a.out:descend:return"
    lines = box.trace("-Fn", script, "-c", "descent 2000")[0].strip().splitlines()[1:]
    need(len(lines) == 4000 and max(map(len, lines)) < 160, "long lines, or not all", lines[-1:])
    for depth, opening in ((1, "  "), (63, 126 * " "), (64, "[64]"), (1999, "[1999]" + 30 * " ")):
        need(lines[depth][4:].startswith(opening + " -> descend"), "wrong entry", lines[depth])
        need(lines[-1 - depth][4:].startswith(opening + " <- "), "wrong return", lines[-1 - depth])


def test_a_quiet_flow_has_one_line_for_each_record(box: Box) -> None:
    for body in "", "trace(arg0);", r'printf("%d\n", arg0);':
        script = f"pid$target:a.out:descend:entry, pid$target:a.out:descend:return {{ {body} }}"
        lines = box.trace("-qFn", script, "-c", "descent 3")[0].rstrip().splitlines()[1:]
        arrows = [re.findall("->|<-", line) for line in lines]
        need(arrows == 3 * [["->"]] + 3 * [["<-"]], "not one call on each line", lines)
