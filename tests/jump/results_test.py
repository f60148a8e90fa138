"""A script gives the same results in every engine."""

import re

from harness import Box, found, need, only_on, rows, same

OUTER, INNER = "pid$target::outer:", "pid$target::inner:"


def _run(box: Box, engine: str, script: str, target: str, *flags: str) -> tuple[list[str], str]:
    out, err = box.trace("-x", f"engine={engine}", "-x", "stats", *flags, "-qn", script,
                         "-c", target)
    return rows(out), err


def _agree(box: Box, script: str, *flags: str, target: str = "assorted 3 1000",
           jumps: bool = True) -> list[str]:
    """Gives the trace. Unless told otherwise, the engines that may jump must have done so."""
    expected, err = _run(box, "trap", script, target, *flags)
    need(expected, "nothing was traced", err)
    for engine in "auto", "jump":
        trace, err = _run(box, engine, script, target, *flags)
        same("\n".join(trace), expected)
        if jumps:
            found(r"jumps: \d+ sites?, [1-9]\d+ hits", err)
    return expected


@only_on("x86_64")
def test_every_aggregating_function(box: Box) -> None:
    calls = ["count()", "sum(arg1)", "min(arg1 - 7)", "max(arg1)", "avg(arg1)", "stddev(arg1)",
             "quantize(arg1 - 20)", "lquantize(arg1, 0, 900, 100, 2)",
             "llquantize(arg1, 10, 0, 2, 10)"]
    body = "".join(f"@a{i} = {call}; @b{i}[arg1 % 2, probefunc] = {call}; "
                   for i, call in enumerate(calls))
    _agree(box, f"{INNER}return {{ {body} }}")


@only_on("x86_64")
def test_more_keys_than_a_thread_buffer_holds(box: Box) -> None:
    trace = _agree(box, INNER + "entry { @[arg1] = sum(arg0); }", target="assorted 2 12000")
    need(len(trace) == 12000, "keys were lost")


@only_on("x86_64")
def test_variables_pass_between_jumps_traps_and_system_calls(box: Box) -> None:
    _agree(box, f"""
        BEGIN {{ total = 0; }}
        {OUTER}entry {{ self->n = arg1; self->seen[arg1 % 7]++; self->name = lltostr(arg1); }}
        {INNER}entry {{ total += self->n; self->twice = 2 * self->n; }}
        syscall::getppid:entry {{ @at[self->name, self->seen[0]] = count(); self->n = 0; }}
        {OUTER}return {{ @sum = sum(self->twice + self->n); }}
        END {{ trace(total); }}""")


@only_on("x86_64")
def test_records_keep_their_order(box: Box) -> None:
    trace = _agree(box, f"""
        {OUTER}entry {{ printf("in %d\\n", arg1); }}
        {INNER}entry /arg1 % 9 == 0/ {{ printf("bailed out %d\\n", ++times); }}
        {INNER}return {{ printf("result %d\\n", arg1); }}
        syscall::getppid:return {{ printf("call\\n"); }}""", target="assorted 1 1000")
    same("\n".join(trace[:5]), ["in 0", "bailed out 1", "result 0", "call", "in 1"])


@only_on("x86_64")
def test_full_ring_makes_each_thread_wait(box: Box) -> None:
    trace, _ = _run(box, "jump", OUTER + r'entry { printf("%d %d\n", arg0, arg1); }',
                    "assorted 3 50000")
    for thread in range(3):
        own = [row for row in trace if row.startswith(f"{thread} ")]
        need(own == [f"{thread} {n}" for n in range(50000)], "records were lost or reordered")


@only_on("x86_64")
def test_call_graph(box: Box) -> None:
    graphs = []
    for engine in "trap", "auto", "jump":
        out, _ = box.trace("-x", f"engine={engine}", "-Fn", "pid$target:a.out:*er:entry, "
                           "pid$target:a.out:*er:return, syscall::getppid:", "-c", "assorted 1 400")
        graphs.append(re.sub(r"(?m)^ *\d+", "", out))
    need(graphs[0] == graphs[1] == graphs[2], "the graphs differ", graphs[2])


@only_on("x86_64")
def test_faults_fire_error_and_later_clauses_run(box: Box) -> None:
    trace = _agree(box, f"""
        {OUTER}entry {{ this->n = arg1; @before = count(); @labels[copyinstr(arg2)] = count(); }}
        {OUTER}entry {{ @after = sum(this->n + 1000 / (arg1 % 500)); }}
        ERROR {{ @errors[arg2, arg4, arg5] = count(); }}""", "-x", "strsize=8")
    need("0 1 16 30" in trace and "1 4 0 6" in trace, "faults were miscounted", trace)


@only_on("x86_64")
def test_exit_ends_at_the_very_hit(box: Box) -> None:
    same("\n".join(_agree(box, f"{INNER}entry {{ @ = count(); }} {INNER}entry /arg1 == 700/ "
                               "{ exit(0); }", target="assorted 1 100000")), ["701"])


@only_on("x86_64")
def test_printa_and_clear_see_every_earlier_hit(box: Box) -> None:
    trace = _agree(box, f"{INNER}entry {{ @ = count(); }} syscall::getppid:entry "
                        '{ printa("%@d\\n", @); clear(@); }', target="assorted 1 1000")
    same("\n".join(trace), ["1"] + ["50"] * 19)


@only_on("x86_64")
def test_globals_are_read_in_the_target(box: Box) -> None:
    _agree(box, f"""
        BEGIN {{ step = 3; }}
        syscall::getppid:entry {{ round++; }}
        {INNER}entry /round % 2/ {{ @[round] = sum(step); }}""", target="assorted 1 1000")


@only_on("x86_64")
def test_pointer_into_a_global(box: Box) -> None:
    script = f"""int table[4]; int *p;
        BEGIN {{ table[2] = 5; p = &table[2]; }}
        {INNER}entry {{ @ = sum(*p); }}"""
    same("\n".join(_agree(box, script, jumps=False)), ["15000"])
