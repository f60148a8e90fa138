/*
 * One hit, from the stop to the resumption:
 *
 *	SIGTRAP -> is it ours? -> pc back on the site -> triggers -> displaced instruction
 *
 * The trap stays where it is throughout, so no other thread can slip past it.
 */
#include "tracer/engine/trap/trap.h"

#include "tracer/engine/jump/jump.h"
#include "tracer/engine/trap/displace.h"
#include "tracer/probe/hit.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/trigger.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/inferior.h"
#include "tracer/task/process.h"
#include "tracer/task/sigtrap.h"
#include "tracer/task/thread.h"

struct site *trap_behind(struct thread *thread)
{
	return site_at(thread_space(thread), thread_position(thread).pc - arch.trap_pc_advance);
}

/*
 * The kernel queues one SIGTRAP per thread. If somebody has sent one, that of a trap is dropped,
 * and only the circumstances show that the trap was run: nothing else would have let a blocked
 * signal through, or left the pc in the middle of an instruction.
 */
static bool trap_hides_behind_signal(struct thread *thread, struct site *site)
{
	const struct instruction *instruction = site_instruction(thread_space(thread), site);

	return sigtrap_is_blocked(thread) || (instruction && arch.trap_pc_advance > 0 &&
					      arch.trap_pc_advance < instruction->size);
}

static bool run_triggers(struct thread *thread, struct site *site)
{
	uint64_t start_ns = jump_before_trap(thread, site);
	bool passes = triggers_run(thread, site, 0, NULL);

	jump_after_trap(thread, start_ns);
	return passes;
}

static void pass_site(struct thread *thread, struct site *site)
{
	if (!run_triggers(thread, site))
		return;
	displace(thread, site);

	/*
	 * A loop back to the function's start leads to another site. That is passed in the same
	 * stop, or a signal in between could move the code to another thread, which would see a new
	 * call.
	 */
	struct thread_position looped_to = probe_thread(thread)->looped_to;
	if (looped_to.pc && thread_is_stopped(thread) &&
	    position_equal(thread_position(thread), looped_to)) {
		struct site *start = site_at(thread_space(thread), looped_to.pc);

		if (!start)
			jump_after_loop(thread);
		else if (run_triggers(thread, start))
			displace(thread, start);
	}
}

bool trap_handle(struct thread *thread, const siginfo_t *info)
{
	struct site *site = info->si_signo == SIGTRAP ? trap_behind(thread) : NULL;
	bool was_sent = info->si_code <= 0;

	if (!site || (was_sent ? !trap_hides_behind_signal(thread, site)
			       : info->si_code != arch.trap_si_code))
		return false;

	probe_thread(thread)->trap_count++;
	if (site->is_rewritable)
		site_reread_instruction(thread_space(thread), site);
	thread_set_pc(thread, site->address);
	sigtrap_repair_mask(thread);
	if (!was_sent || inferior_put_back_signal(thread, SIGTRAP))
		pass_site(thread, site);
	return true;
}
