"""Runs udtrace and its peers in turn on the same work, and prints the medians as a Markdown table.

The status is 1 if a run fails, a hit is lost or a target is missed. Use an idle machine.
"""

import argparse
import os
import platform
import re
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from .row import Measure, Row, Unit
from .rows import ROWS
from .tracers import Failure, Unavailable

HERE = Path(__file__).resolve().parent
PROGRAMS = "udtrace", "bench/repeat", "bench/crowd", "bench/bare_stop"
HEADINGS = ["Row", "Work", "udtrace", "Against", "Ratio", "Target"]
SCALES: dict[Unit, list[tuple[float, str]]] = {
    "ns": [(1e9, " s"), (1e6, " ms"), (1e3, " us"), (1, " ns")],
    "bytes": [(1 << 20, " MiB")],
    "percent": [(1, "%")],
}


@dataclass
class Side:
    """udtrace or its peer, in one row."""

    measure: Measure | None
    figures: list[float] = field(default_factory=list)
    excuse: str = ""

    def take_turn(self) -> None:
        try:
            if self.measure and not self.excuse:
                self.figures.append(self.measure())
        except Unavailable as reason:
            self.excuse = str(reason)

    def median(self) -> float | None:
        return statistics.median(self.figures) if self.figures else None


def rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"


def with_unit(value: float, unit: Unit) -> str:
    size, name = next((scale for scale in SCALES[unit] if value >= scale[0]), SCALES[unit][-1])
    return rounded(value / size) + name


def judge(row: Row, value: float | None) -> tuple[str, bool]:
    """The row's target in words, and whether the value misses it."""
    limit = row.most or row.least
    if not limit:
        return "", False
    text = f"{'<=' if row.most else '>='} {limit if row.peer else with_unit(limit, row.unit)}"
    missed = value is not None and (value > limit if row.most else value < limit)
    return text + (", **missed**" if missed else ""), missed


def print_line(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def run_row(row: Row, turns: int) -> bool:
    """Prints its line. False if it misses its target."""
    ours, peer = Side(row.ours), Side(row.peer)
    for _ in range(turns if row.varies else 1):
        ours.take_turn()
        peer.take_turn()

    mine, theirs = ours.median(), peer.median()
    ratio = mine / theirs if mine and theirs else None
    target, missed = judge(row, ratio if row.peer else mine)
    print_line([row.name, row.work, ours.excuse if mine is None else with_unit(mine, row.unit),
                f"{row.peer_name}: {with_unit(theirs, row.unit)}" if theirs else peer.excuse,
                rounded(ratio) if ratio else "", target])
    return not missed


def describe_machine() -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{len(os.sched_getaffinity(0))} CPUs ({(models or [platform.machine()])[0]}), "
            f"Linux {platform.release()}, load average {os.getloadavg()[0]:.1f} at the start.")


def run_rows(rows: list[Row], turns: int) -> bool:
    all_good = True
    print(f"Medians of {turns} runs on {describe_machine()}\n")
    print_line(HEADINGS)
    print("|---" * len(HEADINGS) + "|")
    for row in rows:
        try:
            all_good &= run_row(row, turns)
        except Failure as failure:
            print_line([row.name, row.work, "**failed**", "", "", ""])
            print(f"{row.name}: {failure}", file=sys.stderr)
            all_good = False
    return all_good


def main() -> int:
    names = [row.name for row in ROWS]
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {' '.join(names)}")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--turns", type=int, default=5, help="runs of each side (default: 5)")
    options = parser.parse_args()
    programs = [options.build / name for name in PROGRAMS]

    if unknown := set(options.rows) - set(names):
        parser.error(f"no row is called {min(unknown)}; there are: {' '.join(names)}")
    if options.turns < 1:
        parser.error("--turns must be at least 1")
    if not all(program.exists() for program in programs):
        parser.error(f"{options.build} lacks some programs; `make bench` builds them")

    with tempfile.TemporaryDirectory(prefix="udtrace-bench-") as folder:
        optional = options.build.glob("bench/bare_unwind")
        for file in *programs, *optional, HERE / "workload.py", *HERE.glob("work/*.*"):
            shutil.copy(file, folder)
        shutil.copytree(HERE.parents[1] / "toolkit", Path(folder, "toolkit"))
        os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"  # where the tools look for udtrace
        os.chdir(folder)
        chosen = [row for row in ROWS if row.name in (options.rows or names)]
        return 0 if run_rows(chosen, options.turns) else 1


if __name__ == "__main__":
    sys.exit(main())
