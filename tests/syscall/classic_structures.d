/*
 * Under a classic name, a structure has the classic layout at the entry and at the return. A call
 * that the classic one could not make goes by another name, or has a fault for an argument.
 *
 * target: reshaped
 * stderr: invalid address
 * expect: utimes now
 * expect: utimes 1000.0 2000.0
 * expect: utimes 1000.5 2000.7
 * expect: stat 11 2000
 * expect: fchown
 * expect: getdents . 4
 * expect: select 2
 * expect: select leaves 0
 */
int on;

syscall::getppid:entry { on = 1; }

syscall::utimes:entry /!arg1/ { printf("utimes now\n"); }
syscall::utimes:entry /arg1/
{
	this->times = (long *)copyin(arg1, 32);
	printf("utimes %d.%d %d.%d\n", this->times[0], this->times[1], this->times[2], this->times[3]);
}

/* st_size and st_mtime are the same words of struct stat on every CPU. */
syscall::stat:entry, syscall::getdents:entry /on/ { self->buffer = arg1; }
syscall::stat:return /on/
{
	this->status = (long *)copyin(self->buffer, 128);
	printf("stat %d %d\n", this->status[6], this->status[11]);
}

syscall::chown:entry, syscall::fchown:entry, syscall::rename:entry { printf("%s\n", probefunc); }

syscall::getdents:return
{
	printf("getdents %s %d\n", copyinstr(self->buffer + 18), *(char *)copyin(self->buffer + 23, 1));
}

syscall::select:entry
{
	self->timeout = arg4;
	printf("select %d\n", ((long *)copyin(arg4, 16))[1]);
}
syscall::select:return { printf("select leaves %d\n", ((long *)copyin(self->timeout, 16))[1]); }
