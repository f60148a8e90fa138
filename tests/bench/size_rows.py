"""The time to start and the memory, and how costs grow with keys and threads."""

from functools import cache

from .jump_rows import FUNCTIONS
from .row import COUNT, FEW, JUMP, ROUNDS, Row, python, repeat
from .tracers import elapsed_ns, figure, peak_bytes, run, udtrace, udtrace_memory

EVERYTHING = FUNCTIONS + " pid$target:::return { @returns = count(); }"
ONE_PROBE = ("-e", "uprobe:./repeat:step { @hits = count(); }", "-c", repeat("calls", 1))
USUAL_KEYS, USUAL_THREADS = 10_000, 100


def start_up_ns(flags: str) -> float:
    script = "pid$target:::entry, pid$target:::return { @ = count(); }"
    return elapsed_ns("./udtrace", *flags.split(), "-qn", script + " tick-1ms { exit(0); }",
                      "-c", python(ROUNDS))


def crowd(threads: int, hits: int) -> tuple[str, int]:
    """The command, and its hits with those that are not timed."""
    return f"./crowd {threads} {hits // threads}", hits + threads


def hit_ns(threads: int) -> float:
    return udtrace(JUMP, COUNT, *crowd(threads, 100_000_000))


@cache
def memory(keys: int, threads: int) -> dict[str, float]:
    """The tracer's peak, and what tracing adds to the resident size of the target."""
    script = f"""pid$target::step:entry {{ this->key = arg0 % {keys}; latest[this->key] = arg0;
        @keys[this->key] = count(); @hits = count(); }} END {{ trunc(@keys); }}"""
    command, hits = crowd(threads, 1_000_000)
    peak, output = udtrace_memory(script, command, hits)
    traced, untraced = (figure(r"resident (\d+)", each) for each in (output, run(*command.split())))
    return {"tracer": peak, "target": traced - untraced}


def memory_rows(whose: str, what: str) -> list[Row]:
    return [
        Row(f"{whose}-keys", f"{what}, {10 * USUAL_KEYS:,} keys in an array and an aggregation",
            lambda: memory(10 * USUAL_KEYS, 1)[whose],
            f"{USUAL_KEYS:,} keys", lambda: memory(USUAL_KEYS, 1)[whose],
            unit="bytes", varies=False),
        Row(f"{whose}-threads", f"The same, 100 keys and {10 * USUAL_THREADS:,} threads",
            lambda: memory(100, 10 * USUAL_THREADS)[whose],
            f"{USUAL_THREADS} threads", lambda: memory(100, USUAL_THREADS)[whose],
            unit="bytes", varies=False),
    ]


GROWTH = [
    Row("crowd", "`count()` in a process of 10,000 threads", lambda: hit_ns(10_000),
        "10 threads", lambda: hit_ns(10), 1.5),
    *memory_rows("tracer", "The tracer's peak memory"),
    *memory_rows("target", "Memory added to the target"),
]

START = [
    Row("start", "Start and end, one probe",
        lambda: elapsed_ns("./udtrace", "-qn", COUNT, "-c", repeat("calls", 1)),
        "bpftrace", lambda: elapsed_ns("bpftrace", *ONE_PROBE)),
    Row("start-all", "Start and end, every entry and return of python3 and its libraries",
        lambda: start_up_ns(""), most=1e9),
    Row("start-jumps", "The same, `-x engine=jump`", lambda: start_up_ns(JUMP)),
]

MEMORY = [
    Row("memory", "The tracer's peak memory, one probe",
        lambda: udtrace_memory(COUNT, repeat("calls", FEW), FEW)[0],
        "bpftrace", lambda: peak_bytes("bpftrace", *ONE_PROBE), unit="bytes", varies=False),
    Row("memory-all", "The same, every entry and return in the Python workload",
        lambda: udtrace_memory(EVERYTHING, python(1), 1)[0], unit="bytes", varies=False),
]
