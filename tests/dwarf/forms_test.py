"""The same answers from every compiler, optimisation level and way of packaging DWARF."""

from harness import Box, found, need, only_on, rows, same

COMPILERS = ("", "-gcc-O0", "-clang-O0", "-clang-O2")
PACKAGINGS = ("-dwarf4", "-compressed", "-zstd", "-lto", "-linked", "-dwz", "-split")


def trace(box: Box, script: str, target: str, *flags: str) -> str:
    """The trace alone. Anything on stderr, such as a fault, fails the test."""
    box.write("trace", "")
    _, err = box.trace("-q", "-o", "trace", *flags, "-n", script, "-c", target)
    need(not err, f"{target}: expected nothing on stderr", err)
    return box.read("trace")


def line_of(box: Box, mark: str) -> int:
    source = (box.root / "tests/targets/orders.c").read_text()
    return source[:source.index(f"LINE {mark}")].count("\n") + 1


def test_arguments_types_and_globals(box: Box) -> None:
    script = r"""
        pid$target::ship:entry {
            printf("%.1f %d %s %d %d %d %s %d %d\n", args.weight, args[1]->id,
                stringof(args.order->customer->name), args.order->customer->vip,
                args.order->customer->rating, args.order->items[2], args.order->code,
                args.order->state == PAID, args.discount); }
        pid$target::ship:return {
            printf("%d %d %d %s %d %d\n", args[1], a.out`revenue, a.out`grid[1][2],
                stringof(a.out`motto), sizeof (struct order), sizeof (a.out`customer_t)); }"""
    entry = "2.5 17 acme 1 -3 3 XY7 1 -5"
    for form in COMPILERS + PACKAGINGS:
        same(trace(box, script, f"orders{form}"),
             [entry, "-17 17 6 on time 48 16", entry, "-17 34 6 on time 48 16"])


def test_calling_convention(box: Box) -> None:
    expected = [
        "-> narrow(c=-3, u=65000, yes=true, i=-64000)", "<- narrow = 998",
        "-> many(a=1, b=2, c=3, d=4, e=5, f=6, g=-7, h=8, i=9, j=-10)", "<- many = 21",
        "-> reals(a=0.5, b=1, c=2, d=3, e=4, f=5, g=6, h=7, i=8.25, j=9.5)", "<- reals = 46.25",
        "-> extended(before=1, x=1.25, after=2)", "<- extended = 3.75",
        "-> turn(z={real=1.5, imag=-2.5})", "<- turn = {real=-1.5, imag=2.5}",
        "-> changed(n=1)", "<- changed = 101",
    ]
    names = ("narrow", "many", "reals", "extended", "turn", "changed")
    script = ", ".join(f"pid$target:a.out:{name}:entry, pid$target:a.out:{name}:return"
                       for name in names)
    for form in COMPILERS:
        box.write("trace", "")
        box.trace("-F", "-x", "flowargs", "-o", "trace", "-n", script, "-c", f"passing{form}")
        calls = [row.split(" ", 1)[1] for row in rows(box.read("trace"))[1:]]
        same("\n".join(calls), expected)


def test_structs_by_value(box: Box) -> None:
    script = r"""
        pid$target::small:entry { printf("%d %d %g %g %g %d\n", args.p.b, args.m.tag, args.m.amount,
            args.f.y, args.f.z, args.e.whole); }
        pid$target::small:return { printf("%d %g\n", args[1].tag, args[1].amount); }
        pid$target::big:entry { printf("%d %d %d %d\n", args.before, args.l.words[4], args.p.value,
            args.after); }
        pid$target::crowded:entry { printf("%d %d\n", args.span.end, args.last); }
        pid$target::crowded:return { printf("%g %g\n", args[1].x, args[1].z); }"""
    for form in COMPILERS:
        same(trace(box, script, f"passing{form}"),
             ["-2 3 4.5 6 7 8", "2 30.5", "1 6 8 9", "6 7", "15 7"])


def test_parameter_that_the_optimiser_moved(box: Box) -> None:
    script = r'pid$target:a.out:reshaped*:entry { printf("%d\n", args.n); }'
    for form in COMPILERS:
        same(trace(box, script, f"passing{form}"), ["101", "303"])


def test_lines_and_locals(box: Box) -> None:
    script = rf"""
        line$target:a.out:orders.c:{line_of(box, "item")} {{
            printf("%d %d %d\n", locals.i, locals.item, args.count); }}
        line$target:a.out:orders.c:{line_of(box, "summed")} {{
            printf("%s:%s %d\n", probefunc, probename, args.order->id); }}"""
    for form in ("", "-gcc-O0", "-clang-O0", "-dwarf4", "-dwz"):
        same(trace(box, script, f"orders{form}"),
             ["0 1 3", "1 2 3", "2 3 3", f"orders.c:{line_of(box, 'summed')} 17"])


def test_line_fires_in_each_inlined_copy(box: Box) -> None:
    script = rf'line$target:a.out:orders.c:{line_of(box, "booking")} {{ @ = count(); }}'
    for form in COMPILERS:
        same(trace(box, script, f"orders{form}"), ["4"])


def test_inlined_entries(box: Box) -> None:
    script = r'pid$target::book:entry { printf("%s %d %d\n", probefunc, args.amount, arg0); }'
    for form in ("", "-gcc-O0", "-clang-O0"):
        same(trace(box, script, f"orders{form}", "-x", "inlines"), ["book 15 15", "book 2 2"] * 2)


