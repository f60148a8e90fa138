/* A program whose functions have names that terminals, XML and Graphviz have trouble with. */
#include <sys/prctl.h>

#define TIMES_4(text) text text text text
#define TIMES_1024(text) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(text)))))

/* A right-to-left override, a tag, a noncharacter and a C1 control. */
#define HIDDEN "\342\200\256\363\240\201\201\357\277\277\302\233"

void hidden(void) __asm__("odd" HIDDEN);
void lengthy(void) __asm__("odd_" TIMES_1024("abcdefghijklmnopqré"));

__attribute__((noipa)) void hidden(void)
{
	__asm__ volatile("");
}

__attribute__((noipa)) void lengthy(void)
{
	hidden();
	__asm__ volatile("");
}

int main(void)
{
	prctl(PR_SET_NAME, "n" HIDDEN);
	lengthy();
	return 0;
}
