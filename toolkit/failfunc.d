#!/usr/bin/env -S udtrace -s
/*
 * Makes a function return a value without running, to test what its caller does then.
 *
 * Usage: failfunc.d {-c COMMAND | -p PID} [--under FUNCTION] FUNCTION VALUE [NTH]
 *
 *	failfunc.d -c './app' malloc 0 100              the hundredth malloc
 *	failfunc.d -c './app' --under parse malloc 0    every one within parse()
 *
 * The function must return an integer or a pointer. errno is left as it was: failcall.d makes the
 * system call beneath fail, which sets it. The stacks of the failed calls are shown at the end.
 */
#pragma D option quiet
#pragma D option destructive
#pragma D option defaultargs

inline long VALUE = $2, NTH = $3;

int seen, failed, is_misused;

BEGIN /$$1 == "" || $$2 == "" || NTH < 0/
{
	printf("Give a function and a value, as in: failfunc.d -c COMMAND malloc 0 [NTH]\n");
	is_misused = 1;
	exit(2);
}

pid$target::$1:entry /++seen == NTH || !NTH/
{
	override(VALUE);
	@stacks[jstack()] = count();
	failed++;
}

END /!is_misused/
{
	printa(@stacks);
	printf("%d of %d calls were made to fail\n", failed, seen);
}
