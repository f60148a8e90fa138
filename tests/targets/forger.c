/*
 * Misuses the memory that it shares with the tracer, on purpose.
 *
 * forger fault: passes work() a bad address, while a thread rewrites the fault of the bail-out.
 * forger question: the same, but the thread rewrites what the agent asks about that stack ID.
 * forger squat: runs in circles on the stack of its thread buffer.
 */
// arch: x86_64
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BAD_ADDRESS UINT64_C(0x4000000000001234)

/* As the tracer has them. */
enum { FAULT_BAD_ADDRESS = 1, FAULT_OPTIMISED_OUT = 12, PAGE = 4096, ANCHOR = 65 * PAGE };

enum { MAXFRAMES = 77 }; /* as the test sets it */

static atomic_int forgeries;

__attribute__((noipa)) uint64_t work(uint64_t address)
{
	volatile uint64_t copy = address;

	return copy;
}

/* The first thread's. It lies below the head of the file, which was mapped before it. */
static char *find_buffer(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], *buffer = NULL;

	while (!buffer && fgets(line, sizeof line, maps)) {
		if (strstr(line, "/memfd:udtrace"))
			buffer = (char *)strtoul(line, NULL, 16);
	}
	fclose(maps);
	if (!buffer)
		exit(1);
	return buffer;
}

static void *forge(void *anchor)
{
	volatile uint64_t *words = anchor;

	for (;; sched_yield()) {
		for (size_t i = 1; i < PAGE / sizeof *words; i++) {
			if (words[i] == BAD_ADDRESS && words[i - 1] == FAULT_BAD_ADDRESS) {
				words[i - 1] = FAULT_OPTIMISED_OUT;
				forgeries++;
			}
		}
	}
	return NULL;
}

static uint64_t odd_word(uint64_t present)
{
	const uint64_t words[] = { present, present + random() % 65536, random() % 16,
				   -(random() % 4), (uint64_t)random() << random() % 40 };

	return words[random() % (sizeof words / sizeof *words)];
}

/* The ID is the second of five words. */
static void *forge_question(void *anchor)
{
	volatile uint64_t *words = anchor;

	for (;; sched_yield()) {
		for (size_t i = 1; i < PAGE / sizeof *words - 4; i++) {
			if (words[i] != BAD_ADDRESS || words[i + 1] != MAXFRAMES)
				continue;
			words[i - 1] = random() % 4;
			for (size_t k = i; k < i + 4; k++)
				words[k] = odd_word(words[k]);
			forgeries++;
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	char *anchor = find_buffer() + ANCHOR;
	pthread_t forger;

	puts("ready");
	fflush(stdout);
	if (argc == 2 && strcmp(argv[1], "squat") == 0)
		__asm__ volatile("mov %0, %%rsp; 1: jmp 1b" : : "r"(anchor - PAGE));
	pthread_create(&forger, NULL,
		       argc == 2 && strcmp(argv[1], "question") == 0 ? forge_question : forge,
		       anchor);
	while (forgeries < 400)
		work(BAD_ADDRESS);
}
