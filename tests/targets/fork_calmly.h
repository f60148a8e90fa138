/* For programs that test which thread gets SIGCHLD. */
#pragma once

#include <unistd.h>

/* Newer C libraries block all signals during fork(), so the child waits until that has returned. */
static inline pid_t fork_calmly(void)
{
	int gate[2];
	char byte;

	pipe(gate);
	pid_t child = fork();
	close(gate[1]);
	if (child == 0)
		read(gate[0], &byte, 1);
	close(gate[0]);
	return child;
}
