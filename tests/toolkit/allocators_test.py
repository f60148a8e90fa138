"""The tools for the heap. One program has each of four allocators."""

import re
from pathlib import Path

from harness import Box, found, need, only_on
from harness.toolkit import run_tool, tool_path

LOSSES = {"allocators": 12, "allocators-jemalloc": 14, "allocators-tcmalloc": 14,
          "allocators-mimalloc": 16}


@only_on("x86_64")
def test_leaks(box: Box) -> None:
    for program, count in LOSSES.items():
        out = run_tool(box, "leaks.d", program)
        leaks = re.findall(r"^(\d+) bytes in 1 blocks?\n(?:.*\n){1,2}?.*`lose_\w+_(\d+)", out, re.M)
        need(len(leaks) == count and all(size == named for size, named in leaks), program, out)
        need("tidy" not in out, f"{program}: freed memory is listed", out)


@only_on("x86_64")
def test_each_request_counts_once(box: Box) -> None:
    for program in LOSSES:
        out = run_tool(box, "allocsizes.d", program, "1000")
        sizes = re.findall(r"^(\d+) bytes\n(?:.*\n){1,3}?.*`tidy", out, re.M)
        need(sizes[:5] == ["1000", "2000", "3000", "4000", "6000"], program, out)


def test_exec_discards_the_leaks_of_a_wrapper(box: Box) -> None:
    alone, wrapped = (run_tool(box, "leaks.d", line) for line in ("tides", "tides 8000"))
    need(holders(alone) and holders(wrapped) == holders(alone), "the leaks differ", wrapped)
    need(wrapped.splitlines()[-1] == alone.splitlines()[-1], "the totals differ", wrapped)


def holders(out: str) -> list[tuple[str, ...]]:
    return re.findall(r"^(\d+) bytes in (\d+) blocks\n.*\n.*`(\w+)", out, re.M)


def test_the_peak_is_exact_between_lower_ones(box: Box) -> None:
    out = run_tool(box, "heappeak.d", "tides")
    need(holders(out) == [("300", "3", "steady"), ("5000", "1", "grown"), ("9000", "9", "flood")],
         "not the peak", out)
    found(r"peak was 14300 bytes.* end there were 4300\.", out)


def test_a_heap_ends_with_its_program(box: Box) -> None:
    out = run_tool(box, "heappeak.d", "tides 8000")
    need([name for _, _, name in holders(out)] == ["steady", "grown", "flood"], "wrong peak", out)
    need(holders(run_tool(box, "heappeak.d", "tides 20000")) == [("20000", "1", "main")], "exec")


def test_the_tools_know_the_same_allocators(box: Box) -> None:
    leaks, peak, sizes = (re.findall(r"pid\$target[^\s,]+", Path(tool_path(box, name)).read_text())
                          for name in ("leaks.d", "heappeak.d", "allocsizes.d"))
    need(leaks == peak, "the lists differ", set(leaks) ^ set(peak))
    giving = {each for each in leaks if not re.search(r"free|delete|dallocx|_Zd|\*re\*", each)}
    need(set(sizes) == giving, "allocsizes.d has another list", set(sizes) ^ giving)
