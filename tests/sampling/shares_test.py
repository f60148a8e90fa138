"""A function's share of the samples is its share of the CPU time, with perf_event_open or without.

In check_share() the tracer, the target and a busy rival have one CPU between them, so each is often
kept waiting.
"""

import os
import random
import re
import signal
import sys
import time

from harness import Box, found, need, same, state_of, wait_until

WITH_PERF: list[str] = []
WITHOUT_PERF = ["refusing", "perf_event_open"]


def crowd_one_cpu(box: Box) -> None:
    os.sched_setaffinity(0, [random.choice(list(os.sched_getaffinity(0)))])
    box.start("sh", "-c", "while :; do :; done")


def profile(box: Box, sandbox: list[str], probe: str, command: str, *flags: str) -> tuple[str, str]:
    return box.run(*sandbox, box.tracer, *box.flags, *flags, "-c", command,
                   "-qn", probe + " { @[ufunc(arg1)] = count(); }")


def count_of(function: str, out: str) -> int:
    found(rf"`{function} +\d+", out)
    return sum(map(int, re.findall(rf"`{function} +(\d+)", out)))


def total_of(out: str) -> int:
    return sum(map(int, re.findall(r"(?m) (\d+)$", out)))


def check_share(box: Box, work: str) -> None:
    crowd_one_cpu(box)
    for sandbox in WITH_PERF, WITHOUT_PERF:
        out, _ = profile(box, sandbox, "profile-1999", f"shares {work} 400")
        share = 100 * count_of("burn", out) // total_of(out)
        truth = int(found(r"^burn has (\d+)%", out)[1])
        need(abs(share - truth) < 15, f"{sandbox}: burn() has {share}% of the samples", out)


def test_waiting_for_a_cpu_is_not_counted(box: Box) -> None:
    check_share(box, "nap")


def test_time_in_system_calls_is_counted(box: Box) -> None:
    check_share(box, "call")


def test_time_in_calls_that_keep_the_cpu_is_counted(box: Box) -> None:
    """The program's own clock misses a part of them while it is sampled, so it is asked before."""
    crowd_one_cpu(box)
    truth = int(found(r"^burn has (\d+)%", box.run("shares", "poll", "400")[0])[1])
    for flags in "", "-x engine=trap -n syscall::getppid:entry{}":
        out, err = profile(box, WITHOUT_PERF, "profile-1999", "shares poll 400", *flags.split())
        share = 100 * count_of("burn", out) // total_of(out)
        allowed = 30 if "may misjudge long system calls" in err else 20
        need(abs(share - truth) < allowed, f"{flags}: burn() has {share}%, not {truth}%", out + err)


def test_no_sample_fires_in_the_middle_of_a_clause(box: Box) -> None:
    """The agent makes a system call for vtimestamp, and with -w each call stops its thread."""
    script = r"""BEGIN { n = 0; } syscall::getppid:entry {} profile-1999 { this->n = 0; }
        pid$target:a.out:work:entry { this->n = n; this->t = vtimestamp; n = this->n + 1; }
        END { printf("%d\n", n); }"""
    box.run(*WITHOUT_PERF, box.tracer, *box.flags, "-wqo", "trace", "-n", script,
            "-c", "workers --threads 1 --calls 5000")
    same(box.read("trace"), ["5000"])


def test_a_call_that_lasts_many_periods_gets_them_all(box: Box) -> None:
    for sandbox, flags in (WITH_PERF, ""), (WITHOUT_PERF, ""), (WITH_PERF, "-x wallclock"):
        out, _ = box.run(*sandbox, box.tracer, *box.flags, *flags.split(), "-c", "shares map 500",
                         "-qn", "profile-1999 /tid == pid/ { @[ufunc(arg1)] = count(); }")
        truth, cpu_ms = map(int, found(r"^burn has (\d+)% of (\d+)", out).groups())
        in_calls = count_of(r"\w*mmap\w*", out) + count_of(r"\w*munmap", out)
        need(in_calls / 2 > cpu_ms * (88 - truth) / 100, f"{sandbox} {flags}: too few", out)


def test_time_in_page_faults_is_counted(box: Box) -> None:
    check_share(box, "fault")


