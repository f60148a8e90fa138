"""Several names for one system call."""

from harness import Box, found, need, rows, same

BETWEEN_MARKS = "int on; syscall::getppid:entry { on = !on; }"


def _counts(box: Box, functions: str, *flags: str) -> str:
    probes = ", ".join(f"syscall::{function}:entry" for function in functions.split())
    script = BETWEEN_MARKS + probes + '/on/ { @[probefunc] = count(); }'
    return "\n".join(sorted(rows(box.trace(*flags, "-qn", script, "-c", "modern")[0])))


def test_no_call_counts_twice(box: Box) -> None:
    same(_counts(box, "open openat"), ["open 1", "openat 1"])  # the first is openat2
    same(_counts(box, "open open*"), ["open 2", "openat 1", "openat2 1"])
    same(_counts(box, "open64 open open_nocancel"), ["open 2"])
    same(_counts(box, "wait waitpid wait4_nocancel wait4"), ["wait4 2"])
    same(_counts(box, "*stat*"), ["newfstatat 3", "statx 1"])


def test_names_of_other_systems(box: Box) -> None:
    same(_counts(box, "open64 lstat64 forksys"), ["forksys 1", "lstat64 1", "open64 2"])
    same(_counts(box, "*_nocancel"), ["accept_nocancel 1", "open_nocancel 1", "openat_nocancel 1",
                                      "poll_nocancel 1", "pselect_nocancel 1", "wait4_nocancel 2"])
    script = r"""syscall::exece:entry { printf("%s\n", copyinstr(arg0)); }
        syscall::rexit:entry { printf("%d\n", arg0); } syscall::pread:entry {}"""
    same(box.trace("-qn", script, "-c", "sh -c 'exec /bin/false'")[0], ["/bin/false", "1"])


def test_a_glob_takes_in_no_name_of_another_system(box: Box) -> None:
    need("rexit" not in box.trace("-ln", "syscall::re*:entry")[0], "rexit is listed")


def test_a_listed_alias_can_be_pasted(box: Box) -> None:
    found(r"syscall +openat2 +open +entry", box.trace("-ln", "syscall::open:entry")[0])
    script = "syscall:openat2:open:entry { trace(copyinstr(arg0)); }"
    same(box.trace("-qn", script, "-c", "modern")[0], ["absent"])


def test_the_filter_lets_no_covered_call_slip(box: Box) -> None:
    same(_counts(box, "open unlink", "-x", "seccomp"), ["open 2", "unlink 1"])


def test_a_glob_whose_calls_differ_in_arg0_is_told(box: Box) -> None:
    def told(script: str) -> str:
        return box.trace("-qn", script, "-c", "true")[1]

    found(r"open\* mixes calls .* path in open, but not in openat",
          told("syscall::open*:entry { @[arg0] = count(); }"))
    same(told("syscall::open*:entry { @ = count(); }"), [])
    same(told("syscall::write*:entry, syscall:::entry { @[arg0] = count(); }"), [])


def _apart(box: Box, functions: str) -> tuple[str, str]:
    clauses = (f"syscall::{name}:entry /on/ {{ @[probefunc] = count(); }}"
               for name in functions.split())
    out, err = box.trace("-qn", BETWEEN_MARKS + " ".join(clauses), "-c", "reshaped")
    return "\n".join(sorted(rows(out))), err


def test_the_most_specific_name_fires(box: Box) -> None:
    out, err = _apart(box, "open creat utimes utime waitpid wait3 wait")
    same(out, ["creat 1", "open 1", "utime 1", "utimes 3", "wait 1", "wait3 1", "waitpid 1"])
    same(err, [])


def test_utime_has_whole_seconds(box: Box) -> None:
    script = """syscall::utime:entry /arg1 && calls++/
        { @[*(long *)copyin(arg1 + 8, 8)] = count(); }"""
    same(box.trace("-qn", script, "-c", "reshaped")[0], ["2000 2"])


def test_a_shadowed_name_is_told(box: Box) -> None:
    for names, loser, winner in [("open open64", "open64", "open"),
                                 ("open openat", "open", "openat")]:
        out, err = _apart(box, names)
        same(out, [f"{winner} 2"])
        found(f"syscall::{loser}:entry never fired: its calls went to {winner},", err)


def test_names_in_one_clause_shadow_nothing(box: Box) -> None:
    same(box.trace("-qn", "syscall::open:entry, syscall::open64:entry {}", "-c", "true")[1], [])
