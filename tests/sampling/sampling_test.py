"""profile-N and vtimestamp, on a program that spends known amounts of time."""

import re

from harness import Box, found, need


def count_of(name: str, out: str) -> int:
    return sum(int(count) for count in re.findall(rf"`{name} +(\d+)", out))


def test_samples_follow_cpu_time_and_leave_sleepers_alone(box: Box) -> None:
    out, _ = box.trace("-qn", "profile-997 { @[ufunc(arg1)] = count(); }", "-c", "spend cpu")
    need(count_of("heavy", out) > count_of("light", out) > 0, "expected most in heavy", out)
    found("^undisturbed$", out)


def test_samples_add_up_to_cpu_time_though_the_tracer_is_late(box: Box) -> None:
    script = """tick-20ms { chill(9000000); }
        profile-1ms /tid == pid && samples++ == 0/ { first = vtimestamp; }
        profile-1ms /tid == pid/ { last = vtimestamp; }
        END { printf("%d in %d\\n", samples, (last - first) / 1000000); }"""
    out, _ = box.trace("-wqn", script, "-c", "spend cpu")
    samples, cpu_ms = map(int, found(r"^(\d+) in (\d+)", out).groups())
    need(1.25 * cpu_ms > samples > 0.75 * cpu_ms, "expected a sample for each ms", out)


def test_stacks_of_samples_reach_main(box: Box) -> None:
    out, _ = box.trace("-qn", "profile-499 { @[ustack()] = count(); }", "-c", "spend cpu")
    found(r"spend`heavy\+0x\w+\n +spend`main\+0x\w+\n +libc.so.6`", out)


def test_wallclock_counts_time_asleep(box: Box) -> None:
    script = 'profile-199 /curlwpsinfo->pr_sname == \'S\'/ { @[usym(ucaller)] = count(); }'
    out, _ = box.trace("-x", "wallclock", "-qn", script, "-c", "spend wall")
    need(count_of("doze", out) > 5 and count_of("light", out) == 0, "expected doze", out)
    found("^epoll_wait gave 0$", out)


def test_without_wallclock_sleep_is_not_sampled(box: Box) -> None:
    out, _ = box.trace("-qn", "profile-199 { @[usym(ucaller)] = count(); }", "-c", "spend wall")
    need(count_of("doze", out) <= 3, "a sleeper was sampled", out)


def test_vtimestamp_is_cpu_time(box: Box) -> None:
    script = """pid$target::light:entry, pid$target::doze:entry { self->start = vtimestamp; }
        pid$target::light:return, pid$target::doze:return
        { printf("%s %d\\n", probefunc, (vtimestamp - self->start) / 1000000); }"""
    out, _ = box.trace("-qn", script, "-c", "spend wall")
    need(95 <= int(found(r"^light (\d+)", out)[1]) < 200, "expected 100 ms", out)
    need(int(found(r"^doze (\d+)", out)[1]) < 50, "sleep is no CPU time", out)


def test_vtimestamp_leaves_out_the_cost_of_traps(box: Box) -> None:
    script = """pid$target::many_calls:entry { v = vtimestamp; c = cpu_ns; }
        pid$target::nothing:entry { @ = max(curpsinfo->pr_nlwp); }
        pid$target::many_calls:return { printf("%d of %d\\n", vtimestamp - v, cpu_ns - c); }"""
    cpu_ns = "(curpsinfo->pr_time.tv_sec * 1000000000 + curpsinfo->pr_time.tv_nsec)"
    out, _ = box.trace("-qn", script.replace("cpu_ns", cpu_ns), "-c", "spend calls")
    virtual, whole = map(int, found(r"^(\d+) of (\d+)", out).groups())
    need(0 < virtual < whole - 2000 * 200, "expected at least 200 ns less for each trap", out)
