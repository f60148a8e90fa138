"""Processes that the tracer finds by itself: by their probes, their name or their user."""

import shutil

from harness import (Box, Process, code_of, found, need, rows, same, searches, status_field,
                     timeout, wait_until)

LINES = "marks*:::line { @[pid] = count(); }"
WRITES = "syscall::write:entry { @[execname] = count(); }"


def await_tracer(target: Process) -> None:
    """Until its semaphore is raised. The line that finds it so is the first to be counted."""
    def is_raised() -> bool:
        target.send("line\n")
        return "semaphore 1" in target.expect("semaphore")

    wait_until(is_raised, "the probe is enabled")


def is_traced(target: Process) -> bool:
    return status_field(target.pid, "TracerPid") != "0"


@searches
def test_listing_needs_no_target_and_attaches_to_none(box: Box) -> None:
    target = box.start_ready("marks", "loop")
    holder = box.start_armed("-n", WRITES, "-p", str(target.pid))  # so nobody else can attach
    found(rf"marks{target.pid} +marks +twelve twelve$", box.trace("-l")[0])
    need(len(rows(box.trace("-ln", "job-*")[0])) == 3, "expected a heading and two probes")
    holder.interrupt()


@searches
def test_present_and_future_processes_share_aggregations(box: Box) -> None:
    first, bystander = box.start_ready("marks", "loop"), box.start("cat")
    code = code_of(first.pid)
    tracer = box.start_armed("-n", LINES)
    await_tracer(first)
    second = box.start_ready("marks", "loop")
    await_tracer(second)
    second.finish(stdin="line\n")
    need(not is_traced(bystander), "a process without the probe was attached")
    same(tracer.interrupt()[0], [f"{first.pid} 1", f"{second.pid} 2"])
    need(code_of(first.pid) == code, "code was left patched")
    same(first.finish(stdin="line\n")[0], ["semaphore 0"])


@searches
def test_workers_are_followed_however_briefly_they_live(box: Box) -> None:
    server = box.start_ready("marks", "loop")
    tracer = box.start_armed("-n", "marks*:::line { @[pid == $1] = count(); }", str(server.pid))
    server.finish(stdin="fork\n" * 20)
    out, err = tracer.interrupt()
    same(out + err, ["0 20", "1 20"])


@searches
def test_no_match_now_is_an_error_without_zdefs(box: Box) -> None:
    found("does not match any probes", box.trace("-n", LINES, status=1)[1])
    tracer = box.start_armed("-Zn", LINES)
    target = box.start_ready("marks", "loop")
    await_tracer(target)
    same(tracer.interrupt()[0], [f"{target.pid} 1"])


@searches
def test_process_that_refuses_does_not_end_the_run(box: Box) -> None:
    taken, free = box.start_ready("marks", "loop"), box.start_ready("marks", "loop")
    holder = box.start_armed("-n", WRITES, "-p", str(taken.pid))
    tracer = box.start_armed("-n", LINES)
    await_tracer(free)
    out, err = tracer.interrupt()
    same(out, [f"{free.pid} 1"])
    need(len(rows(err)) == 1, "expected one notice", err)
    found(f"pid {taken.pid}.*already traced by PID {holder.pid}", err)


@searches
def test_another_users_processes_are_left_alone(box: Box) -> None:
    found("no such user", box.trace("--user", "no-such", "-l", status=1)[1])
    if not box.is_root:  # there is no other user to be
        return
    uid = box.another_uid()
    other = box.start_ready("marks", "loop", uid=uid)
    need("marks" not in box.trace("-l")[0], "another user's probes were listed")
    found(f"marks{other.pid} ", box.trace("--user", str(uid), "-l", uid=0)[0])


@searches
def test_by_name_present_and_future(box: Box) -> None:
    first, bystander = box.start_ready("marks", "loop"), box.start("cat")
    tracer = box.start_armed("--name", "mark*", "-n", "marks*:::line { @[execname] = count(); }")
    later = box.start_ready("marks-clang", "loop")
    await_tracer(later)
    first.finish(stdin="line\nline\n")
    need(not is_traced(bystander), "a process of another name was attached")
    same(tracer.interrupt()[0], ["marks-clang 1", "marks 2"])


