"""udtruss, flag by flag."""

import json
import os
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


SOCKETS = """
import socket
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
client.send(b"%d" % server.getsockname()[1])
local = socket.socket(socket.AF_UNIX); local.bind("door"); local.listen()
socket.if_nameindex(); socket.getaddrinfo("127.0.0.1", 1, flags=socket.AI_ADDRCONFIG)
"""


def truss(box: Box, *words: str, status: int = 0) -> str:
    return box.run(tool_path(box, "udtruss"), *words, status=status)[1]


def shapes(log: str) -> list[str]:
    """The lines without what differs from run to run."""
    log = re.sub(r'(getrandom\(|iov_base=)".*"', r"\1", log)
    return rows(re.sub(r"0x[0-9a-f]+|\d+( /\* \d+\.\d+ s \*/)?", "N", log))


def start_truss(box: Box, *words: str) -> Process:
    tracer = box.start(tool_path(box, "udtruss"), "-l", *words)
    tracer.expect("PID/TID", "stderr")
    return tracer


def await_text(tracer: Process, *texts: str) -> str:
    """As expect(), for lines that have yet to be ended."""
    assert tracer.stderr
    seen = b""
    while not all(text.encode() in seen for text in texts):
        byte = os.read(tracer.stderr.fileno(), 1)
        need(byte, f"the trace lacks one of {texts}", seen)
        seen += byte
    return seen.decode()


def test_paths_errors_and_the_status(box: Box) -> None:
    box.write("note", "hi\n")
    out, err = box.run(tool_path(box, "udtruss"), "cat", "note", "missing", status=1)
    same(out, ["hi"])
    found(r'^openat\(AT_FDCWD, "note", O_RDONLY\) += 3\n(.*\n)*read\(3, "hi\\n", \d+\) += 3', err)
    found(r'^openat\(AT_FDCWD, "missing", O_RDONLY\) += -1 ENOENT \(No such file', err)
    found(r"^exit_group\(1\) += \?\n\+\+\+ exited with 1 \+\+\+\n\Z", err)


def test_awkward_arguments(box: Box) -> None:
    (box.dir / "link").symlink_to("far away")
    err = truss(box, "/usr/bin/python3", "-c", ODD_CALLS)
    found(r'^write\(1, "a\\0\\377x{29}"\.\.\., 43\) = 43$', err)
    found(r"^chdir\(0x8\) += -1 EFAULT ", err)
    found(r'"link", "far away", \d+\) += 8$', err)
    found(r'"new \\"file\\"\\n", O_WRONLY\|O_CREAT\|O_EXCL\|O_CLOEXEC, 0640\) = 3$', err)
    found(r'^execve\("/bin/true", \["true", "it\'s"\], 0x\w+ /\* \d+ vars \*/\) = 0$', err)
    need("udtrace:" not in err, "the tracer complained", err)


def test_words_reach_the_command_whole(box: Box) -> None:
    words = ["", "a  b", "it's", '"$x" \\', "*", "-p", "line\n"]
    out, _ = box.run(tool_path(box, "udtruss"), "-C", "printf", "<%s>", *words)
    need(out == "".join(f"<{word}>" for word in words), "the words were changed", out)


def test_counts_agree_with_strace(box: Box) -> None:
    command = ["ls", "-l", "/usr", "/missing"]
    box.run("strace", "-qq", "-o", "peer", *command, status=2)
    expected = [line.split("(")[0] for line in box.read("peer").splitlines()]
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
    found(r"^clock_nanosleep\(.* = .*\n(.*libc.*\n)+ +naps`abandoned\+",
          truss(box, "-s", "-t", "clock_nanosleep", "naps"))


def test_children(box: Box) -> None:
    command = ["-t", "exit_group", "sh", "-c", "(exit 3); exit 0"]
    ends = found(r"^ *(\d+)/\1 +exit_group\(3\) += \?\n(?:.*\n)* *(\d+)/\2 +exit_group\(0\)",
                 truss(box, "-f", *command))
    need(ends[1] != ends[2], "the child has its parent's pid")
    need("exit_group(3)" not in truss(box, *command), "a child was followed unasked")


def test_by_pid(box: Box) -> None:
    cat = box.start("cat")
    cat.send("ready\n")
    cat.expect("ready")
    tracer = start_truss(box, "-t", "write", "-p", str(cat.pid))
    cat.send("seen\n")
    tracer.expect(rf'{cat.pid}/{cat.pid} +write\(1, "seen\\n", 5\) += 5', "stderr")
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


def test_every_kind_of_argument_as_strace_shows_it(box: Box) -> None:
    box.run("strace", "-o", "peer", "motley")
    truss(box, "-O", "trace", "motley")
    theirs, ours = shapes(box.read("peer")), shapes(box.read("trace"))
    missing = [line for line in theirs if line not in ours]
    # Each version of strace knows other constants, and words some structures in its own way.
    need(len(theirs) > 150 and len(missing) < len(theirs) / 20, "lines differ", "\n".join(missing))


