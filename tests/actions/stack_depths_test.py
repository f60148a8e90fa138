"""How many frames ustack() and jstack() give, and probes that are named by an address."""

from harness import Box, found, need, rows, same


def test_the_options_set_the_depth(box: Box) -> None:
    for action, options, depth in [
        ("ustack()", ["-xustackframes=2"], 2),
        ("jstack()", ["-xustackframes=2", "-xjstackframes=1"], 1),
        ("ustack(3)", ["-xustackframes=1"], 3),
        ("ustack(3)", ["-xmaxframes=2"], 2),
    ]:
        box.trace(*options, "-o", "stack", "-c", "chain", "-qn",
                  f"pid$target:a.out:main:entry {{ ftruncate(); {action}; }}")
        frames = rows(box.read("stack"))
        need(len(frames) == depth, f"{action} with {options} should have {depth} frames", frames)


def test_the_dash_function_takes_an_address(box: Box) -> None:
    box.write("fixed.c", "int main(void) { return 0; }")
    box.run("gcc", "-no-pie", "-o", "fixed", "fixed.c")
    address = found(r"^0*(\w+) T main$", box.run("nm", "fixed")[0])[1]
    out, _ = box.trace("-qn", f"pid$target:a.out:-:{address} {{ usym(uregs[R_PC]); }}",
                       "-c", "./fixed")
    same(out, ["fixed`main"])
