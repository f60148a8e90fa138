/* What to tell the author of a pid description that is wrong, or that matches nothing. */
#include <inttypes.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/survey.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/providers/correction.h"
#include "tracer/providers/inlined.h"
#include "tracer/providers/pid.h"
#include "tracer/providers/stripped.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"

/* What the modules that a description names hold. */
struct findings {
	size_t module_count;
	const struct image *stripped;
	size_t inlined_copies;
	const struct symbol *function;
	struct survey *survey; /* of its file */
	const char *prefixed;  /* zend_f, where f was asked for */
	struct suggestions modules, functions;
};

static struct error *reject(const struct match *match, const char *tag, const char *why)
{
	return program_description_error(match->probes->program, match->clause, tag, "%s", why);
}

static struct error *reject_and_correct(const struct match *match, const char *tag, const char *why)
{
	AUTO_BUFFER struct buffer message = { 0 };

	buffer_append_text(&message, why);
	correction_append(match, &message);
	return reject(match, tag, message.bytes);
}

static struct error *check_pid(const struct match *match)
{
	const char *digits = match->description->provider + strlen("pid");

	if (text_equal(digits, "0") && !match->probes->tasks->open_ended)
		return reject(
			match, "D_PROC_BADPID",
			"the pid provider needs a process: start one with -c COMMAND or attach "
			"with -p PID, and write pid$target");
	if (!*digits || (glob_is_literal(digits) && digits[strspn(digits, "0123456789")]))
		return reject_and_correct(
			match, "D_PROC_BADPID",
			"a process ID must follow 'pid', as in pid$target or pid123");
	return NULL;
}

struct error *pid_check_description(struct match *match)
{
	const struct probe_name *description = match->description;
	const char *name = description->name;
	uint64_t offset;

	if (!pid_is_described(description))
		return NULL;
	TRY(check_pid(match));
	if (pid_parse_offset(name, &offset))
		return NULL;
	if (text_equal(description->function, "-"))
		return reject(
			match, "D_PROC_NAME",
			"with '-' for the function, the name is one address, in hex without 0x");
	if (glob_is_literal(name) && !text_equal(name, "entry") && !text_equal(name, "return"))
		return reject_and_correct(
			match, "D_PROC_NAME",
			"a pid probe's name is entry, return, or an offset in hex without 0x");
	return NULL;
}

static const char *name_without_parameters(const struct match *match, const struct symbol *symbol)
{
	const char *name = source_shown_name(match->probes->source, symbol->stem);

	if (name == symbol->stem)
		return name;
	return arena_strndup(&match->probes->table.arena, name, strcspn(name, "("));
}

static bool adds_a_prefix(const char *name, const char *asked)
{
	size_t length = strlen(name), tail = strlen(asked);

	return tail > 0 && length > tail && text_ends_with(name, asked) &&
	       name[length - tail - 1] == '_';
}

static void examine_function(const struct match *match, const struct symbol *symbol,
			     struct findings *findings)
{
	const char *asked = match->description->function;

	if (glob_is_literal(asked) && pid_names_symbol(asked, symbol)) {
		findings->function = symbol;
		findings->survey = match->module->image->survey;
	} else {
		suggestions_offer(&findings->functions, name_without_parameters(match, symbol));
	}
	if (!findings->prefixed && adds_a_prefix(symbol->stem, asked))
		findings->prefixed = symbol->stem;
}

static void examine_module(const struct match *match, struct findings *findings)
{
	const struct image *image = match->module->image;
	size_t count;

	suggestions_offer(&findings->modules, image->name);
	suggestions_offer(
		&findings->modules,
		arena_strndup(&match->probes->table.arena, image->name, strcspn(image->name, ".")));
	if (match->module->is_vdso || !match_names_module(match))
		return;
	findings->module_count++;
	if (object_is_stripped(image->object) &&
	    (!findings->stripped || match->module->is_executable))
		findings->stripped = image;
	if (match_is_aimed_at_module(match))
		findings->inlined_copies += inlined_count(match);

	for (const struct symbol *symbol = object_symbols(image->object, &count); count-- > 0;
	     symbol++)
		if (pid_symbol_is_function(symbol))
			examine_function(match, symbol, findings);
}

