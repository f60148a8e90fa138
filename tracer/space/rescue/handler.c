/*
 * The handler of every signal that a guarded process catches, and of those that we can raise. A
 * living tracer never lets it run, so whoever gets here knows that the tracer is dead.
 *
 *	make the frame what the thread's note says -> replay the log, or wait for that
 *	    -> our signal: go on as if it had never come
 *	    -> the program's: do what the program's own action says
 */
#include <errno.h>
#include <time.h>

#include "tracer/os/watchpoint.h"
#include "tracer/space/rescue/internal.h"

enum { FIRST_QUEUED_SIGNAL = 32 };

/* One run of the handler. */
struct visit {
	struct rescue_tables *tables;
	struct thread_note *note; /* NULL unless it is for this run to settle */
	const siginfo_t *info;
	ucontext_t *frame;
	union wakeup sleep; /* the wakeup that tells of the call that it was in, if any */
	uint64_t *mask;     /* in the frame */
	bool is_rolled_back, was_stepping, was_displaced, is_newborn;
};

static struct thread_note *own_note(struct rescue_tables *tables)
{
	long tid = SYSCALL(gettid, 0);

	for (size_t i = 0; i < tables->note_count; i++)
		if (tables->notes[i].tid == tid)
			return tables->notes[i].is_settled ? NULL : &tables->notes[i];
	return NULL;
}

/*
 * The handler blocks only these. The kernel drops an ignored signal only if its thread does not
 * block it. Otherwise it wakes another thread for it, whose call may fail.
 */
static uint64_t caught_signals(const struct rescue_tables *tables)
{
	uint64_t caught = signal_bit(SIGTRAP) | signal_bit(WAKE_SIGNAL);

	for (int signal = 1; signal <= LAST_SIGNAL; signal++)
		if (tables->actions[signal].handler > HANDLER_IGNORE)
			caught |= signal_bit(signal);
	return caught;
}

/* --- The thread's registers and mask --- */

static bool is_in_handler_of(const struct visit *visit, uint64_t signal_frame)
{
	const stack_t *alternate = &visit->frame->uc_stack;
	uint64_t sp = frame_sp(visit->frame);
	bool is_on_alternate = sp - (uintptr_t)alternate->ss_sp < alternate->ss_size;
	bool was_on_alternate = signal_frame - (uintptr_t)alternate->ss_sp < alternate->ss_size;

	return is_on_alternate == was_on_alternate ? sp < signal_frame : is_on_alternate;
}

/* The handler that the note knows of may have returned since the tracer's death. */
static bool settle_open_frame(const struct visit *visit)
{
	const struct open_frame *open = &visit->note->frame;
	uint64_t *saved_mask = (uint64_t *)(uintptr_t)open->mask_address;

	if (!is_in_handler_of(visit, open->mask_address) ||
	    (!open->blocked_sigtrap && *saved_mask != open->mask))
		return open->blocked_sigtrap;
	if (open->blocked_sigtrap && *saved_mask == open->mask)
		*saved_mask |= signal_bit(SIGTRAP);
	return visit->note->blocks_sigtrap;
}

static void settle(struct visit *visit)
{
	struct thread_note *note = visit->note;
	uint64_t pc = frame_pc(visit->frame);

	visit->is_rolled_back = note->has_checkpoint &&
				(note->is_in_function || (pc >= rescue_header.function_return &&
							  pc < rescue_header.rollback.end));
	if (visit->is_rolled_back)
		frame_load(visit->frame, &note->registers);
	if (visit->is_rolled_back && note->is_in_function)
		frame_load_vectors(visit->frame, visit->tables->vector_state);

	bool blocks_sigtrap =
		note->frame.mask_address ? settle_open_frame(visit) : note->blocks_sigtrap;
	if (visit->is_rolled_back)
		*visit->mask = note->mask;
	else
		*visit->mask = (note->has_own_mask ? note->own_mask : *visit->mask) |
			       (blocks_sigtrap ? signal_bit(SIGTRAP) : 0);
	note->is_settled = true;
}

/* A child that the tracer has not come to note has the mask of the thread that made it. */
static void inherit_mask(const struct visit *visit)
{
	const struct thread_note *maker = note_of_maker(visit->tables);

	if (maker && maker->blocks_sigtrap && visit->tables->rescued != SYSCALL(getpid, 0))
		*visit->mask |= signal_bit(SIGTRAP);
}

static void leave_displaced_call(struct visit *visit)
{
	int64_t offset = (int64_t)(frame_pc(visit->frame) - rescue_header.after_call);

	visit->was_displaced =
		offset >= -SYSCALL_SIZE &&
		frame_pc(visit->frame) < rescue_header.after_clone.start - SYSCALL_SIZE;
	if (visit->was_displaced)
		frame_set_pc(visit->frame, visit->note->call.pc + LESSER(offset, 0));
}

