"""-h and -G, from a provider block to a probe that fires."""

from harness import Box, found, need, same

PROVIDER = """typedef struct item item_t;
provider shop {
    probe opened();
    probe order__placed(int id, char *name, item_t *);
};
#pragma D attributes Evolving/Evolving/Common provider shop provider
"""
MAIN = r"""#include <stdio.h>
#include "shop.h"
void order(int id);
int main(void) { SHOP_OPENED(); order(7); printf("%d\n", (int)SHOP_ORDER_PLACED_ENABLED()); }
"""
ORDER = """#include "shop.h"
void order(int id) { if (SHOP_ORDER_PLACED_ENABLED()) SHOP_ORDER_PLACED(id, "tea", 0); }
"""
SCRIPT = r"""shop$target:::opened { printf("opened\n"); }
    shop$target:::order-placed { printf("%d %s\n", arg0, copyinstr(arg1)); }"""


def _write_sources(box: Box) -> None:
    for name, text in ("shop.d", PROVIDER), ("main.c", MAIN), ("order.c", ORDER):
        box.write(name, text)
    box.trace("-h", "-s", "shop.d")


def _check_shop(box: Box) -> None:
    same(box.run("./shop")[0], ["0"])
    same(box.trace("-qo", "log", "-n", SCRIPT, "-c", "./shop")[0], ["1"])
    same(box.read("log"), ["opened", "7 tea"])
    (box.dir / "log").unlink()


def test_header_and_object(box: Box) -> None:
    _write_sources(box)
    box.run("gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-c", "main.c", "order.c")
    box.trace("-G", "-64", "-s", "shop.d", "main.o", "order.o")
    _, warnings = box.run("gcc", "-o", "shop", "main.o", "order.o", "shop.o")
    same(warnings, [])
    _check_shop(box)


def _check_header_with(box: Box, *compilers: str) -> None:
    _write_sources(box)
    for compiler in compilers:
        box.run(*compiler.split(), "-O2", "-o", "shop", "main.c", "order.c")
        _check_shop(box)


def test_header_is_enough_for_gcc(box: Box) -> None:
    _check_header_with(box, "gcc -std=c99", "gcc -flto", "g++")


def test_header_is_enough_for_clang(box: Box) -> None:
    _check_header_with(box, "clang", "clang++ -x c++")


def test_output_is_replaced_and_named_as_in_dtrace(box: Box) -> None:
    box.write("probes", PROVIDER)
    box.write("it's.h", "stale\n" * 999)
    box.trace("-h", "-s", "probes", "-o", "it's.h")
    need("stale" not in box.read("it's.h"), "the old header was kept")
    box.trace("-G", "-s", "probes")
    box.trace("-G", "-s", "probes", "-o", "it's.o")
    found("shop_opened_semaphore", box.run("nm", "d.out", "it's.o")[0])


def test_mistakes(box: Box) -> None:
    many = box.write("many.d", "provider p { probe q(" + ", ".join(["int"] * 13) + "); };")
    for argv, pattern in [
        (["-h"], "need -s FILE.*--help"),
        (["-hs", box.write("none.d", "BEGIN {}")], "no provider block"),
        (["-hs", box.write("probes", PROVIDER)], "needs -o"),
        (["-hs", many], "13 arguments"),
    ]:
        found(pattern, box.trace(*argv, status=1)[1])
    found("C compiler", box.trace("-Gs", "probes", env={"CC": "false"}, status=1)[1])


def test_tcl_that_was_built_with_them(box: Box) -> None:
    box.write("calls.tcl", "proc twice {x} { expr {2 * $x} }; puts [twice [twice 1]]")
    script = 'tcl$target:::proc-return /copyinstr(arg0) == "twice"/ { @ = count(); }'
    out, _ = box.trace("-qn", script, "-c", f"{box.targets}/tcl/bin/tclsh8.6 calls.tcl")
    same(out, ["4", "2"])
