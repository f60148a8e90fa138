/* The birth, death, limits, scheduling and credentials of processes, and facts of the machine. */
#include <linux/capability.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/kind.h"

/* --- Birth and death --- */

enum { WANTS_PIDFD = 0x1000, WANTS_CHILD_TID = CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID };

static void show_pointee(struct view *view, const char *key, const char *kind, int value)
{
	notation_key(&view->notation, key);
	notation_remark(&view->notation, "[");
	show_number(view, kind, value);
	notation_remark(&view->notation, "]");
}

static void show_flags_and_signal(struct view *view, uint64_t flags)
{
	AUTO_BUFFER struct buffer text = { 0 };
	uint64_t signal = flags & CSIGNAL;

	if (flags != signal || !signal)
		append_constants(view, "clone_flags", flags - signal, &text);
	if (signal) {
		buffer_append_text(&text, text.length ? "|" : "");
		append_signal_name(&text, (int)signal);
	}
	notation_key(&view->notation, "flags");
	notation_word(&view->notation, "%s", buffer_text(&text));
}

/* This stands for all the arguments, which get labels since their order is not that of clone(2). */
static SHOW(show_clone)
{
	const uint64_t *arguments = view->call->arguments;
	const int *filled = argument_item(view, 2, true).bytes;
	uint64_t flags = item.value;

	if (view->notation.is_json)
		notation_open(&view->notation, '{');
	view->notation.follows_item = false;
	show_field(view, "child_stack", "address", arguments[1]);
	show_flags_and_signal(view, flags);
	if ((flags & (CLONE_PARENT_SETTID | WANTS_PIDFD)) && filled)
		show_pointee(view, "parent_tid", flags & WANTS_PIDFD ? "fd" : "pid", *filled);
	if (flags & CLONE_SETTLS)
		show_field(view, "tls", "address", arguments[arch.clone_takes_tls_first ? 3 : 4]);
	if (flags & WANTS_CHILD_TID)
		show_field(view, "child_tidptr", "address",
			   arguments[arch.clone_takes_tls_first ? 4 : 3]);
	if (view->notation.is_json)
		notation_close(&view->notation, '}');
}

/* The part of struct clone_args that every version has. */
struct birth_plan {
	uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
};

static void remark_clone_outcome(struct view *view, struct item item)
{
	const struct birth_plan *plan = item.bytes;
	const int *pidfd = follow(view, item, &plan->pidfd).bytes;

	if (view->notation.is_json || view->call->result <= 0 ||
	    !(plan->flags & (WANTS_PIDFD | CLONE_PARENT_SETTID)))
		return;
	notation_remark(&view->notation, " => ");
	notation_open(&view->notation, '{');
	if ((plan->flags & WANTS_PIDFD) && pidfd)
		show_pointee(view, "pidfd", "fd", *pidfd);
	if (plan->flags & CLONE_PARENT_SETTID)
		show_pointee(view, "parent_tid", "pid", (int)view->call->result);
	notation_close(&view->notation, '}');
}

/* A child that shares the memory may have changed it by the return. */
static SHOW(show_clone_args)
{
	const struct birth_plan *plan = argument_item(view, 0, false).bytes ?: item.bytes;

	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, plan, flags, "clone_flags");
	if (plan->flags & WANTS_PIDFD)
		SHOW_MEMBER(view, plan, pidfd, "address");
	if (plan->flags & WANTS_CHILD_TID)
		SHOW_MEMBER(view, plan, child_tid, "address");
	if (plan->flags & CLONE_PARENT_SETTID)
		SHOW_MEMBER(view, plan, parent_tid, "address");
	SHOW_MEMBER(view, plan, exit_signal, "signal");
	SHOW_MEMBER(view, plan, stack, "address");
	SHOW_MEMBER(view, plan, stack_size, "hex");
	if (plan->flags & CLONE_SETTLS)
		SHOW_MEMBER(view, plan, tls, "address");
	notation_close(&view->notation, '}');
	remark_clone_outcome(view, item);
}

static SHOW(show_status)
{
	AUTO_BUFFER struct buffer text = { 0 };
	int status = (int)item.value;

	if (WIFEXITED(status)) {
		buffer_printf(&text, "WIFEXITED(s) && WEXITSTATUS(s) == %d", WEXITSTATUS(status));
	} else if (WIFCONTINUED(status)) {
		buffer_append_text(&text, "WIFCONTINUED(s)");
	} else if (WIFSTOPPED(status)) {
		buffer_append_text(&text, "WIFSTOPPED(s) && WSTOPSIG(s) == ");
		append_signal_name(&text, WSTOPSIG(status));
	} else {
		buffer_append_text(&text, "WIFSIGNALED(s) && WTERMSIG(s) == ");
		append_signal_name(&text, WTERMSIG(status));
		buffer_append_text(&text, WCOREDUMP(status) ? " && WCOREDUMP(s)" : "");
	}
	notation_word(&view->notation, "{%s}", buffer_text(&text));
}

