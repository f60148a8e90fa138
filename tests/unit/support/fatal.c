/* A test has no target to restore, so a broken invariant simply ends it. */
#include <stdio.h>

#include "base/alloc.h"

void fatal(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	abort();
}
