"""Functions, lines and stacks from Go's own table."""

import re

from harness import Box, found, need, only_on, rows, same


def line_of(box: Box, mark: str) -> int:
    lines = (box.root / "tests/targets/gophers.go").read_text().splitlines()
    return next(i for i, line in enumerate(lines, 1) if line.endswith(f"LINE {mark}"))


def test_functions_are_those_of_the_symbol_table(box: Box) -> None:
    def names(program: str) -> set[str]:
        out, _ = box.trace("-ln", "pid$target:a.out::entry", "-c", f"{program} values")
        return {row.split()[3] for row in rows(out) if "[" not in row}

    full, stripped = names("gophers"), names("gophers-stripped")
    need(len(full) > 1000 and full == stripped, "the names differ", sorted(full ^ stripped))


def test_stack_at_every_instruction(box: Box) -> None:
    script = "pid$target::main.outer:, pid$target::main.mix: { @[ustack()] = count(); }"
    out, _ = box.trace("-qn", script, "-c", "gophers-stripped values")
    stacks = {" ".join(re.findall(r"`([\w.]+)", stack)) for stack in out.strip().split("\n\n")}
    callers = "main.outer main.values main.main runtime.main runtime.goexit.abi0"
    need(stacks == {callers, f"main.mix {callers}"}, "wrong stacks", stacks)


def test_lines_and_inlined_calls(box: Box) -> None:
    script = "pid$target::main.mix:entry { ustack(2); exit(0); }"
    out, _ = box.trace("-x", "ulines", "-qn", script, "-c", "gophers-stripped values")
    same(re.sub(r"\S+`|\+0x\w+", "", "\n".join(rows(out)[1:])),
         [f"main.inner (inlined) at gophers.go:{line_of(box, 'inner')}",
          f"main.middle (inlined) at gophers.go:{line_of(box, 'middle')}",
          f"main.outer at gophers.go:{line_of(box, 'outer')}"])


def test_line_probes(box: Box) -> None:
    for mark in ("outer", "inner"):
        script = f"line$target::gophers.go:{line_of(box, mark)} {{ @ = count(); }}"
        same(box.trace("-qn", script, "-c", "gophers-stripped values")[0], ["3"])


@only_on("x86_64")
def test_stack_through_c_and_back(box: Box) -> None:
    script = "pid$target::main.leaf:entry { ustack(30); exit(0); }"
    out, _ = box.trace("-qn", script, "-c", "gophers_with_c-stripped")
    found(r"main\.leaf .*cgocallback.*asmcgocall.*`main\.handle.*goexit\S+$", " ".join(rows(out)))


def test_stack_in_a_signal_handler(box: Box) -> None:
    script = "pid$target::runtime.sighandler:entry /arg0 == 11/ { ustack(); }"
    out, _ = box.trace("-qn", script, "-c", "gophers-stripped fault")
    found(r"runtime\.sigtramp.* main\.load main\.survive main\.main ",
          " ".join(re.findall(r"`([\w.]+)", out)))


def test_samples_have_no_stale_frames(box: Box) -> None:
    """The allocator works on the thread's stack, and the goroutine has run on before we look."""
    script = "profile-1999 { @[ustack()] = count(); }"
    out, _ = box.trace("-qn", script, "-c", "gophers-stripped allocate")
    found(r"`runtime\.systemstack", out)
    need(not re.search(r"systemstack.*\n *0x", out), "a caller is no code", out)


def test_damaged_table_is_said(box: Box) -> None:
    code = (box.targets / "gophers-stripped").read_bytes()
    header = re.search(rb"[\xf0\xf1\xfa]\xff\xff\xff\0\0[\x01\x04]\x08", code)
    assert header
    box.write("damaged", code[: header.start()] + b"\0" + code[header.start() + 1:])
    (box.dir / "damaged").chmod(0o755)
    _, err = box.trace("-ln", "pid$target:a.out:main.*:entry", "-c", "./damaged", status=None)
    found(r"table of Go functions is damaged", err)
