/*
 * A beginner knows the words of a description but not their fields, which are filled from the
 * right. So the fields are forgotten, each word is told by its looks, and the function's name is
 * looked up among the system calls and the target's symbols:
 *
 *	[provider] [module] [function] [entry or return]
 */
#include "tracer/providers/correction.h"

#include "base/buffer.h"
#include "base/text.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/pid.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"

enum { FIELD_COUNT = 4 };

enum family {
	FAMILY_UNKNOWN,
	FAMILY_FUNCTION, /* pid, libcall */
	FAMILY_SYSCALL,
	FAMILY_TIMER,
	FAMILY_OTHER, /* of a process, and named by its last field */
};

/* Our providers, and what bpftrace calls them. */
static const struct provider_word {
	const char *word, *provider;
	enum family family;
	const char *end;
} provider_words[] = {
	{ "pid", "pid$target", FAMILY_FUNCTION, "entry" },
	{ "", "pid$target", FAMILY_FUNCTION, "entry" }, /* $target alone */
	{ "uprobe", "pid$target", FAMILY_FUNCTION, "entry" },
	{ "uretprobe", "pid$target", FAMILY_FUNCTION, "return" },
	{ "libcall", "libcall$target", FAMILY_FUNCTION, "entry" },
	{ "syscall", "syscall", FAMILY_SYSCALL, "entry" },
	{ "syscalls", "syscall", FAMILY_SYSCALL, "entry" },
	{ "tracepoint", "syscall", FAMILY_SYSCALL, "entry" },
	{ "profile", "profile", FAMILY_TIMER, NULL },
	{ "interval", "tick", FAMILY_TIMER, NULL },
	{ "tick", "tick", FAMILY_TIMER, NULL },
	{ "proc", "proc", FAMILY_OTHER, NULL },
};

struct reading {
	const struct match *match;
	struct arena arena;
	const char *words[FIELD_COUNT];
	size_t count;

	enum family family;
	const char *provider, *module, *function, *end;
	const char *reason;
};

static const char *take_last(struct reading *reading)
{
	return reading->count > 0 ? reading->words[--reading->count] : "";
}

static void read_provider(struct reading *reading)
{
	const char *word = reading->words[0];
	pid_t target = reading->match->probes->target;
	const char *id = arena_printf(&reading->arena, "%d", target);
	bool has_target = target && text_ends_with(word, id);
	const char *stem =
		arena_strndup(&reading->arena, word, strlen(word) - (has_target ? strlen(id) : 0));

	for (const struct provider_word *known = provider_words;
	     known < provider_words + COUNT_OF(provider_words); known++) {
		if (text_equal(known->word, stem)) {
			reading->family = known->family;
			reading->provider = known->provider;
			reading->end = known->end;
		}
	}
	if (!reading->provider && has_target) {
		reading->family = FAMILY_OTHER;
		reading->provider = arena_printf(&reading->arena, "%s$target", stem);
	}
	if (reading->provider)
		memmove(reading->words, reading->words + 1,
			--reading->count * sizeof *reading->words);
}

static void read_end(struct reading *reading)
{
	const char *last = reading->count > 0 ? reading->words[reading->count - 1] : "";
	bool could_be_function = reading->count == 1;

	if (text_has_word("entry enter entery begin start call", last) &&
	    !(could_be_function && !text_equal(last, "entry")))
		reading->end = "entry";
	else if (text_has_word("return exit ret end leave", last) &&
		 !(could_be_function && !text_equal(last, "return")))
		reading->end = "return";
	else
		return;
	reading->count--;
}

/* Takes "sys_exit_read" and "read()" for read. */
static void read_function(struct reading *reading)
{
	static const char *const prefixes[] = { "sys_enter_", "sys_exit_", "sys_", ":" };
	const char *name = take_last(reading);

	if (reading->family == FAMILY_SYSCALL && text_starts_with(name, "sys_exit_"))
		reading->end = "return";
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts_with(name, prefixes[i]) &&
		    (reading->family == FAMILY_SYSCALL || *prefixes[i] == ':'))
			name += strlen(prefixes[i]);
	reading->function = arena_strndup(&reading->arena, name,
					  strlen(name) - (text_ends_with(name, "()") ? 2 : 0));
}

static bool is_system_call(const struct reading *reading)
{
	struct probe_name call = { "syscall", "", reading->function, "entry" };

	VECTOR_EACH(probe, &reading->match->probes->table.probes)
		if (probe_name_matches(&call, &(*probe)->name))
			return true;
	return false;
}

static bool has_function(const struct module *module, const char *name)
{
	size_t count;

	for (const struct symbol *symbol = object_symbols(module->image->object, &count);
	     count-- > 0; symbol++)
		if (pid_symbol_is_function(symbol) && pid_names_symbol(name, symbol))
			return true;
	return false;
}

/* The first module of the target that goes by a word, which may be empty, and has the function. */
static const struct module *home_of(const struct reading *reading, const char *word)
{
	const struct probes *probes = reading->match->probes;
	const struct process *process = tasks_find_process(probes->tasks, probes->target);
	const struct module *home = NULL;

	if (!process)
		return NULL;
	VECTOR_EACH(module, &process_space(process)->modules)
		if ((!home || (*module)->is_executable ||
		     module_is_named(process_space(process), *module, "libc")) &&
		    !(home && home->is_executable) && !(*module)->is_vdso &&
		    module_is_named(process_space(process), *module, word) &&
		    has_function(*module, reading->function))
			home = *module;
	return home;
}

