"""The actions that need -w."""

import os
import signal

from harness import Box, found, need, same, state_of, wait_until

TAKE = "pid$target:a.out:take:entry"


def test_each_is_refused_without_permission(box: Box) -> None:
    for action in ('system("true")', 'freopen("x")', "raise(0)", "stop()", "chill(1)",
                   'copyoutstr("a", 0, 1)', "copyout(alloca(1), 0, 1)"):
        _, err = box.trace("-qn", f"BEGIN {{ {action}; exit(0); }}", status=1)
        found("Destructive actions not allowed", err)


def test_system_runs_in_order_with_the_output(box: Box) -> None:
    script = r'BEGIN { printf("1\n"); system("echo %s", "2"); printf("3\n"); exit(0); }'
    same(box.trace("-qwn", script)[0], ["1", "2", "3"])


def test_freopen_diverts_and_ftruncate_empties(box: Box) -> None:
    script = r"""BEGIN {
        printf("a\n"); freopen("log%d", 1); printf("gone\n"); ftruncate(); printf("b\n");
        freopen("/nowhere/log"); printf("c\n"); freopen(""); printf("d\n"); exit(0);
    }"""
    out, err = box.trace("-qwn", script)
    same(out, ["a", "d"])
    same(box.read("log1"), ["b", "c"])
    found('couldn\'t freopen.. "/nowhere/log": No such file', err)


def test_copyout_and_copyoutstr_change_the_target(box: Box) -> None:
    script = f"""{TAKE} /copyinstr(arg0) == "first"/ {{ copyoutstr("AB", arg0, 6); }}
        {TAKE} /copyinstr(arg0) == "second"/ {{ copyout(copyin(arg0 + 1, 1), arg0, 1); }}"""
    _, err = box.trace("-qwn", script, "-c", "strings first second")
    same(err, ["took 2 bytes, from 0x41", "took 6 bytes, from 0x65"])


def test_raise_signals_the_target(box: Box) -> None:
    _, err = box.trace("-wn", f"{TAKE} {{ raise(SIGUSR1); }}", "-c", "strings word")
    found("terminated by SIGUSR1", err)


def test_chill_holds_the_thread(box: Box) -> None:
    script = f"""{TAKE} {{ start = timestamp; chill(20000000); }}
        pid$target:a.out:take:return {{ trace(timestamp - start); }}"""
    out, _ = box.trace("-qwn", script, "-c", "strings word")
    need(int(out) >= 20000000, "too short a wait", out)


def test_stop_leaves_the_target_stopped_until_it_is_continued(box: Box) -> None:
    script = f'{TAKE} {{ printf("%d\\n", pid); stop(); }}'
    tracer = box.start_trace("-qwn", script, "-c", "strings word")
    pid = int(tracer.expect(r"\d+"))
    wait_until(lambda: state_of(pid) in ("t", "T"), "the target to stop")
    os.kill(pid, signal.SIGCONT)
    found("took 4 bytes", tracer.finish()[1])
