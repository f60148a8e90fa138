/*
 * A clause can have a call, or any part of it, as strace shows it. A class stands for its calls.
 *
 * target: sh -c 'cd /dev; exec 7>>./null'
 * expect: /dev/./null O_WRONLY|O_CREAT|O_APPEND
 * expect: openat(AT_FDCWD, "./null", O_WRONLY|O_CREAT|O_APPEND, 0666) is 3
 */
syscall::%file:entry /basename(argpath[1]) == "null"/
{
	printf("%s %s\n", argpath[1], argtext[2]);
	self->is_wanted = 1;
}

syscall::%file:return /self->is_wanted/ { printf("%s is %s\n", calltext, resulttext); }
