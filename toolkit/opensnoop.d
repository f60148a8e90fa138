#!/usr/bin/env -S udtrace -s
/*
 * Each file that is opened, or that fails to open.
 *
 * Usage: opensnoop.d {-c COMMAND | -p PID | --name NAME | --all}
 *
 * A relative path is shown with the directory that it starts from.
 */
#pragma D option quiet
#pragma D option follow
#pragma D option strsize=20k

BEGIN { printf("%7s %-15s %-7s %s\n", "PID", "COMMAND", "RESULT", "PATH"); }

syscall::open:entry, syscall::creat:entry, syscall::openat*:entry
{
	this->is_at = index(probefunc, "openat") == 0;
	self->directory = this->is_at ? (int)arg0 : AT_FDCWD;
	self->path = this->is_at ? arg1 : arg0;
	self->is_opening = 1;
}

syscall::open:return, syscall::creat:return, syscall::openat*:return /self->is_opening/
{
	self->is_opening = 0;
	this->path = errno == EFAULT || !self->path ? "" : copyinstr(self->path);
	if (this->path != "" && this->path[0] != '/') {
		this->from = self->directory == AT_FDCWD ? cwd : fds[self->directory].fi_pathname;
		this->path = strjoin(this->from == "/" ? "" : this->from, strjoin("/", this->path));
	}
	printf("%7d %-15s %-7s %s\n", pid, execname, errno ? errname(errno) : lltostr(arg0),
	    this->path);
}
