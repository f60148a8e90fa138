"""--explain."""

from harness import Box, found, need, only_on, rows, same

RETURN = "pid$target::two:return { @ = count(); }"


def test_match_bytecode_and_first_hit(box: Box) -> None:
    out, err = box.trace("-x", "engine=trap", "--explain", "-qn", RETURN, "-c", "chain")
    same(out, ["3"])
    found(r"Description pid\d+::two:return matched 1 probe", err)
    found(r"> two\+0x\w+ .* ret", err)
    found(r"@_ = count\(\)", err)
    found(r"waitid(.*\n)+.*fire two:return(.*\n)+.*PTRACE_(CONT|SYSCALL)", err)
    need(err.count("The first hit") == 1, "only the first hit should be shown", err)


@only_on("x86_64")
def test_bytes_before_and_after(box: Box) -> None:
    _, err = box.trace("-x", "engine=trap", "--explain", "-qn", RETURN, "-c", "chain")
    found(r"before: c3\n +after: +cc +int3\n.*displaced ret", err)


@only_on("x86_64")
def test_jump_and_what_it_displaces(box: Box) -> None:
    entry = "pid$target::work:entry { @ = count(); }"
    flags = "--explain", "-qn", entry, "-c", "workers --threads 1 --calls 1"
    found(r"before: 48 8d 47 01 c3\n +after: +e9( \w\w){4} +jmp.*\n.*the 5 bytes from work",
          box.trace("-x", "engine=jump", *flags)[1])
    found(r"After 256 hits, a jump will replace", box.trace("-x", "engine=auto", *flags)[1])


def test_actions_on_aggregations_have_their_names(box: Box) -> None:
    actions = "aggmove(@b, @a); trunc(@a); normalize(@b, 2); denormalize(@b);"
    script = f"BEGIN {{ @a = sum(1); @b = sum(1); {actions} exit(0); }}"
    _, err = box.trace("--explain", "-qn", script)
    found(r"aggmove.* of @(.*\n)+.*trunc.* of @(.*\n)+.* normalize.* of @(.*\n)+.*denormalize", err)


def test_system_call_probe_needs_no_patch(box: Box) -> None:
    _, err = box.trace("-x", "engine=auto", "--explain", "-qn", "syscall::write:entry { n++; }",
                       "-c", "chain")
    found(r"needs no patch(.*\n)+.*PTRACE_GET_SYSCALL_INFO", err)


def test_thousands_of_probes_stay_short(box: Box) -> None:
    _, err = box.trace("--explain", "-qn", "pid$target:::entry { n++; }", "-c", "chain")
    found(r"and \d{4,} more probes", err)
    need(len(rows(err)) < 80, "it is too long", err)
