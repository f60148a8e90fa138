/* Each function that starts with lose_ leaves as many bytes allocated as its name ends with. */
// build: gcc -O0 -g -pthread -fno-builtin -w
// variant: leaky-static gcc -O0 -g -pthread -fno-builtin -w -static
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

// NOLINTBEGIN(clang-analyzer-*,cert-err33-c,bugprone-*)
#define LOSE(name, calls)                                                                          \
	static void lose_##name(void)                                                              \
	{                                                                                          \
		void *block = NULL;                                                                \
		calls;                                                                             \
	}

LOSE(malloc_0, malloc(0))
LOSE(malloc_11, malloc(11))
LOSE(calloc_12, calloc(3, 4))
LOSE(grown_300000, realloc(malloc(1), 300000))
LOSE(from_null_14, realloc(NULL, 14))
LOSE(not_grown_15, realloc(malloc(15), SIZE_MAX / 2))
LOSE(array_16, reallocarray(malloc(1), 4, 4))
LOSE(overflow_17, reallocarray(malloc(17), 1UL << 32, 1UL << 32))
LOSE(posix_18, posix_memalign(&block, 64, 18))
LOSE(posix_19, posix_memalign(&block, 8, 19))
LOSE(aligned_128, aligned_alloc(64, 128))
LOSE(memalign_21, memalign(8, 21))
LOSE(valloc_22, valloc(22))

static void *tidy(void *unused)
{
	for (int i = 0; i < 100; i++) {
		void *block = NULL;

		posix_memalign(&block, 3, 100);
		posix_memalign(&block, 32, 100);
		free(realloc(block, 5000));
		free(calloc(SIZE_MAX, 2));
		realloc(malloc(7), 0);
	}
	return unused;
}

int main(void)
{
	void (*const losers[])(void) = {
		lose_malloc_0,     lose_malloc_11,    lose_calloc_12,   lose_grown_300000,
		lose_from_null_14, lose_not_grown_15, lose_array_16,    lose_overflow_17,
		lose_posix_18,     lose_posix_19,     lose_aligned_128, lose_memalign_21,
		lose_valloc_22,
	};
	pthread_t thread;

	pthread_create(&thread, NULL, tidy, NULL);
	tidy(NULL);
	pthread_join(thread, NULL);
	for (size_t i = 0; i < sizeof losers / sizeof *losers; i++)
		losers[i]();
	return 0;
}
// NOLINTEND(clang-analyzer-*,cert-err33-c,bugprone-*)
