/*
 * Each option is one row: its name, how its value is read, where that goes and who may set it.
 * Those that only mean something to a kernel have nowhere to go, but a bad value is still refused.
 */
#include "dlang/options.h"

#include <ctype.h>
#include <sys/resource.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "dlang/option_value.h"
#include "dlang/output/output.h"

#define INVALID_VALUE "Invalid value for specified option"

struct option;

/* `field` is where the value goes. */
typedef struct error *option_setter(struct options *options, const struct option *option,
				    void *field, const char *value);

struct option {
	const char *name;
	option_setter *set;
	size_t offset; /* 0 if the value is not kept */
	enum option_origin latest_origin;

	const char *words;    /* the choices, or what goes before an argument for cpp */
	uint64_t least, most; /* a `most` of 0 is no limit */
};

static struct error *expect(bool is_valid, const char *form)
{
	return is_valid ? NULL : error_create(INVALID_VALUE "; it takes %s", form);
}

static struct error *set_flag(UNUSED struct options *options, UNUSED const struct option *option,
			      void *field, const char *value)
{
	TRY(expect(!value, "no value"));
	*(bool *)field = true;
	return NULL;
}

static struct error *set_switch(UNUSED struct options *options, UNUSED const struct option *option,
				void *field, const char *value)
{
	bool is_on;

	TRY(expect(option_parse_switch(value, &is_on), "yes, no, or no value"));
	*(bool *)field = is_on;
	return NULL;
}

static struct error *store_within_limits(const struct option *option, uint64_t *field,
					 uint64_t number)
{
	if (option->most && (number < option->least || number > option->most))
		return error_create(INVALID_VALUE "; it goes from %ju to %ju",
				    (uintmax_t)option->least, (uintmax_t)option->most);
	*field = number;
	return NULL;
}

static struct error *set_number(UNUSED struct options *options, const struct option *option,
				void *field, const char *value)
{
	uint64_t number;

	TRY(expect(option_parse_number(value, &number), "a number that is not negative"));
	return store_within_limits(option, field, number);
}

/* `words` is a word that may stand in for a size. */
static struct error *set_size(UNUSED struct options *options, const struct option *option,
			      void *field, const char *value)
{
	uint64_t size;

	if (value && option->words && text_equal(value, option->words))
		return NULL;
	TRY(expect(option_parse_size(value, &size), "a size such as 512, 64k or 4m"));
	return store_within_limits(option, field, size);
}

static struct error *set_rate(UNUSED struct options *options, UNUSED const struct option *option,
			      UNUSED void *field, const char *value)
{
	return expect(option_is_rate(value), "a rate such as 10hz or 100ms");
}

static struct error *set_duration(UNUSED struct options *options,
				  UNUSED const struct option *option, void *field,
				  const char *value)
{
	return expect(option_parse_duration(value, field),
		      "a time with its unit, such as 500us, 200ms or 1.5s");
}

/* The choices are in the order of the enum's values, from `least` on. */
static struct error *set_choice(UNUSED struct options *options, const struct option *option,
				void *field, const char *value)
{
	unsigned position;

	TRY(expect(option_parse_choice(value, option->words, &position), option->words));
	*(unsigned *)field = option->least + position;
	return NULL;
}

static struct error *set_text(struct options *options, UNUSED const struct option *option,
			      void *field, const char *value)
{
	TRY(expect(value, "a value"));
	*(const char **)field = arena_strdup(&options->arena, value);
	return NULL;
}

static struct error *add_word(struct options *options, const struct option *option, void *field,
			      const char *value)
{
	struct word_list *list = field;

	TRY(expect(value && *value, "a value"));
	vector_push(list, arena_printf(&options->arena, "%s%s", option->words, value));
	return NULL;
}

static struct error *add_words(struct options *options, UNUSED const struct option *option,
			       void *field, const char *value)
{
	struct word_list *list = field;

	TRY(expect(value, "a value"));
	char *rest = arena_strdup(&options->arena, value);
	for (const char *word; (word = strsep(&rest, " \t"));)
		if (*word)
			vector_push(list, word);
	return NULL;
}

static struct error *set_setenv(struct options *options, const struct option *option, void *field,
				const char *value)
{
	TRY(expect(value && *value != '=' && strchr(value, '='), "NAME=VALUE"));
	return add_word(options, option, field, value);
}

static struct error *set_unsetenv(struct options *options, const struct option *option, void *field,
				  const char *value)
{
	TRY(expect(value && !strchr(value, '='), "a name"));
	return add_word(options, option, field, value);
}

static struct error *set_stdc(struct options *options, const struct option *option,
			      UNUSED void *field, const char *value)
{
	unsigned position;

	TRY(expect(option_parse_choice(value, option->words, &position), option->words));
	options->stdc = tolower((unsigned char)*value) == 's' ? CPP_TRADITIONAL : CPP_C99;
	return NULL;
}

