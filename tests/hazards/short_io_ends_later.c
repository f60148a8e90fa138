// what: an ignored signal cuts a call that has moved a part, and its end comes only later
// build: gcc -O2
// trace: pid$target:a.out:report:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 9
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { FIRST = 10, WHOLE = 100 };

static char data[32 << 20];
static int near, far;

__attribute__((noipa)) void report(const char *call, long result, long all)
{
	if (result < 0)
		dprintf(1, "%s error %d\n", call, errno);
	else
		dprintf(1, "%s %s\n", call, result == all ? "all" : result ? "part" : "none");
}

static void connect_by_tcp(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	socklen_t size = sizeof address;
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	near = socket(AF_INET, SOCK_STREAM, 0);
	setsockopt(near, SOL_SOCKET, SO_SNDBUF, &(int){ 16384 }, sizeof(int));
	if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &size) ||
	    connect(near, (struct sockaddr *)&address, size))
		abort();
	far = accept(listener, NULL, NULL);
}

static void connect_by_terminal(void)
{
	struct termios settings;

	far = posix_openpt(O_RDWR | O_NOCTTY);
	unlockpt(far);
	near = open(ptsname(far), O_RDWR | O_NOCTTY);
	tcgetattr(near, &settings);
	cfmakeraw(&settings);
	settings.c_cc[VMIN] = 2 * FIRST;
	tcsetattr(near, TCSANOW, &settings);
}

static void await_sleep_of_parent(void)
{
	char path[32], state = 0;

	snprintf(path, sizeof path, "/proc/%d/stat", getppid());
	while (state != 'S') {
		FILE *file = fopen(path, "r");

		usleep(20000);
		if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
			_exit(1);
		fclose(file);
	}
}

/* The peer sends `first` bytes, a signal and `last` bytes. If `resets`, it then drops the line. */
static void start_peer(int first, int last, int resets)
{
	write(far, data, first);
	if (fork() == 0) {
		close(near);
		await_sleep_of_parent();
		kill(getppid(), SIGWINCH);
		await_sleep_of_parent();
		write(far, data, last);
		if (resets)
			setsockopt(far, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
				   sizeof(struct linger));
		else
			read(far, data, 1);
		_exit(0);
	}
	close(far);
}

static void end_peer(void)
{
	close(near);
	wait(NULL);
}

/* The error of a broken connection is for the next call. */
static void meet_resets(void)
{
	connect_by_tcp();
	start_peer(0, 0, 1);
	report("write", write(near, data, sizeof data), sizeof data);
	report("next write", write(near, data, 1), 1);
	end_peer();

	connect_by_tcp();
	start_peer(FIRST, 0, 1);
	report("recv", recv(near, data, WHOLE, MSG_WAITALL), WHOLE);
	report("next recv", recv(near, data, 1, 0), 1);
	end_peer();

	connect_by_tcp();
	start_peer(FIRST, WHOLE - FIRST, 1);
	report("recv before a reset", recv(near, data, WHOLE, MSG_WAITALL), WHOLE);
	end_peer();
}

static void wait_for_enough(void)
{
	struct iovec parts[] = { { data, 2 * FIRST }, { data, WHOLE - 2 * FIRST } };

	for (int is_vector = 0; is_vector < 2; is_vector++) {
		connect_by_tcp();
		setsockopt(near, SOL_SOCKET, SO_RCVLOWAT, &(int){ WHOLE }, sizeof(int));
		start_peer(FIRST, WHOLE, 0);
		report("low-water mark",
		       is_vector ? readv(near, parts, 2) : read(near, data, WHOLE), WHOLE);
		end_peer();
	}

	connect_by_terminal();
	start_peer(FIRST, FIRST, 0);
	report("terminal", read(near, data, WHOLE), 2L * FIRST);
	end_peer();

	connect_by_tcp();
	start_peer(FIRST, WHOLE - FIRST, 0);
	report("peek", recv(near, data, WHOLE, MSG_WAITALL | MSG_PEEK), WHOLE);
	end_peer();
}

int main(void)
{
	meet_resets();
	wait_for_enough();
}