def test_calls_that_give_up_the_cpu_do_not_draw_the_samples(box: Box) -> None:
    """Reading its CPU clock is where a thread often finds its time slice used up."""
    for _ in range(3):
        crowd_one_cpu(box)
    out, _ = profile(box, WITHOUT_PERF, "profile-1999", "shares call 300")
    need(count_of("burn", out) + count_of(r"\w*read", out) > 0.88 * total_of(out), "biased", out)


def test_threads_that_wake_each_other(box: Box) -> None:
    out, _ = profile(box, WITHOUT_PERF, "profile-1999", "pingpong 5000 600")
    share = 100 * count_of("burn", out) // total_of(out)
    need(abs(share - int(found(r"^burn has (\d+)%", out)[1])) < 20, f"it got {share}%", out)


def test_an_interpreter_is_preempted_if_its_calls_are_frequent(box: Box) -> None:
    box.write("calls.py", "import os, time\n"
              "def after_call(): sum(range(100))\n"
              "def before_call(): sum(range(100))\n"
              "while time.process_time() < 0.6:\n"
              "    for _ in range(1000): before_call(); os.getppid(); after_call()\n")
    out, _ = box.trace("-x", "oformat=folded", "-c", "/usr/bin/python3 -S calls.py",
                       "-qn", "profile-1999 { @[scriptstack(1)] = count(); }")
    before, after = count_of("before_call", out), count_of("after_call", out)
    need(0.5 < after / before < 2, "equal times have unequal samples", out)


def test_short_lived_threads_get_their_share(box: Box) -> None:
    for probe in "profile-199", "profile-997":  # a life of 0.3 periods, and one of 1.5
        out, _ = profile(box, WITH_PERF, probe, "brief 1500")
        brief, lasting = count_of("brief", out), count_of("lasting", out)
        need(0.75 < brief / lasting < 1.33, f"{probe}: equal times have unequal samples", out)


def test_short_lived_threads_get_their_share_without_perf(box: Box) -> None:
    out, _ = profile(box, WITHOUT_PERF, "profile-97", "brief 1500")
    need(0.6 < count_of("brief", out) / count_of("lasting", out) < 1.6, "unequal samples", out)


def test_frequent_calls_do_not_draw_the_samples(box: Box) -> None:
    out, _ = profile(box, WITHOUT_PERF, "profile-1999", "frequent_calls")
    before, after = count_of("before_call", out), count_of("after_call", out)
    need(0.6 < after / before < 1.67, "equal times have unequal samples", out)
    need(before + after > 0.75 * total_of(out), "the call has too many samples", out)


def profile_after_traps(box: Box) -> tuple[str, str]:
    return box.run(*WITHOUT_PERF, box.tracer, *box.flags, "-x", "engine=trap", "-c", "after_stop",
                   "-qn", "pid$target::mark:entry {} profile-1999 { @[ufunc(arg1)] = count(); }")


def check_even_around_trap(out: str) -> None:
    after, before = count_of("after_mark", out), count_of("before_mark", out)
    need(0.6 < after / before < 1.67, "equal times have unequal samples", out)


def test_code_just_after_a_trap_gets_its_share(box: Box) -> None:
    check_even_around_trap(profile_after_traps(box)[0])


def test_a_thread_that_escapes_to_its_traps_is_sampled_evenly_or_reported(box: Box) -> None:
    """With one CPU, it is up to the scheduler whether the tracer runs before the next trap."""
    os.sched_setaffinity(0, [random.choice(list(os.sched_getaffinity(0)))])
    out, err = profile_after_traps(box)
    if "may have missed code that runs just after system calls or probes" not in err:
        check_even_around_trap(out)


def test_skid_is_reported_where_the_tracer_cannot_preempt(box: Box) -> None:
    need(len(os.sched_getaffinity(0)) > 1, "this test needs two CPUs")
    ours, theirs = random.sample(list(os.sched_getaffinity(0)), 2)
    os.sched_setaffinity(0, [ours])
    out, err = profile(box, WITHOUT_PERF, "profile-1999", f"taskset -c {theirs} frequent_calls")
    found("profile-1999 may have missed code that runs just after system calls", err)
    need(total_of(out) > 0, "no samples", out)


