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


def test_arguments_on_the_stack_do_not_deepen_a_call(box: Box) -> None:
    out, _ = box.trace("--under", "main", "--depth", "2", "-c", "chain")
    need(_arrows(out)[-4:] == ["<- launch", "-> eight", "<- eight", "<- main"], "wrong flow", out)


def test_main_is_found_without_a_symbol(box: Box) -> None:
    out, _ = box.trace("--under", "main", "--depth", "2", "-c", "chain-stripped")
    calls = [f"{arrow} {name}" for name in ("malloc", "free", "fprintf") for arrow in ("->", "<-")]
    need(_arrows(out) == calls * 3, "wrong flow", out)


def test_graph_without_a_root_begins_at_main(box: Box) -> None:
    out, _ = box.trace("--depth", "2", "-c", "chain")
    need(_arrows(out)[:2] == ["-> main", "-> launch"], "wrong flow", out)


def test_lazy_binding_is_left_out_of_graphs_only(box: Box) -> None:
    for option in "flowindent", "flowtime":
        out, err = box.trace("--under", "main", "-x", option, "-c", "imports")
        need("-> strcmp" in out and not re.search("_dl_runtime|_dl_fixup|_ifunc", out + err),
             "wrong flow", out + err)
    found("-> _dl_fixup", box.trace("--under", "_dl_runtime_resolve*", "-c", "chain")[0])
    script = "pid$target:::entry /probefunc == \"_dl_fixup\"/ { @ = count(); }"
    found("[1-9]", box.trace("--under", "one", "-qn", script, "-c", "chain")[0])


def test_stripped_libraries_share_one_notice(box: Box) -> None:
    _, err = box.trace("--under", "opendir", "-c", "ls")
    found("stripped libraries .*libpcre2.*, libselinux", err)
    need(err.count("libselinux") == 1, "expected one notice", err)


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
