"""The strings, containers and enums of C++, Rust and Go are shown as what they hold."""

import json
import platform
import re

from harness import Box, found, need, rows, same

CXX = ("containers", "containers-clang")


def calls(box: Box, program: str, *functions: str) -> str:
    """The entries and the results that flowargs shows."""
    probes = ", ".join(f'pid$target:a.out:"{function}":{name}'
                       for function in functions for name in ("entry", "return"))
    out, _ = box.trace("-qF", "-x", "flowargs", "-n", probes, "-c", program)
    return "\n".join(row.split("-> " if "-> " in row else "<- ", 1)[1]
                     for row in rows(out) if "-> " in row or " = " in row)


def test_cxx_in_a_call_graph(box: Box) -> None:
    for program in CXX:
        same(calls(box, program, "texts", "lists", "pointers", "options", "damaged"), [
            'texts(brief="pear", lengthy="longer than any string that is kept in place", '
            r'part="view", copy="a\0\"b", wide="café")',
            "lists(all=[4, 5, 6], nested=[[0.5], []], bits=[true, false, true], none=[], "
            f"many=[{'9, ' * 15}... 985 more])",
            'pointers(one=42, shared="fig", null=nullptr, '
            f"ring={'{value=1, next=' * 5}...{'}' * 5})",
            'options(count=7, text="plum", nothing=nullopt)',
            "options = 8",
            "damaged(wild=<unreadable at 0x10>, backwards=<invalid>)",
        ])


def test_cxx_as_strings(box: Box) -> None:
    script = r"""pid$target::texts:entry /args.brief == "pear" && args.part != args.copy/ {
            printf("%s %.6s %s %d\n", args.brief, args.lengthy, args.wide, strlen(args.part));
            self->kept = args.part; @[args.brief, args.part] = count(); }
        pid$target::lists:entry { printf("%s %s\n", self->kept, args.all); }
        pid$target::pointers:entry { printf("%s %s\n", args.shared, stringof(*args.one)); }
        pid$target::other_library:entry { printf("%s %s\n", args.forms[0], args.forms[1]); }"""
    for program in CXX:
        same(box.trace("-qn", script, "-c", program)[0],
             ["pear longer café 4", "view [4, 5, 6]", "fig 42", "plum longer", "pear view 1"])


def test_print_shows_members_as_their_contents(box: Box) -> None:
    script = "pid$target::order:entry { print(args.order); }"
    out, _ = box.trace("-qn", script, "-c", "containers")
    found(r'\.id = \(int\)7,\s+\.name = \(std::string\)"pear",\s+'
          r'\.tags = \(.*\)\["ripe", "green"\],\s+\.note = \(char \*\)0x\w+ "soon",\s+}', out)
    out, _ = box.trace("-x", "oformat=json", "-qn", script, "-c", "containers")
    need(json.dumps('name="pear", tags=["ripe", "green"]')[1:-1] in out, "not in the JSON", out)


def test_length_is_bounded(box: Box) -> None:
    script = r"""pid$target::lists:entry { printf("%s\n", args.many); print(args.many); }"""
    out, err = box.trace("-qn", script, "-c", "containers")
    need(len(rows(out)[0]) < 256 and not err, "it is cut", out + err)
    found(r"9, \.\.\. 9\d\d more\]\n(.*\n)*.*\[(9, ){100}\.\.\. 900 more\]", out)


def test_unreadable_text_is_a_fault(box: Box) -> None:
    script = r'pid$target::damaged:entry { printf("%s\n", args.wild); }'
    found(r"invalid address \(0x10\)", box.trace("-qn", script, "-c", "containers")[1])


def test_cast_pointer_stays_in_the_tracer(box: Box) -> None:
    script = r'pid$target::order:entry { printf("%s\n", ((struct Order *)arg0)->name); }'
    same(box.trace("-x", "engine=jump", "-qn", script, "-c", "containers")[0], ["pear"])


def test_rust_in_a_call_graph(box: Box) -> None:
    """On aarch64, nothing tells at the exit where a large result has gone."""
    shown = rows(calls(box, "crates", "crates::*").replace("crates::", ""))
    greeting = "<optimised out>" if platform.machine() == "aarch64" else '"hello bob"'
    same("\n".join(row for row in shown if not re.match(r"main|order|\S*closure|\w+::", row)), [
        'texts(name="café", part="view", path="/tmp", boxed="box", shared="rc")',
        r'lists(all=[4, 5, 6], some=[0.5, 1.5], words=["a", "b\n"], none=[], '
        f"long=[{', '.join(map(str, range(16)))}, ... 984 more])",
        """options(byte=Some(7), text=Some("fig"), nothing=None, letter=Some('x'))""",
        "message(message=Quit)",
        "message(message=Move{x=1, y=-2})",
        'message(message=Write("hi"))',
        "message(message=Colour(1, 2, 3))",
        'pointers(list={value=1, next=Some({value=2, next=None})}, shared="rc", atomic=(3, true))',
        'owned(name="café", count=Some(4), all=[1, 2], near=Some(9), last=1)',
        "owned = Some(5)",
        'greet(name=Some("bob"), ratio=Some(0.5), done=Ok(()))',
        f"greet = {greeting}",
    ])


def test_optimised_rust_gives_the_true_value_or_none(box: Box) -> None:
    lost = "<optimised out>"
    found(rf'texts\(name=("café"|{lost}), part=("view"|{lost}), path=("/tmp"|{lost}), '
          rf'boxed=("box"|{lost}), shared=("rc"|{lost})\)',
          calls(box, "crates-optimised", "crates::texts"))


def test_go(box: Box) -> None:
    same(calls(box, "gophers values", "main.split"), [
        'main.split(text="plum", numbers=[4, 5, 6], data="bytes")',
        'main.split = "plu", 8, {tab=0x0, data=0x0}',
    ])
    script = r"""pid$target::main.spread:entry { printf("%s\n", args.whole.tags); }
        pid$target::main.split:entry { printf("%s\n", args.data); @[args.text] = count(); }
        pid$target::main.split:return { trace(args.head); }"""
    same(box.trace("-qn", script, "-c", "gophers values")[0],
         ['["ripe", "café"]', "bytes", "plu", "plum 1"])