/* --- Limits and scheduling --- */

static SHOW(show_limit)
{
	if (item.value == RLIM_INFINITY)
		notation_word(&view->notation, "RLIM64_INFINITY");
	else if (item.value > 1024 && item.value % 1024 == 0 && !view->notation.is_json)
		notation_word(&view->notation, "%ju*1024", (uintmax_t)item.value / 1024);
	else
		show_number(view, "ulong", item.value);
}

static const struct kind_member rlimit_members[] = {
	MEMBER(rlimit, rlim_cur, "limit"),
	MEMBER(rlimit, rlim_max, "limit"),
	{ 0 },
};

static const struct kind_member rusage_members[] = {
	MEMBER(rusage, ru_utime, "timeval"),
	MEMBER(rusage, ru_stime, "timeval"),
	OTHER_MEMBERS,
	{ 0 },
};

static SHOW(show_cpu_set)
{
	item.length = 8 * item.size;
	show_bits(view, item, "int");
}

static SHOW(show_node_word)
{
	notation_word(&view->notation, "%#016jx", (uintmax_t)item.value);
}

/* The length that these calls take is one more than the number of bits. */
static SHOW(show_nodes)
{
	size_t words = item.length ? (item.length + 62) / 64 : 0;

	item.size = LESSER(item.size, words * sizeof(uint64_t));
	item.length = words;
	show_list(view, &(struct kind){ NUMBER("", "", 8, show_node_word) }, item);
}

/* Old headers lack struct sched_attr. */
struct scheduling_attributes {
	uint32_t size, sched_policy;
	uint64_t sched_flags;
	int32_t sched_nice;
	uint32_t sched_priority;
	uint64_t sched_runtime, sched_deadline, sched_period;
	uint32_t sched_util_min, sched_util_max;
};

static SHOW(show_sched_attr)
{
	const struct scheduling_attributes *attributes = item.bytes;

	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, attributes, size, "uint");
	SHOW_MEMBER(view, attributes, sched_policy, "policy");
	SHOW_MEMBER(view, attributes, sched_flags, "policy_flags");
	SHOW_MEMBER(view, attributes, sched_nice, "int");
	SHOW_MEMBER(view, attributes, sched_priority, "uint");
	SHOW_MEMBER(view, attributes, sched_runtime, "ulong");
	SHOW_MEMBER(view, attributes, sched_deadline, "ulong");
	SHOW_MEMBER(view, attributes, sched_period, "ulong");
	if (attributes->size >= sizeof *attributes) {
		SHOW_MEMBER(view, attributes, sched_util_min, "uint");
		SHOW_MEMBER(view, attributes, sched_util_max, "uint");
	}
	notation_close(&view->notation, '}');
}

static SHOW(show_ioprio)
{
	enum { CLASS_SHIFT = 13 };
	AUTO_BUFFER struct buffer class = { 0 };

	append_constants(view, "ioprio_class", item.value >> CLASS_SHIFT, &class);
	notation_word(&view->notation, "IOPRIO_PRIO_VALUE(%s, %u)", buffer_text(&class),
		      (unsigned)item.value % (1 << CLASS_SHIFT));
}

static SHOW(show_ioprio_result)
{
	notation_remark(&view->notation, "%d (", (int)item.value);
	show_ioprio(view, item);
	notation_remark(&view->notation, ")");
}

/* --- Credentials --- */

static const struct kind_member header_members[] = {
	MEMBER(__user_cap_header_struct, version, "capability_version"),
	MEMBER(__user_cap_header_struct, pid, "pid"),
	{ 0 },
};

static void show_capability_set(struct view *view, const char *key, uint64_t low, uint64_t high)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (unsigned bit = 0; bit < 64; bit++) {
		if ((high << 32 | low) >> bit & 1) {
			buffer_append_text(&text, text.length ? "|1<<" : "1<<");
			append_constants(view, "capability", bit, &text);
		}
	}
	notation_key(&view->notation, key);
	notation_word(&view->notation, "%s", text.length ? buffer_text(&text) : "0");
}

