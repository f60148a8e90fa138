"""Library calls, locks and functions that loop to their start jump, and count as traps do."""

from harness import Box, found, need, only_on, rows, same
from harness.toolkit import tool_path


def _run(box: Box, engine: str, script: str, target: str) -> tuple[list[str], str]:
    _, stats = box.trace(f"-xengine={engine}", "-xstats", "-o", box.write("trace", ""),
                         "-qn", script, "-c", target)
    return rows(box.read("trace")), stats


def _agree(box: Box, script: str, target: str) -> str:
    """Gives the statistics of the jumps."""
    expected, stats = _run(box, "trap", script, target)
    need(expected, "nothing was traced", stats)
    trace, stats = _run(box, "jump", script, target)
    same("\n".join(trace), expected)
    return stats


@only_on("x86_64")
def test_library_calls(box: Box) -> None:
    script = r"""libcall$target:a.out::entry { printf("%s\n", probefunc); }
        libcall$target:a.out:snprintf:entry { printf("%d %d %d\n", arg3, (int)arg6, (int)arg8); }"""
    for target in "imports", "imports-no-plt", "imports-now":
        found(r"instructions: (\d+) of \1 jump", _agree(box, script, target))


@only_on("x86_64")
def test_no_jump_lies_in_two_pages(box: Box) -> None:
    """A kill between the two writes would leave half of it."""
    trace, stats = _run(box, "jump", "pid$target::work:entry { @ = count(); }", "straddler")
    same("\n".join(trace), ["1000"])
    found("a jump there would lie in two pages", stats)


@only_on("x86_64")
def test_lock_events(box: Box) -> None:
    script = "plockstat$target::: { @[probename, arg1, arg2] = count(); }"
    for scene in "contend", "share", "recurse", "time-out":
        stats = _agree(box, script, f"locks {scene}")
        for kind in "entries", "instructions", "exits":
            found(kind + r": (\d+) of \1 jump", stats)


@only_on("x86_64")
def test_call_of_a_lock_function_meets_traps_and_jumps(box: Box) -> None:
    """cwd keeps its probe's sites traps, or with a predicate makes them bail out."""
    for slow in "mutex-acquire", "mutex-block", "mutex-blocked /arg1/", "mutex-release /arg0/":
        script = f"""plockstat$target:::mutex-* {{ @[probename, arg1] = count(); }}
            plockstat$target:::{slow} {{ @slow[cwd != ""] = count(); }}"""
        found(r"jumps: \d+ sites, [1-9]", _agree(box, script, "locks contend"))


@only_on("x86_64")
def test_go_function_fires_once_though_its_stack_grows(box: Box) -> None:
    script = "pid$target::main.descend:entry { @calls = count(); @depths = sum(arg0); }"
    for engine in "auto", "jump":
        trace, stats = _run(box, engine, script, "deepening")
        same("\n".join(trace), ["20000", "5010000"])
        found(r"entries: 1 of 1 jump", stats)


@only_on("x86_64")
def test_instruction_at_the_start_fires_at_each_turn_of_a_loop(box: Box) -> None:
    turns = "pid$target::main.descend:0 { @turns = count(); }"
    counts: list[list[str]] = [[], ["20000"]]
    for calls in counts:
        script = "pid$target::main.descend:entry { @calls = count(); }" * len(calls) + turns
        trace, _ = _run(box, "jump", script, "deepening")
        need(trace[:-1] == calls and int(trace[-1]) > 20000, "loops were taken for calls", trace)


@only_on("x86_64")
def test_records_that_point_to_each_other(box: Box) -> None:
    """The last load and store go astray, and have to fault."""
    script = """struct node { struct node *next; int small; uint32_t plain; char tiny; long big; };
        self struct node nodes[int]; self struct node *last;
        pid$target::inner:entry {
            this->node = (struct node *)&self->nodes[arg1 % 9].next;
            this->node->next = self->last ? self->last : this->node; self->last = this->node;
            this->node->big -= arg1 << 33; this->node->tiny += 50;
            this->node->plain = -arg1; this->node->small = -arg1; this->node = this->node->next;
            @a = sum(this->node->small); @b = sum(this->node->plain);
            @c = sum(this->node->tiny); @d = sum(this->node->big); }
        pid$target::inner:entry /arg1 == 7/ { @e = sum((this->node + (1 << 30))->small); }
        pid$target::inner:entry /arg1 == 8/ { (this->node - (1 << 20))->big = 1; }
        ERROR { @faults[arg4] = count(); }"""
    found(r"entries: 1 of 1 jump", _agree(box, script, "assorted 2 300"))


@only_on("x86_64")
def test_trampolines_keep_their_distance_beyond_a_large_heap(box: Box) -> None:
    script = "pid$target::work:entry { @ = count(); }"
    out, _ = box.trace("-xengine=auto", "-qn", script, "-c", "hemmed_in")
    need(int(found(r"^(-?\d+) MB$", out)[1]) >= 32 and "1000" in rows(out), "too near", out)


@only_on("x86_64")
def test_script_times_are_taken_in_the_target(box: Box) -> None:
    box.write("job.py", "def tax(): pass\nfor i in range(1000): tax()\n")
    out, stats = box.trace("-xengine=auto", "-xstats", "-s", tool_path(box, "scripttimes.d"),
                           "-c", "/usr/bin/python3 -S job.py")
    found(r" 1000 job.py:tax$", out)
    found(r"jumps: .* 0 bailed out", stats)
    found(r"instructions: (\d) of \1 jump", stats)
