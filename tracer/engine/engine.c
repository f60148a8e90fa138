/* The calls of engine.h in which both engines have a part, and the dispatch of stops. */
#include "tracer/engine/engine.h"

#include "tracer/engine/jump/call_log.h"
#include "tracer/engine/jump/jump.h"
#include "tracer/engine/jump/syscall_probes.h"
#include "tracer/engine/jump/terminal.h"
#include "tracer/engine/remap.h"
#include "tracer/engine/state.h"
#include "tracer/engine/trap/slot_areas.h"
#include "tracer/engine/trap/trap.h"
#include "tracer/space/copies.h"
#include "tracer/space/restore.h"
#include "tracer/space/space.h"
#include "tracer/task/occurrence.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/thread.h"

size_t engine_space_size(void)
{
	return sizeof(struct engine_space);
}

size_t engine_site_size(void)
{
	return sizeof(struct engine_site);
}

size_t engine_thread_size(void)
{
	return sizeof(struct engine_thread);
}

bool engine_take_signal(struct thread *thread, siginfo_t *info)
{
	return jump_on_signal(thread, info) || trap_handle(thread, info) ||
	       copies_on_signal(thread, info);
}

bool engine_take_interrupt_stop(struct thread *thread)
{
	return jump_on_interrupt_stop(thread);
}

bool engine_take_syscall_stop(struct thread *thread, uint64_t sp)
{
	return jump_on_syscall_stop(thread, sp);
}

void engine_after_stop(struct thread *thread)
{
	remap_after_stop(thread);
	jump_after_stop(thread);
}

void engine_observe(const struct occurrence *occurrence)
{
	struct thread *thread = occurrence->thread;

	if (thread && probe_thread(thread)->call.logged)
		return; /* it is played from the call log, and the thread has moved on */
	call_log_play_before(occurrence);
	switch (occurrence->kind) {
	case OCCURRENCE_STOP:
		terminal_at_stop(thread);
		syscall_probes_take_over(thread);
		break;
	case OCCURRENCE_SYSCALL_ENTRY:
		syscall_probes_note_entry(thread, occurrence->syscall);
		break;
	case OCCURRENCE_SYSCALL_EXIT:
		syscall_probes_note_exit(thread);
		break;
	case OCCURRENCE_SIGNAL_MASK:
		jump_note_signal_mask(thread, occurrence->signal_mask);
		break;
	case OCCURRENCE_HANDLER:
		jump_note_handler(thread, occurrence->interrupted_pc);
		break;
	case OCCURRENCE_HANDLER_RETURN:
		jump_note_handler_return(thread);
		break;
	default:
		break;
	}
}

bool engine_fires_inside(const struct thread *thread)
{
	return engine_thread(thread)->buffer != NULL;
}

void engine_init_space(struct engines *engines, struct space *space)
{
	engine_space(space)->engines = engines;
}

void engine_note_layout(struct space *space)
{
	jump_note_layout(space);
}

/* Slots are mapped now because later the target may have a seccomp filter that forbids it. */
void engine_prepare_space(struct thread *thread)
{
	struct space *space = thread_space(thread);

	slots_reserve_near(thread, space->vm.entry_address);
	if (space->interpreter_address)
		slots_reserve_near(thread, space->interpreter_address);
	engine_space(space)->has_had_threads = thread->process->threads.count > 1;
}

void engine_restore_code(struct space *space)
{
	jump_withdraw(space);
	space_restore(space);
}

/* Moves held threads out of slots. False if another is in a system call, maybe made from a slot. */
static bool vacate_slots(const struct space *space)
{
	bool vacated = true;

	VECTOR_EACH(process, &space->vm.processes) {
		VECTOR_EACH(each, &(*process)->threads) {
			struct thread *thread = *each;

			if (thread_is_held(thread))
				thread_set_pc(thread, slots_true_pc(&space->vm.slots,
								    thread_position(thread).pc));
			else if (!thread_is_exiting(thread))
				vacated = false;
		}
	}
	return vacated;
}

void engine_unmap(struct space *space, struct thread *caller)
{
	if (!vacate_slots(space) || !caller)
		return;
	space_unmap(caller, CHANGES_FOR_ENGINES);
	slots_deinit(&space->vm.slots);
}