/* The parent must not make the call here once the rescue is over. */
static void leave_displaced_clone(struct visit *visit)
{
	uint64_t pc = frame_pc(visit->frame);

	visit->is_newborn = frame_trap_address(visit->frame) == rescue_header.child_trap;
	if (pc == rescue_header.after_clone.start - SYSCALL_SIZE)
		frame_set_pc(visit->frame, rescue_header.clone_return - SYSCALL_SIZE);
	else if (visit->is_newborn || range_contains(rescue_header.after_clone, pc))
		frame_set_pc(visit->frame, rescue_header.clone_return);
}

static void leave_step(struct visit *visit)
{
	uint64_t offset = frame_pc(visit->frame) - rescue_header.step;

	visit->was_stepping = visit->tables->step_origin && offset <= TRAP_SIZE;
	if (visit->was_stepping)
		frame_set_pc(visit->frame, visit->tables->step_origin + offset);
}

static void heed_wakeup(struct visit *visit, const siginfo_t *info)
{
	const union wakeup *wakeup = (const union wakeup *)info;

	if (info->si_code == SI_QUEUE &&
	    (wakeup->pc == frame_pc(visit->frame) || wakeup->pc == WAKEUP_ANY_PC))
		copy_bytes(&visit->sleep, wakeup, sizeof *wakeup);
}

/*
 * A SIGTRAP for the process must not stay with a thread that has come to block it. Given a thread's
 * own ID, this call takes any siginfo and sends it to the thread's process.
 */
static void put_back(const siginfo_t *info)
{
	if (info->si_signo == SIGTRAP && info->si_code == SI_USER)
		SYSCALL(rt_sigqueueinfo, SYSCALL(gettid, 0), SIGTRAP, info);
	else
		send_to_self(info);
}

/* A thread that came for one signal may have been sent more. */
static void collect_wakeups(struct visit *visit)
{
	uint64_t signals = signal_bit(SIGTRAP) | signal_bit(WAKE_SIGNAL);
	struct timespec no_time = { 0 };
	siginfo_t info;

	if (signal_is_wakeup(visit->info))
		heed_wakeup(visit, visit->info);
	while (SYSCALL(rt_sigtimedwait, &signals, &info, &no_time, sizeof signals) > 0) {
		if (signal_is_wakeup(&info)) {
			heed_wakeup(visit, &info);
		} else {
			signals &= ~signal_bit(info.si_signo);
			put_back(&info);
		}
	}
}

/* A recipient says so before the replay, which waits for every thread that has a signal to take. */
static void confirm_forwarded_signals(const struct visit *visit)
{
	long tid = SYSCALL(gettid, 0);
	uint64_t signals = 0;

	SYSCALL(rt_sigpending, &signals, sizeof signals);
	signals |= signal_bit(visit->info->si_signo);
	for (size_t i = 0; i < visit->tables->note_count; i++) {
		struct forwarding *forwarding = &visit->tables->notes[i].forwarding;

		if (forwarding->signal && forwarding->recipient == tid &&
		    signals & signal_bit(forwarding->signal))
			forwarding->has_arrived = true;
	}
}

static bool has_been_forwarded(const struct visit *visit, int signal)
{
	return visit->note && visit->note->forwarding.signal == signal &&
	       visit->note->forwarding.has_arrived;
}

static bool is_held_signal(const struct visit *visit)
{
	return bytes_match(&visit->note->held_signal, visit->info, offsetof(siginfo_t, si_stime));
}

/* Whether the signal is a later one of the kind that was held, and so must not come first. */
static bool has_overtaken(const struct visit *visit)
{
	return visit->note && visit->note->held_signal.si_signo == visit->info->si_signo &&
	       visit->info->si_signo >= FIRST_QUEUED_SIGNAL && !is_held_signal(visit) &&
	       !has_been_forwarded(visit, visit->info->si_signo);
}

/* It goes to the head of its queue: all that is ahead of a marker is taken out and sent again. */
static void send_held_signal(const struct visit *visit)
{
	const siginfo_t *held = &visit->note->held_signal;
	uint64_t signals = signal_bit(held->si_signo);
	struct timespec no_time = { 0 };
	siginfo_t info = wakeup_by(held->si_signo).info;
	bool has_marker = held->si_signo >= FIRST_QUEUED_SIGNAL && send_to_self(&info);

	send_to_self(held);
	if (has_overtaken(visit))
		send_to_self(visit->info);
	while (has_marker &&
	       SYSCALL(rt_sigtimedwait, &signals, &info, &no_time, sizeof signals) > 0 &&
	       !signal_is_wakeup(&info))
		send_to_self(&info);
}