def test_values_in_structures(box: Box) -> None:
    err = truss(box, "motley")
    for line in (
        r'write(3, "\0001\0a\377\t\v\f\r\\ and then more than fi"..., 43) = 43',
        r'preadv2(3, [{iov_base="\0\0\0", iov_len=3}, {iov_base="\0\0", iov_len=40}], 2, 88, '
        "RWF_HIPRI) = 5",
        "fcntl(3, F_SETLK, {l_type=F_WRLCK, l_whence=SEEK_SET, l_start=0, l_len=5}) = 0",
        "fstat(3, {st_mode=S_IFREG|0751, st_size=93, ...}) = 0",
        "sendfile(4, 3, [1] => [5], 4) = 4",
        "getsockopt(6, SOL_SOCKET, SO_ERROR, [0], [64 => 4]) = 0",
        'connect(99, {sa_family=AF_UNIX, sun_path=@"nobody"}, 9) = -1 EBADF (Bad file descriptor)',
        "pselect6(12, NULL, [10 11], NULL, NULL, NULL) = 1 (out [10])",
        "rt_sigprocmask(SIG_SETMASK, [USR2 RTMIN RT_1 RT_2], ~[KILL STOP], 8) = 0",
        "rt_sigsuspend([], 8) = ? ERESTARTNOHAND (To be restarted if no handler)",
        "rt_sigreturn({mask=[USR2 RTMIN RT_1 RT_2]}) = -1 EINTR (Interrupted system call)",
        "writev(99, [{iov_base=0x8, iov_len=1}], 1) = -1 EBADF (Bad file descriptor)",
        "lseek(99, 0, 0x4d /* SEEK_??? */) = -1 EBADF (Bad file descriptor)",
    ):
        need(line in rows(err), f"no line {line}", err)


def test_json(box: Box) -> None:
    truss(box, "--json", "-cy", "-O", "trace", "motley")
    events = [json.loads(line) for line in box.read("trace").splitlines()]
    calls = {event["call"]: event for event in reversed(events) if "call" in event}
    need(calls["connect"]["args"]["addr"]["sin6_addr"] == "::1" and
         calls["connect"]["error"] == "EBADF" and calls["write"]["truncated"] and
         calls["fchmod"]["args"]["fd"] == {"fd": 3, "file": f'{box.dir}/a "file"\né'} and
         calls["eventfd2"]["file"] == "anon_inode:[eventfd]", "fields are wrong", str(calls))
    same(" ".join(str(event.get("signal", event.get("exited_with"))) for event in events
                  if "call" not in event and "total" not in event), ["SIGUSR2 SIGWINCH 0"])


def test_descriptors_and_sockets_by_name(box: Box) -> None:
    err = truss(box, "-yt", "%network,close,!get*", "/usr/bin/python3", "-Sc", SOCKETS)
    found(r'^sendto\(4<TCP:\[127\.0\.0\.1:\d+->127\.0\.0\.1:(\d+)\]>, "\1"', err)
    found(r"^close\(3<TCP:\[127\.0\.0\.1:\d+\]>\)", err)
    found(r"^listen\(5<UNIX(-STREAM)?:\[\d+", err)
    found(r"^sendto\(\d<NETLINK:.*nlmsg_type=RTM_GETADDR.*\{ifa_family=AF_UNSPEC", err)
    need("openat" not in err and "getsockname" not in err, "other calls are shown", err)


def test_failures_one_path_and_a_length(box: Box) -> None:
    box.write("note", "hello\n")
    (box.dir / "link").symlink_to("note")
    err = truss(box, "-P", "link", "-S", "2", "-t!%stat,lseek", "dd", "if=./link", "status=none")
    same(re.sub(r"^dup.*\n", "", err, flags=re.M),
         ['openat(AT_FDCWD, "./link", O_RDONLY) = 3', "close(3) = 0",
          'read(0, "he"..., 512) = 6', 'read(0, "", 512) = 0', "close(0) = 0",
          "+++ exited with 0 +++"])
    failed = truss(box, "-Z", "-t", "open,%file", "cat", "note", "missing", status=1)
    need(failed.count('"missing"') == 1 and '"note"' not in failed, "not just failures", failed)


def test_the_call_in_progress_is_shown_at_once(box: Box) -> None:
    cat = box.start("cat")
    cat.send("ready\n")
    cat.expect("ready")
    tracer = start_truss(box, "-p", str(cat.pid))
    await_text(tracer, "read(0, ")
    cat.send("seen\n")
    found(r'\A"seen\\n", \d+\) += 5$', await_text(tracer, "read(0, "))
    found(r" <detached \.\.\.>\n\Z", tracer.interrupt()[1])
    same(cat.finish()[0], ["seen"])


def test_a_line_that_another_cuts_short_is_resumed(box: Box) -> None:
    tracer = start_truss(box, "-f", "-t", "read,wait4", "sh", "-c", "cat; kill -TERM $$")
    await_text(tracer, "wait4(-1, ", "read(0, ")
    found(r"(?s)<\.\.\. wait4 resumed>\[\{WIFEXITED.*--- SIGTERM \{si_signo=SIGTERM, "
          r"si_code=SI_USER.*\+\+\+ killed by SIGTERM \+\+\+", tracer.finish(status=143)[1])


def test_exec_by_another_thread_is_no_exit(box: Box) -> None:
    program = "import os, _thread; _thread.start_new(os.execv, ('/bin/true', ['t'])); os.read(0, 1)"
    tracer = start_truss(box, "-t", "exit_group", "/usr/bin/python3", "-Sc", program)
    err = tracer.expect("exited with 0", "stderr")
    found(r"superseded by execve in pid \d+ \+\+\+\n.*exit_group\(0\)", err)
    tracer.finish()


def test_mistakes(box: Box) -> None:
    found("give a command", truss(box, status=2))
    found("unknown flag -z", truss(box, "-z", "true", status=2))
    found("-t takes names", truss(box, "-t", "a{b", "true", status=2))
    found("cannot both", truss(box, "-p", "1", "true", status=2))
    found("opnat.*does not match", truss(box, "-t", "opnat", "true", status=1))
    found("the classes are %file", truss(box, "-t", "%files", "true", status=1))
    found("-S takes a number", truss(box, "-S", "true", status=2))
    found("^Usage: udtruss", box.run(tool_path(box, "udtruss"), "--help")[0])
