"""At -O0, parameters are what gdb finds in the frame once the prologue has stored them."""

import re

from harness import Box, need, only_on, same

# For each function, the integers and the floating-point numbers among its parameters.
VALUES = {
    "integers": ("a b c d f g h", ""),
    "wide_integer": ("a c e", ""),
    "reals": ("", "a b d.real d.imag e.real e.imag f.real f.imag g h"),
    "vectors": ("a[3] c[0] c[3] d", "b[1] e"),
    "small": ("a.whole c.whole d.low d.high e.words[1] f.whole g",
              "a.real c.real c.next[1] d.real f.real h"),
    "in_memory": ("a.value b.value d.value e f.tag f.value", "c.real"),
}


def gdb_spelling(function: str, value: str) -> str:
    return re.sub(r"(\w)\.(real|imag)", r"$_c\2(\1)", value) if function == "reals" else value


@only_on("x86_64")
def test_every_class(box: Box) -> None:
    script, commands = "", "set debuginfod enabled off\nset disable-randomization off\n"
    for function, (integers, reals) in VALUES.items():
        script += f"pid$target:a.out:{function}:entry {{"
        commands += f"break {function}\ncommands\n"
        for values, conversion, cast in (integers, "ld", "long"), (reals, "g", "double"):
            for value in values.split():
                text = rf'"= {function} {value} %{conversion}\n"'
                script += f"printf({text}, args.{value});"
                commands += f"printf {text}, ({cast}){gdb_spelling(function, value)}\n"
        script += "}"
        commands += "continue\nend\n"
    box.write("commands", commands + "run\n")
    for program in "classes", "classes-clang":
        out, err = box.run("gdb", "-nx", "-batch", "-x", "commands", str(box.targets / program))
        expected = re.findall(r"^= .*", out, re.M)
        need(len(expected) == script.count("printf"), "gdb has failed", out + err)
        same("".join(box.trace("-qn", script, "-c", program)), expected)
