"""The scripts in examples/runtimes, on the real runtimes, and what each runtime needs."""

import shutil

from harness import Box, found, need, rows, same, searches, timeout
from harness.postgresql import start_postgres

PHP_CALLS = "php$target:::function-entry { @[copyinstr(arg0)] = count(); }"


def fetch_examples(box: Box) -> None:
    shutil.copytree(box.root / "examples/runtimes", box.dir, dirs_exist_ok=True)


def example(box: Box, script: str, command: str, *operands: str) -> tuple[str, str]:
    """The trace, and the tracer's notices."""
    fetch_examples(box)
    _, err = box.trace("-o", "trace", "-s", script, "-c", command, *operands)
    return box.read("trace"), err


def test_php(box: Box) -> None:
    out, err = example(box, "php.d", "php orders.php")
    found(r"^  total\(\) at line 8\n(    price\(\).*\n){2}      throws DomainException", out)
    found("^  write of 7 bytes$", out)
    same(err, [])


def test_php_is_switched_on_only_for_its_probes(box: Box) -> None:
    box.write("switch.php", '<?php function f() {} f(); var_dump(getenv("USE_ZEND_DTRACE"));')
    through_a_shell = "sh -c 'exec php switch.php'"
    same(box.trace("-Zqn", PHP_CALLS, "-c", through_a_shell)[0], ['string(1) "1"', "f 1", "main 1"])
    same(box.trace("-qn", "php$target:::request-startup {}", "-c", "php switch.php")[0],
         ["bool(false)"])
    out, err = box.trace("-qn", PHP_CALLS, "-c", "php switch.php", env={"USE_ZEND_DTRACE": "0"})
    same(out, ['string(1) "0"'])
    found("USE_ZEND_DTRACE=1", err)


def test_php_that_runs_without_the_switch(box: Box) -> None:
    php = box.start_ready("php", "-r", 'echo "ready\n"; fgets(STDIN);')
    found("USE_ZEND_DTRACE=1", box.start_armed("-n", PHP_CALLS, "-p", str(php.pid)).interrupt()[1])


def test_python(box: Box) -> None:
    out, err = example(box, "python.d", "python3 anagrams.py", "anagrams.py")
    found(r"^letters +5 calls +\d+ us", out)
    found(r"^group +1 calls +\d+ us", out)
    same(err, [])


def test_ruby(box: Box) -> None:
    out, err = example(box, "ruby.d", "ruby --disable-gems towers.rb", "towers.rb")
    need({"Towers#move 31", "Class#new 1"} <= set(rows(out)), "wrong counts", out)
    same(err, [])


def test_ruby_without_a_tracepoint_is_told_so(box: Box) -> None:
    _, err = box.trace("-qn", "ruby$target:::method-entry { @ = count(); }",
                       "-c", "ruby --disable-gems -e 1.times{}")
    found("no call of a method written in Ruby was seen.*TracePoint", err)


def test_ruby_by_older_names(box: Box) -> None:
    box.write("old.rb", "TracePoint.new(:call, :return) {}.enable\ndef tax; end\n3.times { tax }")
    script = r"""inline int ours = copyinstr(arg1) == "tax" || copyinstr(arg1) == "times";
        ruby$target:::function-* /ours/ { @[probename] = count(); }
        ruby$target:::*[dn]-entry /ours/ { @["any"] = count(); }"""
    out, _ = box.trace("-qn", script, "-c", "ruby --disable-gems old.rb")
    same(out, ["any 4", "function-entry 4", "function-return 4"])
    script = """ruby$target:::function-entry, ruby$target:::method-entry
        /copyinstr(arg1) == "tax"/ { @ = count(); }"""
    out, err = box.trace("-qn", script, "-c", "ruby --disable-gems old.rb")
    same(out, ["3"])
    need("never matched" not in err, "the older name is reported", err)


@timeout(180)
def test_java(box: Box) -> None:
    fetch_examples(box)
    box.run("javac", "Collatz.java")
    out, err = example(box, "java.d", "java -XX:+DTraceMethodProbes Collatz", "Collatz")
    found(r"^collected garbage for \d+ us", out)
    need(rows(out)[-2:] == ["main 1", "next 8"] and not err, "wrong counts", out + err)
    found("-XX:.DTraceMethodProbes", example(box, "java.d", "java Collatz", "Collatz")[1])


@searches
@timeout(180)
def test_postgresql(box: Box) -> None:
    fetch_examples(box)
    backend = start_postgres(box, "--single", "postgres")
    backend.expect("stand-alone")
    tracer = box.start_armed("-s", "postgresql.d")
    backend.finish(stdin="select 6 * 7\nselect 1 / 0\n")
    out, _ = tracer.interrupt()
    found(rf"^ *{backend.pid} +\d+ us  select 6 \* 7$", out)
    found(r"transaction-abort +1$", out)


def test_libstdcxx(box: Box) -> None:
    fetch_examples(box)
    box.run("g++", "-o", "numbers", "numbers.cc")
    out, _ = example(box, "exceptions.d", "./numbers 1 two 3 four 99999999999")
    stack = r" *\n[^\n]*__cxa_throw.*\n.*\n.*__stoa.*\n.*stoi.*\n +"
    found(rf"typeinfo for std::out_of_range{stack}1\n.*for std::invalid_argument{stack}2$", out)


def test_tcl(box: Box) -> None:
    out, _ = example(box, "tcl.d", f"{box.targets}/tcl/bin/tclsh8.6 words.tcl")
    same(out, ["report trace probe", "vowels trace", "= 2", "vowels probe", "= 2", "="])


def test_objective_c(box: Box) -> None:
    fetch_examples(box)
    box.run("gcc", "-o", "counter", "counter.m", "-lobjc")
    steps = [row for count in (1, 2, 3) for row in ("[Counter -add: 1]", f"= {count}")]
    same(example(box, "objc.d", "./counter")[0], ["[Counter -add:times: 1]", *steps, "= 3"])


def test_function_that_php_has_renamed(box: Box) -> None:
    _, err = box.trace("-n", "pid$target:php:gc_collect_cycles:return", "-c", "php -v", status=1)
    found("did you mean zend_gc_collect_cycles", err)
