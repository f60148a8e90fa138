"""The README's commands work, and the manual keeps up with the program."""

import re

from harness import Box, found, need, rows


def _without_cpu(text: str) -> list[str]:
    return sorted(re.sub(r"^ +\d+", "", line).rstrip() for line in text.splitlines() if line)


def test_call_graph_is_the_one_shown(box: Box) -> None:
    (box.dir / "build").symlink_to(box.root / "build")
    shown = found(r"(?s)```console\n\$ (.*?)\n(.*?)```", (box.root / "README.md").read_text())
    out, _ = box.run("sh", "-c", shown[1])
    need(set(_without_cpu(shown[2])) <= set(_without_cpu(out)), "the README differs from", out)


def test_one_line_commands(box: Box) -> None:
    (box.dir / "build").symlink_to(box.root / "build")
    commands = re.findall(r"^build/udtrace .*", (box.root / "README.md").read_text(), re.M)
    signs = ["-> strchrnul", r"<- factorial = 6", "encodings", "`malloc", "int3|brk|jmp", "primes"]
    need(len(commands) == len(signs), "each command needs a sign that it worked", commands)
    for command, sign in zip(commands, signs):
        found(sign, "".join(box.run("sh", "-c", command)))
    found("count_disagreements", box.read("flame.svg"))


def test_manual_has_every_flag(box: Box) -> None:
    manual = (box.root / "docs/command.md").read_text()
    for flag in (row.split()[0] for row in rows(box.trace("--help")[0]) if row.startswith("-")):
        found(f"`{flag}[ `]", manual)
