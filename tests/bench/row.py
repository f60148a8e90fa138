"""One line of the table, and the work and scripts that several lines share."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from . import tracers

Measure = Callable[[], float]
Unit = Literal["ns", "bytes", "percent"]


@dataclass(frozen=True)
class Row:
    name: str
    work: str
    ours: Measure
    peer_name: str = ""
    peer: Measure | None = None
    most: float | None = None  # a ratio if there is a peer, else in the row's unit
    least: float | None = None
    unit: Unit = "ns"
    varies: bool = True  # from run to run


TRAP, JUMP = "-x engine=trap", "-x engine=jump"
COUNT = "pid$target::step:entry { @hits = count(); }"
STACKS = "pid$target::step:entry { @[ustack(10)] = count(); @hits = count(); }"

# Repetitions for about half a second: of a stop, a uprobe, a system call and a jump.
FEW, SOME, MANY, VERY_MANY = 10_000, 50_000, 2_000_000, 10_000_000
ROUNDS = 30  # of the Python workload


def repeat(kind: str, count: int, threads: int = 1) -> str:
    return f"./repeat {kind} {count} {threads}"


def python(rounds: int) -> str:
    return f"{sys.executable} -S workload.py {rounds}"


def each_hit(script: str, kind: str, count: int, flags: str = "") -> Measure:
    """The time of one repetition, in each of which the script counts one hit."""
    return lambda: tracers.udtrace(flags, script, repeat(kind, count), count)


def interval_row(engine: str, clock: str, count: int) -> Row:
    script = f"""pid$target::empty:entry {{ self->start = {clock}; }}
        pid$target::empty:return {{ @ = avg({clock} - self->start); @hits = count(); }}
        END {{ printa("\\ninterval %@d\\n", @); }}"""

    def interval_ns() -> float:
        command = repeat("empty", count)
        output = tracers.udtrace_output(f"-x engine={engine}", script, command, count)
        return tracers.figure(r"^interval (\d+)", output)

    return Row(f"{engine}-{clock}", f"`{clock}` across an empty function, {engine}s", interval_ns)