static bool examine_processes(struct match *match, struct findings *findings)
{
	bool any = false;

	VECTOR_EACH(process, &match->probes->tasks->processes) {
		match->process = *process;

		AUTO_FREE char *provider = match_provider_name(match, "pid");
		if (!provider)
			continue;
		any = true;
		VECTOR_EACH(module, &process_space(*process)->modules) {
			match->module = *module;
			examine_module(match, findings);
		}
	}
	return any;
}

static struct error *explain_address(const struct match *match, const struct findings *findings)
{
	if (*match->description->module && findings->module_count && !findings->function &&
	    !text_equal(match->description->module, "a.out"))
		return reject(match, "D_PROC_LIB",
			      "'-' takes an address in the executable only; in a library, name a "
			      "function and an offset");
	return reject(match, "D_PROC_OFF",
		      "no instruction of the executable starts at this address");
}

static struct error *explain_offset(const struct match *match, const struct findings *findings,
				    uint64_t offset)
{
	const struct symbol *function = findings->function;
	bool is_beyond = function->size > 0 && offset >= function->size;
	const char *reason =
		is_beyond ? NULL : survey_refuse_trap(findings->survey, function->address + offset);
	AUTO_FREE char *why = xasprintf(
		"offset 0x%" PRIx64 " is %s %s, which is 0x%" PRIx64
		" bytes long%s%s; -l with an empty name lists its offsets",
		offset,
		is_beyond ? "past the end of" : "not that of an instruction that can be probed in",
		function->name, function->size, reason ? ": " : "", reason ? reason : "");

	return reject(match, "D_PROC_OFF", why);
}

static struct error *explain_inlined(const struct match *match, size_t copies)
{
	AUTO_FREE char *why =
		xasprintf("%s exists only inlined, in %zu place%s; -x inlines fires its entry "
			  "probe there, but it has no return or offsets",
			  match->description->function, copies, copies == 1 ? "" : "s");

	return reject(match, "D_PROC_FUNC", why);
}

static void advise(const struct probe_name *description, const struct findings *findings,
		   struct buffer *advice)
{
	if (findings->module_count == 0) {
		buffer_printf(advice, ": no module %s is loaded", description->module);
		suggestions_append(&findings->modules, advice);
	} else {
		suggestions_append(&findings->functions, advice);
	}
	if (findings->prefixed && findings->functions.count == 0)
		buffer_printf(advice, "; did you mean %s?", findings->prefixed);
	if (findings->stripped && !findings->function && glob_is_literal(description->function)) {
		buffer_append_char(advice, '\n');
		stripped_describe(findings->stripped->object, findings->stripped->name, advice);
	}
}

struct error *pid_explain(struct match *match, struct buffer *advice)
{
	const struct probe_name *description = match->description;
	struct findings findings = { .modules.misspelt = description->module,
				     .functions.misspelt = description->function };
	uint64_t offset;

	if (!pid_is_described(description) || !examine_processes(match, &findings))
		return NULL;
	if (text_equal(description->function, "-"))
		return explain_address(match, &findings);
	if (findings.function && pid_parse_offset(description->name, &offset))
		return explain_offset(match, &findings, offset);

	if (findings.inlined_copies && !findings.function)
		return explain_inlined(match, findings.inlined_copies);

	if (!correction_append(match, advice))
		advise(description, &findings, advice);
	if (!findings.function &&
	    (findings.module_count == 0 || !glob_is_literal(description->module)))
		buffer_append_text(advice, "\nif it is in a library that is loaded later, or in a "
					   "program that is run by exec, -Z waits for it");
	if (findings.module_count && !findings.function && glob_is_literal(description->module) &&
	    glob_is_literal(description->function))
		return match_nothing_error(match, "D_PROC_FUNC", buffer_text(advice));
	return NULL;
}
