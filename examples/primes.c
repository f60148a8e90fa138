/* A program to profile: it finds primes by two methods, then sorts them as text. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIMIT = 2000000, LONGEST_NUMBER = 16 };

static bool is_composite[LIMIT];
static char *texts[LIMIT];

static void cross_out_multiples(long prime)
{
	for (long n = prime * prime; n < LIMIT; n += prime)
		is_composite[n] = true;
}

static void sieve(void)
{
	for (long n = 2; n * n < LIMIT; n++)
		if (!is_composite[n])
			cross_out_multiples(n);
}

static bool has_divisor(int n)
{
	for (int divisor = 2; divisor * divisor <= n; divisor++)
		if (n % divisor == 0)
			return true;
	return false;
}

static int count_disagreements(void)
{
	int count = 0;

	for (int n = 2; n < LIMIT / 4; n++)
		count += has_divisor(n) != is_composite[n];
	return count;
}

static size_t spell_primes(void)
{
	size_t count = 0;

	for (int n = 2; n < LIMIT; n++) {
		if (!is_composite[n]) {
			texts[count] = malloc(LONGEST_NUMBER);
			snprintf(texts[count++], LONGEST_NUMBER, "%d", n);
		}
	}
	return count;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

int main(void)
{
	sieve();

	size_t count = spell_primes();
	qsort(texts, count, sizeof *texts, compare_texts);
	printf("%zu primes, from %s to %s as text\n", count, texts[0], texts[count - 1]);
	return count_disagreements() != 0;
}
