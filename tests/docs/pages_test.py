"""The commands that the manual shows are taken from its pages and run."""

import re
import shlex
import shutil
from collections.abc import Iterator

from harness import Box, Terminal, need, rows, timeout

# What differs from run to run or machine to machine: addresses, pids, CPUs, probe IDs and folders.
INCIDENTAL = re.compile(r"0x[0-9a-f]+|(?<=pid)\s?\d+|(?<=^\[1\] )\d+|^\d+ \d+(?= \w+:)|"
                        r"^\d+(?= (?:->|<-|pid))|(?<= at )/\S*/")
MEASURED = re.compile(r"0x[0-9a-f]+|\d+")
PROMPT = "<ready>"


def blocks(box: Box, page: str, language: str) -> list[tuple[str, str]]:
    """The other words after each opening fence, and the text."""
    return re.findall(rf"^```{language}\b(.*?)\n(.*?)^```", (box.root / "docs" / page).read_text(),
                      re.MULTILINE | re.DOTALL)


def is_whole(command: str) -> bool:
    try:
        return bool(shlex.split(command))
    except ValueError:
        return False


def exchanges(session: str) -> Iterator[tuple[str, str]]:
    """Each command, which goes on while a quote is open, with the output shown under it."""
    for part in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, lines = "", part.splitlines(keepends=True)
        while not is_whole(command):
            command += lines.pop(0)
        yield command, "".join(lines)


def check_output(command: str, shown: str, seen: str, varies: bool) -> None:
    """In the page, "..." stands for any lines. Where figures vary, so may their order."""
    ignored = MEASURED if varies else INCIDENTAL
    shown_rows, seen_rows = ([ignored.sub("#", row) for row in rows(x)] for x in (shown, seen))
    pattern = "".join(r"(.*\n)*" if row == "..." else re.escape(row) + "\n" for row in shown_rows)
    agrees = (set(shown_rows) - {"..."} <= set(seen_rows) if varies else
              re.fullmatch(pattern, "".join(f"{row}\n" for row in seen_rows)))
    need(agrees, f"{command}is shown to print:\n{shown}but prints:", seen)


def prepare(box: Box) -> None:
    shutil.copytree(box.root / "examples", box.dir, dirs_exist_ok=True)
    box.environment["PATH"] += f":{box.root}/toolkit"


def follow_sessions(box: Box, page: str) -> None:
    shell = Terminal(box, "sh", "-c", "stty -echo; exec sh +m", env={"PS1": PROMPT, "PS2": ""})
    shell.expect(PROMPT)
    for words, session in blocks(box, page, "console"):
        for command, shown in exchanges(session):
            shell.type(command)
            seen = shell.expect(PROMPT).removesuffix(PROMPT)
            if command.endswith("&\n") and not seen:
                seen = shell.expect("\n")
            check_output(command, shown, seen, "varying" in words)


@timeout(240)
def test_tutorial(box: Box) -> None:
    prepare(box)
    need([text for _, text in blocks(box, "tutorial.md", "d")] == [box.read("unfreed.d")],
         "the script in the page is not the one in examples/")
    follow_sessions(box, "tutorial.md")
    need("is_known" in box.read("visitors.svg"), "the flame graph lacks the slow function")


@timeout(240)
def test_course(box: Box) -> None:
    prepare(box)
    follow_sessions(box, "course.md")


def test_each_lesson_has_an_exercise_and_a_solution(box: Box) -> None:
    for page in "tutorial.md", "course.md":
        lessons, solutions = (box.root / "docs" / page).read_text().split("\n## Solutions\n")
        numbers = re.findall(r"^## (\d+)\.(?:(?!^## ).)*^\*\*Exercise", lessons, re.M | re.S)
        solved = re.findall(r"^\*\*(\d+)\.\*\*(?:(?!^\*\*).)*^```console", solutions, re.M | re.S)
        every = re.findall(r"^## (\d+)\.", lessons, re.M)
        need(every and numbers == solved == every, f"{page} lacks some", (numbers, solved))


@timeout(240)
def test_one_liners(box: Box) -> None:
    prepare(box)
    for program in "hello", "receipts":
        box.run("cc", "-g", "-o", program, f"{program}.c")
    for _, text in blocks(box, "one-liners.md", "sh"):
        for command in re.findall(r"^udtrace (.*)", text, re.MULTILINE):
            words = shlex.split(command)
            output = words[words.index("-o") + 1] if "-o" in words else "trace"
            _, err = box.trace("-o", output, *words)
            need(rows(box.read(output)), f"{command}\nprints nothing", err)
            need(not re.search("^udtrace: (error|.* drop)", err, re.MULTILINE), command, err)
            (box.dir / output).unlink()


@timeout(240)
def test_mistakes(box: Box) -> None:
    prepare(box)
    follow_sessions(box, "mistakes.md")


@timeout(240)
def test_other_tools(box: Box) -> None:
    """Each command of the tables' second columns, but for those that need a running process."""
    prepare(box)
    box.run("cc", "-g", "-o", "app", "receipts.c")
    page = (box.root / "docs/other-tools.md").read_text()
    commands = re.findall(r"^\| .* \| `((?:udtr\w+|\w+\.d) [^`]*\./app[^`]*)` \|$", page, re.M)
    need(len(commands) > 20, "the tables were not found")
    for command in commands:
        _, err = box.run(*shlex.split(command))
        need(not re.search("^udtrace: (error|warning)", err, re.MULTILINE), command, err)
