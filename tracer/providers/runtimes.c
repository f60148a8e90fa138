/*
 * Most language runtimes fire their costly probes only on a further condition, besides the
 * semaphore: a variable in the environment, a flag, or another probe's semaphore.
 */
#include "tracer/providers/runtimes.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/notice.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/os/procfs.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/provider.h"
#include "tracer/providers/script_calls.h"
#include "tracer/providers/under.h"
#include "tracer/providers/usdt.h"
#include "tracer/space/space.h"
#include "tracer/task/environment.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"
#include "tracer/task/thread.h"

static const struct requirement {
	const char *provider;
	const char *probes[4]; /* globs */
	struct companion companion;
	const char *variable;    /* to be put in the environment */
	const char *evidence[2]; /* in the command line or environment, shows that it is met */
	const char *advice;
	bool is_met_at_run_time; /* so only a firing shows it, and the advice waits until the end */
} requirements[] = {
	{ "python", { "function-entry" }, .companion = { "line", "_PyEval_EvalFrameDefault" } },
	{ "php",
	  { "function-*", "execute-*", "compile-file-*" },
	  .variable = "USE_ZEND_DTRACE=1",
	  .evidence = { "USE_ZEND_DTRACE=1" },
	  .advice = "PHP fires its function, execute and compile probes only if it starts with "
		    "USE_ZEND_DTRACE=1 in its environment" },
	{ "ruby",
	  { "method-entry", "method-return" },
	  .advice = "no call of a method written in Ruby was seen: Ruby reports them only once the "
		    "program has run TracePoint.new(:call, :return) {}.enable",
	  .is_met_at_run_time = true },
	{ "tcl",
	  { "proc-entry" },
	  .advice = "some releases of Tcl, such as 8.6.13, fire proc-entry twice for each call; "
		    "proc-args and proc-return fire once" },
	{ "hotspot",
	  { "method-entry", "method-return" },
	  .evidence = { "+DTraceMethodProbes", "+ExtendedDTraceProbes" },
	  .advice = "Java fires its method probes only with -XX:+DTraceMethodProbes" },
	{ "hotspot",
	  { "object-alloc" },
	  .evidence = { "+DTraceAllocProbes", "+ExtendedDTraceProbes" },
	  .advice = "Java fires object-alloc only with -XX:+DTraceAllocProbes" },
	{ "hotspot",
	  { "monitor-*" },
	  .evidence = { "+DTraceMonitorProbes", "+ExtendedDTraceProbes" },
	  .advice = "Java fires its monitor probes only with -XX:+DTraceMonitorProbes" },
};

/* Published scripts use the probes of Ruby 1.8, whose arguments were the same. */
static const struct renaming {
	const char *provider, *name, *older_name;
} renamings[] = {
	{ "ruby", "method-entry", "function-entry" },
	{ "ruby", "cmethod-entry", "function-entry" },
	{ "ruby", "method-return", "function-return" },
	{ "ruby", "cmethod-return", "function-return" },
	{ "ruby", "object-create", "object-create-start" },
	{ "ruby", "gc-mark-begin", "gc-begin" },
	{ "ruby", "gc-sweep-end", "gc-end" },
};

/* Why a well-known provider, or one probe of it, may be missing. */
static const struct absence {
	const char *provider, *advice, *probe;
} absences[] = {
	{ "hotspot", .advice = "java loads its probes after it starts, so -c needs -Z" },
	{ "perl", .advice = "Perl has probes only if it was built with -Dusedtrace" },
	{ "python", .advice = "Python has probes only if it was built --with-dtrace" },
	{ "tcl", .advice = "Tcl has probes only if it was built with --enable-dtrace" },
	{ "ruby", "since 2.0, Ruby has only object-create, before an allocation",
	  "object-create-done" },
	{ "ruby", "Ruby has not had that probe since 2.0", "object-free" },
	{ "ruby", "Ruby has not had that probe since 2.0", "line" },
	{ "ruby", "Ruby has not had that probe since 2.0", "rescue" },
};

/* Each has a bit for each requirement. */
struct runtimes {
	unsigned awaited, fired;
};

static void *create(UNUSED struct probes *probes)
{
	return xcalloc(1, sizeof(struct runtimes));
}

