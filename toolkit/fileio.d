#!/usr/bin/env -S udtrace -s
/*
 * The bytes read and written, by file, pipe or socket, with the busiest last.
 *
 * Usage: fileio.d {-c COMMAND | -p PID | --name NAME | --all}
 *
 * What goes through mmap(), io_uring, recvmmsg() or sendmmsg() is not seen.
 */
#pragma D option quiet
#pragma D option follow
#pragma D option strsize=4k

self string source, sink;

syscall::read:entry, syscall::readv:entry, syscall::pread*:entry, syscall::recvfrom:entry,
syscall::recvmsg:entry, syscall::copy_file_range:entry, syscall::splice:entry
{
	self->source = fds[arg0].fi_pathname;
}

syscall::write*:entry, syscall::pwrite*:entry, syscall::sendto:entry, syscall::sendmsg:entry,
syscall::sendfile:entry
{
	self->sink = fds[arg0].fi_pathname;
}

/* These copy from one descriptor to another, and so count for both. */
syscall::sendfile:entry { self->source = fds[arg1].fi_pathname; }
syscall::copy_file_range:entry, syscall::splice:entry { self->sink = fds[arg2].fi_pathname; }

syscall:::return /self->source != NULL && !errno/
{
	@bytes[self->source] = sum(arg0);
	@read[self->source] = sum(arg0);
	@reads[self->source] = count();
}

syscall:::return /self->sink != NULL && !errno/
{
	@bytes[self->sink] = sum(arg0);
	@written[self->sink] = sum(arg0);
	@writes[self->sink] = count();
}

syscall:::return { self->source = self->sink = NULL; }

END
{
	printf("%12s %12s %8s %12s %8s %s\n", "BYTES", "READ", "READS", "WRITTEN", "WRITES",
	    "FILE");
	printa("%@12d %@12d %@8d %@12d %@8d %s\n", @bytes, @read, @reads, @written, @writes);
}