def test_a_tracer_of_low_priority_keeps_off_a_busy_threads_cpu(box: Box) -> None:
    need(len(os.sched_getaffinity(0)) > 1, "this test needs two CPUs")
    target = box.start_ready("sh", "-c", "echo ready; while :; do :; done")
    lower = ["nice", "-n", "5"] if os.nice(0) < 15 else ["chrt", "--idle", "0"]
    tracer = box.start(*lower, *WITHOUT_PERF, box.tracer, *box.flags, "-p", str(target.pid),
                       "-qn", r'profile-1999 /n++ == 9/ { printf("armed\n"); }')
    tracer.expect("armed")
    for _ in range(200):
        for tid in os.listdir(f"/proc/{tracer.pid}/task"):
            need(len(os.sched_getaffinity(int(tid))) > 1, "it is pinned where it starves")
        time.sleep(0.001)


def test_commands_of_the_script_may_use_every_cpu(box: Box) -> None:
    line = "grep Cpus_allowed: /proc/self/status"
    script = f'profile-1999 {{}} tick-5ms /n++ < 10/ {{ system("{line}"); }}'
    out, _ = box.run(*WITHOUT_PERF, box.tracer, *box.flags, "-wqn", script, "-c", "shares call 100")
    need(set(re.findall("Cpus.*\n", out)) == {box.run("sh", "-c", line)[0]}, "one was pinned", out)


def test_time_that_no_sample_stands_for_is_reported(box: Box) -> None:
    target = box.start_ready(sys.executable, "-c", """import os, time
print("ready", flush=True)
input()
end = time.process_time() + 0.5
while time.process_time() < end: pass
os._exit(0)""")
    wait_until(lambda: state_of(target.pid) == "S", "it sleeps")
    tracer = box.start(*WITHOUT_PERF, box.tracer, *box.flags, "-p", str(target.pid),
                       "-qn", r'profile-997 {} tick-20ms /n++ == 2/ { printf("armed\n"); }')
    tracer.expect("armed")
    os.kill(tracer.pid, signal.SIGSTOP)
    target.send("\n")
    wait_until(lambda: state_of(target.pid) in "tZ", "it has done its work")
    os.kill(tracer.pid, signal.SIGCONT)
    err = tracer.finish()[1]
    found(r"profile-997 missed about \d+% of the CPU time", err)
    need("asleep" not in err, "a busy thread is said to have slept", err)


def test_late_samples_have_the_stack_and_the_variables_of_their_time(box: Box) -> None:
    script = r"""tick-20ms { chill(5000000); }
        pid$target::work:entry { self->working = 1; } pid$target::work:return { self->working = 0; }
        profile-1999 { @[ufunc(arg1), ufunc(ucaller), self->working] = count(); }"""
    out, _ = box.trace("-wqn", script, "-c", "shares call 100")
    same("\n".join(re.findall(r"`burn +(\S+ +\d+)", out)), ["shares`main 0"])


def check_empty(box: Box, pid: int, script: str, reason: str) -> None:
    wait_until(lambda: state_of(pid) == "S", "it sleeps")
    _, err = box.trace("-wqn", script, "-p", str(pid))
    found(rf"profile-\w+ took no samples: .*{reason}", err)


def test_empty_profile_says_why(box: Box) -> None:
    pid = box.start_ready("marks", "loop").pid
    check_empty(box, pid, "profile-1h {} tick-20ms { exit(0); }", "shorter than its period")
    check_empty(box, pid, "profile-97 {} tick-60ms { exit(0); }", "asleep.*wallclock")
    # The tracer is busy for all of the run, and never polls.
    check_empty(box, pid, "profile-97 {} tick-1ms { chill(30000000); exit(0); }", "asleep")


def test_a_sleeper_that_the_attach_has_woken_gives_no_sample(box: Box) -> None:
    crowd_one_cpu(box)
    pid = box.start_ready("marks", "loop").pid
    os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))  # it stays runnable for long
    check_empty(box, pid, "profile-997 {} tick-60ms { exit(0); }", "asleep.*wallclock")
