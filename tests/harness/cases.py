"""Finds the four kinds of test and says how each is run."""

import ast
import platform
import re
import runpy
import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .box import Box
from .checks import found, need, rows, same
from .directives import Directives, read_case_directives, read_program_directives
from .marks import Marks, marks_of
from .proc import wait_until
from .stage import CHECKOUT

TESTS = CHECKOUT / "tests"
FOLDERS_WITHOUT_SCRIPT_CASES = {"targets", "fuzz", "bench", "unit"}
TRACE_FILE = "trace.out"


@dataclass(frozen=True)
class Case:
    name: str
    run: Callable[[Box], None]
    marks: Marks = Marks()


def _name_of(path: Path) -> str:
    return str(path.relative_to(TESTS).with_suffix(""))


def _trace_output(box: Box) -> str:
    return box.read(TRACE_FILE) if (box.dir / TRACE_FILE).exists() else ""


def _same_in_any_order(text: str, expected: list[str]) -> None:
    same("\n".join(sorted(rows(text))), sorted(expected))


def _run_unit(name: str, box: Box) -> None:
    box.run(str(box.root / "build/tests" / name))


def _launch(box: Box, *argv: str) -> str:
    return box.trace(*argv, "-x", "exitstatus", "-c", "./target")[0]


def _attach(box: Box, *argv: str) -> str:
    """To a shell that then becomes the hazard, so that no call is missed."""
    target = box.start_ready("sh", "-c", "echo ready; read go; exec ./target")
    tracer = box.start_trace(*argv, "-Zwn", 'BEGIN { system("echo armed >armed"); }',
                             "-p", str(target.pid))
    wait_until(lambda: (box.dir / "armed").exists() or tracer.poll() is not None, "it is armed")
    out, _ = target.finish(stdin="\n")
    tracer.finish()
    return out


def _run_hazard(name: str, directives: Directives, trace: Callable[..., str], box: Box) -> None:
    for program in (box.targets / name).iterdir():
        shutil.copy(program, box.dir)
    untraced, _ = box.run("./target")
    traced = trace(box, "-qo", TRACE_FILE, *directives.words("flags"),
                   "-n", " ".join(directives.all("trace")))
    need(traced == untraced, f"untraced, it prints {untraced!r}; traced:", traced)
    _same_in_any_order(_trace_output(box), rows("\n".join(directives.all("expect"))))


def _check_script_output(directives: Directives, trace: str, errors: str) -> None:
    if expected := directives.all("expect"):
        compare = _same_in_any_order if directives.one("order") == "any" else same
        compare(trace, rows("\n".join(expected)))
    if pieces := directives.all("exact"):
        exact = "".join(map(ast.literal_eval, pieces))
        need(trace == exact, f"expected exactly\n{exact!r}\ngot", repr(trace))
    for pattern in directives.all("match"):
        found(pattern, trace)
    for pattern in directives.all("stderr"):
        found(pattern, errors)
    for pattern in directives.all("absent"):
        need(not re.search(pattern, trace + errors, re.M), f"found /{pattern}/", trace + errors)


def _run_script(name: str, directives: Directives, box: Box) -> None:
    directives.check_keys()
    need(any(map(directives.all, ("expect", "exact", "match", "stderr", "status"))),
         "the case expects nothing")

    def expand(text: str) -> str:
        return re.sub(r"\$(ROOT|TARGETS)\b", lambda match: box.environment[match[1]], text)

    env = dict(expand(word).split("=", 1) for word in directives.words("env"))
    target = expand(directives.one("target"))
    quiet = directives.one("quiet") != "no"
    argv = ["-o", TRACE_FILE, "-s", str(box.root / f"tests/{name}.d")]
    argv += ["-q"] * quiet + ["-c", target] * bool(target)

    status, untraced = int(directives.one("status", "0")), None
    if target and not directives.all("status"):
        process = box.start(*shlex.split(target), env=env)
        untraced = process.finish(status=None)
        status = process.returncode if process.returncode >= 0 else 128 - process.returncode
        argv += ["-x", "exitstatus"]

    out, err = box.trace(*argv, *map(expand, directives.words("flags")), status=status, env=env)
    _check_script_output(directives, _trace_output(box), err)
    if untraced:
        need(out == untraced[0], f"untraced, the target prints {untraced[0]!r}; traced:", out)
    if quiet and not directives.all("stderr") and (untraced or not target):
        need(err == (untraced[1] if untraced else ""), "unexpected text on stderr:", err)


def _unit_cases() -> Iterator[Case]:
    for folder in TESTS / "unit", TESTS / "unit" / platform.machine():
        for name in map(_name_of, folder.glob("*_test.c")):
            yield Case(name, partial(_run_unit, name), Marks(timeout_s=180))


def hazard_cases() -> Iterator[Case]:
    for path in (TESTS / "hazards").iterdir():
        if path.suffix in (".c", ".cc", ".go", ".rs"):
            name, directives = _name_of(path), read_program_directives(path)
            marks = Marks(arch=directives.one("arch"))
            yield Case(name, partial(_run_hazard, name, directives, _launch), marks)
            if directives.one("attached") == "yes":
                yield Case(f"{name}.attached", partial(_run_hazard, name, directives, _attach),
                           marks)


def script_cases() -> Iterator[Case]:
    for path in TESTS.glob("*/*.d"):
        if path.parent.name not in FOLDERS_WITHOUT_SCRIPT_CASES:
            name, directives = _name_of(path), read_case_directives(path)
            marks = Marks(int(directives.one("timeout") or Marks.timeout_s),
                          directives.one("searches") == "yes", directives.one("arch"))
            yield Case(name, partial(_run_script, name, directives), marks)


def _function_cases() -> Iterator[Case]:
    for path in TESTS.glob("*/*_test.py"):
        for name, function in runpy.run_path(str(path)).items():
            if name.startswith("test_"):
                title = f"{_name_of(path).removesuffix('_test')}.{name.removeprefix('test_')}"
                yield Case(title, function, marks_of(function))


def all_cases() -> list[Case]:
    cases = [*_unit_cases(), *hazard_cases(), *script_cases(), *_function_cases()]
    return sorted(cases, key=lambda case: case.name)
