/*
 * A server's requests, of which only number 27 is slow.
 *
 *	requests COUNT [throws | hangs]
 */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

#define KEEP extern "C" __attribute__((noipa))

static const char *manner = "";

KEEP void quick()
{
}

KEEP void query(int number)
{
	quick();
	if (number == 27) {
		usleep(400000);
		if (strcmp(manner, "throws") == 0)
			throw number;
		if (strcmp(manner, "hangs") == 0) {
			puts("ready");
			fflush(stdout);
			pause();
		}
	}
	quick();
	__asm__ volatile("nop");
}

KEEP void request(int number)
{
	try {
		query(number);
	} catch (int) {
	}
	quick();
	__asm__ volatile("nop");
}

int main(int argc, char **argv)
{
	if (argc > 2)
		manner = argv[2];
	for (int i = 0; i < atoi(argv[1]); i++)
		request(i);
}
