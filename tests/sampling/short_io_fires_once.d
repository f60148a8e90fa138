/*
 * When a sample cuts a read or write short, the syscall probes see one call with the whole result.
 *
 * target: bulk
 * stderr: \A(.*(could not preempt|missed about).*\n)*\Z
 * order: any
 * expect: getrandom 2097152 4
 * expect: read 2097152 4
 * expect: write 2097152 4
 * expect: sendto 2097152 4
 * expect: writev 2097152 8
 * expect: write 65536 1
 */
profile-4999 {}
syscall::getrandom:entry /arg1 > 1 << 20/ { self->large = 1; }
syscall::read:entry, syscall::write:entry, syscall::sendto:entry /arg2 > 1 << 20/ { self->large = 1; }
syscall::writev:entry { self->large = 1; }
syscall:::return /self->large/ { @[probefunc, arg0] = count(); self->large = 0; }
