"""Held returns, --under, --depth, variables and facts are the same in the target as at a trap."""

import re

from harness import Box, Terminal, found, need, only_on, rows, same

ALL = "pid$target:a.out:first:{0}, pid$target:a.out:middle:{0}, pid$target:a.out:last:{0}"
ENTRIES, RETURNS = ALL.format("entry"), ALL.format("return")


def _agree(box: Box, script: str, *flags: str, target: str = "relay", most_stops: int = 400) -> str:
    """Gives the trace. Once its sites jump, few hits may stop their thread."""
    def run(engine: str) -> tuple[str, str]:
        return box.trace("-x", f"engine={engine}", "-x", "stats", *flags, "-n", script,
                         "-c", target)

    def without_cpus(out: str) -> list[str]:
        return [re.sub(r"^\d+ (?=[-<|])", "", row) for row in rows(out)]

    expected = without_cpus(run("trap")[0])
    need(expected, "nothing was traced")
    for engine in "auto", "jump":
        out, err = run(engine)
        same("\n".join(without_cpus(out)), expected)
    [traps], [bail_outs] = re.findall(r"traps: .*?(\d+) hit", err), re.findall(r"(\d+) bailed", err)
    need(int(traps) + int(bail_outs) <= most_stops, "too many hits stopped a thread", err)
    return "\n".join(expected)


@only_on("x86_64")
def test_results_of_tail_calls(box: Box) -> None:
    trace = _agree(box, f"""{RETURNS}, pid$target::p?ng:return {{
        @[probefunc, arg0] = sum(arg1); @n[probefunc] = count(); }}
        pid$target::first:return {{ @typed = sum(args[1]); }}""", "-q")
    found(r"\nfirst 3992\n", trace)


@only_on("x86_64")
def test_held_return_whose_clause_needs_the_tracer(box: Box) -> None:
    _agree(box, f"""{RETURNS} /arg1 % 900 == 0/ {{ @a[probefunc] = sum(ppid > 0); }}
        {RETURNS} {{ @b[probefunc, ustack(1)] = sum(arg1); }}""", "-q")


@only_on("x86_64")
def test_call_graph_with_tail_calls(box: Box) -> None:
    _agree(box, f"{ENTRIES} /tid == pid/ {{}} {RETURNS} /tid == pid/ {{ trace(arg1); }}", "-F")


@only_on("x86_64")
def test_returns_of_library_calls(box: Box) -> None:
    same(_agree(box, "libcall$target:a.out:rand:return { @ = sum(arg1 >= 0); }", "-q"), ["4000"])


@only_on("x86_64")
def test_under(box: Box) -> None:
    script = f"{ENTRIES} {{ @[probefunc] = count(); }}"
    same(_agree(box, script, "-q", "--under", "batch"), ["first 400", "last 400", "middle 400"])


@only_on("x86_64")
def test_depth(box: Box) -> None:
    both = "pid$target::one:entry, pid$target::one:return"
    trace = _agree(box, f"{both}, {ENTRIES}, {RETURNS} /tid == pid/ {{}}", "-F",
                   "--depth", "3")
    need("middle" in trace and "last" not in trace, "the depth is wrong", trace[:500])


@only_on("x86_64")
def test_typed_variables(box: Box) -> None:
    _agree(box, """pid$target::first:entry {
        @[stringof(args.parcel.label)] = sum(args.parcel.weight + args.bonus * args.next->weight);
        @global = max(a.out`delivered); }""", "-q")


@only_on("x86_64")
def test_execname_follows_each_change(box: Box) -> None:
    trace = _agree(box, "pid$target::step:entry { @[execname] = count(); }", "-q",
                   target="crowd names 1000", most_stops=3100)
    same(trace, ["by-file 1000", "by-prctl 1000", "crowd 1000", "by-another 2000"])


@only_on("x86_64")
def test_errno_and_vtimestamp(box: Box) -> None:
    script = """syscall::getppid:return { self->last = vtimestamp; }
        pid$target::inner:entry { this->now = vtimestamp;
        @ = sum(!errno && this->now > self->last && this->now == vtimestamp);
        self->last = vtimestamp; }"""
    same(_agree(box, script, "-q", target="assorted 2 1000"), ["2000"])


@only_on("x86_64")
def test_terminal_shows_all_in_order(box: Box) -> None:
    script = r'pid$target::step:entry { printf("ours %d\n", arg1); }'
    text = Terminal(box, box.tracer, "-x", "engine=jump", "-x", "stats", "-qn", script,
                    "-c", "crowd turns 700").finish()
    expected = [f"{whose} {n}" for n in range(700) for whose in ("ours", "own")[:1 + (n % 7 == 0)]]
    same("\n".join(row for row in rows(text) if not row.startswith("udtrace")), expected)
    found(r"entries: (\d) of \1 jump", text)


@only_on("x86_64")
def test_terminal_has_the_entry_of_a_write_before_its_text(box: Box) -> None:
    script = r'syscall::write:entry { printf("entry\n"); }'
    text = Terminal(box, box.tracer, "-x", "engine=jump", "-qn", script,
                    "-c", "crowd turns 700").finish()
    same(text, [row for n in range(0, 700, 7) for row in ("entry", f"own {n}")])