static struct error *set_version(struct options *options, UNUSED const struct option *option,
				 UNUSED void *field, const char *value)
{
	uint64_t version;

	TRY(expect(option_parse_version(value, &version), "a version such as 1.6"));
	if (version < D_VERSION(1, 0, 0) || version > D_VERSION(2, 0, 0))
		return error_create("Requested version is not supported by compiler");
	options->version = version;
	return NULL;
}

static struct error *set_amin(UNUSED struct options *options, UNUSED const struct option *option,
			      UNUSED void *field, const char *value)
{
	return expect(option_is_stability(value), "attributes such as Evolving/Evolving/Common");
}

static struct error *set_oformat(struct options *options, UNUSED const struct option *option,
				 UNUSED void *field, const char *value)
{
	const struct output_format *format = value ? output_format_named(value) : NULL;
	AUTO_BUFFER struct buffer names = { 0 };

	for (size_t i = 0; output_format_at(i); i++)
		buffer_printf(&names, "%s%s", i > 0 ? "|" : "", output_format_at(i)->name);
	if (!format)
		return expect(false, buffer_text(&names));
	options->oformat = format;
	return NULL;
}

#define OUTSIDE .latest_origin = OPTION_FROM_COMMAND_LINE
#define STATIC .latest_origin = OPTION_FROM_PRAGMA
#define DYNAMIC .latest_origin = OPTION_FROM_SETOPT

#define INTO(field) .offset = offsetof(struct options, field)
#define KEPT(field, setter, ...)                                                                   \
	{                                                                                          \
		.name = #field, .set = setter, INTO(field), __VA_ARGS__                            \
	}
#define OTHER(word, setter, ...)                                                                   \
	{                                                                                          \
		.name = word, .set = setter, __VA_ARGS__                                           \
	}

