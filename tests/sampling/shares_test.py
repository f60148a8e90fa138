"""A function's share of the samples is its share of the CPU time, with perf_event_open or without.

The tracer, the target and a busy rival have one CPU between them, so each is often kept waiting.
"""

import os
import random
import re
import signal
import sys

from harness import Box, found, need, same, state_of, wait_until

WITH_AND_WITHOUT_PERF: list[list[str]] = [[], ["refusing", "perf_event_open"]]


def crowd_one_cpu(box: Box) -> None:
    os.sched_setaffinity(0, [random.choice(list(os.sched_getaffinity(0)))])
    box.start("sh", "-c", "while :; do :; done")


def check_share(box: Box, work: str) -> None:
    crowd_one_cpu(box)
    for sandbox in WITH_AND_WITHOUT_PERF:
        out, _ = box.run(*sandbox, box.tracer, *box.flags, "-c", f"shares {work} 400",
                         "-qn", "profile-1999 { @[ufunc(arg1)] = count(); }")
        samples = sum(map(int, re.findall(r"(?m) (\d+)$", out)))
        share = 100 * int(found(r"`burn +(\d+)", out)[1]) // samples
        truth = int(found(r"^burn has (\d+)%", out)[1])
        need(abs(share - truth) < 20, f"{sandbox}: burn() has {share}% of the samples", out)


def test_waiting_for_a_cpu_is_not_counted(box: Box) -> None:
    check_share(box, "nap")


def test_time_in_system_calls_is_counted(box: Box) -> None:
    check_share(box, "call")


def test_time_in_page_faults_is_counted(box: Box) -> None:
    check_share(box, "fault")


def test_short_lived_threads_get_their_share(box: Box) -> None:
    for probe in "profile-199", "profile-997":  # a life of 0.3 periods, and one of 1.5
        out, _ = box.trace("-qn", probe + " { @[ufunc(arg1)] = count(); }", "-c", "brief 1500")
        brief, lasting = (int(found(rf"`{name} +(\d+)", out)[1]) for name in ("brief", "lasting"))
        need(0.75 < brief / lasting < 1.33, f"{probe}: equal times have unequal samples", out)


def test_time_that_no_sample_stands_for_is_reported(box: Box) -> None:
    target = box.start_ready(sys.executable, "-c", """import os, time
print("ready", flush=True)
input()
end = time.process_time() + 0.5
while time.process_time() < end: pass
os._exit(0)""")
    wait_until(lambda: state_of(target.pid) == "S", "it sleeps")
    tracer = box.start("refusing", "perf_event_open", box.tracer, *box.flags, "-p", str(target.pid),
                       "-qn", r'profile-997 {} tick-20ms /n++ == 2/ { printf("armed\n"); }')
    tracer.expect("armed")
    os.kill(tracer.pid, signal.SIGSTOP)
    target.send("\n")
    wait_until(lambda: state_of(target.pid) in "tZ", "it has done its work")
    os.kill(tracer.pid, signal.SIGCONT)
    found(r"profile-997 missed about \d+% of the CPU time", tracer.finish()[1])


def test_late_samples_have_the_stack_and_the_variables_of_their_time(box: Box) -> None:
    script = r"""tick-20ms { chill(5000000); }
        pid$target::work:entry { self->working = 1; } pid$target::work:return { self->working = 0; }
        profile-1999 { @[ufunc(arg1), ufunc(ucaller), self->working] = count(); }"""
    out, _ = box.trace("-wqn", script, "-c", "shares call 100")
    same("\n".join(re.findall(r"`burn +(\S+ +\d+)", out)), ["shares`main 0"])


def test_empty_profile_says_why(box: Box) -> None:
    sleeper = box.start_ready("marks", "loop")
    wait_until(lambda: state_of(sleeper.pid) == "S", "it sleeps")
    reasons = {"profile-1h": "shorter than its period", "profile-997": "asleep.*wallclock"}
    for probe, reason in reasons.items():
        _, err = box.trace("-qn", probe + " { @ = count(); } tick-20ms /ticks++ == 2/ { exit(0); }",
                           "-p", str(sleeper.pid))
        found(f"{probe} took no samples: .*{reason}", err)
