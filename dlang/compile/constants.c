/*
 * The built-in integer constants. Their values differ between machines, so C's headers give them.
 */
#include <errno.h>
#include <fcntl.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "dlang/compile/library.h"

#define FROM_C(name)                                                                               \
	{                                                                                          \
#name, name                                                                        \
	}

enum { LAST_ERRNO = EHWPOISON, LAST_STANDARD_SIGNAL = 31 };

static const struct named_constant constants[] = {
	FROM_C(EWOULDBLOCK),
	FROM_C(EDEADLOCK),
	FROM_C(ENOTSUP),
	FROM_C(SIGIO),
	FROM_C(SIGIOT),
	FROM_C(SIGCLD),
	FROM_C(CLD_EXITED),
	FROM_C(CLD_KILLED),
	FROM_C(CLD_DUMPED),
	FROM_C(CLD_TRAPPED),
	FROM_C(CLD_STOPPED),
	FROM_C(CLD_CONTINUED),
	FROM_C(O_ACCMODE),
	FROM_C(O_RDONLY),
	FROM_C(O_WRONLY),
	FROM_C(O_RDWR),
	FROM_C(O_APPEND),
	FROM_C(O_ASYNC),
	FROM_C(O_CLOEXEC),
	FROM_C(O_CREAT),
	FROM_C(O_DIRECT),
	FROM_C(O_DIRECTORY),
	FROM_C(O_DSYNC),
	FROM_C(O_EXCL),
	FROM_C(O_LARGEFILE),
	FROM_C(O_NDELAY),
	FROM_C(O_NOATIME),
	FROM_C(O_NOCTTY),
	FROM_C(O_NOFOLLOW),
	FROM_C(O_NONBLOCK),
	FROM_C(O_PATH),
	FROM_C(O_RSYNC),
	FROM_C(O_SYNC),
	FROM_C(O_TMPFILE),
	FROM_C(O_TRUNC),
	FROM_C(AT_FDCWD),
	FROM_C(AF_UNSPEC),
	FROM_C(AF_UNIX),
	FROM_C(AF_LOCAL),
	FROM_C(AF_INET),
	FROM_C(AF_INET6),
	FROM_C(AF_NETLINK),
	FROM_C(AF_PACKET),
	FROM_C(AF_BLUETOOTH),
	FROM_C(AF_VSOCK),
	FROM_C(IPPROTO_IP),
	FROM_C(IPPROTO_ICMP),
	FROM_C(IPPROTO_TCP),
	FROM_C(IPPROTO_UDP),
	FROM_C(IPPROTO_IPV6),
	FROM_C(IPPROTO_ICMPV6),
	FROM_C(IPPROTO_SCTP),
	FROM_C(ARPHRD_ETHER),
	FROM_C(ARPHRD_INFINIBAND),
	FROM_C(ARPHRD_LOOPBACK),
	{ "DTRACEFLT_UNKNOWN", FAULT_UNKNOWN },
	{ "DTRACEFLT_BADADDR", FAULT_BAD_ADDRESS },
	{ "DTRACEFLT_BADALIGN", FAULT_BAD_ALIGNMENT },
	{ "DTRACEFLT_ILLOP", FAULT_ILLEGAL_OPERATION },
	{ "DTRACEFLT_DIVZERO", FAULT_DIVIDE_BY_ZERO },
	{ "DTRACEFLT_NOSCRATCH", FAULT_NO_SCRATCH },
	{ "DTRACEFLT_KPRIV", FAULT_KERNEL_PRIVILEGE },
	{ "DTRACEFLT_UPRIV", FAULT_USER_PRIVILEGE },
	{ "DTRACEFLT_TUPOFLOW", FAULT_TUPLE_OVERFLOW },
	{ "DTRACEFLT_BADSTACK", FAULT_BAD_STACK },
	{ "DTRACEFLT_BADSIZE", FAULT_BAD_SIZE },
	{ "DTRACEFLT_BADINDEX", FAULT_BAD_INDEX },
	{ "PR_MODEL_ILP32", 1 },
	{ "PR_MODEL_LP64", 2 },
	{ "SSLEEP", 1 },
	{ "SRUN", 2 },
	{ "SZOMB", 3 },
	{ "SSTOP", 4 },
	{ NULL, 0 },
};

static void define(struct program *program, const char *name, int64_t value)
{
	if (name)
		scope_define_constant(&program->library, &program->arena, name, &type_int, value);
}

static void define_all(struct program *program, const struct named_constant *table)
{
	for (; table && table->name; table++)
		define(program, table->name, table->value);
}

/* The variables of the Solaris, macOS and FreeBSD kernels that only describe the machine. */
static void define_kernel_variables(struct program *program)
{
	static const struct {
		const char *name;
		int key; /* for sysconf() */
		const struct type *type;
	} variables[] = {
		{ "`ncpus_online", _SC_NPROCESSORS_ONLN, &type_int },
		{ "`ncpus", _SC_NPROCESSORS_CONF, &type_int },
		{ "`max_ncpus", _SC_NPROCESSORS_CONF, &type_int },
		{ "`real_ncpus", _SC_NPROCESSORS_CONF, &type_int },
		{ "`mp_ncpus", _SC_NPROCESSORS_CONF, &type_int },
		{ "`_pagesize", _SC_PAGESIZE, &type_long },
		{ "`physmem", _SC_PHYS_PAGES, &type_long },
	};

	for (size_t i = 0; i < COUNT_OF(variables); i++)
		scope_define_constant(&program->library, &program->arena, variables[i].name,
				      variables[i].type, sysconf(variables[i].key));
}

void library_define_constants(struct program *program)
{
	scope_define_constant(&program->library, &program->arena, "NULL", &type_long, 0);
	define_all(program, constants);
	define_kernel_variables(program);
	define_all(program, program->setting.registers);
	for (int number = 1; number <= LAST_ERRNO; number++)
		define(program, strerrorname_np(number), number);
	for (int number = 1; number <= LAST_STANDARD_SIGNAL; number++)
		define(program, arena_printf(&program->arena, "SIG%s", sigabbrev_np(number)),
		       number);
	define(program, "SIGRTMIN", SIGRTMIN);
	define(program, "SIGRTMAX", SIGRTMAX);
}