@searches
def test_by_name_with_function_probes(box: Box) -> None:
    targets = [box.start_ready("marks", "loop") for _ in range(2)]
    tracer = box.start_armed("--name", "marks", "-n", "pid*:libc:fgets:entry { @ = count(); }")
    for target in targets:
        target.finish(stdin="line\n")
    found("^ *[234]$", tracer.interrupt()[0])  # each may or may not have been in fgets already


@searches
def test_name_that_nothing_has(box: Box) -> None:
    _, err = box.trace("--name", "absent", "-n", WRITES, status=1)
    found("no process .* named absent.*-Z", err)


@searches
def test_waits_for_the_next_process_of_a_name(box: Box) -> None:
    earlier = box.start_ready("marks", "loop")
    tracer = box.start_trace("-W", "marks", "-n", "marks$target:::line { @[pid] = count(); }")
    tracer.expect("waiting for", "stderr")
    awaited = box.start_ready("marks", "loop")
    await_tracer(awaited)
    need(not is_traced(earlier), "a process that ran already was attached")
    awaited.finish()
    same(tracer.finish()[0], [f"{awaited.pid} 1"])


@searches
def test_waiting_can_be_interrupted(box: Box) -> None:
    tracer = box.start_trace("-W", "absent", "-n", WRITES)
    tracer.expect("waiting for", "stderr")
    tracer.send_signal(2)
    found("absent", tracer.finish(status=1)[1])


@searches
def test_all_spares_ancestors_and_readers_and_patches_nothing(box: Box) -> None:
    shutil.copy("/bin/cat", box.dir / "reader")
    target = box.start_ready("marks", "loop")
    script = r"""BEGIN { printf("armed\n"); } syscall:::entry { @[execname] = count(); }
        syscall::exit_group:entry /execname == "marks"/ { exit(0); }"""
    shell = box.start("sh", "-c", 'udtrace --all -qn "$0" | ./reader | ./reader', script)
    shell.expect("armed")
    target.finish()
    need([row.split()[0] for row in rows(shell.finish()[0])] == ["marks"], "expected only marks")
    found("--all", box.trace("--all", "-n", "pid*:::entry", status=1)[1])


@searches
@timeout(180)
def test_a_hundred_processes_with_few_descriptors(box: Box) -> None:
    targets = [box.start_ready("marks", "loop") for _ in range(100)]
    script = r'BEGIN { printf("armed\n"); } marks*:::line { @ = count(); }'
    tracer = box.start("sh", "-c", 'ulimit -Sn 64; exec udtrace -qn "$0"', script)
    tracer.expect("armed")
    for target in targets:
        target.finish(stdin="line\n")
    out, err = tracer.interrupt()
    same(out + err, ["100"])


def test_following_a_server_whose_workers_run_already(box: Box) -> None:
    script = "marks$target:::line { @lines = count(); } proc:::exit { @[execname] = count(); }"
    for follow in ("-xfollow", "-s" + box.write("follow.d", "#pragma D option follow\nEND {}")):
        server = box.start("sh", "-c", "exec 3<&0; marks loop <&3 & marks loop <&3 & wait")
        server.expect("ready")
        server.expect("ready")
        tracer = box.start_armed(follow, "-n", script, "-p", str(server.pid))
        server.finish(stdin="line\n")
        same(tracer.finish()[0], ["1", "sh 1", "marks 2"])


def test_command_keeps_the_limit_on_descriptors(box: Box) -> None:
    line = """ulimit -Sn 64; udtrace -qn 'END {}' -c 'sh -c "ulimit -Sn"'"""
    same(box.run("sh", "-c", line)[0], ["64"])


@searches
def test_processes_that_are_caught_as_they_start_come_to_no_harm(box: Box) -> None:
    """Some are inside exec, some inside the dynamic linker, and some have just forked."""
    box.start_ready("marks", "loop")  # the others may all be too brief for the probe to match
    tracer = box.start_armed("--name", "[ms][ah]*", "-Zn", LINES)
    job = "marks loop && marks loop || echo died >&2"
    jobs = f"for i in $(seq 200); do sh -c '{job}' & [ $((i % 20)) = 0 ] && wait; done < /dev/null"
    same(box.run("bash", "-c", jobs)[1], [])
    same(tracer.interrupt()[1], [])
