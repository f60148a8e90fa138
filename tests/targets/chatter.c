/*
 * chatter MODE: makes enough system calls for them to be logged, and then more.
 *
 *	files     calls of many shapes, some of which fail
 *	signals   numbered writes, amid those of a timer's handler
 *	rally     two threads pass a byte to and fro
 *	sleep     brief sleeps, then a read of its input
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

enum { ROUNDS = 3000, NOWHERE = 99 };

static int there[2], back[2];

static void write_number(int number)
{
	char text[16];

	write(NOWHERE, text, snprintf(text, sizeof text, "%d", number));
}

static void use_files(void)
{
	static char text[1 << 16];
	int ends[2];

	for (int i = 0; i < ROUNDS / 10; i++) {
		snprintf(text, sizeof text, "/missing/%d", i);
		(void)access(text, R_OK);
		socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
		fcntl(ends[0], F_SETFL, O_NONBLOCK);
		writev(ends[0], (struct iovec[]){ { text, 8 }, { text + 8, 2 } }, 2);
		recv(ends[1], text + 100, 100, 0);
		send(ends[0], &(int[8]){ 32 }, 32, 0); /* as a netlink message would begin */
		write(NOWHERE, text, i % 100 ? 1 : sizeof text);
		syscall(SYS_write, ends[0], 8, 8);
		close(ends[0]);
		close(ends[1]);
	}
}

static void on_alarm(int number)
{
	write(NOWHERE, "!", 1);
}

static void write_amid_signals(void)
{
	signal(SIGALRM, on_alarm);
	for (int i = 0; i < 10 * ROUNDS; i++) {
		if (i % 100 == 0)
			setitimer(ITIMER_REAL,
				  &(struct itimerval){ .it_value.tv_usec = 1 + i % 37 }, NULL);
		write_number(i);
	}
}

static void *echo(void *unused)
{
	for (char byte; read(there[0], &byte, 1) == 1;)
		write(back[1], &byte, 1);
	return unused;
}

static void rally(void)
{
	pthread_t thread;
	char byte = 0;

	pipe(there);
	pipe(back);
	pthread_create(&thread, NULL, echo, NULL);
	for (int i = 0; i < 5 * ROUNDS; i++) {
		write(there[1], &byte, 1);
		read(back[0], &byte, 1);
	}
}

static void sleep_and_read(void)
{
	char byte;

	for (int i = 0; i < ROUNDS; i++) {
		usleep(i % 300 == 299 ? 14000 : 0);
		read(NOWHERE, &byte, 1);
	}
	read(STDIN_FILENO, &byte, 1);
}

int main(int argc, char **argv)
{
	const char *const names[] = { "files", "signals", "rally", "sleep" };
	void (*const modes[])(void) = { use_files, write_amid_signals, rally, sleep_and_read };

	for (int i = 0; i < ROUNDS; i++)
		write_number(-1);
	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		if (argc == 2 && strcmp(argv[1], names[i]) == 0)
			modes[i]();
	return 0;
}
