/*
 * A system call that fails returns -1 and sets errno; the target sees the failure too.
 *
 * target: cat /no/such
 * expect: -1 2
 */
syscall::openat:entry { self->path = copyinstr(arg1); }
syscall::openat:return /self->path == "/no/such"/ { printf("%d %d\n", arg0, errno); }
