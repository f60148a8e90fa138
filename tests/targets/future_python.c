/* It has the symbols by which a Python is known, and a version that is yet to come. */
#include <unistd.h>

const unsigned long Py_Version = 0x036300f0;

void PyEval_EvalCode(void)
{
}

int main(void)
{
	getppid();
	getppid();
	return 0;
}
