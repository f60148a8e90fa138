"""udtruss, flag by flag."""

import re

from harness import Box, Process, found, need, rows, same, searches
from harness.toolkit import tool_path

ODD_CALLS = r"""
import ctypes, os
os.write(1, b"a\0\xff" + b"x" * 40)
ctypes.CDLL(None).chdir(8)
os.readlink("link")
os.close(os.open('new "file"\n', os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o640))
os.execv("/bin/true", ["true", "it's"])
"""


def truss(box: Box, *words: str, status: int = 0) -> str:
    return box.run(tool_path(box, "udtruss"), *words, status=status)[1]


def start_truss(box: Box, *words: str) -> Process:
    tracer = box.start(tool_path(box, "udtruss"), "-l", *words)
    tracer.expect("PID/TID", "stderr")
    return tracer


def test_paths_errors_and_the_status(box: Box) -> None:
    box.write("note", "hi\n")
    out, err = box.run(tool_path(box, "udtruss"), "cat", "note", "missing", status=1)
    same(out, ["hi"])
    found(r'^openat\(AT_FDCWD, "note", O_RDONLY, 0\) = 3\n(.*\n)*read\(3, "hi\\n", \d+\) = 3', err)
    found(r'^openat\(AT_FDCWD, "missing", O_RDONLY, 0\) = -1 ENOENT$', err)
    found(r"^exit_group\(1\) = \?$", err)


def test_awkward_arguments(box: Box) -> None:
    (box.dir / "link").symlink_to("far away")
    err = truss(box, "/usr/bin/python3", "-c", ODD_CALLS)
    found(r'^write\(1, "a\\000\\377x{29}"\.\.\., 43\) = 43$', err)
    found(r"^chdir\(0x8\) = -1 EFAULT$", err)
    found(r'"link", "far away", \d+\) = 8$', err)
    found(r'"new \\"file\\"\\n", O_WRONLY\|O_CREAT\|O_EXCL\|O_CLOEXEC, 0640\) = 3$', err)
    found(r'^execve\("/bin/true", \["true", "it\'s"\], 0x\w+\) = 0$', err)
    need("udtrace:" not in err, "the tracer complained", err)


def test_words_reach_the_command_whole(box: Box) -> None:
    words = ["", "a  b", "it's", '"$x" \\', "*", "-p", "line\n"]
    out, _ = box.run(tool_path(box, "udtruss"), "-C", "printf", "<%s>", *words)
    need(out == "".join(f"<{word}>" for word in words), "the words were changed", out)


def test_counts_agree_with_strace(box: Box) -> None:
    command = ["ls", "-l", "/usr", "/missing"]
    box.run("strace", "-qq", "-o", "peer", *command, status=2)
    expected = [line.split("(")[0] for line in box.read("peer").splitlines()[1:]]
    truss(box, "-c", "-O", "trace", *command, status=2)
    same(" ".join(re.findall(r"^(\w+)\(", box.read("trace"), re.M)), [" ".join(expected)])
    found(rf"^close +{expected.count('close')} +0 +\d+$", box.read("trace"))


def test_only_counts_of_some_calls(box: Box) -> None:
    table = rows(truss(box, "-C", "-t", "kill,getpp*", "sh", "-c", "kill -0 $$; kill -0 $$"))
    same("\n".join(row.rsplit(" ", 1)[0] for row in table[1:]), ["getppid 1 0", "kill 2 0"])


def test_times(box: Box) -> None:
    times = found(r"^ +\d+ +(\d+) +(\d+) clock_nanosleep\(",
                  truss(box, "-deo", "-t", "*sleep", "sleep", "0.2"))
    need(int(times[1]) >= 200000 > int(times[2]), "a sleep takes time, but not the CPU's", times[0])


def test_stacks(box: Box) -> None:
    found(r"^clock_nanosleep\(.*\n(.*libc.*\n)+ +naps`abandoned\+",
          truss(box, "-s", "-t", "clock_nanosleep", "naps"))


def test_children(box: Box) -> None:
    command = ["-t", "exit_group", "sh", "-c", "(exit 3); exit 0"]
    ends = found(r"^ *(\d+)/\1 +exit_group\(3\) = \?\n *(\d+)/\2 +exit_group\(0\)",
                 truss(box, "-f", *command))
    need(ends[1] != ends[2], "the child has its parent's pid")
    need("exit_group(3)" not in truss(box, *command), "a child was followed unasked")


def test_by_pid(box: Box) -> None:
    cat = box.start("cat")
    cat.send("ready\n")
    cat.expect("ready")
    tracer = start_truss(box, "-t", "write", "-p", str(cat.pid))
    cat.send("seen\n")
    tracer.expect(rf'{cat.pid}/{cat.pid} +write\(1, "seen\\n", 5\) = 5', "stderr")
    tracer.interrupt()
    same(cat.finish(stdin="unseen\n")[0], ["seen", "unseen"])


@searches
def test_by_name(box: Box) -> None:
    cats = [box.start("cat"), box.start("cat")]
    tracer = start_truss(box, "-t", "write", "-n", "cat")
    for cat in cats:
        cat.finish(stdin="purr\n")
        tracer.expect(rf'{cat.pid}/{cat.pid} +write\(1, "purr', "stderr")
    tracer.interrupt()


def test_mistakes(box: Box) -> None:
    found("give a command", truss(box, status=2))
    found("unknown flag -z", truss(box, "-z", "true", status=2))
    found("-t takes names", truss(box, "-t", "a{b", "true", status=2))
    found("cannot both", truss(box, "-p", "1", "true", status=2))
    found("opnat.*does not match", truss(box, "-t", "opnat", "true", status=1))
    found("^Usage: udtruss", box.run(tool_path(box, "udtruss"), "--help")[0])
