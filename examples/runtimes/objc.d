/*
 * Objective-C messages and their results. arg0 is self, arg1 the selector, arg2 the first argument.
 *
 *	gcc -o counter counter.m -lobjc
 *	udtrace -s objc.d -c ./counter
 */
#pragma D option quiet

self int depth;

objc$target:::entry { printf("%*s[%s %s %d]\n", 2 * self->depth++, "", probemod, probefunc, arg2); }
objc$target:::return { printf("%*s= %d\n", 2 * self->depth--, "", arg1); }