static void pay_what_is_owed(const struct visit *visit)
{
	const struct thread_note *note = visit->note;
	const struct call_effects *effects = &note->effects;

	if (note->held_signal.si_signo && !is_held_signal(visit) &&
	    !has_been_forwarded(visit, note->held_signal.si_signo))
		send_held_signal(visit);
	if (!visit->is_rolled_back)
		return;
	copy_bytes((void *)(uintptr_t)effects->out_address, &effects->out, effects->out_size);
	if (effects->signal && !is_vfork_child(visit->tables))
		visit->tables->actions[effects->signal] = effects->action;
	if (effects->signal)
		set_action((int)effects->signal, &effects->action);
}

/* --- Sleeps that have been interrupted --- */

/* The kernel knows how much of the sleep is left, but only until this handler returns. */
static void finish_sleep(const struct visit *visit)
{
	__atomic_add_fetch(&visit->tables->sleepers, 1, __ATOMIC_SEQ_CST);
	set_mask(*visit->mask);
	frame_set_result(visit->frame, SYSCALL(restart_syscall, 0));
	set_mask(*visit->mask | caught_signals(visit->tables));
	__atomic_sub_fetch(&visit->tables->sleepers, 1, __ATOMIC_SEQ_CST);
}

/* Such a signal would have ended the call too. */
static bool handler_is_due(const struct visit *visit)
{
	uint64_t pending = 0;

	SYSCALL(rt_sigpending, &pending, sizeof pending);
	for (int signal = 1; signal <= LAST_SIGNAL; signal++)
		if (pending & ~*visit->mask & signal_bit(signal) &&
		    visit->tables->actions[signal].handler > HANDLER_IGNORE)
			return true;
	return false;
}

static void call_again(ucontext_t *frame, long number, uint64_t first_argument)
{
	frame_set_pc(frame, frame_pc(frame) - SYSCALL_SIZE);
	frame_recall_syscall(frame, number, first_argument);
}

/* The thread may have gone on to the call-out that follows the call, but no further. */
static bool leave_followed_call(const struct visit *visit)
{
	const struct unrestartable_sleep *sleep =
		visit->note ? (void *)(uintptr_t)visit->note->sleep_address : NULL;
	ucontext_t *frame = visit->frame;

	if (!sleep || !sleep->pc || frame_sp(frame) != sleep->sp ||
	    (frame_pc(frame) != sleep->pc && !code_is_ours(visit->tables, frame_pc(frame))))
		return false;
	frame_set_pc(frame, sleep->pc);
	call_again(frame, (long)sleep->number, sleep->first_argument);
	return true;
}

static void go_on_sleeping(const struct visit *visit)
{
	const union wakeup *wakeup = &visit->sleep;
	ucontext_t *frame = visit->frame;

	if (frame_syscall_number(frame) == SYS_restart_syscall &&
	    code_has_syscall(frame_pc(frame))) {
		frame_set_pc(frame, frame_pc(frame) + SYSCALL_SIZE);
		finish_sleep(visit);
	} else if (frame_result(frame) != -EINTR || handler_is_due(visit)) {
		return;
	} else if (visit->was_displaced) {
		call_again(frame, (long)visit->note->call.number, visit->note->call.first_argument);
	} else if (wakeup->has_time_left) {
		finish_sleep(visit);
	} else if (!leave_followed_call(visit) && wakeup->pc) {
		call_again(frame, wakeup->syscall_number, wakeup->first_argument);
	}
}

/* --- Whose signal it is --- */

/* The code is the program's again, so a trap that is still there is its own. */
static bool take_trap(const struct visit *visit)
{
	if (visit->info->si_code == TRAP_TRACE)
		return !frame_asks_for_steps(visit->frame);
	if (visit->info->si_code != TRAP_SI_CODE)
		return false;
	if (frame_has_passed_trap(visit->frame, visit->info))
		return true;
	if (code_has_trap(frame_trap_address(visit->frame)))
		return false;
	frame_set_pc(visit->frame, frame_trap_address(visit->frame));
	return true;
}

static bool take_stray_jump(const struct visit *visit)
{
	for (size_t i = 0; i < MOST_COPIED_JUMPS; i++) {
		const struct copied_jump *jump = &visit->tables->copied_jumps[i];

		if (jump->target && jump->target == frame_pc(visit->frame)) {
			frame_set_pc(visit->frame, jump->address);
			return true;
		}
	}
	return false;
}

