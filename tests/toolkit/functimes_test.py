"""functimes.d. A slow or busy machine only widens the margins of these tests."""

from harness import Box, found, need, only_on, rows
from harness.toolkit import run_tool, tool_path

NAP_US = 20000
CALLS = 5000
LEAST_COST_OF_A_CALL_NS = 40  # for two probes, which look up several strings each


def columns(trace: str) -> list[dict[str, int]]:
    """Own time, total time and calls, each by function."""
    table = [row.split() for row in rows(trace)[1:]]
    return [{row[3]: int(row[i]) for row in table} for i in range(3)]


def test_recursion_and_longjmp(box: Box) -> None:
    trace = run_tool(box, "functimes.d", "naps")
    own, total, calls = columns(trace)
    need((calls["nap"], calls["recurse"], calls["abandoned"]) == (5, 3, 1), "wrong counts", trace)
    need(own["nap"] >= 5 * NAP_US and total["survivor"] >= NAP_US, "time was lost", trace)
    need(3 * NAP_US <= total["recurse"] <= total["main"] - 2 * NAP_US, "wrong recursion", trace)
    under_main = "main", "survivor", "abandoned", "recurse", "nap"
    need(sum(own[name] for name in under_main) <= total["main"], "time was counted twice", trace)


def test_the_cost_of_probes_is_left_out(box: Box) -> None:
    out, _ = box.run(tool_path(box, "functimes.d"), *box.flags, "-c", f"bustle {CALLS}")
    took = found(r"^took (\d+)\n", out)
    own, total, calls = columns(out.replace(took[0], ""))
    most_us = int(took[1]) - CALLS * LEAST_COST_OF_A_CALL_NS // 1000
    need(calls["tiny"] == CALLS, "wrong count", out)
    need(own["many"] + own["tiny"] <= total["many"] <= most_us, "the probes were counted", out)


@only_on("x86_64")
def test_clauses_run_in_the_target(box: Box) -> None:
    _, err = box.run(tool_path(box, "functimes.d"), "-x", "stats", "-c", f"bustle {CALLS}")
    stopped = found(r"traps: \d+ sites, (\d+) hits", err)
    jumped = found(r"jumps: \d+ sites, (\d+) hits(?:.* (\d+) bailed out)?", err)
    need(int(jumped[1]) >= 2 * CALLS and int(stopped[1]) + int(jumped[2] or 0) < CALLS // 50,
         "the thread was stopped", err)