/* clang-format off */
static const struct option table[] = {
	/* Compiling. */
	KEPT(argref,        set_flag,   STATIC),
	KEPT(defaultargs,   set_flag,   STATIC),
	KEPT(empty,         set_flag,   STATIC),
	KEPT(errtags,       set_flag,   STATIC),
	KEPT(pspec,         set_flag,   STATIC),
	KEPT(verbose,       set_flag,   STATIC),
	KEPT(version,       set_version, STATIC),
	OTHER("amin",       set_amin,   STATIC),
	OTHER("libdir",     add_word,   OUTSIDE, INTO(libdirs), .words = ""),

	/* Preprocessing. */
	KEPT(cpp,           set_flag,   OUTSIDE),
	KEPT(cpphdrs,       set_flag,   OUTSIDE),
	KEPT(cpppath,       set_text,   OUTSIDE),
	KEPT(stdc,          set_stdc,   OUTSIDE, .words = "a|c|s|t"),
	OTHER("cppargs",    add_words,  OUTSIDE, INTO(cpp_arguments)),
	OTHER("define",     add_word,   OUTSIDE, INTO(cpp_arguments), .words = "-D"),
	OTHER("incdir",     add_word,   OUTSIDE, INTO(cpp_arguments), .words = "-I"),
	OTHER("undef",      add_word,   OUTSIDE, INTO(cpp_arguments), .words = "-U"),

	/* Tracing. */
	KEPT(destructive,   set_switch, STATIC),
	KEPT(engine,        set_choice, STATIC, .words = "auto|trap|jump"),
	KEPT(evaltime,      set_choice, STATIC, .words = "exec|preinit|postinit|main", .least = EVALTIME_EXEC),
	KEPT(exitstatus,    set_switch, STATIC),
	KEPT(follow,        set_switch, STATIC),
	KEPT(inlines,       set_switch, STATIC),
	KEPT(unguarded,     set_switch, STATIC),
	KEPT(allnotices,    set_switch, STATIC),
	KEPT(maxprobes,     set_number, STATIC, .least = 1, .most = INT32_MAX),
	KEPT(optional,      set_switch, STATIC),
	KEPT(mangled,       set_switch, STATIC),
	KEPT(seccomp,       set_switch, STATIC),
	KEPT(stats,         set_switch, STATIC),
	KEPT(explain,       set_switch, STATIC),
	KEPT(under,         set_text, STATIC),
	KEPT(depth,         set_number, STATIC, .least = 1, .most = INT32_MAX),
	KEPT(decodefds,     set_switch, STATIC),
	KEPT(decodesize,    set_size,   STATIC),
	KEPT(underway,      set_switch, STATIC),
	KEPT(ulines,        set_switch, STATIC),
	KEPT(unnamed,       set_switch, STATIC),
	KEPT(wallclock,     set_switch, STATIC),
	KEPT(zdefs,         set_flag,   STATIC),
	OTHER("setenv",     set_setenv, OUTSIDE, INTO(environment), .words = ""),
	OTHER("unsetenv",   set_unsetenv, OUTSIDE, INTO(environment), .words = ""),

	/* Room. */
	KEPT(aggsize,       set_size,   STATIC),
	KEPT(bufpolicy,     set_choice, STATIC, .words = "switch|fill|ring"),
	KEPT(bufsize,       set_size,   STATIC),
	KEPT(dynvarsize,    set_size,   STATIC),
	KEPT(jstackframes,  set_number, STATIC, .most = INT32_MAX),
	KEPT(maxframes,     set_number, STATIC, .most = 1 << 16),
	KEPT(nspec,         set_number, STATIC, .most = INT32_MAX),
	KEPT(scratchsize,   set_size,   STATIC, .most = 256 << 20),
	KEPT(specsize,      set_size,   STATIC),
	KEPT(strsize,       set_size,   STATIC, .least = 2, .most = 1 << 20),
	KEPT(ustackframes,  set_number, STATIC, .most = INT32_MAX),

	/* Output. */
	KEPT(agghist,       set_switch, DYNAMIC),
	KEPT(aggnonzero,    set_switch, DYNAMIC),
	KEPT(aggpack,       set_switch, DYNAMIC),
	KEPT(aggsortkey,    set_switch, DYNAMIC),
	KEPT(aggsortkeypos, set_number, DYNAMIC),
	KEPT(aggsortpos,    set_number, DYNAMIC),
	KEPT(aggsortrev,    set_switch, DYNAMIC),
	KEPT(aggzoom,       set_switch, DYNAMIC),
	KEPT(color,         set_choice, DYNAMIC, .words = "auto|always|never"),
	KEPT(droptags,      set_flag,   STATIC),
	KEPT(encoding,      set_choice, DYNAMIC, .words = "utf8|ascii"),
	KEPT(flowargs,      set_switch, STATIC),
	KEPT(flowindent,    set_switch, DYNAMIC),
	KEPT(flowtime,      set_switch, STATIC),
	KEPT(noerror,       set_switch, STATIC),
	KEPT(noresolve,     set_switch, STATIC),
	KEPT(oformat,       set_oformat, STATIC),
	KEPT(printsize,     set_size,   DYNAMIC),
	KEPT(quiet,         set_switch, DYNAMIC),
	KEPT(rawbytes,      set_switch, DYNAMIC),
	KEPT(slower,        set_duration, STATIC),
	KEPT(stackindent,   set_number, DYNAMIC, .most = 1 << 12),

	/* Of no effect. */
	OTHER("aggpercpu",     set_flag,   STATIC),
	OTHER("aggrate",       set_rate,   DYNAMIC),
	OTHER("arch",          set_text,   STATIC),
	OTHER("archlibdir",    set_text,   OUTSIDE),
	OTHER("bpflog",        set_switch, STATIC),
	OTHER("bpflogsize",    set_size,   STATIC),
	OTHER("buflimit",      set_number, STATIC),
	OTHER("bufresize",     set_choice, STATIC, .words = "auto|manual"),
	OTHER("cleanrate",     set_rate,   STATIC),
	OTHER("core",          set_flag,   STATIC),
	OTHER("cpu",           set_number, STATIC),
	OTHER("ctfpath",       set_text,   OUTSIDE),
	OTHER("ctypes",        set_text,   STATIC),
	OTHER("debug",         set_flag,   STATIC),
	OTHER("debugassert",   set_choice, STATIC, .words = "mutexes"),
	OTHER("disallow_dsym", set_switch, STATIC),
	OTHER("disasm",        set_number, STATIC),
	OTHER("dofstashpath",  set_text,   OUTSIDE),
	OTHER("dtypes",        set_text,   STATIC),
	OTHER("grabanon",      set_switch, STATIC),
	OTHER("iregs",         set_number, STATIC),
	OTHER("jstackstrsize", set_size,   STATIC),
	OTHER("kdefs",         set_flag,   STATIC),
	OTHER("knodefs",       set_flag,   STATIC),
	OTHER("late",          set_choice, STATIC, .words = "dynamic|static"),
	OTHER("lazyload",      set_flag,   STATIC),
	OTHER("ldpath",        set_text,   OUTSIDE),
	OTHER("linkmode",      set_choice, STATIC, .words = "kernel|dynamic|static"),
	OTHER("linknommap",    set_flag,   STATIC),
	OTHER("linktype",      set_choice, STATIC, .words = "elf|dof"),
	OTHER("lockmem",       set_size,   STATIC, .words = "unlimited"),
	OTHER("modpath",       set_text,   OUTSIDE),
	OTHER("nojtanalysis",  set_switch, STATIC),
	OTHER("nolibs",        set_flag,   STATIC),
	OTHER("pcapsize",      set_size,   STATIC),
	OTHER("pgmax",         set_number, STATIC),
	OTHER("preallocate",   set_size,   STATIC),
	OTHER("procfspath",    set_text,   OUTSIDE),
	OTHER("quietresize",   set_switch, DYNAMIC),
	OTHER("stackframes",   set_number, STATIC),
	OTHER("stacksymbols",  set_switch, DYNAMIC),
	OTHER("statusrate",    set_rate,   STATIC),
	OTHER("strip",         set_flag,   STATIC),
	OTHER("switchrate",    set_rate,   DYNAMIC),
	OTHER("syslibdir",     set_text,   OUTSIDE),
	OTHER("sysslice",      set_text,   STATIC),
	OTHER("temporal",      set_switch, STATIC),
	OTHER("tree",          set_number, STATIC),
	OTHER("tregs",         set_number, STATIC),
	OTHER("udefs",         set_flag,   STATIC),
	OTHER("unodefs",       set_flag,   STATIC),
	OTHER("useruid",       set_number, STATIC),
};
/* clang-format on */

