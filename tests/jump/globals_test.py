"""Clauses in the targets share the global variables, and each firing has them to itself."""

import re

from harness import Box, found, need, only_on, rows, same

STEP = "pid$target::step:entry"


def _jump(box: Box, script: str, target: str, *flags: str) -> tuple[list[str], int]:
    """Gives the output, and how many hits stopped a thread."""
    out, err = box.trace("-x", "engine=jump", "-x", "stats", *flags, "-qn", script, "-c", target)
    found(r"entries: [1-9]\d* of", err)
    return rows(out), int(re.findall(r"(\d+) bailed out", err)[0])


@only_on("x86_64")
def test_counts_are_exact_among_threads(box: Box) -> None:
    """The tracer's own firings change the same variables meanwhile."""
    out, stops = _jump(box, f"""
        long total;
        {STEP} {{ n++; seen[arg1 % 5000]++; total += seen[arg1 % 5000]; }}
        tick-1ms {{ n++; ticks++; }}
        END {{ printf("%d %d %d", n - ticks, seen[4999], total); }}""", "crowd threads 50000")
    same(out[0], [f"200000 40 {5000 * sum(range(41))}"])
    need(stops < 20000, f"{stops} hits stopped a thread")


@only_on("x86_64")
def test_firing_that_bails_out_is_atomic(box: Box) -> None:
    out, _ = _jump(box, f"""
        {STEP} {{ n++; }}
        {STEP} /n % 1000 == 0/ {{ @late = sum(n % 1000 + 0 * ppid); }}
        {STEP} /n == 30000/ {{ exit(0); }}
        END {{ trace(n); }}""", "crowd threads 50000")
    same("\n".join(out), ["30000", "0"])


@only_on("x86_64")
def test_strings_and_structs(box: Box) -> None:
    out, stops = _jump(box, f"""
        struct pair {{ long a, b; }} pair, pairs[string]; string last;
        {STEP} {{ @torn = sum(pair.a != pair.b || strtoll(last) != pair.a); }}
        {STEP} {{ pair.a = arg1; last = lltostr(arg1); pair.b = arg1; pairs[last].a++; }}
        END {{ trace(pairs["7"].a); }}""", "crowd threads 5000")
    same("\n".join(out), ["4", "0"])
    need(stops < 2000, f"{stops} hits stopped a thread")


@only_on("x86_64")
def test_children_share_them_through_fork_and_exec(box: Box) -> None:
    out, stops = _jump(box, f"""{STEP} {{ n++; seen[arg1]++; }}
        END {{ printf("%d %d", n, seen[19999]); }}""", "crowd forks 20000", "-x", "follow")
    same(out[0], ["100000 5"])
    need(stops < 10000, f"{stops} hits stopped a thread")


@only_on("x86_64")
def test_holder_that_is_killed_frees_the_lock(box: Box) -> None:
    out, _ = _jump(box, f"""{STEP} /arg0/ {{ noise[arg1]++; noise[arg1 / 2] = 0; }}
        {STEP} /!arg0/ {{ n++; seen[arg1]++; }}
        END {{ printf("%d %d", n, seen[4999]); }}""", "crowd victims 5000", "-x", "follow")
    same(out[0], ["25000 5"])


@only_on("x86_64")
def test_globals_that_may_reach_a_command_stay_in_the_tracer(box: Box) -> None:
    out, err = box.trace("-x", "engine=jump", "-x", "stats", "-wqn",
                         STEP + ' { n++; } END { system("echo %d", n); }', "-c", "crowd alone 100")
    same(out, ["100"])
    found(r"a global variable that the process could overwrite may reach system", err)


@only_on("x86_64")
def test_speculations(box: Box) -> None:
    """The first is begun in the tracer, and committed in the target."""
    out, stops = _jump(box, f"""#pragma D option nspec=6
        BEGIN {{ first = speculation(); }}
        BEGIN {{ speculate(first); printf("first\\n"); }}
        {STEP} /first/ {{ commit(first); }}
        {STEP} {{ first = 0; self->id = speculation(); }}
        {STEP} {{ speculate(self->id); printf("%d %d\\n", arg0, arg1); }}
        {STEP} /arg1 % 1000 == 999/ {{ commit(self->id); }}
        {STEP} /arg1 % 1000 != 999/ {{ discard(self->id); }}""", "crowd threads 2000")
    committed = [f"{worker} {n}" for worker in range(4) for n in (1999, 999)]
    same("\n".join(sorted(out)), [*committed, "first"])
    need(stops < 1000, f"{stops} hits stopped a thread")