/* A fault of the program's that this takes for ours comes again when the thread goes on. */
static bool take_own_signal(const struct visit *visit)
{
	const siginfo_t *info = visit->info;
	struct range load = visit->tables->agent_load;
	int held = visit->note ? visit->note->held_signal.si_signo : 0;

	if (signal_is_wakeup(info) || signal_is_from_watch_event(info) || has_overtaken(visit) ||
	    (!held && has_been_forwarded(visit, info->si_signo)))
		return true;
	if (!signal_may_be_ours(info->si_signo))
		return false;

	/*
	 * If the tracer died after it had stored the siginfo of a signal that it held back, the
	 * signal of its last step arrives as SI_USER.
	 */
	if (info->si_code <= 0)
		return held && held != info->si_signo && info->si_code == SI_USER;
	if (visit->is_rolled_back || visit->was_stepping || visit->was_displaced ||
	    visit->is_newborn)
		return true;
	if (info->si_signo == SIGTRAP)
		return take_trap(visit);
	if (frame_pc(visit->frame) < load.start || frame_pc(visit->frame) > load.end)
		return take_stray_jump(visit);
	frame_set_pc(visit->frame, load.end);
	return true;
}

static void pin(struct rescue_tables *tables, const ucontext_t *frame)
{
	uint32_t index = __atomic_fetch_add(&tables->pinning_count, 1, __ATOMIC_SEQ_CST);

	if (index < MOST_PINNING_FRAMES)
		tables->pinning[index] =
			(struct pinning_frame){ frame_pc_address(frame), frame_pc(frame) };
}

static uint64_t pass_on(const struct visit *visit, uint64_t handlers_mask)
{
	int signal = visit->info->si_signo;
	struct signal_action *action = &visit->tables->actions[signal];
	struct signal_action fatal = { HANDLER_DEFAULT, action->flags, action->restorer,
				       action->mask };
	uint64_t handler = action->handler;
	bool is_fault = signal_may_be_ours(signal) && visit->info->si_code > 0;
	bool is_blocked = signal == SIGTRAP && *visit->mask & signal_bit(SIGTRAP);

	if (is_fault && (handler <= HANDLER_IGNORE || is_blocked)) {
		set_action(signal, &fatal);
		*visit->mask &= ~signal_bit(signal);
	} else if (handler == HANDLER_DEFAULT || action->flags & SA_RESETHAND) {
		set_action(signal, is_blocked ? NULL : &fatal);
	}
	if (handler <= HANDLER_IGNORE || is_blocked) {
		if (handler != HANDLER_IGNORE || is_fault)
			put_back(visit->info);
		return 0;
	}
	if (code_is_ours(visit->tables, frame_pc(visit->frame)))
		pin(visit->tables, visit->frame);
	set_mask(handlers_mask | action->mask | (*visit->mask & signal_bit(SIGTRAP)));
	return handler;
}

/*
 * Whether this signal has interrupted the rescue's own handler. The program's registers are then in
 * the frame of that outer run, which goes on after this one.
 */
static bool has_interrupted_handler(const ucontext_t *frame)
{
	uint64_t pc = frame_pc(frame);

	return pc >= (uintptr_t)&rescue_header && pc < rescue_header.end &&
	       (pc < rescue_header.function_return || pc > rescue_header.step + TRAP_SIZE);
}

uint64_t rescue_on_signal(UNUSED int signal, siginfo_t *info, ucontext_t *frame)
{
	struct rescue_tables *tables = (struct rescue_tables *)(uintptr_t)rescue_header.tables;
	uint64_t caught = caught_signals(tables), handlers_mask = 0;

	SYSCALL(rt_sigprocmask, SIG_BLOCK, &caught, &handlers_mask, sizeof caught);

	struct thread_note *note = own_note(tables);
	struct visit visit = { .tables = tables,
			       .note = has_interrupted_handler(frame) ? NULL : note,
			       .info = info,
			       .frame = frame,
			       .mask = (uint64_t *)&frame->uc_sigmask };
	leave_displaced_clone(&visit);
	leave_step(&visit);
	if (visit.note) {
		leave_displaced_call(&visit);
		settle(&visit);
	}
	set_mask(*visit.mask | caught);
	confirm_forwarded_signals(&visit);
	if (note)
		__atomic_store_n(&note->has_arrived, true, __ATOMIC_RELEASE);
	else
		inherit_mask(&visit);

	replay_once(tables);
	collect_wakeups(&visit);

	bool is_ours = take_own_signal(&visit);
	frame_set_pc(frame, code_before_island(tables, frame_pc(frame)));
	if (visit.note)
		pay_what_is_owed(&visit);
	if (is_ours)
		go_on_sleeping(&visit);
	return is_ours ? 0 : pass_on(&visit, handlers_mask);
}
