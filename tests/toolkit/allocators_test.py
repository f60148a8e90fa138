"""leaks.d and allocsizes.d, on one program with each of four allocators."""

import re

from harness import Box, need, only_on
from harness.toolkit import run_tool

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
