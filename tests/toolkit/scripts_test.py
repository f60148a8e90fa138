"""The toolkit's scripts for system calls and native code."""

import os
import re

from harness import Box, found, need, rows, same
from harness.toolkit import run_tool, tool_path

NAP_US = 20000
COPIES = """
import os
source, sink = os.open("source", os.O_RDONLY), os.open("sink", os.O_WRONLY | os.O_CREAT)
os.write(sink, os.read(source, 100))
os.writev(sink, [os.pread(source, 20, 0), b"!"])
os.sendfile(sink, source, None, 300)
os.copy_file_range(source, sink, 4000)
"""


def test_each_is_a_documented_command(box: Box) -> None:
    page = (box.root / "docs/toolkit.md").read_text()
    for script in (box.root / "toolkit").iterdir():
        need(os.access(script, os.X_OK), f"{script.name} is not executable")
        found(f"^Usage: {script.name} ", box.run(str(script), "--help")[0])
        found(rf"^\| `{script.name}` \|", page)


def test_opensnoop(box: Box) -> None:
    box.run("sh", "-c", "mkdir -p outer/inner; echo x >outer/inner/file")
    out = run_tool(box, "opensnoop.d", "sh -c 'cat missing; grep -r x outer'")
    found(rf"^ *\d+ cat +ENOENT +{box.dir}/missing$", out)
    found(rf"^ *\d+ grep +\d+ +{box.dir}/outer/inner/file$", out)


def test_execsnoop(box: Box) -> None:
    long_word = "x" * 5000
    out = run_tool(box, "execsnoop.d", f"sh -c 'env true {long_word}; ./missing; ls /usr'")
    same("\n".join(row.split(" ", 3)[3] for row in rows(out)[1:]),
         [f"env true {long_word}", f"true {long_word}", "ls /usr"])


def test_errinfo(box: Box) -> None:
    out = run_tool(box, "errinfo.d", "sh -c 'mkdir a; mkdir a a a; rmdir b'")
    found(r"^mkdir +mkdir(at)? +EEXIST +3$", out)
    found(r"^rmdir +(rmdir|unlinkat) +ENOENT +1$", out)


def test_syscalltimes(box: Box) -> None:
    out = run_tool(box, "syscalltimes.d", "naps")
    row = found(r"^clock_nanosleep +(\d+) +(\d+) +(\d+) +5$", out)
    elapsed, cpu, longest = map(int, row.groups())
    need(elapsed >= 5 * NAP_US > cpu and elapsed > longest >= NAP_US, "wrong times", row[0])


def test_fileio(box: Box) -> None:
    box.write("source", "x" * 1000)
    out = run_tool(box, "fileio.d", f"/usr/bin/python3 {box.write('copies.py', COPIES)}")
    need({f"1020 1020 4 0 0 {box.dir}/source", f"1021 0 0 1021 4 {box.dir}/sink"} <= set(rows(out)),
         "wrong sums", out)


def test_libcalls_shows_the_programs_own_calls(box: Box) -> None:
    for program in "imports", "imports-no-plt", "imports-now":
        out = re.sub(r"0x\w+", "P", run_tool(box, "libcalls.d", program))
        same(re.sub(r"(strcmp.* = )\d+", r"\1N", out),
             ["qsort(P, 2, 8) ...", r'strcmp("pear", "fig\n") = N', "... qsort",
              "memcpy(P, P, 5) = P", 'fopen("/no/such/file", "r") = 0',
              'snprintf(P, 32, "%d%d%d%d%d%d") = 6'])
    same(run_tool(box, "libcalls.d", "imports", "f*"), ['fopen("/no/such/file", "r") = 0'])


def test_libcalls_after_a_longjmp(box: Box) -> None:
    found(r"^\w*longjmp\w*\(.* \.\.\.\n(usleep\(20000.* = 0\n){4}",
          run_tool(box, "libcalls.d", "naps"))


def test_hotstacks(box: Box) -> None:
    out = run_tool(box, "hotstacks.d", "spend cpu", "1")
    clock = r"(?: +\S+`\w*clock_gettime\S*\n)*"  # where late samples gather on a single core
    found(rf"\A\s*\d+ samples in spend\n{clock} +spend`heavy\+", out)
    need(out.count("samples") == 1, "more stacks than were asked for", out)


def test_allocsizes(box: Box) -> None:
    out = run_tool(box, "allocsizes.d", "leaky", "100")
    found(r"^ +4096 \|@* +200 *$", out)
    found(r"^300000 bytes\n.*`realloc\n +leaky`lose_grown", out)
    need(len(re.findall(r"`lose_(from_null|posix|array)", out)) == 5, "inner calls counted", out)


def test_leaks(box: Box) -> None:
    for program in "leaky", "leaky-static":
        out = run_tool(box, "leaks.d", program)
        leaks = re.findall(r"^(\d+) bytes in 1 blocks?\n.*\n.*`lose_\w+_(\d+)\+", out, re.M)
        need(len(leaks) == 13 and all(size == named for size, named in leaks), "wrong leaks", out)
        need("tidy" not in out and " 0 blocks" not in out, "freed memory is listed", out)


def test_locks(box: Box) -> None:
    for scene, lock in ("contend", "gate"), ("share", "table"):
        out = run_tool(box, "locks.d", f"locks {scene}")
        found(rf"^\d+ us waiting for locks`{lock}\n(.*libc.*\n)+ +locks`rival\+", out)
        found(rf"^ +\d+ +\d+ +1 locks`{lock}$", out)


def test_colorflow(box: Box) -> None:
    out, _ = box.run(tool_path(box, "colorflow.d"), "-c", "naps", "--under", "nap",
                     "-x", "color=always")
    layers = "-> nap ", "-> usleep ", "=> clock_nanosleep "
    need(len({found(rf"\033\[([\d;]+)m *{call}", out)[1] for call in layers}) == 3,
         "two layers have one colour", out)
    found(r"\d\d\.\d+ ms .*<= clock_nanosleep.*= 0$", out)
