"""Stacks that are unwound in the target are those that the tracer unwinds."""

import re

from harness import Box, found, need, only_on, rows, same
from harness.toolkit import tool_path

ALL_WAYS_TO_ASK = """pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return {
    @stacks[ustack(), ustack(1), jstack(3), scriptstack(), ustackdepth] = count();
    @kept[ustackid(), ustackid(2), jstackid(), ustackof(ustackid(4)), ustackid(0)] = count();
    @places[usym(ucaller), uaddr(ucaller), umod(ucaller), uaddr(4096 + ustackdepth)] = count(); }"""


def _agree(box: Box, target: str, *flags: str, script: str = ALL_WAYS_TO_ASK) -> tuple[str, int]:
    """Gives the trace, and how often the agent has had to ask the tracer."""
    runs = [box.trace("-x", f"engine={engine}", "-x", "stats", *flags, "-qn", script, "-c", target)
            for engine in ("trap", "jump")]
    (expected, _), (trace, stats) = runs
    same(trace, rows(expected))
    found(r"jumps: \d+ sites?, [1-9]\d* hits", stats)
    return trace, int(found(r"(\d+) missed the stack table", stats)[1])


@only_on("x86_64")
def test_common_frames_miss_only_once(box: Box) -> None:
    for program in "ways", "ways-clang":
        command = program + " {} realigned signals coroutine assembly"
        trace, misses = _agree(box, command.format(20))
        found(r"on_signal[^$]*on_signal[^$]*`main", trace)
        need(misses == _agree(box, command.format(3))[1], "a stack missed again and again")


@only_on("x86_64")
def test_limits_on_depth(box: Box) -> None:
    trace, _ = _agree(box, "ways 8 deep", "-x", "maxframes=550")
    found(r"\b60\d\b", trace)


@only_on("x86_64")
def test_generated_code(box: Box) -> None:
    trace, misses = _agree(box, "ways 50 generated",
                           script="pid$target::leaf:entry { @[ustack()] = count(); }")
    found("0x7000006", trace)
    need(misses == 1, "the frame pointer was not followed in the target")
    script = "pid$target:libc:getppid:entry { jstack(2); scriptstack(); }"
    found("first tier[^$]*second tier", _agree(box, "jit", script=script)[0])


@only_on("x86_64")
def test_corrupt_stacks_and_unusual_rules(box: Box) -> None:
    found("counted_from_rbx[^$]*`main", _agree(box, "ways 3 corrupt unusual threads")[0])


@only_on("x86_64")
def test_wild_frame_pointer_does_not_make_a_stack_grow(box: Box) -> None:
    script = "pid$target::leaf:entry { @[ustack()] = count(); }"
    trace, _ = _agree(box, "ways 5 wild", script=script)
    found(r"\b5\b", trace)


@only_on("x86_64")
def test_library_that_takes_the_place_of_another(box: Box) -> None:
    box.environment["LD_LIBRARY_PATH"] = str(box.targets)
    trace, _ = _agree(box, "ways 4 libraries")
    need("`first" in trace and "`second" in trace, "a library is missing", trace)


@only_on("x86_64")
def test_followed_children(box: Box) -> None:
    _agree(box, "ways 3 children", "-x", "follow")


@only_on("x86_64")
def test_table_that_has_to_grow(box: Box) -> None:
    script = "pid$target::leaf:entry { @[ustackid(), ustackof(ustackid())] = count(); }"
    need(_agree(box, "ways 600 varied", script=script)[1] == 300, "rows were lost")


@only_on("x86_64")
def test_go(box: Box) -> None:
    script = "pid$target:a.out:main.m[ai][nx]*:return { @[ustack(), usym(ucaller)] = count(); }"
    found("runtime.goexit", _agree(box, "gophers loop", script=script)[0])


@only_on("x86_64")
def test_site_whose_stacks_always_miss_becomes_a_trap(box: Box) -> None:
    out, err = box.trace("-x", "engine=auto", "-x", "stats", "-c", "ways 1000 unusual",
                         "-qn", "pid$target::leaf:entry { @[ustack(3)] = count(); }")
    found(r"^ *1000$", out)
    found("only the tracer can unwind most of its stacks", err)


@only_on("x86_64")
def test_runtime_that_is_loaded_later_takes_jstack_to_the_tracer(box: Box) -> None:
    box.environment["LD_LIBRARY_PATH"] = str(box.targets)
    out, err = box.trace("-x", "engine=jump", "-qn", "pid$target::leaf:entry { @ = count(); "
                         "@stacks[jstack()] = count(); }", "-c", "ways 5 runtime")
    found(r"^ *10$", out)
    found("stacks show only native frames for .* in libway3.so", err)


@only_on("x86_64")
def test_kept_stack_in_a_key_is_the_stack_itself(box: Box) -> None:
    script = """pid$target::leaf:entry { this->id = ustackid(); seen[ustackof(this->id)]++;
        @["x", ustackof(this->id), 7] = quantize(seen[ustack()]); @["x", ustack(), 7] = quantize(0);
        @["x", ustackof(0), 7] = quantize(1); @["x", ustackof(1 << 30), 7] = quantize(2); }"""
    found(r"^ +2 \|@+ +1 *$", _agree(box, "ways 20 varied", script=script)[0])


@only_on("x86_64")
def test_registers(box: Box) -> None:
    script = """pid$target::leaf:entry { self->sp = uregs[R_SP];
            @pc[uaddr(uregs[R_PC])] = count(); }
        pid$target::leaf:return { @same = sum(self->sp == uregs[R_SP]);
            @di[uregs[R_RDI]] = count(); }
        pid$target::spell:entry { @other[uregs[arg0 % 2 ? R_CS : R_RDI]] = count(); }"""
    found(r"ways`leaf +6$", _agree(box, "ways 6 varied", script=script)[0])


@only_on("x86_64")
def test_leaks_runs_in_the_target(box: Box) -> None:
    (expected, _), (out, stats) = (
        box.trace("-x", f"engine={engine}", "-x", "stats", "-s", tool_path(box, "leaks.d"), "-c",
                  "tides") for engine in ("trap", "jump"))
    same(out, rows(expected))
    need(not re.search(r"`(malloc|free)\+0 ", stats), "an entry stayed a trap", stats)
    found("missed the stack table", stats)


@only_on("x86_64")
def test_forged_questions_cannot_harm_the_tracer(box: Box) -> None:
    script = "pid$target::work:entry { @[ustackof(arg0)] = count(); } END { trace(4711); }"
    out, _ = box.trace("-x", "engine=jump", "-x", "maxframes=77", "-qn", script,
                       "-c", "forger question")
    found("4711", out)


@only_on("x86_64")
def test_array_that_hovers_at_one_size_does_not_keep_bailing_out(box: Box) -> None:
    script = """pid$target::leaf:entry { seen[++n / 50] = 1; passing[0] = 1; }
        pid$target::leaf:return { passing[0] = 0; }"""
    _, err = box.trace("-x", "engine=jump", "-x", "stats", "-qn", script, "-c", "ways 5000 varied")
    need(int(found(r"(\d+) bailed out", err)[1]) < 10, "too many bail-outs", err)
