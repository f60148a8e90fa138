"""Call graphs and --under go by the names of a script's functions."""

import json
import re

from harness import Box, found, need, rows, same

PYTHON = """import os
def one(): os.getppid()
def main(again):
    if again: main(False)
    else: one()
def launch(): main(True)
one(); launch(); one()
"""
PHP = """<?php class Shop { static function one() { chdir("."); } }
function launch() { try { fail(); } catch (Exception) { Shop::one(); } }
function fail() { throw new Exception; }
Shop::one(); launch(); Shop::one();
"""
CALLS = "{0}$target:::function-entry, {0}$target:::function-return"


def graph(box: Box, runtime: str, *flags: str) -> str:
    command = {"python": f"python3 -S {box.write('shop.py', PYTHON)}",
               "php": f"php {box.write('shop.php', PHP)}"}[runtime]
    out, err = box.trace(*flags, "-c", command)
    need(not err, "unexpected text on stderr", err)
    return out


def arrows(out: str) -> str:
    return " ".join(re.findall(r"(?:->|<-|=>|<=) \S+", out))


def test_python_flow(box: Box) -> None:
    calls = "-qFn", CALLS.format("python")
    same(arrows(graph(box, "python", "--under", "main", *calls)),
         ["-> main -> main -> one <- one <- main <- main"])
    same(arrows(graph(box, "python", "--under", "launch", "--depth", "2", *calls)),
         ["-> launch -> main <- main <- launch"])


def test_python_function_confines_other_probes(box: Box) -> None:
    script = "syscall::getppid:entry { @ = count(); }"
    same(graph(box, "python", "--under", "launch", "-qn", script), ["1"])


def test_python_in_perfetto_and_graphviz(box: Box) -> None:
    calls = "--under", "launch", "-qn", CALLS.format("python")
    events = json.loads(graph(box, "python", "-x", "oformat=perfetto", *calls))["traceEvents"]
    same(" ".join(event["name"] for event in events if event["ph"] == "X"),
         ["one main main launch"])
    dot = graph(box, "python", "-x", "oformat=dot", *calls)
    same("\n".join(row for row in rows(dot) if "->" in row),
         [f'"shop.py`{caller}" -> "shop.py`{callee}" [label="1"];'
          for caller, callee in (("launch", "main"), ("main", "main"), ("main", "one"))])


def test_php_flow_through_an_exception(box: Box) -> None:
    same(arrows(graph(box, "php", "--under", "launch", "-qFn", CALLS.format("php"))),
         ["-> launch -> fail <- fail -> Shop::one <- Shop::one <- launch"])


def test_php_is_switched_on_for_under(box: Box) -> None:
    for name, count in ("launch", "1"), ("one", "3"), ("Shop::*", "3"):
        same(graph(box, "php", "--under", name, "-qn", "syscall::chdir:entry { @ = count(); }"),
             [count])


def test_php_is_left_alone_under_a_native_function(box: Box) -> None:
    out, _ = box.trace("--under", "write", "-qn", "syscall::write:entry { @ = count(); }",
                       "-c", "php -r 'var_export(getenv(\"USE_ZEND_DTRACE\"));'")
    found(r"\Afalse\s+1\s+\Z", out)
