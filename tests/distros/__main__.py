"""The tests that depend most on the compiler and the C library. It takes the flags of tests/run."""

import re
import sys
from functools import partial
from itertools import product

from harness import Box, found, same
from harness.cases import TESTS, Case, all_cases, hazard_cases, script_cases
from harness.runner import main

MUSL_SCRIPT = r"""
pid$target:a.out:work:entry, pid$target::malloc:entry, syscall::getppid:entry
/tid != pid/ { @calls[probefunc] = count(); }
pid$target:a.out:work:return { @sum = sum(arg1); }
pid$target:a.out:on_signal:entry { ustack(); }
END { printa("%s %@d\n", @calls); printa("sum %@d\n", @sum); }
"""


def musl(flags: list[str], engine: str, box: Box) -> None:
    box.run("musl-gcc", "-O2", "-fno-builtin", *flags, str(box.root / "tests/distros/on_musl.c"))
    untraced, _ = box.run("./a.out")
    traced, _ = box.trace("-qo", "trace", "-x", f"engine={engine}", "-x", "exitstatus",
                          "-n", MUSL_SCRIPT, "-c", "./a.out")
    same(traced, [untraced.strip()])
    for line in "work 4000", "malloc 4000", "getppid 4000", "sum 1998000", r" *a\.out`on_signal":
        found(f"^{line}$", box.read("trace"))


def musl_cases() -> list[Case]:
    links = {"dynamic": [], "static": ["-static"]}
    return [Case(f"musl/{link}.{engine}", partial(musl, links[link], engine))
            for link, engine in product(links, ("trap", "auto"))]


def targetless_scripts() -> list[Case]:
    """D itself, which takes constants and formatting from the C library."""
    return [case for case in script_cases()
            if case.name.startswith(("actions/", "aggregations/", "language/", "subroutines/"))
            and not re.search(r"target:|flags:.* -c", (TESTS / f"{case.name}.d").read_text())]


def is_refused(command: str, box: Box) -> None:
    script = "syscall::chdir:entry { jstack(1); scriptstack(); }"
    out, err = box.trace("-qn", script, "-c", command)
    found(r"\A\s+libc\S*`\S+\s+\Z", out)
    found(r"\Audtrace: stacks show only native frames for .*\n\Z", err)


def script_stacks() -> list[Case]:
    """Debian 11's runtimes are all older than those that udtrace knows."""
    commands = {"python": """python3 -c 'import os; os.chdir(".")'""",
                "php": """php -r 'chdir(".");'""",
                "ruby": """ruby -e 'Dir.chdir(".")'""",
                "perl": """perl -e 'chdir(".")'"""}
    if sys.version_info < (3, 11):
        return [Case(f"refused/{name}", partial(is_refused, commands[name])) for name in commands]
    return [case for case in all_cases() if case.name.removeprefix("scripts/stacks.") in commands]


def hazards_in_c() -> list[Case]:
    return [case for case in hazard_cases() if (TESTS / f"{case.name}.c").exists()]


if __name__ == "__main__":
    sys.exit(main([*hazards_in_c(), *targetless_scripts(), *musl_cases(), *script_stacks()]))
