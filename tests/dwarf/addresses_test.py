"""&module`symbol, with debug information and without."""

from harness import Box, found, only_on, same


def test_variables_and_functions(box: Box) -> None:
    script = r"""pid$target:a.out:main:entry {
        printf("%d %d %d\n", *(short *)copyin((uintptr_t)&a.out`grid + 10, 2),
            (uintptr_t)&a.out`main == uregs[R_PC], *(char ***)&libc`environ == (char **)arg2);
        ufunc((uintptr_t)&libc`getpid); }"""
    for form in "orders", "orders-plain":
        box.trace("-o", "trace", "-qn", script, "-c", form)
        found(r"^6 1 1\n\s*libc.so.6`\w*getpid", box.read("trace"))


@only_on("x86_64")
def test_thread_local_variable(box: Box) -> None:
    script = 'operands$target:::tls { printf("%d\\n", *(int *)&a.out`mine); }'
    same(box.trace("-qn", script, "-c", "operands")[0], ["9"] * 2)


def test_refusals(box: Box) -> None:
    for name, cause in (("&a.out`nothing", "has no symbol of that name"),
                        ("&libc`strlen", "IFUNC"), ("a.out`grid", "has no debug information")):
        script = f"pid$target:a.out:main:entry {{ trace({name}); }}"
        found(cause, box.trace("-qn", script, "-c", "orders-plain", status=1)[1])
