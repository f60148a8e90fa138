/* Makes hot() hot, then has each of 20 children call hot() and cold(). Prints how many survive. */
// build: gcc -O2
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noipa)) void hot(long n)
{
	sink = sink * 3 + n;
}

__attribute__((noipa)) void cold(long n)
{
	sink = sink * 5 + n;
}

int main(void)
{
	int survivors = 0;

	for (long i = 0; i < 1000; i++)
		hot(i);
	for (int i = 0, status = 0; i < 20; i++) {
		if (fork() == 0) {
			hot(i);
			cold(i);
			_exit(0);
		}
		survivors += wait(&status) > 0 && status == 0;
	}
	printf("%d survive\n", survivors);
}
