/* Assigns to two of libc's variables, which an executable does through copies of its own. */
// build: gcc -O2 -g -fno-pie -no-pie
#include <stdio.h>

#include "intact.h"

extern char **environ;

INTACT int changed(void)
{
	return 0;
}

int main(void)
{
	static char *fresh[] = { "FRESH=1", NULL };

	environ = fresh;
	stdin = stderr;
	return changed();
}
