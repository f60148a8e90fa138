/* Runs each of its arguments as a command, as a shell would. It has a bug, for the course. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void run(const char *command)
{
	pid_t child = fork();

	if (child == 0)
		execlp(command, command, NULL);
	else if (child > 0)
		waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		run(argv[i]);
	puts("all done");
	return 0;
}
