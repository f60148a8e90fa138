"""The variables that describe the firing process and its files."""

from harness import Box, same


def test_open_files(box: Box) -> None:
    box.write("some data", "0123456789")
    script = r"""syscall::read:entry /fds[arg0].fi_name == "some data"/ {
        printf("%d %d %d\n", fds[arg0].fi_offset, fds[arg0].fi_dirname == cwd,
            fds[arg0].fi_oflags & O_ACCMODE);
        printf("%s %s %s\n", fds[99].fi_pathname, fds[4].fi_fs, fds[4].fi_mount); }"""
    command = """sh -c 'exec 4< /proc/stat; exec dd if="some data" of=copy bs=4 count=2'"""
    closed = "<none> proc /proc"
    same(box.trace("-qn", script, "-c", command)[0], ["0 1 0", closed, "4 1 0", closed])


def test_command_line_is_whole_where_psargs_is_cut(box: Box) -> None:
    command = "/bin/true " + "x" * 100
    script = r"""proc:::exit { printf("%s\n%s\n%d %s\n", cmdline, curpsinfo->pr_psargs,
        curpsinfo->pr_argc, copyinstr(*(uintptr_t *)copyin(curpsinfo->pr_argv, 8))); }"""
    same(box.trace("-qn", script, "-c", command)[0], [command, command[:79], "2 /bin/true"])


def test_arguments_of_system_calls_have_types(box: Box) -> None:
    script = r"""syscall::openat:entry /copyinstr((uintptr_t)args[1]) == "/dev/null"/
        { printf("%d %d\n", args[0], sizeof(args[0])); }"""
    same(box.trace("-qn", script, "-c", "cat /dev/null")[0], ["-100 4"])
