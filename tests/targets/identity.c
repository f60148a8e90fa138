/* Prints its effective user ID. With an argument, it then closes its memory and forks. */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int status = -1;

	dprintf(1, "euid %d\n", (int)geteuid());
	if (argc == 1)
		return 0;
	prctl(PR_SET_DUMPABLE, 0);
	if (fork() == 0)
		_exit(0);
	wait(&status);
	dprintf(1, "child %d\n", status);
	return 0;
}
