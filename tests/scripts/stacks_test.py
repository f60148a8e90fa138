"""jstack() and scriptstack(), against each runtime's own view of its stack."""

import json
import re
import shutil

from harness import Box, found, need, rows, same, timeout
from harness.toolkit import tool_path

AT_MARKS = r'syscall::chdir:entry, syscall::mkdir:entry { %s; printf("--\n"); }'
SPINNERS = {
    "python3": "#\ndef price():\n    while True: pass\ndef checkout(): price()\n"
               "print('ready', flush=True); checkout()\n",
    "php": "<?php\nfunction price() { md5('');\nfor ($s = 0;; $s++); }\n"
           "function checkout() { price(); }\necho \"ready\\n\"; checkout();\n",
    "ruby": "#\ndef price; s = 0\ns = (s + 1) % 7 while true; end\ndef checkout; price; end\n"
            "puts 'ready'; $stdout.flush; checkout\n",
    "perl": "#\nsub price { my $s;\n$s++ while 1 }\nsub checkout { price(); 1 }\n"
            "$| = 1; print \"ready\\n\"; checkout();\n",
}


def at_marks(box: Box, action: str, command: str, *flags: str) -> tuple[list[str], list[str]]:
    """The stacks that the program prints, and those in the trace."""
    shutil.copytree(box.root / "tests/scripts/work", box.dir, dirs_exist_ok=True)
    box.dir.chmod(0o755)
    out, err = box.trace("-qo", box.write("trace", ""), "-x", "follow", *flags,
                         "-n", AT_MARKS % action, "-c", command)
    need(not err, "unexpected text on stderr", err)
    own, traced = ("\n".join(rows(text)).split("--")[:-1] for text in (out, box.read("trace")))
    return [stack.strip() for stack in own], [stack.strip() for stack in traced]


def agrees_with_itself(box: Box, command: str, callback: str) -> None:
    """In the first stack, through_c() has called C, which calls back."""
    own, traced = at_marks(box, "scriptstack()", command)
    need(len(own) >= 8, "too few marks", own)
    same("\n--\n".join(traced), rows("\n--\n".join(own)))

    _, mixed = at_marks(box, "jstack(500)", command)
    in_script = ["\n".join(re.findall(r".* at .*", stack)) for stack in mixed]
    same("\n--\n".join(in_script), rows("\n--\n".join(own)))
    found(rf"\A\S+`.*\n(.*\n)*\S*mark at .*\n.*{callback}.* at .*\n((?!.* at ).*\n)+"
          r"\S*through_c at .*\n.* at .*\n(\S+`.*\n)+\S+`(_start|0x\w+)\S*\Z", mixed[0])
    need(not re.search("EvalFrameDefault|`execute_ex|runops", "".join(mixed)),
         "a loop is left", mixed)


def is_sampled(box: Box, command: str) -> None:
    target = box.start_ready(command, box.write("shop", SPINNERS[command]))
    script = "profile-199 { scriptstack(2); } profile-199 /++n == 20/ { exit(0); }"
    frames = rows(box.trace("-qn", script, "-p", str(target.pid))[0])
    found(r"^\S*price at \S*shop:3\n\S*checkout at \S*shop:4\n\S*price at \S*shop:3$",
          "\n".join(frames[-4:]))


def test_python(box: Box) -> None:
    agrees_with_itself(box, "python3 marks.py", "<lambda>")
    is_sampled(box, "python3")


def test_php(box: Box) -> None:
    agrees_with_itself(box, "php marks.php", "weigh")
    is_sampled(box, "php")


def test_ruby(box: Box) -> None:
    agrees_with_itself(box, "ruby --disable-gems marks.rb", "block in")
    is_sampled(box, "ruby")


def test_perl(box: Box) -> None:
    agrees_with_itself(box, "perl marks.pl", "weigh")
    is_sampled(box, "perl")


def test_python_in_every_format(box: Box) -> None:
    box.write("a;b.py", "import os\ndef ask(): os.getppid()\nask()\nask()\n")

    def shown(oformat: str, key: str = "scriptstack()") -> str:
        return box.trace("-x", f"oformat={oformat}", "-x", "ulines", "-c", "python3 -S a;b.py",
                         "-qn", f"syscall::getppid:entry {{ @[{key}] = count(); }}")[0]

    same(shown("text", "scriptstack(1)"), [f"ask at {box.dir}/a;b.py:2", "2"])
    same(shown("folded"), ["a:b.py`<module>;a:b.py`ask 2"])
    found(r"`_start;.*;a:b.py`<module>;a:b.py`ask;.*getppid 2$",
          shown("folded", "ustackof(jstackid())"))
    found("a:b.py`&lt;module&gt;", shown("flamegraph"))
    need(json.dumps(f"<module> at {box.dir}/a;b.py:4") in shown("json"), "no frame in JSON")


