"""--under and --depth."""

import re

from harness import Box, found, need, same


def _arrows(out: str) -> list[str]:
    return re.findall(r"(?:->|<-) \w+", out)


def test_call_graph_beneath_one_function(box: Box) -> None:
    out, _ = box.trace("--under", "three", "--depth", "2", "-c", "chain")
    need(_arrows(out) == ["-> three", "-> two", "<- two", "<- three"] * 3, "wrong flow", out)


def test_graph_crosses_into_libraries(box: Box) -> None:
    out, _ = box.trace("--under", "one", "-c", "chain")
    found(r"^ +\d+  -> one *\n(.*\n)*? +\d+    -> fprintf *\n +\d+      -> \w+", out)
    need("-> two" not in out and "exit" not in out, "calls outside it were shown", out)


def test_tail_call_is_beneath_its_caller(box: Box) -> None:
    out, _ = box.trace("--under", "wrapper", "--depth", "2", "-c", "tails")
    need(_arrows(out) == ["-> wrapper", "-> slow", "<- slow", "<- wrapper"], "wrong flow", out)


def test_own_script_is_narrowed(box: Box) -> None:
    script = 'pid$target:a.out::entry, syscall::write:entry { @[probefunc] = count(); }'
    same(box.trace("--under", "two", "-qn", script, "-c", "chain")[0],
         ["one 3", "two 3", "write 3"])


def test_depth_alone_counts_probed_calls(box: Box) -> None:
    script = "pid$target:a.out:t*:entry, pid$target::launch:entry { @[probefunc] = count(); }"
    same(box.trace("--depth", "2", "-qn", script, "-c", "chain")[0], ["launch 3", "three 3"])


def test_unknown_and_uncalled_functions_are_named(box: Box) -> None:
    found("no function is called lanch.*launch",
          box.trace("--under", "lanch", "-c", "chain", status=1)[1])
    found("qsort was never called", box.trace("--under", "qsort", "-c", "chain")[1])
