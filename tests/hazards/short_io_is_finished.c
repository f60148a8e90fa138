// what: ignored signals rain on calls that must move all their data, and on some that must not
// build: gcc -O2
// trace: pid$target:a.out:report:entry { @ = count(); }
// trace: END { printa("%@d\n", @); }
// expect: 8
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 1 << 20, CHUNK = 1 << 15, SENDS = 4, RECEIPTS = 2 };

static char data[SIZE], received[SIZE];

__attribute__((noipa)) void report(const char *call, long result, int is_right)
{
	dprintf(1, "%s %ld %d\n", call, result, is_right);
}

static void pester(void)
{
	kill(getppid(), SIGWINCH);
	usleep(300);
}

static int be_the_peer(int stream, int datagrams)
{
	int wrong = 0;

	for (long done = 0; done < (long)SENDS * SIZE; done += CHUNK, pester())
		wrong |= recv(stream, received, CHUNK, MSG_WAITALL) != CHUNK ||
			 memcmp(received, data + done % SIZE, CHUNK) != 0;
	for (long done = 0; done < (long)RECEIPTS * SIZE; done += CHUNK, pester())
		write(stream, data + done % SIZE, CHUNK);
	for (int i = 0; i < 200; i++, kill(getppid(), SIGWINCH))
		write(datagrams, data, 10);
	return wrong;
}

static void send_in_every_way(int stream)
{
	struct iovec parts[] = { { data, 1000 }, { data, 0 }, { data + 1000, SIZE - 1000 } };
	int file = memfd_create("data", 0);
	off_t offset = 0;

	report("write", write(stream, data, SIZE), 1);
	report("writev", writev(stream, parts, 3), 1);
	report("sendmsg", sendmsg(stream, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 3 }, 0),
	       1);
	write(file, data, SIZE);
	long sent = sendfile(stream, file, &offset, 2L * SIZE);
	report("sendfile", sent, offset == SIZE);
}

static void receive_in_every_way(int stream, int datagrams)
{
	struct iovec parts[] = { { received, 100000 }, { received + 100000, SIZE - 100000 } };

	long count = recv(stream, received, SIZE, MSG_WAITALL);
	report("recv", count, memcmp(received, data, SIZE) == 0);
	memset(received, 0, SIZE);
	count = recvmsg(stream, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_WAITALL);
	report("recvmsg", count, memcmp(received, data, SIZE) == 0);

	for (count = 0; count < 200 && recv(datagrams, received, SIZE, MSG_WAITALL) == 10;)
		count++;
	report("datagrams", count, 1);
}

int main(void)
{
	int stream[2], datagrams[2], status;

	for (long i = 0; i < SIZE; i++)
		data[i] = (char)(i % 251);
	socketpair(AF_UNIX, SOCK_STREAM, 0, stream);
	socketpair(AF_UNIX, SOCK_SEQPACKET, 0, datagrams);
	if (fork() == 0) {
		close(stream[0]);
		close(datagrams[0]);
		return be_the_peer(stream[1], datagrams[1]);
	}
	close(stream[1]);
	close(datagrams[1]);

	send_in_every_way(stream[0]);
	receive_in_every_way(stream[0], datagrams[0]);
	wait(&status);
	report("peer", status, 1);
}
