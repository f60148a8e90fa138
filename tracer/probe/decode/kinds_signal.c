/* Signals, their sets and actions, and what comes with one. */
#include <seccomp.h>
#include <signal.h>
#include <string.h>

#include "base/text.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/kind.h"

/* libc's SIGRTMIN leaves out those that it keeps for itself. */
enum { FIRST_REAL_TIME = 32, LAST_SIGNAL = 64, RESTORER_FLAG = 0x04000000 };

void append_signal_name(struct buffer *out, int signal)
{
	if (signal <= 0 || signal > LAST_SIGNAL)
		buffer_printf(out, "%d", signal);
	else if (signal > FIRST_REAL_TIME)
		buffer_printf(out, "SIGRT_%d", signal - FIRST_REAL_TIME);
	else
		buffer_printf(out, "SIG%s",
			      signal == FIRST_REAL_TIME ? "RTMIN"
			      : signal == SIGIO         ? "IO"
							: sigabbrev_np(signal));
}

static void show_signal_from(struct view *view, int signal, size_t skipped)
{
	AUTO_BUFFER struct buffer name = { 0 };

	append_signal_name(&name, signal);
	notation_word(&view->notation, "%s", buffer_text(&name) + skipped);
}

static SHOW(show_signal)
{
	show_signal_from(view, (int)item.value, 0);
}

static SHOW(show_signal_number)
{
	notation_remark(&view->notation, "%d (", (int)item.value);
	show_signal(view, item);
	notation_remark(&view->notation, ")");
}

/* A set with two thirds of all signals is written as ~[the others]. */
static SHOW(show_sigset)
{
	uint64_t set = *(const uint64_t *)item.bytes;

	if (!view->notation.is_json && __builtin_popcountll(set) >= LAST_SIGNAL * 2 / 3) {
		notation_remark(&view->notation, "~");
		set = ~set;
	}
	notation_open(&view->notation, '[');
	for (int signal = 1; set; signal++, set >>= 1) {
		if (set & 1) {
			notation_set_item(&view->notation);
			show_signal_from(view, signal, strlen("SIG"));
		}
	}
	notation_close(&view->notation, ']');
}

struct sized_sigset {
	uint64_t sigmask, sigsetsize;
};

static SHOW(show_sized_sigset)
{
	const struct sized_sigset *pair = item.bytes;
	struct item set = follow(view, item, &pair->sigmask);

	notation_open(&view->notation, '{');
	notation_key(&view->notation, "sigmask");
	(set.bytes ? show_sigset : show_address)(view, set);
	SHOW_MEMBER(view, pair, sigsetsize, "size");
	notation_close(&view->notation, '}');
}

static SHOW(show_signal_frame)
{
	notation_open(&view->notation, '{');
	notation_key(&view->notation, "mask");
	show_sigset(view, item);
	notation_close(&view->notation, '}');
}

/* The kernel's struct sigaction, which is not libc's. */
struct kernel_action {
	uint64_t handler, flags, restorer, mask;
};

static SHOW(show_sigaction)
{
	const struct kernel_action *action = item.bytes;

	notation_open(&view->notation, '{');
	notation_key(&view->notation, "sa_handler");
	if (action->handler <= 1)
		notation_word(&view->notation, action->handler ? "SIG_IGN" : "SIG_DFL");
	else
		show_number(view, "address", action->handler);
	notation_key(&view->notation, "sa_mask");
	show_record(view, "sigset", &action->mask);
	show_field(view, "sa_flags", "action_flags", action->flags);
	if (action->flags & RESTORER_FLAG)
		show_field(view, "sa_restorer", "address", action->restorer);
	notation_close(&view->notation, '}');
}

static SHOW(show_stack)
{
	const stack_t *stack = item.bytes;

	notation_open(&view->notation, '{');
	show_field(view, "ss_sp", "address", (uintptr_t)stack->ss_sp);
	SHOW_MEMBER(view, stack, ss_flags, "stack_flags");
	SHOW_MEMBER(view, stack, ss_size, "size");
	notation_close(&view->notation, '}');
}

static SHOW(show_sigevent)
{
	const struct sigevent *event = item.bytes;

	notation_open(&view->notation, '{');
	if (event->sigev_value.sival_ptr) {
		notation_key(&view->notation, "sigev_value");
		notation_open(&view->notation, '{');
		SHOW_MEMBER(view, &event->sigev_value, sival_int, "int");
		show_field(view, "sival_ptr", "address", (uintptr_t)event->sigev_value.sival_ptr);
		notation_close(&view->notation, '}');
	}
	SHOW_MEMBER(view, event, sigev_signo, "signal");
	SHOW_MEMBER(view, event, sigev_notify, "notification");
	if (event->sigev_notify == SIGEV_THREAD_ID)
		show_field(view, "sigev_notify_thread_id", "pid", event->_sigev_un._tid);
	notation_close(&view->notation, '}');
}

