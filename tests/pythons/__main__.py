"""The tests of Python's stacks, on those in BUILD/pythons. It takes the flags of tests/run."""

import shutil
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import Box, found
from harness.cases import Case, all_cases
from harness.runner import main, parse_arguments


def with_python(prefix: Path, case: Case, box: Box) -> None:
    box.environment["PATH"] = f"{prefix}/bin:{box.environment['PATH']}"
    found(f"^Python {prefix.name}", box.run("python3", "-V")[0])
    case.run(box)


def run(folder: Path) -> int:
    """A scratch user may be unable to read the build, so each Python is copied."""
    folder.chmod(0o755)
    cases = []
    for original in sorted((parse_arguments().build / "pythons").glob("3.*")):
        prefix = folder / original.name
        shutil.copytree(original, prefix, symlinks=True,
                        ignore=shutil.ignore_patterns("share", "include", "site-packages", "*.a"))
        cases += [replace(case, name=f"{prefix.name}/{case.name}",
                          run=partial(with_python, prefix, case))
                  for case in all_cases() if case.name.startswith("scripts/stacks.python")]
    return main(cases)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="udtrace-pythons-", dir="/tmp") as name:
        sys.exit(run(Path(name)))
