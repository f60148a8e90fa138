"""Which sites become jumps, and when, as -x stats tells it."""

from harness import Box, found, need, only_on, timeout

COUNT = "pid$target::work:entry { @ = count(); }"
HOT = 256  # hits; one more may come before the tracer has stopped every thread


def _stats(box: Box, engine: str, script: str, target: str, *flags: str) -> str:
    return box.trace(f"-xengine={engine}", "-xstats", *flags, "-qn", script, "-c", target)[1]


def _calls(count: int) -> str:
    return f"workers --threads 1 --calls {count}"


def _hits(engine: str, stats: str) -> int:
    return int(found(engine + r": \d+ sites?, (\d+) hits", stats)[1])


@only_on("x86_64")
def test_site_jumps_once_it_is_hot(box: Box) -> None:
    found("never got hot", _stats(box, "auto", COUNT, _calls(100)))
    stats = _stats(box, "auto", COUNT, _calls(10000))
    need(_hits("jumps", stats) >= 10000 - HOT - 1, "it went on stopping", stats)


@only_on("x86_64")
def test_site_that_reads_a_clock_jumps_at_once(box: Box) -> None:
    stats = _stats(box, "auto", "pid$target::work:entry { self->t = timestamp; }", _calls(3))
    need(_hits("jumps", stats) == 3, "not every hit was a jump", stats)


def test_trap_never_jumps(box: Box) -> None:
    stats = _stats(box, "trap", COUNT, _calls(1000))
    need(_hits("jumps", stats) == 0 and _hits("traps", stats) >= 1000, "it jumped", stats)


@only_on("aarch64")
def test_cpu_without_jumps_says_so(box: Box) -> None:
    found("stayed traps: aarch64 has no jump engine", _stats(box, "jump", COUNT, _calls(10)))


@only_on("x86_64")
def test_trap_is_listed_with_its_reason(box: Box) -> None:
    stats = _stats(box, "jump", "pid$target::work:entry { @[cwd] = count(); }", _calls(3))
    found(r"1 stayed a trap: a clause needs the tracer at every hit\n.*workers`work", stats)


@only_on("x86_64")
def test_only_a_predicate_that_holds_stops_the_thread(box: Box) -> None:
    script = "pid$target::work:entry /arg0 % 1000 == 999/ { @[cwd] = count(); }"
    found(r"jumps: .* 5 bailed out", _stats(box, "auto", script, _calls(5000)))


@only_on("x86_64")
def test_site_that_always_bails_out_turns_back(box: Box) -> None:
    script = "pid$target::work:entry /arg0 >= 0/ { @[cwd] = count(); }"
    found("need the tracer at most hits", _stats(box, "auto", script, _calls(1000)))


@only_on("x86_64")
def test_memcpy_jumps_though_mempcpy_enters_its_third_byte(box: Box) -> None:
    stats = _stats(box, "jump", "pid$target:libc:memcpy:entry { @ = count(); }", "ls /")
    found(r"entries: (\d) of \1 jump", stats)


@only_on("x86_64")
def test_static_probe_jumps(box: Box) -> None:
    box.write("job.py", "for i in range(1000): (lambda: i)()\n")
    stats = _stats(box, "auto", "python$target:::function-entry { @[copyinstr(arg1)] = count(); }",
                   "python3 -S job.py")
    need(_hits("jumps", stats) > 700, "too few hits were jumps", stats)


@only_on("x86_64")
def test_argument_that_a_probe_lacks_is_zero_in_the_target(box: Box) -> None:
    box.write("job.py", "for i in range(1000): (lambda: i)()\n")
    for probe, target in (("pid$target::work:return", _calls(1000)),
                          ("python$target:::function-entry", "python3 -S job.py")):
        script = probe + ' { @ = sum(arg3 != 0 || arg9 != 0); } END { printa("sum %@d\\n", @); }'
        for engine in "trap", "jump":
            out, stats = box.trace(f"-xengine={engine}", "-xstats", "-qn", script, "-c", target)
            found("^sum 0$", out)
            need(_hits(engine + "s", stats) >= 1000, "the other engine took the hits", stats)


