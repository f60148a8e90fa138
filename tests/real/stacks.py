"""Script stacks in the programs that only this suite installs."""

import re
from pathlib import Path

from harness import Box, found, need, rows, same
from harness.cases import Case
from harness.marks import Marks

NODE = """function price() { let s = 0; for (let i = 0; i < 1e6; i++) s += i % 7; return s; }
function mark() { process.chdir("."); }
function checkout() { price(); mark(); }
for (let i = 0; i < 50; i++) checkout();
"""
POOL = """[global]
error_log = {0}/log
[shop]
listen = {0}/socket
pm = static
pm.max_children = 2
"""
AT_MARKS = "syscall::chdir:entry { @[scriptstack(4)] = count(); }"
JAVA = """public class Spin {
    static volatile long total;
    static void price(int i) { total += i % 7; }
    static void checkout() { for (int i = 0; i < 99; i++) price(i); }
    public static void main(String[] arguments) {
        System.out.println("ready");
        for (;;) checkout();
    }
}
"""


def node(box: Box) -> None:
    """A function is one frame, whether it is interpreted or compiled."""
    cleanup = 'require("fs").unlinkSync(`/tmp/perf-${process.pid}.map`);'
    script = box.write("shop.js", NODE + cleanup)
    out, err = box.trace("-qn", AT_MARKS, "-c",
                         f"node --perf-basic-prof --no-turbo-inlining {script}")
    found(r"\A(.* at node:.*\n)*mark at \S*shop.js:2\ncheckout at \S*shop.js:3\n(.* at .*\n)*50\Z",
          "\n".join(rows(out + err)))
    found("only if it is started with --perf-basic-prof", box.trace(
        "-qn", AT_MARKS, "-c", f"node --always-sparkplug {box.write('bare.js', NODE)}")[1])


def php_fpm(box: Box) -> None:
    """The workers are forked, and their code is in opcache's shared memory."""
    box.write("pool.conf", POOL.format(box.dir))
    box.write("shop.php", "<?php\nfunction price() { rmdir('missing'); }\nprice();\necho 'paid';")
    master = box.start("sh", "-c", "exec /usr/sbin/php-fpm*.* -F -O -y pool.conf")
    master.expect("ready to handle connections", "stderr")
    workers = Path(f"/proc/{master.pid}/task/{master.pid}/children").read_text().split()
    tracer = box.start_armed("-n", "syscall::rmdir:entry { @[scriptstack()] = count(); }",
                             *(f"-p{pid}" for pid in workers))
    for _ in range(4):
        request = {"SCRIPT_FILENAME": f"{box.dir}/shop.php", "REQUEST_METHOD": "GET"}
        found("paid", box.run("cgi-fcgi", "-bind", "-connect", "socket", env=request)[0])
    same(tracer.interrupt()[0].replace(f"{box.dir}/", ""),
         ["price at shop.php:2", "{main} at shop.php:3", "4"])


def java_samples(box: Box) -> None:
    """Wherever a sample finds it, in the interpreter or in compiled code, the stack is whole."""
    box.run("javac", box.write("Spin.java", JAVA))
    script = "profile-997 { @[jstack()] = count(); } profile-997 /++samples == 300/ { exit(0); }"
    for mode in "-Xint", "-XX:-Inline":
        target = box.start_ready("java", "-XX:-UsePerfData", mode, "Spin")
        out, _ = box.trace("-x", "oformat=folded", "-qn", script, "-p", str(target.pid))
        target.kill()
        whole = re.findall(r"(?m)^libc.*JavaMain;.*`Spin\.main(?:;\S+`Spin\.checkout"
                           r"(?:;\S+`Spin\.price)?)? (\d+)$", out)
        broken = re.findall(r"(?m)^(?!libc).* (\d+)$", out)
        misnested = mode != "-Xint" and re.findall(r"main;[^;]+price|checkout;[^;]+checkout", out)
        need(sum(map(int, whole)) >= 20 * sum(map(int, broken)) + 100 and not misnested,
             "too few whole stacks", out)


def stack_cases() -> list[Case]:
    return [Case(f"real/stacks.{test.__name__}", test, Marks(timeout_s=120))
            for test in (java_samples, node, php_fpm)]