/* It has no probes of its own, and is a provider only for the sake of its state. */
const struct provider runtimes_provider = { .name = "runtimes", .create = create, .destroy = free };

static struct runtimes *state_of(const struct probes *probes)
{
	return provider_state(probes, &runtimes_provider);
}

static const struct requirement *requirement_of(const struct usdt_note *note)
{
	for (const struct requirement *row = requirements;
	     row < requirements + COUNT_OF(requirements); row++) {
		if (!text_equal(row->provider, note->provider))
			continue;
		for (const char *const *probe = row->probes; *probe; probe++)
			if (glob_matches(*probe, note->name))
				return row;
	}
	return NULL;
}

struct companion runtimes_companion(const struct usdt_note *note)
{
	const struct requirement *requirement = requirement_of(note);

	return requirement ? requirement->companion : (struct companion){ 0 };
}

const char *runtimes_older_name(const struct usdt_note *note)
{
	for (const struct renaming *row = renamings; row < renamings + COUNT_OF(renamings); row++)
		if (text_equal(row->provider, note->provider) && text_equal(row->name, note->name))
			return row->older_name;
	return NULL;
}

static bool is_wanted(struct process *process, const struct usdt_note *note)
{
	return usdt_note_is_wanted(note, process) ||
	       (script_call_begins(note) && under_lacks_native_function(process_space(process)));
}

void runtimes_prepare(struct thread *thread)
{
	struct space *space = thread_space(thread);
	const struct module *executable = space_executable(space);
	size_t count = 0;
	const struct usdt_note *notes =
		executable ? object_usdt_notes(executable->image->object, &count) : NULL;

	for (size_t i = 0; i < count; i++) {
		const struct requirement *requirement = requirement_of(&notes[i]);

		if (requirement && requirement->variable && is_wanted(thread->process, &notes[i]) &&
		    environment_add(thread, requirement->variable))
			return;
	}
}

static bool is_met(const struct process *process, const struct requirement *requirement)
{
	const struct thread *thread = process_live_thread(process);
	pid_t tid = thread ? thread->tid : process->pid;
	AUTO_BUFFER struct buffer words = { 0 };

	if ((requirement->variable && environment_was_added(tid, requirement->variable)) ||
	    !procfs_read(tid, "cmdline", &words))
		return true;
	procfs_read(tid, "environ", &words);
	for (size_t i = 0; i < COUNT_OF(requirement->evidence) && requirement->evidence[i]; i++)
		if (memmem(buffer_text(&words), words.length, requirement->evidence[i],
			   strlen(requirement->evidence[i])))
			return true;
	return false;
}

static unsigned bit_of(const struct requirement *requirement)
{
	return 1U << (requirement - requirements);
}

void runtimes_advise(const struct process *process, const struct usdt_note *note)
{
	const struct requirement *requirement = requirement_of(note);

	if (runtimes_await_firing(note))
		state_of(space_probes(process_space(process)))->awaited |= bit_of(requirement);
	else if (requirement && requirement->advice && !is_met(process, requirement))
		notice(process->tasks->notices, "%s", requirement->advice);
}

bool runtimes_await_firing(const struct usdt_note *note)
{
	const struct requirement *requirement = requirement_of(note);

	return requirement && requirement->is_met_at_run_time;
}

void runtimes_note_firing(struct probes *probes, const struct usdt_note *note)
{
	state_of(probes)->fired |= bit_of(requirement_of(note));
}

void runtimes_report(struct probes *probes)
{
	for (size_t i = 0; i < COUNT_OF(requirements); i++)
		if (state_of(probes)->awaited & ~state_of(probes)->fired & bit_of(&requirements[i]))
			notice(probes->notices, "%s", requirements[i].advice);
}

void runtimes_explain(const struct probe_name *description, struct buffer *advice)
{
	const char *provider = description->provider;

	for (const struct absence *row = absences; row < absences + COUNT_OF(absences); row++)
		if (text_starts_with(provider, row->provider) &&
		    !isalpha((unsigned char)provider[strlen(row->provider)]) &&
		    (!row->probe || text_equal(row->probe, description->name)))
			buffer_printf(advice, "; %s", row->advice);
}
