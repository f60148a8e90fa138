"""The formats for other tools, read back as those tools would."""

import json
import xml.etree.ElementTree as xml
from collections import Counter
from typing import Any

from harness import Box, found, need, rows, same

CALLS = "pid$target:a.out:launch:entry, pid$target:a.out:t*:entry, pid$target:a.out:one:entry"
FLOW = f"{CALLS}, {CALLS.replace('entry', 'return')}"
SVG = "{http://www.w3.org/2000/svg}"


def formatted(box: Box, name: str, script: str, command: str = "chain") -> str:
    box.trace("-x", f"oformat={name}", "-o", "formatted", "-n", script, "-c", command)
    return box.read("formatted")


def json_lines(box: Box, script: str) -> list[Any]:
    return [json.loads(line) for line in formatted(box, "json", script).splitlines()]


def test_json_records(box: Box) -> None:
    script = r"""pid$target:a.out:one:entry /arg1 == 3/ {
        trace(-1); trace("\"\\\n\001\377é"); printf("%s=%x", "n", 255); ustack(1);
        tracemem(copyin(arg0, 4), 4, 2);
    }"""
    (record,) = json_lines(box, script)
    need(record["probe"]["function"] == "one" and record["pid"] == record["tid"] > 0, "who", record)
    expected = [
        {"action": "trace", "value": -1},
        {"action": "trace", "value": '"\\\n\x01\ufffdé'},
        {"action": "printf", "text": "n=ff", "values": ["n", 255]},
        {"action": "trace", "value": ["chain`one"]},
        {"action": "tracemem", "value": {"bytes": "616c"}},
    ]
    need(record["data"] == expected, "wrong data", record)


def test_json_aggregations(box: Box) -> None:
    script = """pid$target:a.out:one:entry {
        @words[copyinstr(arg0), 1] = count(); @sizes = lquantize(arg1, 10, 20, 5);
    }"""
    beta, alpha, sizes = json_lines(box, script)
    need(alpha == {"type": "aggregation", "name": "words", "function": "count",
                   "keys": ["alpha", 1], "value": 2} and beta["value"] == 1, "wrong row", alpha)
    buckets = [{"max": 9, "count": 1}, {"min": 10, "max": 14, "count": 1}, {"min": 20, "count": 1}]
    need(sizes["buckets"] == buckets and sizes["value"] == 3, "wrong buckets", sizes)


def test_folded_stacks_merge_call_sites(box: Box) -> None:
    script = 'pid$target:a.out:launch:entry { @[ustack(2), "a;b"] = sum(2); @other = count(); }'
    same(formatted(box, "folded", script), ["a:b;chain`main;chain`launch 6"])


def test_a_script_with_nothing_to_draw_is_told_so(box: Box) -> None:
    for name, advice in (("folded", "ustack"), ("flamegraph", "ustack"), ("dot", "entry")):
        found(advice, box.trace("-x", f"oformat={name}", "-qn", "BEGIN { exit(0); }")[1])


def test_flame_graph_boxes(box: Box) -> None:
    script = r"""pid$target:a.out:one:entry { @["<&\001", ustack(2)] = sum(1); }
        pid$target:a.out:one:entry { @["<&\001 z", ustack(2)] = sum(3); }"""
    picture = xml.fromstring(formatted(box, "flamegraph", script))
    boxes = sorted((float(b.attrib["x"][:-1]), -int(b.attrib["y"]), b.findtext(f"{SVG}title"))
                   for b in picture.findall(f"{SVG}svg"))
    expected = [(0, "all (12, 100.00%)"), (0, r"<&\001 (3, 25.00%)"), (0, "chain`two (3, 25.00%)"),
                (0, "chain`one (3, 25.00%)"), (25, r"<&\001 z (9, 75.00%)"),
                (25, "chain`two (9, 75.00%)"), (25, "chain`one (9, 75.00%)")]
    need([(x, title) for x, _, title in boxes] == expected, "wrong boxes", boxes)


def test_perfetto_slices_nest(box: Box) -> None:
    script = FLOW + '{} pid$target:a.out:eight:entry { printf("%d", arg0); }'
    events = json.loads(formatted(box, "perfetto", script))["traceEvents"]
    slices = sorted((e for e in events if e["ph"] == "X"), key=lambda e: float(e["ts"]))
    names = ["launch", "three", "two", "one"] * 3 + ["eight"]
    need([e["name"] for e in slices] == names, "wrong slices", slices)
    ends = [e["ts"] + e["dur"] for e in slices[:4]]
    need(ends == sorted(ends, reverse=True) and ends[0] <= slices[4]["ts"], "not nested", slices)
    need([e["args"] for e in events if e["ph"] == "i"] == [{"text": "1"}], "wrong instants", events)


def test_perfetto_keeps_threads_apart(box: Box) -> None:
    out = formatted(box, "perfetto", "pid$target:a.out:work:entry, pid$target:a.out:work:return",
                    "workers --threads 3 --calls 5")
    calls = Counter(event["tid"] for event in json.loads(out)["traceEvents"])
    need(list(calls.values()) == [5, 5, 5], "wrong calls", calls)


def test_dot_counts_calls(box: Box) -> None:
    box.write("calls.dot", formatted(box, "dot", CALLS))
    layout = rows(box.run("dot", "-Tplain", "calls.dot")[0])
    edges = [(words[1], words[2], words[-5]) for words in map(str.split, layout)
             if words[0] == "edge"]
    names = [f'"chain`{name}"' for name in ("launch", "three", "two", "one")]
    need(edges == [(a, b, "3") for a, b in zip(names, names[1:])], "wrong edges", layout)
