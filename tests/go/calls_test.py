"""Arguments and results by Go's calling convention."""

from harness import Box, found, only_on, rows, same

FORMS = ("gophers", "gophers-stripped", "gophers-unoptimised")


def test_words_in_registers_and_on_the_stack(box: Box) -> None:
    script = r"""pid$target::main.many:entry {
            printf("%d %d %d %d %d %d\n", arg0, arg1, arg3, arg5, arg8, arg9); }
        pid$target::main.many:return { printf("%d\n", arg1); }
        pid$target::main.split:entry { printf("%s\n", copyinstr(arg0, arg1)); }
        pid$target::main.split:return {
            printf("%s %d %d\n", copyinstr(arg1, arg2), arg3, arg4); }"""
    for form in FORMS:
        out, _ = box.trace("-qn", script, "-c", f"{form} values")
        same(out, ["1 2 4 6 9 10", "66", "plum", "plu 8 0"])


@only_on("x86_64")
def test_jumps_read_the_same_words(box: Box) -> None:
    script = """pid$target::main.many:entry { @a = sum(arg0); @b = sum(arg1 + arg8 + arg9); }
        pid$target::main.many:return { @c = sum(arg1); }"""
    flags = ("-x", "engine=jump", "-x", "stats", "-qn", script)
    out, err = box.trace(*flags, "-c", "gophers-stripped loop")
    same(out, ["1999000", "42000", "2129000"])
    found(r"traps: 0 sites", err)


def test_typed_arguments_and_results(box: Box) -> None:
    script = r"""pid$target::main.spread:entry { printf("%d %d %g %d %g %d\n", args.small,
            args.pair[1], args.ratio, args.whole.id, args.whole.weight, args.last); }
        pid$target::main.spread:return { printf("%d %g\n", args[1][1], args[2]); }
        pid$target::main.many:entry { printf("%d\n", args.k); }
        pid$target::main.split:return { printf("%d %d\n", args.count, args.err.tab == NULL); }"""
    for form in ("gophers", "gophers-unoptimised"):
        out, _ = box.trace("-qn", script, "-c", f"{form} values")
        same(out, ["11", "-1 3 0.5 7 2.5 9", "16 1.25", "8 1"])


def test_parameters_that_the_debug_information_omits(box: Box) -> None:
    script = r"""pid$target::main.blanks:entry { printf("%d %d\n", args.flag, args.kept); }
        pid$target::main.blanks:return { printf("%d\n", args[1]); }"""
    same(box.trace("-qn", script, "-c", "gophers values")[0], ["1 6", "6"])


def test_assembly_takes_its_arguments_on_the_stack(box: Box) -> None:
    """The word of the call is the signal, which the system call is then given."""
    script = """pid$target::runtime.rt_sigaction.abi0:entry { self->signal = arg0; }
        syscall::rt_sigaction:entry /self->signal/ { @[self->signal == arg0] = count(); }"""
    for form in ("gophers", "gophers-stripped"):
        [row] = rows(box.trace("-qn", script, "-c", f"{form} values")[0])
        found(r"^1 \d\d+$", row)


def test_method_keeps_its_name_in_a_call_graph(box: Box) -> None:
    flags = ("-F", "-x", "flowargs", "-n", "pid$target::main.*rename:entry")
    found(r"-> main\.\(\*order\)\.rename\(o=0x", box.trace(*flags, "-c", "gophers values")[0])


@only_on("x86_64")
def test_c_function_in_a_go_program(box: Box) -> None:
    script = """pid$target:a.out:work:entry { @a = sum(arg0); @b = sum(arg1); }
        pid$target:a.out:work:return { @c = sum((int)arg1); }"""
    same(box.trace("-qn", script, "-c", "gophers_with_c")[0], ["210", "2000", "2210"])
