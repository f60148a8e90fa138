"""Every exit is found, and nothing else is taken for one, however the compiler laid them out."""

from harness import Box, need

SCRIPT = r"""
pid$target:a.out:flow_*:entry, pid$target:a.out:dispatch_*:entry { @entries[probefunc] = count(); }
pid$target:a.out:flow_*:return, pid$target:a.out:dispatch_*:return
{
    @returns[probefunc] = count();
    @results[probefunc] = sum(arg1);
}
END { printa("%s %@d %@d %@d\n", @entries, @returns, @results); }
"""


def check(box: Box, *variants: str) -> None:
    for variant in variants:
        untraced, _ = box.run(variant)
        traced, errors = box.trace("-qo", "trace", "-n", SCRIPT, "-c", variant)
        need(traced == untraced, f"{variant} was harmed", traced)
        trace = box.read("trace")
        need(set(trace.split("\n")) == set(untraced.split("\n")),
             f"{variant} should give\n{untraced}and gives", trace + errors)


def test_as_gcc_lays_them_out(box: Box) -> None:
    check(box, "flows", "flows-O0", "flows-Os", "flows-fixed", "flows-static")


def test_as_clang_lays_them_out(box: Box) -> None:
    check(box, "flows-clang", "flows-clang-O0", "flows-clang-Os", "flows-lld")


def test_without_local_symbols_or_without_unwind_tables(box: Box) -> None:
    check(box, "flows-stripped", "flows-bare")
