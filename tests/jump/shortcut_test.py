"""Hits that translated code does without the agent: their counters, clock and way out."""

from pathlib import Path

from harness import Box, found, need, only_on, rows, same, wait_until

ENTRY, RETURN = "pid$target::work:entry", "pid$target::work:return"

# A quarter of a lease, which leaves room for a clock that NTP is hurrying.
SLACK_NS = 10000

# The target reads its clock, as arg0, between any two timestamps. Each sum counts a fault.
CHECK_TIMES = f"""self uint64_t last; {ENTRY} {{
    @behind = sum(timestamp + {SLACK_NS} < arg0); @ahead = sum(self->last > arg0 + {SLACK_NS});
    @backward = sum(timestamp < self->last); @calls = count(); self->last = timestamp; }}"""


@only_on("x86_64")
def test_timestamps_follow_the_monotonic_clock(box: Box) -> None:
    """With a key that varies the agent reads the counter; with a global it asks the kernel."""
    for on_return in "", "@keyed[tid] = count();", "returns++;":
        script = f"""{CHECK_TIMES} {RETURN} {{ @backward = sum(timestamp < self->last);
            self->last = timestamp; {on_return} }}"""
        out, _ = box.trace("-x", "engine=auto", "-qn", script, "-c", "punctual 400000")
        same("\n".join(rows(out)[:4]), ["0", "0", "0", "400000"])


@only_on("x86_64")
def test_counter_is_not_read_where_it_was_forbidden_before_the_attach(box: Box) -> None:
    target = box.start_ready("punctual", "forbid")
    tracer = box.start_armed("-x", "engine=auto", "-x", "stats", "-n", CHECK_TIMES,
                             "-p", str(target.pid))
    wait_until(lambda: "memfd:udtrace" in Path(f"/proc/{target.pid}/maps").read_text(),
               "a site jumps")
    target.send("\n")
    target.expect("ready")
    target.finish()
    out, err = tracer.finish()
    same(out, ["0", "0", "0", "1000"])
    found("entries: 1 of 1 jump", err)


@only_on("x86_64")
def test_signals_find_the_thread_in_its_own_code_and_cost_no_hit(box: Box) -> None:
    script = f"{ENTRY} {{ @a = count(); }} {RETURN} {{ @b = sum(arg1 % 3 + 1); }}"
    out, _ = box.trace("-x", "engine=jump", "-qn", script, "-c", "punctual signals 600")
    calls = rows(out)[-1]
    same(out, [f"{calls} calls, 0 astray", calls, calls])


@only_on("x86_64")
def test_counters_are_taken_in_whole_firings(box: Box) -> None:
    script = f"""{ENTRY} {{ @a = count(); @b = sum(1); @c = avg(7); }}
        tick-1ms, END {{ printa("%@d %@d %@d\\n", @a, @b, @c); }}"""
    out, _ = box.trace("-x", "engine=jump", "-qn", script, "-c", "punctual 5000000")
    for row in rows(out):
        need(row.split() == [row.split()[0]] * 2 + ["7"], "a firing was taken in part", row)
    same(rows(out)[-1], ["5000000 5000000 7"])


@only_on("x86_64")
def test_constant_keys_share_cells_with_others(box: Box) -> None:
    script = f"""{ENTRY} {{ @[probefunc, 1] = count(); @[arg0 % 2 ? "odd" : "even", 2] = count(); }}
        {RETURN} {{ @["work", 1] = count(); @[probename, 3] = count(); }}
        END {{ @[strjoin("wo", "rk"), 1] = count(); }}"""
    out, _ = box.trace("-qn", script, "-c", "workers --threads 2 --calls 1000")
    same("\n".join(rows(out)[-4:]), ["even 2 1000", "odd 2 1000", "return 3 2000", "work 1 4001"])


@only_on("x86_64")
def test_translated_load_faults_as_in_the_tracer(box: Box) -> None:
    """Every fourth address is bad. While SIGSEGV is blocked, a plain load would be fatal."""
    script = f"""pid$target:a.out:main:entry {{ argv = arg1; }}
        {ENTRY} {{ @loads = sum(*(long *)(arg0 % 4 ? argv : 8) != 0); }}
        ERROR {{ @faults[arg5] = count(); }}"""
    for mask in "--default-signal", "--block-signal=SEGV":
        out, err = box.run("env", mask, box.tracer, "-xengine=jump", "-xstats", "-qn", script,
                           "-c", "workers --threads 1 --calls 40")
        same("\n".join(rows(out)[-2:]), ["30", "8 10"])
        found("entries: 2 of 2 jump", err)
