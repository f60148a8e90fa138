"""What --gc-sections leaves in the debug information is not taken for code."""

from harness import Box, found, same

FORMS = ("discarded", "discarded-dwarf4", "discarded-lld")


def line_of(box: Box, mark: str) -> int:
    source = (box.root / "tests/targets/discarded.c").read_text()
    return source[:source.index(f"LINE {mark}")].count("\n") + 1


def test_lines(box: Box) -> None:
    used, unused = line_of(box, "used"), line_of(box, "unused")
    for form in FORMS:
        script = f"line$target:a.out:discarded.c:{used} {{ trace(args.amount); ustack(2); }}"
        out, _ = box.trace("-x", "ulines", "-qn", script, "-c", form)
        found(rf"^7\n.*`used\S* at discarded.c:{used}\n.*`main\S* at discarded.c:{used + 6}$", out)
        _, err = box.trace("-n", f"line$target:a.out:discarded.c:{unused}", "-c", form, status=1)
        found("does not match", err)


def test_inlined_copies(box: Box) -> None:
    for form in FORMS:
        script = r'pid$target:a.out:add:entry { printf("%d\n", arg0); }'
        same(box.trace("-x", "inlines", "-qn", script, "-c", form)[0], ["7"])
