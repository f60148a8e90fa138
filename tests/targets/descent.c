/* descent N: calls descend() N deep. */
#include <stdlib.h>

__attribute__((noipa)) long descend(long levels)
{
	volatile long below = levels > 1 ? descend(levels - 1) : 0;

	return below + 1;
}

int main(int argc, char **argv)
{
	return argc != 2 || descend(atol(argv[1])) != atol(argv[1]);
}
