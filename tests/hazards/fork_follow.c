// what: followed children and grandchildren hit probes from their first instant, all at once
// build: gcc -O2
// flags: -x follow
// attached: yes
// trace: pid$target:a.out:leaf:entry, pid$target:a.out:leaf:return { @[pid == $target ? "target" : "descendant", probename] = count(); }
// trace: END { printa("%s %s %@d\n", @); }
// expect: target entry 100
// expect: target return 100
// expect: descendant entry 1200
// expect: descendant return 1200
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) long leaf(long n)
{
	return 2 * n + 1;
}

// Returns how many processes of this subtree got the right sum.
static int family(int generations)
{
	int good = 0, status;
	for (int i = 0; generations > 0 && i < 3; i++)
		if (fork() == 0)
			_exit(family(generations - 1));
	long sum = 0;
	for (long i = 0; i < 100; i++)
		sum += leaf(i);
	while (wait(&status) > 0)
		good += WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	return good + (sum == 10000);
}

int main(void)
{
	printf("processes %d\n", family(2));
	puts("done");
}
