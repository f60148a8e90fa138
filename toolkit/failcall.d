#!/usr/bin/env -S udtrace -s
/*
 * Makes a system call fail, to test what a program does then. The call is not made.
 *
 * Usage: failcall.d {-c COMMAND | -p PID} [--under FUNCTION] CALL ERROR [NTH [FILE]]
 *
 *	failcall.d -c 'cp a b' close EIO              every close
 *	failcall.d -c './save' write ENOSPC 3 .db     the third write to a file whose path ends so
 *	failcall.d -c './app' --under load_config %file EACCES
 *
 * CALL may be a glob or a class. An NTH of 0 means every one. Children are followed.
 */
#pragma D option quiet
#pragma D option follow
#pragma D option destructive
#pragma D option defaultargs
#pragma D option strsize=64k

inline int ERROR_CODE = $2, NTH = $3;
inline string ENDING = $$4;
inline int FITS[string path] = strlen(path) >= strlen(ENDING) &&
    substr(path, strlen(path) - strlen(ENDING)) == ENDING;

int seen, failed, is_misused;
self int is_failing;

BEGIN /ERROR_CODE <= 0 || NTH < 0/
{
	printf("Give a call and an error, as in: failcall.d -c COMMAND write ENOSPC [NTH [FILE]]\n");
	is_misused = 1;
	exit(2);
}

syscall::$$1:entry
/(ENDING == "" || FITS[argpath[0]] || FITS[argpath[1]] || FITS[argpath[2]] || FITS[argpath[3]] ||
    FITS[argpath[4]]) && (++seen == NTH || !NTH)/
{
	override(-ERROR_CODE);
	self->is_failing = 1;
}

syscall::$$1:return /self->is_failing/
{
	printf("%d %s = %s\n", pid, calltext, resulttext);
	self->is_failing = 0;
	failed++;
}

END /!is_misused/ { printf("%d of %d calls were made to fail\n", failed, seen); }
