/* The subroutines that know of Linux's numbers, of processes, or of the run. */
#include <linux/errno.h>

#include "dlang/runtime/call.h"
#include "dlang/runtime/speculation.h"

#define NAME(code) [code] = #code

/* clang-format off */
static const char error_names[][sizeof "ENOTRECOVERABLE"] = {
	NAME(EPERM), NAME(ENOENT), NAME(ESRCH), NAME(EINTR), NAME(EIO), NAME(ENXIO), NAME(E2BIG),
	NAME(ENOEXEC), NAME(EBADF), NAME(ECHILD), NAME(EAGAIN), NAME(ENOMEM), NAME(EACCES),
	NAME(EFAULT), NAME(ENOTBLK), NAME(EBUSY), NAME(EEXIST), NAME(EXDEV), NAME(ENODEV),
	NAME(ENOTDIR), NAME(EISDIR), NAME(EINVAL), NAME(ENFILE), NAME(EMFILE), NAME(ENOTTY),
	NAME(ETXTBSY), NAME(EFBIG), NAME(ENOSPC), NAME(ESPIPE), NAME(EROFS), NAME(EMLINK),
	NAME(EPIPE), NAME(EDOM), NAME(ERANGE), NAME(EDEADLK), NAME(ENAMETOOLONG), NAME(ENOLCK),
	NAME(ENOSYS), NAME(ENOTEMPTY), NAME(ELOOP), NAME(ENOMSG), NAME(EIDRM), NAME(ECHRNG),
	NAME(EL2NSYNC), NAME(EL3HLT), NAME(EL3RST), NAME(ELNRNG), NAME(EUNATCH), NAME(ENOCSI),
	NAME(EL2HLT), NAME(EBADE), NAME(EBADR), NAME(EXFULL), NAME(ENOANO), NAME(EBADRQC),
	NAME(EBADSLT), NAME(EBFONT), NAME(ENOSTR), NAME(ENODATA), NAME(ETIME), NAME(ENOSR),
	NAME(ENONET), NAME(ENOPKG), NAME(EREMOTE), NAME(ENOLINK), NAME(EADV), NAME(ESRMNT),
	NAME(ECOMM), NAME(EPROTO), NAME(EMULTIHOP), NAME(EDOTDOT), NAME(EBADMSG),
	NAME(EOVERFLOW), NAME(ENOTUNIQ), NAME(EBADFD), NAME(EREMCHG), NAME(ELIBACC),
	NAME(ELIBBAD), NAME(ELIBSCN), NAME(ELIBMAX), NAME(ELIBEXEC), NAME(EILSEQ),
	NAME(ERESTART), NAME(ESTRPIPE), NAME(EUSERS), NAME(ENOTSOCK), NAME(EDESTADDRREQ),
	NAME(EMSGSIZE), NAME(EPROTOTYPE), NAME(ENOPROTOOPT), NAME(EPROTONOSUPPORT),
	NAME(ESOCKTNOSUPPORT), NAME(EOPNOTSUPP), NAME(EPFNOSUPPORT), NAME(EAFNOSUPPORT),
	NAME(EADDRINUSE), NAME(EADDRNOTAVAIL), NAME(ENETDOWN), NAME(ENETUNREACH),
	NAME(ENETRESET), NAME(ECONNABORTED), NAME(ECONNRESET), NAME(ENOBUFS), NAME(EISCONN),
	NAME(ENOTCONN), NAME(ESHUTDOWN), NAME(ETOOMANYREFS), NAME(ETIMEDOUT), NAME(ECONNREFUSED),
	NAME(EHOSTDOWN), NAME(EHOSTUNREACH), NAME(EALREADY), NAME(EINPROGRESS), NAME(ESTALE),
	NAME(EUCLEAN), NAME(ENOTNAM), NAME(ENAVAIL), NAME(EISNAM), NAME(EREMOTEIO), NAME(EDQUOT),
	NAME(ENOMEDIUM), NAME(EMEDIUMTYPE), NAME(ECANCELED), NAME(ENOKEY), NAME(EKEYEXPIRED),
	NAME(EKEYREVOKED), NAME(EKEYREJECTED), NAME(EOWNERDEAD), NAME(ENOTRECOVERABLE),
	NAME(ERFKILL), NAME(EHWPOISON),
};
/* clang-format on */

/* A code with no name, such as 0, gives its digits. */
uint64_t call_errname(struct call *call)
{
	uint64_t code = call->arguments[0];

	if (code < COUNT_OF(error_names) && error_names[code][0])
		return call_give(call, text_within(error_names[code], sizeof error_names[code]));
	return call_lltostr(call);
}

/* In hexadecimal digits a dev_t is MMMMMmmmmmmMMMmm, where M is the major and m the minor. */
uint64_t call_getmajor(struct call *call)
{
	uint64_t device = call->arguments[0];

	return (device >> 32 & 0xfffff000) | (device >> 8 & 0xfff);
}

uint64_t call_getminor(struct call *call)
{
	uint64_t device = call->arguments[0];

	return (device >> 12 & 0xffffff00) | (device & 0xff);
}

uint64_t call_progenyof(struct call *call)
{
	return machine_fact(call->machine, FACT_PROGENY_OF, call->arguments[0]);
}

/* SplitMix64, seeded by the clock. */
uint64_t call_rand(struct call *call)
{
	uint64_t *state = &call->machine->state->random;

	if (!*state)
		*state = machine_fact(call->machine, FACT_TIMESTAMP, 0);

	uint64_t mixed = *state += 0x9e3779b97f4a7c15;
	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return sign_extend(mixed >> 32, 32);
}

uint64_t call_speculation(struct call *call)
{
	return speculation_begin(call->machine);
}

static uint64_t keep_stack(struct call *call, enum fact fact)
{
	uint64_t frames = (uint64_t)call_integer(call, 0, -1);

	return machine_fact(call->machine, fact, LESSER(frames, call->machine->image->maxframes));
}

uint64_t call_jstackid(struct call *call)
{
	return keep_stack(call, FACT_JSTACK_ID);
}

uint64_t call_ustackid(struct call *call)
{
	return keep_stack(call, FACT_USTACK_ID);
}
