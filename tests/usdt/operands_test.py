"""An operand is read, or is a fault."""

from harness import Box, found, only_on, same

ENGINES = ("engine=trap", "engine=jump")


@only_on("x86_64")
def test_every_place(box: Box) -> None:
    script = r"""
        operands$target:::tls { printf("%d %d %d %d\n", arg0, arg1, arg2, arg3); }
        operands$target:::symbols { printf("%d %d %x\n", arg0, arg1, arg2); }
        operands$target:::floats { printf("%x %x\n", arg0, arg1); }
        operands$target:::registers { printf("%x %d %d\n", arg0, arg1, arg2); }"""
    expected = ["9 3 2 -2", "40 20 12", "4000000000000000 3fc00000", "4000000000000000 0 -2"]
    for form in "", "-fixed", "-pic", "-static", "-clang":
        for engine in ENGINES:
            out, err = box.trace("-x", engine, "-qn", script, "-c", f"operands{form}")
            same(out + err, expected * 2)


@only_on("x86_64")
def test_what_cannot_be_read_is_a_fault(box: Box) -> None:
    for probe, cause, other in (("tls", "operand is -4@%fs:mine@tpoff, and .* stripped", None),
                                ("longest", "fits no 64-bit argument", "1"),
                                ("wild", r"invalid address \(0x8\)", "0")):
        script = rf"""operands$target:::{probe} {{ printf("read %d\n", arg0); }}
            operands$target:::{probe} /{int(bool(other))}/ {{ printf("%d\n", arg1); }}
            ERROR {{ printf("fault\n"); }}"""
        for engine in ENGINES:
            out, err = box.trace("-x", engine, "-qn", script, "-c", "operands-stripped")
            same(out, (["fault", other] if other else ["fault"]) * 2)
            found(cause, err)
