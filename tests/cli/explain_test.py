"""--explain."""

from harness import Box, found, need, only_on, rows, same

RETURN = "pid$target::two:return { @ = count(); }"


def test_match_bytecode_and_first_hit(box: Box) -> None:
    out, err = box.trace("-x", "engine=trap", "--explain", "-qn", RETURN, "-c", "chain")
    same(out, ["3"])
    found(r"Description pid\d+::two:return matched 1 probe", err)
    found(r"> two\+0x\w+ .* ret", err)
    found(r"@_ = count\(\)", err)
    found(r"waitpid(.*\n)+.*fire two:return(.*\n)+.*PTRACE_CONT", err)
    need(err.count("The first hit") == 1, "only the first hit should be shown", err)


@only_on("x86_64")
def test_bytes_before_and_after(box: Box) -> None:
    _, err = box.trace("-x", "engine=trap", "--explain", "-qn", RETURN, "-c", "chain")
    found(r"before: c3\n +after: +cc +int3\n.*displaced ret", err)


def test_system_call_probe_needs_no_patch(box: Box) -> None:
    _, err = box.trace("--explain", "-qn", "syscall::write:entry { n++; }", "-c", "chain")
    found(r"needs no patch(.*\n)+.*PTRACE_GET_SYSCALL_INFO", err)


def test_thousands_of_probes_stay_short(box: Box) -> None:
    _, err = box.trace("--explain", "-qn", "pid$target:::entry { n++; }", "-c", "chain")
    found(r"and \d{4,} more probes", err)
    need(len(rows(err)) < 80, "it is too long", err)