/* --- siginfo_t, whose members depend on the signal and on its code --- */

static void show_sender(struct view *view, const siginfo_t *info)
{
	SHOW_MEMBER(view, info, si_pid, "pid");
	SHOW_MEMBER(view, info, si_uid, "uid");
}

static void show_value(struct view *view, const siginfo_t *info)
{
	SHOW_MEMBER(view, info, si_int, "int");
	show_field(view, "si_ptr", "address", (uintptr_t)info->si_ptr);
}

static void show_sent_details(struct view *view, const siginfo_t *info)
{
	if (info->si_code == SI_TIMER) {
		SHOW_MEMBER(view, info, si_timerid, "hex32");
		SHOW_MEMBER(view, info, si_overrun, "int");
		show_value(view, info);
		return;
	}
	show_sender(view, info);
	if (info->si_code != SI_USER && info->si_code != SI_TKILL && info->si_ptr)
		show_value(view, info);
}

static void show_refused_call(struct view *view, const siginfo_t *info)
{
	AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(info->si_arch, info->si_syscall);

	show_field(view, "si_call_addr", "address", (uintptr_t)info->si_call_addr);
	notation_key(&view->notation, "si_syscall");
	if (name)
		notation_word(&view->notation, "__NR_%s", name);
	else
		show_number(view, "int", info->si_syscall);
	SHOW_MEMBER(view, info, si_arch, "audit_arch");
}

static const char *codes_of(int signal)
{
	static const char *const sets[FIRST_REAL_TIME] = {
		[SIGILL] = "code_of_ILL", [SIGTRAP] = "code_of_TRAP", [SIGBUS] = "code_of_BUS",
		[SIGFPE] = "code_of_FPE", [SIGSEGV] = "code_of_SEGV", [SIGCHLD] = "code_of_CHLD",
		[SIGIO] = "code_of_IO",   [SIGSYS] = "code_of_SYS",
	};

	return (unsigned)signal < COUNT_OF(sets) ? sets[signal] : NULL;
}

static void show_kernel_details(struct view *view, const siginfo_t *info)
{
	if (info->si_signo == SIGCHLD) {
		show_sender(view, info);
		SHOW_MEMBER(view, info, si_status, info->si_code == CLD_EXITED ? "int" : "signal");
		SHOW_MEMBER(view, info, si_utime, "ticks");
		SHOW_MEMBER(view, info, si_stime, "ticks");
	} else if (info->si_signo == SIGIO) {
		SHOW_MEMBER(view, info, si_band, "long");
		SHOW_MEMBER(view, info, si_fd, "int");
	} else if (info->si_signo == SIGSYS) {
		show_refused_call(view, info);
	} else if (codes_of(info->si_signo)) {
		show_field(view, "si_addr", "address", (uintptr_t)info->si_addr);
	}
}

static SHOW(show_siginfo)
{
	const siginfo_t *info = item.bytes;
	bool has_own_code = info->si_code > 0 && info->si_code != SI_KERNEL;
	const char *codes = has_own_code ? codes_of(info->si_signo) : NULL;

	notation_open(&view->notation, '{');
	if (info->si_signo) {
		SHOW_MEMBER(view, info, si_signo, "signal");
		SHOW_MEMBER(view, info, si_code, codes ?: "sender_code");
		(info->si_code <= 0 ? show_sent_details : show_kernel_details)(view, info);
	}
	notation_close(&view->notation, '}');
}

/* restart_syscall takes no argument: the kernel remembers what it is to go on with. */
static SHOW(show_resumption)
{
	notation_word(&view->notation, "<... resuming interrupted system call ...>");
}

const struct kind signal_kinds[] = {
	{ NUMBER("signal", "int", 4, show_signal) },
	{ NUMBER("signal_number", "int", 4, show_signal_number) },
	{ RECORD("sigset", uint64_t, show_sigset) },
	{ RECORD("sized_sigset", struct sized_sigset, show_sized_sigset),
	  .link = { 0, sizeof(uint64_t) } },
	{ RECORD("signal_frame", uint64_t, show_signal_frame) },
	{ RECORD("sigaction", struct kernel_action, show_sigaction) },
	{ RECORD("stack", stack_t, show_stack) },
	{ RECORD("sigevent", struct sigevent, show_sigevent) },
	{ RECORD("siginfo", siginfo_t, show_siginfo) },
	{ NUMBER("resumption", "long", 8, show_resumption) },
	{ 0 },
};
