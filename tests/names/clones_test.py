"""A probe on a function covers the clones and split parts that the compiler made of it."""

from harness import Box, found, need, rows, same

BUILDS = ["clones", "clones-bare", "clones-lto"]


def _trace(box: Box, script: str, program: str = "clones", *flags: str) -> tuple[str, str]:
    _, err = box.trace(*flags, "-o", "trace", "-qn", script, "-c", program)
    trace = box.read("trace")
    box.write("trace", "")
    return trace, err


def test_each_call_fires_once_under_the_name_of_the_source(box: Box) -> None:
    def each(name: str) -> str:
        return ", ".join(f"pid$target:a.out:{f}:{name}" for f in ("scale", "w?igh", "*er"))

    script = rf"""{each("entry")} {{ @entries[probefunc] = count(); }}
        {each("return")} {{ @returns[probefunc] = count(); }}
        END {{ printa("%s %@d %@d\n", @entries, @returns); }}"""
    for program in BUILDS:
        symbols = (box.targets / program).read_bytes()
        for name in b"scale.constprop", b"weigh.constprop", b"jumper.part", b"caller.part":
            need(name in symbols, f"gcc did not make {name!r} in {program}")
        trace, _ = _trace(box, script, program)
        same(trace, ["caller 4 4", "jumper 4 4", "weigh 5 5", "scale 6 6"])


def test_arguments_are_those_of_the_source(box: Box) -> None:
    script = """pid$target::scale:entry { @raw = sum(arg0); @typed = sum(args.by); }
        pid$target::jumper:entry { @part = sum(arg0); }"""
    same(_trace(box, script)[0], ["22", "22", "6"])


def test_arguments_without_debug_information_are_faults(box: Box) -> None:
    script = "pid$target::scale:entry { @by = sum(arg0); } ERROR { @faults = count(); }"
    same(_trace(box, script, "clones-bare")[0], ["2", "5"])


def test_result_of_a_split_function_is_right_or_a_fault(box: Box) -> None:
    for result in "arg1", "args[1]":
        script = f"""pid$target::jumper:return, pid$target::caller:return
            {{ @results[probefunc] = sum({result}); }} ERROR {{ @faults = count(); }}"""
        same(_trace(box, script)[0], ["caller 400", "jumper 406", "2"])


def test_result_that_may_have_been_dropped_is_said(box: Box) -> None:
    _, err = _trace(box, "pid$target::weigh:return { trace(arg1); }")
    found("weigh.* only if some caller uses it", err)


def test_clone_that_is_named_is_probed_alone(box: Box) -> None:
    script = """pid$target::scale.constprop.0:entry, pid$target::jumper.part.0:entry
        { @[probefunc] = count(); }"""
    same(_trace(box, script)[0], ["jumper.part.0 3", "scale.constprop.0 5"])


def test_offset_means_the_function_itself(box: Box) -> None:
    same(_trace(box, "pid$target::scale:0 { @[probefunc] = count(); }")[0], ["scale 1"])


def test_under_covers_the_clones(box: Box) -> None:
    script = "pid$target::scale:return { @ = count(); }"
    same(_trace(box, script, "clones", "--under", "scale")[0], ["6"])


def test_inlined_calls_are_said_to_be_missing(box: Box) -> None:
    script = "pid$target::scale:entry, pid$target::jumper:entry {}"
    for program, words in ("clones", "jumper .* as in run"), ("clones-bare", "beginning of"):
        err = _trace(box, script, program)[1]
        found(f"{words}.*-x inlines", err)
        need(len(rows(err)) == 1, "scale is never inlined", err)


def test_cxx_clones_and_destructors_fire_once(box: Box) -> None:
    script = r"""pid$target::geo::scale:entry, pid$target::Shape::~Shape:entry
        { @entries[probefunc] = count(); }
        pid$target::geo::scale:return, pid$target::Shape::~Shape:return
        { @returns[probefunc] = count(); }
        END { printa("%s %@d %@d\n", @entries, @returns); }"""
    need(b"scaleEll.constprop" in (box.targets / "variants").read_bytes(), "gcc made no clone")
    for program in "variants", "variants-O0", "variants-clang":
        trace, err = _trace(box, script, program)
        same(trace + err, ["Shape::~Shape() 3 3", "geo::scale(long, long) 6 6"])


def test_destructor_variant_that_is_named_is_probed_alone(box: Box) -> None:
    script = "pid$target::_ZN5ShapeD0Ev:entry { @a = count(); }"
    script += "pid$target::_ZN5ShapeD2Ev:entry { @b = count(); }"
    same(_trace(box, script, "variants-O0")[0], ["2", "3"])


def test_inlined_destructor_is_said_to_be_missing(box: Box) -> None:
    err = _trace(box, "pid$target::Shape::~Shape:entry {}", "variants-inlined")[1]
    found("~Shape.* is also inlined, as in main", err)


def test_clone_that_keeps_its_name_has_the_arguments_of_the_source(box: Box) -> None:
    script = """pid$target::work:entry, pid$target::exported:entry { @[probefunc] = sum(arg1); }
        pid$target::work:entry { trace(arg0); } ERROR { @faults = count(); }"""
    same(_trace(box, script, "disguised")[0], ["exported 2", "work 92", "2"])
    script = "pid$target::work:entry { @ = sum(arg1); }"
    same(_trace(box, script, "disguised", "-x", "engine=jump")[0], ["92"])


def test_clone_that_keeps_its_name_has_a_doubtful_result(box: Box) -> None:
    script = "pid$target::work:return, pid$target::exported:return { trace(arg1); }"
    err = _trace(box, script, "disguised")[1]
    found("work .* only if some caller uses it", err)
    need("exported" not in err, "other files may use the result of exported()", err)


def test_inlined_calls_of_a_glob_are_counted_in_one_line(box: Box) -> None:
    err = _trace(box, "pid$target:a.out:*er:entry, pid$target:a.out:*er:return {}")[1]
    found(r"clones`\*er matches 2 functions with inlined calls.*-x inlines", err)
    need(len(rows(err)) == 1, "there is more than a summary", err)
    for glob in "scal?", "*":
        same(_trace(box, f"pid$target:a.out:{glob}:entry {{}}")[1], [])
