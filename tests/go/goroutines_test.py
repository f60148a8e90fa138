"""self-> variables belong to the goroutine."""

from harness import Box, only_on, same

PAIRING = """pid$target::main.handle:entry { self->id = arg0; self->name = lltostr(arg0);
        self->keyed[arg0] = 1; }
    syscall::getppid:entry /self->id/ { @calls = sum(self->id); }
    pid$target::main.handle:return /self->id/ {
        @paired = sum(self->name == lltostr(arg1 % 100) && self->keyed[arg1 % 100]); }"""


def test_calls_that_sleep_are_paired(box: Box) -> None:
    for engine in ("trap", "jump"):
        out, _ = box.trace("-x", f"engine={engine}", "-qn", PAIRING, "-c", "gophers-stripped serve")
        same(out, ["820", "40"])


@only_on("x86_64")
def test_c_code_works_for_its_goroutine(box: Box) -> None:
    for program in ("gophers_with_c", "gophers_with_c-stripped"):
        same(box.trace("-qn", PAIRING, "-c", program)[0], ["210", "20"])


def test_new_goroutine_starts_with_none(box: Box) -> None:
    script = """pid$target::main.begin:entry { self->begun = 1; }
        pid$target::main.check:entry { @[self->begun] = count(); }"""
    same(box.trace("-qn", script, "-c", "gophers reuse")[0], ["0 50", "1 50"])


def test_sleeping_thread_keeps_its_goroutine(box: Box) -> None:
    script = r"""pid$target::main.begin:entry { self->mark = 7; }
        syscall::read:blocked /arg0 == 0/ { printf("mark %d\n", self->mark); }"""
    tracer = box.start_trace("-qn", script, "-c", "gophers block")
    same(tracer.expect("mark"), ["mark 7"])
    tracer.finish(stdin="\n")


def test_variables_last_through_an_exec(box: Box) -> None:
    script = r"""pid$target::main.begin:entry { self->mark = 7; }
        proc:::exec-success { printf("%s %d\n", execname, self->mark); }"""
    same(box.trace("-qn", script, "-c", "gophers exec")[0], ["true 7"])
