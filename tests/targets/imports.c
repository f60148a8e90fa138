/* Calls the C library in ways that a tracer of library calls tends to get wrong. */
// build: gcc -O2 -g -fno-builtin -U_FORTIFY_SOURCE
// variant: imports-no-plt gcc -O2 -fno-builtin -U_FORTIFY_SOURCE -fno-plt -s
// variant: imports-now gcc -O2 -fno-builtin -U_FORTIFY_SOURCE -no-pie -Wl,-z,now -s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Its last act is a jump, so the return address that strcmp() sees is in qsort(). */
static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

int main(void)
{
	char words[2][8] = { "pear", "fig\n" };
	char text[32];

	qsort(words, 2, sizeof *words, compare);
	memcpy(text, words[0], 5);       /* the same code as memmove() */
	if (fopen("/no/such/file", "r")) /* it calls malloc(), and leaves by a jump */
		return 1;
	return snprintf(text, sizeof text, "%d%d%d%d%d%d", 3, 4, 5, 6, 7, 8) != 6;
}
