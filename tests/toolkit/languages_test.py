"""The toolkit's scripts for interpreters, each on the same program in four languages."""

import re

from harness import Box, found, need, rows, same, searches
from harness.toolkit import run_tool, tool_path

NAP_US = 20000
PROGRAMS = {
    "naps.php": """<?php
        function nap() { usleep(20000); throw new Exception(); }
        function walk($n) { try { nap(); } catch (Exception) { if ($n > 1) walk($n - 1); } }
        walk(2);""",
    "naps.py": "import time\n"
               "def nap(): time.sleep(0.02); raise ValueError\n"
               "def walk(n):\n try: nap()\n except ValueError: n > 1 and walk(n - 1)\n"
               "walk(2)\n",
    "naps.rb": """TracePoint.new(:call, :return) {}.enable
        def nap; sleep 0.02; raise; end
        def walk(n); nap; rescue; walk(n - 1) if n > 1; end
        walk 2""",
    "naps.tcl": """proc nap {} { after 20; error up }
        proc walk {n} { catch nap; if {$n > 1} { walk [expr {$n - 1}] } }
        walk 2""",

    # Two tasks each nap twice. While both are suspended, idle() takes far longer.
    "fibers.php": """<?php
        function nap() { usleep(20000); }
        function task() { nap(); Fiber::suspend(); nap(); }
        function idle($tasks) { foreach ($tasks as $t) $t->start(); usleep(300000);
            foreach ($tasks as $t) $t->resume(); }
        idle([new Fiber('task'), new Fiber('task')]);""",
    "fibers.rb": """TracePoint.new(:call, :return) {}.enable
        def nap; sleep 0.02; end
        def task; nap; Fiber.yield; nap; end
        def idle(tasks); tasks.each(&:resume); sleep 0.3; tasks.each(&:resume); end
        idle [Fiber.new { task }, Fiber.new { task }]""",
    "enumerators.rb": """TracePoint.new(:call, :return) {}.enable
        def nap; sleep 0.02; end
        def task(out); nap; out << 1; nap; end
        def idle(tasks); tasks.each(&:next); sleep 0.3; tasks.each { |t| loop { t.next } }; end
        idle Array.new(2) { Enumerator.new { |out| task out } }""",
    "generators.php": """<?php
        function nap() { usleep(20000); }
        function task() { nap(); yield 1; nap(); }
        function relay() { yield from task(); }
        function idle($tasks) { foreach ($tasks as $t) $t->current(); usleep(300000);
            foreach ($tasks as $t) $t->next(); }
        idle([task(), relay()]);""",
    "generators.py": "import time\n"
                     "def nap(): time.sleep(0.02)\n"
                     "def task():\n nap()\n yield 1\n nap()\n"
                     "def idle(tasks):\n for t in tasks: next(t)\n time.sleep(0.3)\n"
                     " for t in tasks: list(t)\n"
                     "idle([task(), task()])\n",
}


def traced(box: Box, tool: str, interpreter: str, script: str) -> str:
    _, err = box.run(tool_path(box, tool), *box.flags, "-o", f"{tool}.out",
                     "-c", f"{interpreter} {box.write(script, PROGRAMS[script])}")
    same(err, [])
    return box.read(f"{tool}.out")


def check_language(box: Box, interpreter: str, script: str) -> None:
    flow = re.findall(r"^.{19}( *)(->|<-) (?:\w+#)?(walk|nap)$",
                      traced(box, "scriptflow.d", interpreter, script), re.M)
    need(flow, "no calls")
    same("\n".join(f"{(len(indent) - len(flow[0][0])) // 2} {arrow} {name}"
                   for indent, arrow, name in flow),
         ["0 -> walk", "1 -> nap", "1 <- nap", "1 -> walk", "2 -> nap", "2 <- nap", "1 <- walk",
          "0 <- walk"])

    table = traced(box, "scripttimes.d", interpreter, script)
    nap, walk = (found(rf"^ +(\d+) +(\d+) +2 \S*\b{name}$", table) for name in ("nap", "walk"))
    need(int(nap[2]) >= 2 * NAP_US, "time was lost", table)
    need(int(walk[2]) >= int(walk[1]) + int(nap[2]), "the callees' time was not left out", table)


def test_php(box: Box) -> None:
    check_language(box, "php", "naps.php")


def test_python(box: Box) -> None:
    check_language(box, "/usr/bin/python3 -S", "naps.py")


def test_ruby(box: Box) -> None:
    check_language(box, "ruby --disable-gems", "naps.rb")


def test_tcl(box: Box) -> None:
    check_language(box, f"{box.targets}/tcl/bin/tclsh8.6", "naps.tcl")


def check_suspension(box: Box, interpreter: str, script: str) -> None:
    """The bounds hold however slow the machine is."""
    table = traced(box, "scripttimes.d", interpreter, script)
    nap, task, idle = (int(found(rf"^ +\d+ +(\d+) +{calls} \S*\b{name}$", table)[1])
                       for name, calls in (("nap", 4), ("task", 2), ("idle", 1)))
    need(4 * NAP_US <= nap <= task <= idle - 300000, "time went to the wrong function", table)
    need("wrong" not in table, "calls and returns do not pair", table)


def test_php_fibers_and_generators(box: Box) -> None:
    check_suspension(box, "php", "fibers.php")
    check_suspension(box, "php", "generators.php")


def test_ruby_fibers_and_enumerators(box: Box) -> None:
    check_suspension(box, "ruby --disable-gems", "fibers.rb")
    check_suspension(box, "ruby --disable-gems", "enumerators.rb")


def test_python_generators(box: Box) -> None:
    check_suspension(box, "/usr/bin/python3 -S", "generators.py")


@searches
def test_times_by_name(box: Box) -> None:
    script = "def tax(): pass\nprint('ready', flush=True); input(); tax(); tax()"
    pythons = [box.start_ready("/usr/bin/python3", "-Sc", script) for _ in range(2)]
    tracer = box.start(tool_path(box, "scripttimes.d"), "-n", r'BEGIN { printf("armed\n"); }',
                       "--name", "python3")
    tracer.expect("armed")
    for python in pythons:
        python.finish(stdin="\n")
    out, err = tracer.interrupt()
    found(r" 4 <string>:tax$", out)
    same(err, [])


def test_flow_of_one_file(box: Box) -> None:
    command = f"/usr/bin/python3 {box.write('naps.py', PROGRAMS['naps.py'])}"
    names = {row.split()[-1] for row in rows(run_tool(box, "scriptflow.d", command, "naps.py"))}
    need(names == {"CALL", "<module>", "walk", "nap"}, "other files' calls are shown", names)


def test_flow_of_no_interpreter(box: Box) -> None:
    found("No call was seen", run_tool(box, "scriptflow.d", "true"))


def test_colorflow_shows_the_script_too(box: Box) -> None:
    script = 'function nap() { usleep(1); } echo "ready\n"; fgets(STDIN); nap(); fgets(STDIN);'
    php = box.start_ready("php", "-r", script, env={"USE_ZEND_DTRACE": "1"})
    tracer = box.start(tool_path(box, "colorflow.d"), "-n", r'BEGIN { printf("armed\n"); }',
                       "-p", str(php.pid))
    tracer.expect("armed")
    php.send("\n")
    found(r"-> nap +Command line code\n(.*\n)+?.*-> usleep +libc",
          tracer.expect("=> clock_nanosleep"))
    tracer.interrupt()
