/* Beats ten times a second until it is killed: a running process to attach to. */
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { BEATS_IN_A_BAR = 4, BEAT_US = 100000 };

static void beat(int number)
{
	usleep(number == 1 ? BEAT_US + BEAT_US / 10 : BEAT_US);
}

int main(void)
{
	/* Under Yama only our ancestors could attach. This admits all the user's processes. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	puts("beating");
	for (;;)
		for (int number = 1; number <= BEATS_IN_A_BAR; number++)
			beat(number);
}
