/*
 * tracer/probe/decode/table.h: the kinds of the arguments of every system call, on every CPU.
 *
 * A prototype lists the parameters, and then the result unless that is a plain number:
 *
 *	"fd, out sockaddr addr[addrlen], inout *int addrlen -> fd"
 *
 *	prototype = [parameter {", " parameter}] ["-> " KIND]
 *	parameter = [DIRECTION " "] ["*" | "?"] KIND [" " NAME] ["[" (NAME | NUMBER) "]"]
 *
 * A KIND is a row of kinds_*.c or a set of *.names, and is also the name if there is no other. `*`
 * makes a pointer to a number. Brackets give a length, or the parameter that has it. The name `_`
 * hides a parameter. The value of a parameter with `?` chooses a variant, which has other
 * parameters after that one, or "..." for the same as before. A DIRECTION says when the memory at
 * a pointer means something:
 *
 *	(none)	at the entry
 *	updated	likewise, and the result speaks of what has changed there
 *	inout	at both ends
 *	out	after success; the result then limits a length that is given as a number
 *	reaped	after a result above 0
 *	left	after an interruption
 */
#pragma once

#include "base/common.h"

/* Each list of names has a blank between them. A zeroed row ends each table. */

extern const struct prototype {
	const char *calls, *text;
} prototypes[];

extern const struct variant {
	const char *calls;
	const char *values; /* globs */
	const char *text;
} variants[];

/* As in strace, a class stands for several calls. */
extern const struct call_class {
	const char *names;
	const char *calls; /* globs */
} call_classes[];