static SHOW(show_capabilities)
{
	const struct __user_cap_data_struct *half = item.bytes;

	notation_open(&view->notation, '{');
	show_capability_set(view, "effective", half[0].effective, half[1].effective);
	show_capability_set(view, "permitted", half[0].permitted, half[1].permitted);
	show_capability_set(view, "inheritable", half[0].inheritable, half[1].inheritable);
	notation_close(&view->notation, '}');
}

/* All ones only asks. */
static SHOW(show_personality)
{
	show_number(view, item.value == UINT32_MAX ? "hex" : "persona", item.value);
}

/* --- Memory and System V --- */

static bool follows_fixed_flag(const uint64_t *argument)
{
	return argument[-1] & MREMAP_FIXED;
}

static SHOW(show_ipc_key)
{
	if (item.value == IPC_PRIVATE)
		notation_word(&view->notation, "IPC_PRIVATE");
	else
		show_number(view, "hex", item.value);
}

static SHOW(show_ipc_mode)
{
	AUTO_BUFFER struct buffer flags = { 0 };
	unsigned mode = item.value & 0777;

	if (item.value != mode) {
		append_constants(view, "ipc_flags", item.value - mode, &flags);
		buffer_append_char(&flags, '|');
	}
	notation_word(&view->notation, "%s%#03o", buffer_text(&flags), mode);
}

static const struct kind_member sembuf_members[] = {
	MEMBER(sembuf, sem_num, "uint"),
	MEMBER(sembuf, sem_op, "short"),
	MEMBER(sembuf, sem_flg, "sem_flags"),
	{ 0 },
};

/* --- The machine --- */

static const struct kind_member utsname_members[] = {
	MEMBER(utsname, sysname, "characters"),
	MEMBER(utsname, nodename, "characters"),
	OTHER_MEMBERS,
	{ 0 },
};

static SHOW(show_loads)
{
	show_list(view, decoder_kind(view->decoder, "ulong"), item);
}

static const struct kind_member sysinfo_members[] = {
	MEMBER(sysinfo, uptime, "long"),
	MEMBER(sysinfo, loads, "loads"),
	MEMBER(sysinfo, totalram, "ulong"),
	MEMBER(sysinfo, freeram, "ulong"),
	MEMBER(sysinfo, sharedram, "ulong"),
	MEMBER(sysinfo, bufferram, "ulong"),
	MEMBER(sysinfo, totalswap, "ulong"),
	MEMBER(sysinfo, freeswap, "ulong"),
	MEMBER(sysinfo, procs, "uint"),
	MEMBER(sysinfo, totalhigh, "ulong"),
	MEMBER(sysinfo, freehigh, "ulong"),
	MEMBER(sysinfo, mem_unit, "uint"),
	{ 0 },
};

const struct kind process_kinds[] = {
	{ NUMBER("clone", "ulong_t", 8, show_clone) },
	{ RECORD("clone_args", struct birth_plan, show_clone_args),
	  .link = { offsetof(struct birth_plan, pidfd), sizeof(int) } },
	{ NUMBER("status", "int", 4, show_status) },
	{ NUMBER("limit", "ulong_t", 8, show_limit) },
	{ STRUCT("rlimit", rlimit, rlimit_members) },
	{ STRUCT("rusage", rusage, rusage_members) },
	{ POINTER("cpu_set", SHAPE_BLOCK, 1024, show_cpu_set) },
	{ POINTER("nodes", SHAPE_BITS, 256, show_nodes) },
	{ RECORD("sched_attr", struct scheduling_attributes, show_sched_attr) },
	{ NUMBER("ioprio", "int", 4, show_ioprio) },
	{ NUMBER("ioprio_result", "int", 4, show_ioprio_result) },
	{ STRUCT("capability_header", __user_cap_header_struct, header_members) },
	{ RECORD("capabilities", struct __user_cap_data_struct[2], show_capabilities) },
	{ NUMBER("personality", "uint_t", 4, show_personality) },
	{ NUMBER("fixed_address", "void *", 8, show_address), .applies = follows_fixed_flag },
	{ NUMBER("ipc_key", "key_t", 4, show_ipc_key) },
	{ NUMBER("ipc_mode", "int", 4, show_ipc_mode) },
	{ STRUCT("sembuf", sembuf, sembuf_members) },
	{ STRUCT("utsname", utsname, utsname_members) },
	{ RECORD("loads", unsigned long[3], show_loads) },
	{ STRUCT("sysinfo", sysinfo, sysinfo_members) },
	{ 0 },
};