def test_tools_show_python(box: Box) -> None:
    box.write("hoard.py", "import os\ndef hoard(): return bytearray(7654321)\n"
                          "kept = hoard(); os.getppid(); os._exit(0)\n")
    leaks, _ = box.run(tool_path(box, "leaks.d"), "-c", "python3 -S hoard.py")
    found(r"hoard at \S*hoard.py:2\n +<module> at \S*hoard.py:3$", leaks)
    calls = box.run(tool_path(box, "udtruss"), "-s", "-t", "getppid", "python3", "-S", "hoard.py")
    found(r"<module> at \S*hoard.py:3$", "".join(calls))


def test_python_frames_in_a_circle(box: Box) -> None:
    """The program points a frame at itself, for as long as one system call takes."""
    box.write("circle.py", """if 1:
        import ctypes, os, sys
        def words(address): return (ctypes.c_uint64 * 9).from_address(address)
        def inner():
            frame, caller = words(id(sys._getframe()))[3], words(id(sys._getframe(1)))[3]
            fields = words(frame)
            link = list(fields).index(caller)
            fields[link] = frame; os.getppid(); fields[link] = caller
        inner()
        print("unharmed")""")
    out, _ = box.trace("-qn", "syscall::getppid:entry { scriptstack(3); jstack(4); }",
                       "-c", "python3 circle.py")
    need(out.count("inner at") >= 3 and "unharmed" in out, "no bounded stack", out)


def test_python_circle_below_a_deep_native_stack(box: Box) -> None:
    """3.11's list of the loop's calls is cut too, so each lap searches all native frames."""
    box.write("circle.py", """if 1:
        import ctypes, os, sys
        def words(address): return (ctypes.c_uint64 * 9).from_address(address)
        def inner(depth):
            if depth: return list(map(inner, [depth - 1]))
            if sys.version_info >= (3, 12): return os.getppid()
            loop = words(words(ctypes.pythonapi.PyThreadState_Get())[7])
            frame = words(loop[1])
            outer, caller = loop[2], frame[6]
            loop[2], frame[6] = 0, loop[1]; os.getppid(); loop[2], frame[6] = outer, caller
        ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_uint64
        sys.setrecursionlimit(10000)
        inner(2000)
        print("unharmed")""")
    out, _ = box.trace("-qn", "syscall::getppid:entry { jstack(); }", "-c", "python3 circle.py")
    need("inner at" in out and "unharmed" in out, "no bounded stack", out)


def test_no_script_is_no_frames(box: Box) -> None:
    script = 'pid$target:a.out:total:entry { %s; exit(0); }'
    native, mixed, alone = (box.trace("-qn", script % action, "-c", "orders")[0]
                            for action in ("ustack()", "jstack()", "scriptstack()"))
    same(mixed, rows(native))
    same(alone, [])


def test_unknown_versions_get_one_notice(box: Box) -> None:
    out, err = box.trace("-qn", "syscall::getppid:entry { jstack(2); scriptstack(); }",
                         "-c", "future_python")
    same(re.sub(r"\+0x\w+", "", out), ["libc.so.6`getppid", "future_python`main"] * 2)
    same(err, ["udtrace: stacks show only native frames for Python 3.99 in future_python; "
               "udtrace reads those of 3.11 to 3.13"])


def test_a_newline_in_a_name_splits_no_line(box: Box) -> None:
    box.write("odd.py", "import os\ndef f(): os.getppid()\n"
              r"f.__code__ = f.__code__.replace(co_name='a\nb', co_qualname='a\nb',"
              r" co_filename='c\nd'); f()")
    out, _ = box.trace("-qn", "syscall::getppid:entry { scriptstack(1); }",
                       "-c", "/usr/bin/python3 -S odd.py")
    same(out, [r"a\012b at c\012d:2"])
    out, _ = box.trace("-Fn", "python$target:::function-entry {}",
                       "-c", "/usr/bin/python3 -S odd.py")
    found(r"-> a\\012b", out)


def test_perf_map(box: Box) -> None:
    script = "syscall::getppid:entry { jstack(3); scriptstack(); }"
    out, err = box.trace("-qn", script, "-c", "jit")
    same(re.sub(r"\+0x\w+", "", out) + err,
         [row for name in ("first tier", "second tier")
          for row in ("libc.so.6`getppid", name, "jit`main", name)])


def test_perf_map_of_an_earlier_process(box: Box) -> None:
    out, err = box.trace("-qn", "syscall::getppid:entry { scriptstack(); }", "-c", "jit stale")
    same(out, [])
    found(r"\Audtrace: /tmp/perf-\d+.map is not used to name frames: it is older than", err)


@timeout(120)
def test_java(box: Box) -> None:
    box.run("javac", "-d", ".", str(box.root / "tests/scripts/work/Marks.java"))
    java = "java -XX:-UsePerfData -Xbatch -XX:+UseSerialGC Marks"
    own, traced = at_marks(box, "scriptstack()", java)
    need(len(own) == 8, "too few marks", own)
    found(r"\Ajava.io.UnixFileSystem.createDirectory\d? at UnixFileSystem.java\n", traced[0])
    same(re.sub(r"(?m)^java\.io\..*", "", "\n--\n".join(traced)), rows("\n--\n".join(own)))
