"""The variables that describe the firing process and its files."""

import os

from harness import Box, found, same


def test_open_files(box: Box) -> None:
    box.write("some data", "0123456789")
    script = r"""syscall::read:entry /fds[arg0].fi_name == "some data"/ {
        printf("%d %d %d\n", fds[arg0].fi_offset, fds[arg0].fi_dirname == cwd,
            fds[arg0].fi_oflags & O_ACCMODE);
        printf("%s %s %s\n", fds[99].fi_pathname, fds[4].fi_fs, fds[4].fi_mount); }"""
    command = """sh -c 'exec 4< /proc/stat; exec dd if="some data" of=copy bs=4 count=2'"""
    closed = "<none> proc /proc"
    same(box.trace("-qn", script, "-c", command)[0], ["0 1 0", closed, "4 1 0", closed])


def test_file_systems_that_are_mounted_nowhere(box: Box) -> None:
    program = """import os, socket
for fd in (socket.socket(socket.AF_UNIX).detach(), os.pipe()[0], os.eventfd(0),
           os.memfd_create("m"), os.open("/proc/self/ns/uts", 0)):
    os.dup2(fd, 77)"""
    script = r'syscall::dup2:entry, syscall::dup3:entry { printf("%s\n", fds[arg0].fi_fs); }'
    out, _ = box.trace("-Zqn", script, "-c", "/usr/bin/python3 " + box.write("files.py", program))
    same(out, ["sockfs", "pipefs", "anon_inodefs", "tmpfs", "nsfs"])


def test_the_kernels_variables_that_describe_the_machine(box: Box) -> None:
    out, _ = box.trace("-qn", r'BEGIN { printf("%d %d", `ncpus_online, `_pagesize); exit(0); }')
    same(out, [f"{os.sysconf('SC_NPROCESSORS_ONLN')} {os.sysconf('SC_PAGESIZE')}"])


def test_members_of_curthread_are_refused_with_what_to_use(box: Box) -> None:
    for body in ("trace(curthread->t_procp->p_pid);", "self->t = curthread; trace(self->t->t_tid);",
                 "trace(((struct thread *)curthread)->td_tid);", "trace(curproc->p_pid);"):
        _, err = box.trace("-n", f"BEGIN {{ {body} }}", status=1)
        found("curthread and curproc point into the kernel.*use pid.*curpsinfo", err)


def test_command_line_is_whole_where_psargs_is_cut(box: Box) -> None:
    command = "/bin/true " + "x" * 100
    script = r"""proc:::exit { printf("%s\n%s\n%d %s\n", cmdline, curpsinfo->pr_psargs,
        curpsinfo->pr_argc, copyinstr(*(uintptr_t *)copyin(curpsinfo->pr_argv, 8))); }"""
    same(box.trace("-qn", script, "-c", command)[0], [command, command[:79], "2 /bin/true"])


def test_arguments_of_system_calls_have_types(box: Box) -> None:
    script = r"""syscall::openat:entry /copyinstr((uintptr_t)args[1]) == "/dev/null"/
        { printf("%d %d\n", args[0], sizeof(args[0])); }"""
    same(box.trace("-qn", script, "-c", "cat /dev/null")[0], ["-100 4"])