@only_on("x86_64")
def test_hot_hooks_let_system_calls_pass(box: Box) -> None:
    stats = _stats(box, "auto", COUNT, "meddler syscalls")
    need(_hits("traps", stats) < 1000, "the calls went on stopping", stats)
    found(r"jumps: .* 0 bailed out", stats)


@only_on("x86_64")
def test_followed_child_keeps_the_jumps(box: Box) -> None:
    box.write("job.py", "import os\nfor i in range(999): os.getppid()\n"
                        "if os.fork(): os.wait()\nelse: [os.getppid() for i in range(50)]\n")
    out, stats = box.trace("-x", "engine=auto", "-x", "stats", "-x", "follow", "-qn",
                           "pid$target:libc:getppid:entry { @[pid == $target] = count(); }",
                           "-c", "python3 -S job.py")
    found(r"^ +0 +50\n +1 +999$", out)
    need(_hits("jumps", stats) >= 999 + 50 - HOT - 1, "the child took traps", stats)


@only_on("x86_64")
@timeout(180)
def test_most_of_libc_and_python_can_jump(box: Box) -> None:
    for module in "libc", "a.out":
        script = f"pid$target:{module}::entry, pid$target:{module}::return {{ @ = count(); }}"
        stats = _stats(box, "jump", script, "python3 -S -c pass", "-x", "unnamed")
        for kind, least in ("entries", 90), ("exits", 75):
            need(float(found(kind + r": .*\(([\d.]+)%\)", stats)[1]) >= least, module, stats)


@only_on("x86_64")
def test_target_has_no_say_in_what_system_runs(box: Box) -> None:
    guarded = 'pid$target::work:entry /arg0 < 0/ { system("true"); }'
    found(r"a clause calls system\(\)", _stats(box, "jump", guarded, _calls(3), "-w"))
    fed = COUNT + 'syscall::getppid:entry { self->n = 1; system("echo %d", self->n); }'
    found(r"may reach system\(\)", _stats(box, "jump", fed, _calls(3), "-w"))
    apart = COUNT + 'END { self->n = 1; system("true"); }'
    need(_hits("jumps", _stats(box, "jump", apart, _calls(3), "-w")) >= 3, "it did not jump")


def _stats_after(box: Box, change: str) -> str:
    """Python gets hot, runs the change, forks, and has the child hit the probe ten more times."""
    box.write("job.py", f"import ctypes, os, resource\nfor i in range(999): os.getppid()\n{change}"
                        "\nif os.fork(): os.wait()\nelse: [os.getppid() for i in range(10)]\n")
    out, stats = box.trace("-x", "engine=auto", "-x", "stats", "-x", "follow", "-qn",
                           "pid$target:libc:getppid:entry { @ = count(); }",
                           "-c", "python3 -S job.py")
    found(r"^ +1009$", out)
    need(0 < _hits("jumps", stats) <= 999 - HOT, "the jumps stayed in", stats)
    return stats


@only_on("x86_64")
def test_jumps_come_out_before_the_address_space_is_limited(box: Box) -> None:
    found("limit on its address space",
          _stats_after(box, "resource.setrlimit(resource.RLIMIT_AS, (1 << 32, 1 << 32))"))


@only_on("x86_64")
def test_child_with_a_clock_of_its_own_loses_the_jumps(box: Box) -> None:
    new_user_and_time = 0x10000080
    found("clock of its own",
          _stats_after(box, f"assert ctypes.CDLL(None).unshare({new_user_and_time}) == 0"))


@only_on("x86_64")
def test_limit_on_file_size_is_worked_around_or_named(box: Box) -> None:
    def stats(limit: str) -> str:
        return box.run("prlimit", f"--fsize={limit}", box.tracer, "-xengine=jump", "-xstats",
                       "-qn", COUNT, "-c", _calls(10))[1]

    for limit in "100000:unlimited", "40000000":
        need(_hits("jumps", stats(limit)) >= 10, f"no jumps under a limit of {limit}")
    found("probes stay traps.*ulimit -f", stats("100000"))
