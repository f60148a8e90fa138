"""A description that means very many probes is bounded in memory and in what it prints."""

from harness import Box, found, need, rows

EVERYTHING = "pid$target:libc:: {} BEGIN { exit(0); }"


def test_too_many_probes_are_refused_with_the_limit(box: Box) -> None:
    _, err = box.trace("-x", "maxprobes=500", "-qn", EVERYTHING, "-c", "imports", status=1)
    found("limit of 500 probes.*maxprobes", err)


def test_notices_of_a_kind_become_one_line(box: Box) -> None:
    script = ", ".join(f"pid$target::absent{i}:entry" for i in range(20)) + " {}"
    _, err = box.trace("-Zqn", script, "-c", "imports")
    found(r"absent5:entry never matched.*\(and 14 more like it; -x allnotices", err)
    _, err = box.trace("-x", "allnotices", "-Zqn", script, "-c", "imports")
    need(len(rows(err)) == 20, "not one line for each", err)


def test_optional_descriptions_are_not_named(box: Box) -> None:
    _, err = box.trace("-x", "optional", "-Zqn", "pid$target::absent:entry {}", "-c", "imports")
    need(not err, "a notice", err)
