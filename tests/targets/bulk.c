/* Moves large blocks in single calls, and says whether each call moved all, and in order. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { WORDS = 1 << 19, ROUNDS = 4 };

static unsigned block[WORDS];
static int ends[2];

static void *check_order(void *unused)
{
	FILE *stream = fdopen(ends[0], "r");
	unsigned count = 0, wrong = 0;

	for (unsigned word = 0; fread(&word, sizeof word, 1, stream) == 1; count++)
		wrong += word != count % WORDS;
	printf("%u words, %u wrong\n", count, wrong);
	(void)fclose(stream);
	return unused;
}

static void write_blocks(int is_socket)
{
	struct iovec parts[] = { { block, 12 }, { block, 0 }, { block + 3, sizeof block - 12 } };
	pthread_t reader;

	pthread_create(&reader, NULL, check_order, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		printf("%zd\n", is_socket ? send(ends[1], block, sizeof block, 0)
					  : write(ends[1], block, sizeof block));
		printf("%zd\n", writev(ends[1], parts, 3));
	}
	close(ends[1]);
	pthread_join(reader, NULL);
}

static void on_alarm(int number)
{
	(void)number;
}

/* A handler does end the call, with what the pipe had room for. */
static void write_until_alarm(void)
{
	(void)signal(SIGALRM, on_alarm);
	ualarm(50000, 50000);
	printf("%zd\n", write(ends[1], block, sizeof block));
	ualarm(0, 0);
}

int main(void)
{
	int zero = open("/dev/zero", O_RDONLY);

	for (int i = 0; i < ROUNDS; i++) {
		printf("%zd\n", getrandom(block, sizeof block, 0));
		printf("%zd\n", read(zero, block, sizeof block));
	}
	for (unsigned i = 0; i < WORDS; i++)
		block[i] += i;
	if (pipe(ends) == 0)
		write_blocks(0);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0)
		write_blocks(1);
	if (pipe(ends) == 0)
		write_until_alarm();
	return 0;
}