void options_init(struct options *options)
{
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	*options = (struct options){
		.version = D_VERSION(2, 0, 0),
		.maxprobes = 1000000,
		.strsize = 256,
		.scratchsize = 1 << 20,
		.dynvarsize = OPTION_UNSET,
		.aggsize = 4 << 20,
		.bufsize = 4 << 20,
		.specsize = 4 << 20,
		.nspec = 1,
		.file_limit = files.rlim_cur,
		.ustackframes = 100,
		.jstackframes = 100,
		.maxframes = 127,
		.decodesize = 32,
		.stackindent = 14,
		.printsize = 8 << 10,
		.oformat = output_format_at(0),
	};
}

void options_deinit(struct options *options)
{
	vector_deinit(&options->libdirs);
	vector_deinit(&options->cpp_arguments);
	vector_deinit(&options->environment);
	arena_deinit(&options->arena);
}

static struct error *unknown_option(const char *name)
{
	struct suggestions suggestions = { .misspelt = name };
	AUTO_BUFFER struct buffer hint = { 0 };

	for (size_t i = 0; i < COUNT_OF(table); i++)
		suggestions_offer(&suggestions, table[i].name);
	suggestions_append(&suggestions, &hint);
	return error_create("Invalid option name%s", buffer_text(&hint));
}

/* `value` may be for an option that keeps none. */
static struct error *set(struct options *options, const struct option *option, const char *value)
{
	union {
		bool truth;
		unsigned choice;
		uint64_t number;
		const char *text;
	} nowhere;

	return option->set(options, option,
			   option->offset ? (char *)options + option->offset : (char *)&nowhere,
			   value);
}

static struct error *check_and_set(struct options *options, const char *name, const char *value,
				   enum option_origin origin)
{
	for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
		if (!text_equal(option->name, name))
			continue;
		if (origin <= option->latest_origin)
			return set(options, option, value);
		return error_create(origin == OPTION_FROM_SETOPT
					    ? "Operation illegal when tracing is active"
					    : "Option cannot be used from within a D program");
	}
	return unknown_option(name);
}

/* What setopt() says is part of a script's output, so it stays DTrace's, without our advice. */
struct error *options_set(struct options *options, const char *name, const char *value,
			  enum option_origin origin)
{
	struct error *error = check_and_set(options, name, value, origin);

	if (error && origin == OPTION_FROM_SETOPT)
		*strchrnul(error->message, ';') = '\0';
	return error;
}

struct error *options_assign(struct options *options, const char *assignment,
			     enum option_origin origin)
{
	const char *equals = strchrnul(assignment, '=');
	AUTO_FREE char *name = xstrndup(assignment, equals - assignment);

	return options_set(options, name, *equals ? equals + 1 : NULL, origin);
}

void options_read_environment(struct options *options)
{
	const char *no_color = getenv("NO_COLOR");

	if (no_color && *no_color)
		options->color = COLOR_NEVER;
	for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
		AUTO_FREE char *variable = xasprintf("DTRACE_OPT_%s", option->name);

		for (char *c = variable; *c; c++)
			*c = (char)toupper((unsigned char)*c);

		/* A variable cannot be without a value, so an empty one stands for that. */
		const char *value = getenv(variable);
		if (value)
			error_free(set(options, option, *value ? value : NULL));
	}
}

const char *options_name(size_t index)
{
	return index < COUNT_OF(table) ? table[index].name : NULL;
}

bool options_follow_calls(const struct options *options)
{
	return options_show_flow(options) || options->slower || options->oformat->follows_calls;
}

bool options_show_call_times(const struct options *options)
{
	return options->flowtime || options->slower || options->oformat->call_ended;
}
