/*
 * The macros that C headers put in place of errno, NULL, alloca and offsetof still mean what D
 * does.
 *
 * flags: -C
 * expect: 0 1 4
 * expect: 0 4
 */
#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

BEGIN
{
	s = "text";
	printf("%d %d %d\n", errno, s != NULL, strlen(s));
	printf("%d %d\n", *(int *)alloca(4), offsetof(div_t, rem));
	exit(0);
}
