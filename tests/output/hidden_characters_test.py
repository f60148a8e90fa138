"""Bidirectional and other invisible characters in a target's names reach no terminal or file."""

import json
from xml.etree import ElementTree

from harness import Box, Terminal, need

HIDDEN = "\u202e\U000e0041\uffff\x9b"
ESCAPED = "".join(f"\\{byte:03o}" for byte in HIDDEN.encode())
ODD = "pid$target:a.out:odd*:entry"
STACKS = ODD + " { @[execname, ustack()] = count(); }"


def need_no_hidden(text: str) -> None:
    need(not set(text) & set(HIDDEN), "a hidden character came through", ascii(text))


def written(box: Box, kind: str, script: str) -> str:
    box.trace("-x", f"oformat={kind}", "-o", kind, "-qn", script, "-c", "odd_names")
    need_no_hidden(box.read(kind))
    return box.read(kind)


def test_a_terminal_shows_them_escaped(box: Box) -> None:
    actions = """{ printf("%s %20s", execname, probefunc); trace(probefunc); ustack();
        usym(uregs[R_PC]); print(execname); @[execname, ufunc(uregs[R_PC])] = count(); }"""
    for argv in (("-n", ODD + actions), ("-Fn", ODD), ("-ln", ODD),
                 ("-qn", ODD + " { trace(*(int *)0); }")):
        terminal = Terminal(box, box.tracer, *box.flags, *argv, "-c", "odd_names")
        terminal.finish()
        need_no_hidden(terminal.raw.decode())
        need("odd" + ESCAPED in terminal.raw.decode(), "the name is missing", terminal.raw)


def test_json_keeps_them_as_escapes(box: Box) -> None:
    rows = [json.loads(line) for line in written(box, "json", STACKS).splitlines()]
    need({row["keys"][0] for row in rows} == {"n" + HIDDEN}, "wrong name", rows)
    events = json.loads(written(box, "perfetto", ODD))["traceEvents"]
    need("odd" + HIDDEN in [event["name"] for event in events], "wrong name", events)


def test_a_flame_graph_is_well_formed(box: Box) -> None:
    text = "".join(ElementTree.fromstring(written(box, "flamegraph", STACKS)).itertext())
    need("odd" + ESCAPED in text and "n" + ESCAPED in text, "a name is missing", text)


def test_graphviz_draws_them(box: Box) -> None:
    written(box, "dot", ODD)
    text = "".join(ElementTree.fromstring(box.run("dot", "-Tsvg", "dot")[0]).itertext())
    need("odd" + ESCAPED in text and 1024 * "abcdefghijklmnopqré" in text, "a name is lost", text)
