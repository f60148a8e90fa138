"""--slower keeps the slow calls and their callers, in each format."""

import json
import re

from harness import Box, found, need, rows

ENTRIES = "pid$target:a.out:request:entry, pid$target:a.out:qu*:entry"
RETURNS = ENTRIES.replace("entry", "return")
CALLS = f"{ENTRIES}, {RETURNS}"


def slow(box: Box, script: str, *flags: str, command: str = "requests 40") -> str:
    return box.trace("--slower", "0.39s", *flags, "-n", script, "-c", command)[0]


def arrows(text: str) -> str:
    return ", ".join(re.findall(r"(?:->|<-|=>|<=) \S+", text))


def test_the_graph_has_arguments_and_times(box: Box) -> None:
    out = slow(box, CALLS, "-F", "-xflowargs")
    need(arrows(out) == "-> request(number=27), -> query(number=27), <- query, <- request",
         "wrong graph", out)
    found(r"^ +TID +ELAPSED", out)
    found(r"^ *[1-9]\d* +\d+\.\d+ (ms|s) +<- query", out)


def test_with_no_program_it_draws_all_layers(box: Box) -> None:
    out, _ = box.trace("--slower", "390ms", "--under", "query", "-c", "requests 28")
    found("^-> query, -> usleep, .*<- usleep, <- query$", arrows(out))


def test_records_go_with_their_call_and_effects_stay(box: Box) -> None:
    script = r"""pid$target::request:entry { printf("request %d\n", arg0); @calls = count(); }
        pid$target::quick:0 { printf("quick\n"); }
        pid$target::request:entry /arg0 == 2/ { printa("so far %@d\n", @calls); }
        pid$target::request:return { printf("done\n"); }
        pid$target::request:return { printf("again\n"); }
        END { printa("%@d in all\n", @calls); }"""
    out = slow(box, script, "-q")
    need(rows(out) == ["so far 3", "request 27", *["quick"] * 3, "done", "again", "40 in all"],
         "wrong records", out)


def test_a_call_that_throws_has_no_return(box: Box) -> None:
    out = slow(box, CALLS, "-F", command="requests 40 throws")
    need(arrows(out) == "-> request, -> query, <- request", "wrong graph", out)


def test_a_call_that_hangs_is_shown_at_the_end(box: Box) -> None:
    tracer = box.start_trace("--slower", "390ms", "-Fn", CALLS.replace("qu*", "query"), "-c",
                             "requests 40 hangs")
    tracer.expect("ready")
    out, _ = tracer.interrupt()
    need(arrows(out) == "-> request, -> query", "wrong graph", out)


def test_other_formats(box: Box) -> None:
    events = json.loads(slow(box, CALLS, "-xoformat=perfetto"))["traceEvents"]
    need([event["name"] for event in events] == ["query", "request"], "wrong events", events)
    dot = slow(box, CALLS, "-xoformat=dot")
    need("quick" not in dot and '`request" -> "requests`query" [label="1"]' in dot, "dot", dot)
    records = [json.loads(line) for line in slow(box, CALLS, "-xoformat=json").splitlines()]
    need([record.get("elapsed", 0) > 390e6 for record in records] == [False, False, True, True],
         "wrong records", records)


def test_what_is_left_out_is_said(box: Box) -> None:
    found("no call .* took as long",
          box.trace("--slower", "1h", "-Fn", CALLS, "-c", "requests 10")[1])
    script = "pid$target::main:entry, pid$target::main:return, pid$target::request:0"
    found(r"\d+ records of slow calls were dropped",
          box.trace("--slower", "390ms", "-b", "1k", "-n", script, "-c", "requests 28")[1])


def test_misuse_is_explained(box: Box) -> None:
    for time in "200", "-1s", "0ms", "nans", "fast":
        found("200ms", box.trace("--slower", time, "-n", CALLS, status=1)[1])
    found("probe both", box.trace("--slower", "1s", "-n", ENTRIES, "-c", "requests 1", status=1)[1])
