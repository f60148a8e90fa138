"""What only this CPU has, or lacks."""

from pathlib import Path

from harness import Box, found, only_on, same


def can_authenticate() -> bool:
    return "paca" in Path("/proc/cpuinfo").read_text().split()


@only_on("aarch64")
def test_authenticated_branches_are_exits_and_calls(box: Box) -> None:
    script = """
        pid$target:a.out:signed_*:return { @results[probefunc] = sum(arg1); }
        pid$target:a.out:signed_*: { @steps = count(); }
        END { printa("%s %@d\\n", @results); printa("%@d\\n", @steps); }"""
    untraced, _ = box.run("forms")
    traced, _ = box.trace("-qo", "trace", "-x", "aggsortkey", "-n", script, "-c", "forms")
    same(traced, untraced.split())
    same(box.read("trace"), ["signed_call 90", "signed_jump 90", "signed_return 55", "190"]
         if can_authenticate() else [])


@only_on("aarch64")
def test_registers_have_their_names(box: Box) -> None:
    script = """
        pid$target:a.out:relative_call:entry /arg0 == 7/ { self->link = uregs[R_LR]; }
        pid$target:a.out:relative_call:4 /self->link/ {
            printf("%d %d %d ", uregs[R_X0], uregs[R_X1] == self->link, uregs[R_SP] % 16);
            printf("%d %A\\n", uregs[R_X30] == self->link, uregs[R_PC]);
            self->link = 0;
        }"""
    box.trace("-qo", "trace", "-n", script, "-c", "forms")
    same(box.read("trace"), ["7 1 0 1 forms`relative_call+0x4"])


@only_on("aarch64")
def test_every_engine_uses_traps(box: Box) -> None:
    script = "pid$target:a.out:work:entry { @ = count(); }"
    for engine in "auto", "jump", "trap":
        out, _ = box.trace("-x", f"engine={engine}", "-qn", script,
                           "-c", "workers --threads 2 --calls 1000")
        found(r"^ *2000$", out)