def test_stack_with_lines_and_inlined_frames(box: Box) -> None:
    booking, priced = line_of(box, "booking"), line_of(box, "priced")
    script = rf"line$target:a.out:orders.c:{booking} /!done/ {{ ustack(2); done = 1; }}"
    for form in ("-gcc-O0", "-clang-O0", "-clang-O2"):
        out = trace(box, "int done; " + script, f"orders{form}", "-x", "ulines")
        found(rf"`book \(inlined\) at orders.c:{booking}\n"
              rf".*`ship\S* at orders.c:{priced}\n.*`main\+0x\w+ at orders.c:\d+$", out)


def test_cxx(box: Box) -> None:
    script = r"""
        pid$target:a.out:"geo::measure":entry {
            printf("%d %d %d %d %d\n", args.square->corners, args.square->side, args.handle.id,
                args.unit, args.unit == Mile); }
        pid$target:a.out:"geo::Square::area":entry {
            printf("%s %d %d\n", probefunc, args.this->side, sizeof (Square)); }
        pid$target:a.out:"geo::Handle::~Handle":entry { printf("%d\n", args.this->id); }
        pid$target:a.out:"geo::twice":return {
            printf("%d %d %d\n", args[1], a.out`geo::Square::made, a.out`closed); }"""
    for form in COMPILERS:
        same(trace(box, script, f"geometry{form}"),
             ["4 4 9 200 1", "geo::Square::area() const 4 16", "9", "450 7 0"])


def test_rust(box: Box) -> None:
    script = r"""
        pid$target:a.out:"parcels::post::price":entry {
            printf("%s %g %d\n", probefunc, args.rate, args.extra); }
        pid$target:a.out:"parcels::post::price":return { printf("%d\n", args[1]); }"""
    for target in ("parcels", "parcels-optimised"):
        same(trace(box, script, target), ["parcels::post::price 0.5 4", "252"])
    script = r"""pid$target::"*::price":entry { printf("%d %s\n", args.parcel->zone,
        copyinstr((uintptr_t)args.label.data_ptr, args.label.length)); }"""
    same(trace(box, script, "parcels"), ["-2 fragile"])


def test_program_that_a_running_process_goes_on_to_exec(box: Box) -> None:
    shell = box.start_ready("sh", "-c", "echo ready; read line; exec orders")
    script = r'pid$target:a.out:ship:entry { printf("%d %d\n", args.order->id, a.out`revenue); }'
    tracer = box.start_armed("-Zn", script, "-p", str(shell.pid))
    shell.finish(stdin="go\n")
    same(tracer.finish()[0], ["17 0", "17 17"])


@only_on("x86_64")
def test_other_conventions_give_the_true_value_or_none(box: Box) -> None:
    script = "pid$target:a.out::entry {}"
    flags = ("-F", "-x", "flowargs", "-n", script, "-c")
    out, _ = box.trace(*flags, "conventions")
    found(r"windows\(a=1, d=2.5, b=3\)", out)
    found(r"old_style\(x=<optimised out>, n=2\)", out)
    found(r"decimal\(d=.*, n=7\)", out)
    found(r"after_wide\(w=.*, d=4.5\)", out)
    out, _ = box.trace(*flags, "conventions-clang-O0")
    found(r"windows\(a=<optimised out>, d=<optimised out>, b=<optimised out>\)", out)
    found(r"old_style\(x=<optimised out>, n=2\)", out)
    found(r"after_wide\(w=.*, d=<optimised out>\)", out)


def test_rust_closure_has_a_hidden_parameter(box: Box) -> None:
    script = 'pid$target:a.out:"parcels::main::*":entry {}'
    out, _ = box.trace("-F", "-x", "flowargs", "-n", script, "-c", "parcels")
    found(r"closure.*\(width=(40|<optimised out>)\)", out)


def test_bases_virtual_and_hidden(box: Box) -> None:
    script = r"""pid$target::visit:entry { printf("%d %d %d %d %d\n", args.both->id,
        args.both->common, (*args.both).depth, args.right->common, args.right->depth); }"""
    for target in ("heirs", "heirs-clang"):
        same(trace(box, script, target), ["3 7 9 7 9", "3 7 9 8 9"])


def test_thread_local_variables(box: Box) -> None:
    """Each thread reports before and after it first uses the library's variables."""
    script = r"""pid$target:a.out:report:entry { printf("%c %d %d %d %d\n", a.out`tag, a.out`own,
        libc`errno, libper_thread_late`late, libper_thread_late`late_zero); }"""
    library = box.targets / "libper_thread_late.so"
    for form in ("", "-clang", "-fixed"):
        target = box.start_ready(f"per_thread{form}", str(library))
        tracer = box.start_armed("-n", script, "-p", str(target.pid))
        target.finish(stdin="\n")
        same(tracer.finish()[0], ["a 10 11 5 0", "b 10 0 15 10", "a 20 21 5 0", "b 20 0 25 20"])


@only_on("x86_64")
def test_thread_local_variable_of_a_function(box: Box) -> None:
    target = box.start_ready("per_thread", str(box.targets / "libper_thread_late.so"))
    tracer = box.start_armed("-n", r'pid$target::report:entry { printf("%d\n", locals.calls); }',
                             "-p", str(target.pid))
    target.finish(stdin="\n")
    same(tracer.finish()[0], ["0", "1", "0", "1"])


def test_static_variable_is_that_of_the_probes_file(box: Box) -> None:
    script = r"""pid$target::first:entry, pid$target::second:entry {
        printf("%d\n", a.out`count); }"""
    same(trace(box, script, "twins-linked"), ["100", "400"])


def test_each_executable_has_its_own_copy_of_a_library_variable(box: Box) -> None:
    """The clause is compiled for a program that uses libc's original of the variable."""
    script = r"""syscall::exit_group:entry /execname == "copier"/ {
        printf("%s\n", stringof(libc`environ[0])); }"""
    same(trace(box, script, "timeout 60 copier", "-x", "follow"), ["FRESH=1"])