/* False if no module has the function. */
static bool find_module(struct reading *reading)
{
	if (home_of(reading, reading->module))
		return true;

	const struct module *home = home_of(reading, "");
	if (!home)
		return false;

	const char *name = home->image->name;
	reading->reason = arena_printf(&reading->arena, "%s is in %s", reading->function, name);
	reading->module = home->is_executable
				  ? "a.out"
				  : arena_strndup(&reading->arena, name, strcspn(name, "."));
	return true;
}

static bool is_well_formed(const struct probe_name *description)
{
	return text_has_word("entry return", description->name) &&
	       (pid_is_described(description) ||
		text_starts_with(description->provider, "libcall"));
}

static const char *correct_call(struct reading *reading)
{
	const char *name = reading->match->description->name;
	uint64_t offset;

	if (pid_is_described(reading->match->description) &&
	    (!*name || !glob_is_literal(name) || pid_parse_offset(name, &offset)))
		return NULL;
	read_end(reading);
	read_function(reading);
	reading->module = take_last(reading);
	if (!*reading->module && text_has_word("a.out libc", reading->function)) {
		reading->module = reading->function;
		reading->function = "";
	}
	reading->end = reading->end ? reading->end : "entry";

	bool names_pid = reading->family == FAMILY_FUNCTION;
	bool can_be_sought = *reading->function &&
			     !(names_pid && text_starts_with(reading->provider, "libcall"));

	if (!names_pid && *reading->function && is_system_call(reading))
		return arena_printf(&reading->arena, "syscall::%s:%s", reading->function,
				    reading->end);

	/* A function that is not found is still worth putting into its field. */
	if (!(can_be_sought && find_module(reading)) &&
	    (!names_pid || is_well_formed(reading->match->description)))
		return NULL;
	if (reading->family == FAMILY_SYSCALL)
		reading->reason = arena_printf(
			&reading->arena, "%s is a function, not a system call", reading->function);
	return arena_printf(&reading->arena, "%s:%s:%s:%s",
			    names_pid ? reading->provider : "pid$target", reading->module,
			    reading->function, reading->end);
}

/* bpftrace has profile:hz:99 and interval:s:1. */
static const char *correct_timer(struct reading *reading)
{
	const char *number = take_last(reading), *unit = take_last(reading);

	if (!*number)
		number = text_equal(reading->provider, "tick") ? "1s" : "997";
	if (*number < '1' || *number > '9')
		return NULL;
	return arena_printf(&reading->arena, "%s-%s%s", reading->provider, number, unit);
}

static const char *correct_other(struct reading *reading)
{
	if (*reading->match->description->provider || reading->count == 0)
		return NULL;

	const char *name = take_last(reading), *function = take_last(reading);
	return arena_printf(&reading->arena, "%s::%s:%s", reading->provider, function, name);
}

/* Whether it is what was written, but for $target. */
static bool is_unchanged(struct reading *reading, const char *corrected)
{
	const struct probe_name *name = reading->match->description;
	const char *rest = strchr(corrected, ':');

	return rest && pid_is_described(name) && text_starts_with(corrected, "pid") &&
	       strlen(name->provider) > strlen("pid") &&
	       text_equal(rest, arena_printf(&reading->arena, ":%s:%s:%s", name->module,
					     name->function, name->name));
}

/* A provider of one process that comes with no ID has most likely lost its $target to the shell. */
static const char *restore_target(struct reading *reading)
{
	const struct probe_name *name = reading->match->description;

	if (!*name->provider || !glob_is_literal(name->provider) ||
	    strpbrk(name->provider, "0123456789") ||
	    !(text_equal(name->provider, "pid") ||
	      (reading->match->probes->target &&
	       (reading->family == FAMILY_UNKNOWN || text_equal(name->provider, "libcall")))))
		return NULL;
	if (reading->family == FAMILY_UNKNOWN &&
	    !text_has_word("line objc plockstat php python ruby perl tcl node hotspot postgresql "
			   "libstdcxx watch",
			   name->provider))
		return NULL;
	reading->reason = "a shell removes $target between double quotes, so put the program in "
			  "single quotes";
	return arena_printf(&reading->arena, "%s$target:%s:%s:%s", name->provider, name->module,
			    name->function, name->name);
}

static const char *correct(struct reading *reading)
{
	read_provider(reading);

	const char *restored = restore_target(reading);
	if (restored)
		return restored;
	if (reading->family == FAMILY_TIMER)
		return correct_timer(reading);
	if (reading->family == FAMILY_OTHER)
		return correct_other(reading);

	/* The provider may be that of a static probe, whose other fields are its own affair. */
	if (reading->family == FAMILY_UNKNOWN && *reading->match->description->provider)
		return NULL;
	return correct_call(reading);
}

bool correction_append(const struct match *match, struct buffer *advice)
{
	const struct probe_name *name = match->description;
	const char *fields[FIELD_COUNT] = { name->provider, name->module, name->function,
					    name->name };
	struct reading reading = { .match = match };

	for (size_t i = 0; i < FIELD_COUNT; i++)
		if (*fields[i])
			reading.words[reading.count++] = fields[i];

	const char *corrected = reading.count > 0 ? correct(&reading) : NULL;
	bool is_news = corrected && !is_unchanged(&reading, corrected);

	if (is_news && reading.reason)
		buffer_printf(advice, "\n%s", reading.reason);
	if (is_news)
		buffer_printf(advice, "; did you mean %s?", corrected);
	arena_deinit(&reading.arena);
	return is_news;
}
