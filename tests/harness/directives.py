"""The `key: value` lines in the comment that opens a case or a program."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

from .checks import need

PROGRAM_KEYS = {
    "what", "build", "lib", "variant", "then", "arch", "flags", "trace", "expect", "attached",
}
CASE_KEYS = {
    "target", "flags", "env", "quiet", "expect", "order", "exact", "match", "stderr", "absent",
    "status", "timeout", "arch", "searches",
}


class Directives:
    def __init__(self, lines: list[str], keys: set[str]) -> None:
        matches = (re.fullmatch(r"([a-z]+):(?: +(.*))?", line) for line in lines)
        self.pairs = [(match[1], match[2] or "") for match in matches if match]
        self.keys = keys

    def check_keys(self) -> None:
        for key, _ in self.pairs:
            need(key in self.keys, f"unknown directive '{key}:'")

    def all(self, key: str) -> list[str]:
        return [value for name, value in self.pairs if name == key]

    def one(self, key: str, default: str = "") -> str:
        return next(iter(self.all(key)), default)

    def words(self, key: str) -> list[str]:
        return shlex.split(" ".join(self.all(key)))

    def suit(self, arch: str) -> bool:
        return self.one("arch", arch) == arch


def read_program_directives(path: Path) -> Directives:
    """From the `//` lines at the top, or right after an opening block comment."""
    text = re.sub(r"\A/\*.*?\*/\s*", "", path.read_text(), flags=re.DOTALL)
    lines = takewhile(lambda line: line.startswith("//"), text.splitlines())
    directives = Directives([line[2:].strip() for line in lines], PROGRAM_KEYS)
    directives.check_keys()
    return directives


def read_case_directives(path: Path) -> Directives:
    """From the first block comment."""
    comment = path.read_text(errors="replace").partition("/*")[2].partition("*/")[0]
    return Directives([line.lstrip(" \t*").rstrip() for line in comment.splitlines()], CASE_KEYS)
