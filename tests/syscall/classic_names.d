/*
 * A classic name covers the calls that have replaced it, and has its own arguments.
 *
 * target: modern
 * stderr: 2 child processes
 * expect: mkdir folder 750
 * expect: open file 102 640 by openat
 * expect: open absent 1 0 by openat2
 * expect: open fails with ENOENT
 * expect: stat file
 * expect: lstat folder
 * expect: fstat 2
 * expect: stat folder
 * expect: access file 4
 * expect: rename file renamed
 * expect: unlink renamed
 * expect: rmdir folder
 * expect: pipe
 * expect: dup2 2 40
 * expect: accept 99
 * expect: poll 1 3
 * expect: select 2000
 * expect: fork
 * expect: wait 0
 * expect: vfork
 * expect: wait 0
 * expect: exit 3
 */
int on;

syscall::getppid:entry { on = !on; }
syscall::mkdir:entry, syscall::access:entry /on/
{
	printf("%s %s %o\n", probefunc, copyinstr(arg0), arg1);
}
syscall::open:entry /on/ { printf("open %s %o %o by %s\n", copyinstr(arg0), arg1, arg2, probemod); }
syscall::open:return /on && arg0 < 0/ { printf("open fails with %s\n", errname(errno)); }
syscall::stat:entry, syscall::lstat:entry, syscall::unlink:entry, syscall::rmdir:entry /on/
{
	printf("%s %s\n", probefunc, copyinstr(arg0));
}
syscall::fstat:entry, syscall::accept:entry, syscall::wait:entry /on/
{
	printf("%s %d\n", probefunc, arg0);
}
syscall::rename:entry { printf("rename %s %s\n", stringof(args[0]), stringof(args[1])); }
syscall::pipe:entry, syscall::*fork:return { printf("%s\n", probefunc); }
syscall::dup2:entry { printf("dup2 %d %d\n", arg0, arg1); }
syscall::poll:entry { printf("poll %d %d\n", arg1, arg2); }
syscall::select:entry { printf("select %d\n", ((long *)copyin(arg4, 16))[1]); }
syscall::exit:entry { printf("exit %d\n", arg0); }
