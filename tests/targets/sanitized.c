/* Loses a block, which LeakSanitizer finds at the end by tracing the program's threads. */
// build: gcc -O1 -fsanitize=leak
#include <stdlib.h>

static void *volatile block;

__attribute__((noipa)) void lose(void)
{
	block = malloc(77);
	block = NULL;
}

int main(void)
{
	for (int i = 0; i < 3; i++)
		lose();
}
