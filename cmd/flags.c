/* One table gives getopt its flags, says what each does, and makes up the text of --help. */
#include "cmd/flags.h"

#include <getopt.h>
#include <sys/auxv.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "cmd/words.h"

enum flag_effect {
	STARTS_SECTION, /* of the help; not a flag */
	ADDS_SCRIPT,    /* of the kind in `which` */
	ADDS_TARGET,    /* likewise */
	PICKS_MODE,     /* likewise */
	SETS_OPTION,    /* the one in `option`, or any */
	SETS_FIELD,     /* of the invocation at offset `which`: to the argument, or to true */
	PICKS_DATA_MODEL,
	NEEDS_KERNEL,
};

struct flag {
	const char *name;
	const char *argument; /* NULL if it takes none */
	const char *help;     /* NULL keeps it out of the help */
	enum flag_effect effect;
	int which;
	const char *option;
};

#define SECTION(title)                                                                             \
	{                                                                                          \
		.help = title, .effect = STARTS_SECTION                                            \
	}
#define DOES(what) .effect = what
#define SCRIPT(kind) .effect = ADDS_SCRIPT, .which = kind
#define TARGET(kind) .effect = ADDS_TARGET, .which = kind
#define MODE(mode) .effect = PICKS_MODE, .which = mode
#define FIELD(member) .effect = SETS_FIELD, .which = offsetof(struct invocation, member)
#define OPTION(name) .effect = SETS_OPTION, .option = name

static const struct flag flags[] = {
	SECTION("What to trace"),
	{ "-c", "COMMAND", "run a command; quotes work, but there is no shell",
	  TARGET(TARGET_COMMAND) },
	{ "-p", "PID", "attach to a process, and leave it as it was", TARGET(TARGET_PID) },
	{ "-W", "NAME", "wait for a process of that name to start, then attach",
	  FIELD(search.awaited) },
	{ "--name", "GLOB", "your processes with such a name, now and later", FIELD(search.name) },
	{ "--all", NULL, "all your processes; for syscall, proc and profile probes",
	  FIELD(search.all) },
	{ "--user", "NAME", "search that user's processes instead of yours", FIELD(search.user) },

	SECTION("The program, in D"),
	{ "-n", "TEXT", "[[[provider:]module:]function:]name [/predicate/] [{ actions }]",
	  SCRIPT(SCRIPT_BY_NAME) },
	{ "-f", "TEXT", "the same, with descriptions that end at the function",
	  SCRIPT(SCRIPT_BY_FUNCTION) },
	{ "-m", "TEXT", "... at the module", SCRIPT(SCRIPT_BY_MODULE) },
	{ "-P", "TEXT", "... at the provider", SCRIPT(SCRIPT_BY_PROVIDER) },
	{ "-i", "TEXT", "the same, with a probe's ID for a description", SCRIPT(SCRIPT_BY_ID) },
	{ "-s", "FILE", "a script; operands become $1, $2, ...", SCRIPT(SCRIPT_FILE) },
	{ "-L", "DIR", "first load the declarations in DIR/*.d", OPTION("libdir") },
	{ "-Z", NULL, "allow descriptions that match nothing yet", OPTION("zdefs") },
	{ "-w", NULL, "allow destructive actions", OPTION("destructive") },
	{ "-x", "NAME[=VALUE]", "set an option, such as follow, strsize=1k or oformat=json",
	  OPTION(NULL) },
	{ "-b", "SIZE", "set bufsize", OPTION("bufsize") },

	SECTION("Output"),
	{ "-F", NULL, "indent entries and returns as a call graph", OPTION("flowindent") },
	{ "--under", "FUNCTION", "only what happens in a function; with no program, its call graph",
	  OPTION("under") },
	{ "--depth", "N", "only N calls deep; with no program, the call graph", OPTION("depth") },
	{ "--slower", "TIME", "only calls that take as long, such as 200ms, and their callers",
	  OPTION("slower") },
	{ "-q", NULL, "print only what the program prints", OPTION("quiet") },
	{ "-o", "FILE", "append the trace to a file", FIELD(output_path) },
	{ "-v", NULL, "report stability; with -l, the types of arguments", FIELD(verbose) },
	{ "-S", NULL, "show the bytecode", OPTION("verbose") },
	{ "--explain", NULL, "show the patches, the bytecode and the ptrace calls of a hit",
	  OPTION("explain") },

	SECTION("The preprocessor"),
	{ "-C", NULL, "run cpp over each -s script", OPTION("cpp") },
	{ "-D", "NAME[=VALUE]", "define a macro", OPTION("define") },
	{ "-U", "NAME", "undefine a macro", OPTION("undef") },
	{ "-I", "DIR", "look for headers there", OPTION("incdir") },
	{ "-H", NULL, "list the included files", OPTION("cpphdrs") },
	{ "-X", "a|c|t|s", "choose the dialect; s is traditional", OPTION("stdc") },

	SECTION("Instead of tracing"),
	{ "-l", NULL, "list the matching probes", MODE(MODE_LIST) },
	{ "-e", NULL, "compile, then exit", FIELD(compile_only) },
	{ "--repl", NULL, "ask for programs; the default at a terminal with only -c or -p",
	  MODE(MODE_PROMPT) },
	{ "-h", NULL, "write a C header for the provider blocks of a script", MODE(MODE_HEADER) },
	{ "-G", NULL, "write the object to link with that header's users", MODE(MODE_OBJECT) },
	{ "--list-options", NULL, "name the options that -x can set", MODE(MODE_OPTIONS) },
	{ "-V", NULL, "show the version", MODE(MODE_VERSION) },
	{ "--help", NULL, "show this text", MODE(MODE_HELP) },

	{ "--version", NULL, NULL, MODE(MODE_VERSION) },
	{ "-6", "4", NULL, DOES(PICKS_DATA_MODEL) },
	{ "-3", "2", NULL, DOES(PICKS_DATA_MODEL) },
	{ "-a", NULL, NULL, DOES(NEEDS_KERNEL) },
	{ "-A", NULL, NULL, DOES(NEEDS_KERNEL) },
	{ "-B", NULL, NULL, DOES(NEEDS_KERNEL) },
};

static const struct example {
	const char *purpose, *arguments;
} examples[] = {
	{ "The call graph of a program",
	  "-F -n 'pid$target:a.out::entry, pid$target:a.out::return' -c ./program" },
	{ "The files that a command opens",
	  "-n 'syscall::openat:entry { printf(\"%s\", copyinstr(arg1)); }' -c 'python3 -c pass'" },
	{ "Who allocates how much",
	  "-n 'pid$target:libc:malloc:entry { @[ustack(6)] = sum(arg0); }' -c 'ls -l /usr'" },
	{ "The C library calls of a running process, until Ctrl-C",
	  "-n 'pid$target:libc::entry { @[probefunc] = count(); }' -p PID" },
	{ "The functions that can be traced", "-l -n 'pid$target:a.out::entry' -c ./program" },
	{ "A prompt at which to try things out", "-c ./program" },
};

/* What getopt returns for an operand, and for the long flag in row 0. */
enum { OPERAND_CODE = 1, LONG_FLAG_CODE = 256 };

static bool is_long(const struct flag *flag)
{
	return flag->name[1] == '-';
}

static int code_of(const struct flag *flag)
{
	return is_long(flag) ? LONG_FLAG_CODE + (int)(flag - flags) : flag->name[1];
}

static const struct flag *find_flag(int code)
{
	for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
		if (flag->name && code_of(flag) == code)
			return flag;
	return NULL;
}

static void describe_flags(struct buffer *letters, struct option *long_flags)
{
	buffer_append_text(letters, "-:"); /* operands in place; errors are ours to word */
	for (const struct flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
		if (flag->name && is_long(flag))
			*long_flags++ = (struct option){ flag->name + 2, flag->argument != NULL,
							 NULL, code_of(flag) };
		else if (flag->name)
			buffer_printf(letters, "%c%s", flag->name[1], flag->argument ? ":" : "");
	}
}

static void add_setting(struct invocation *invocation, const struct flag *flag, const char *value)
{
	const char *assignment = flag->option ? flag->option : value;

	if (flag->option && value)
		assignment = arena_printf(&invocation->arena, "%s=%s", flag->option, value);
	vector_push(&invocation->settings, { flag->name, assignment });
}

static void set_field(void *field, const char *value)
{
	if (value)
		*(const char **)field = value;
	else
		*(bool *)field = true;
}

static struct error *pick_mode(struct invocation *invocation, enum mode mode)
{
	if (invocation->mode != MODE_TRACE && invocation->mode != mode && mode != MODE_HELP)
		return error_create(
			"only one of -G, -h, -l, -V, --list-options and --repl can be given");
	invocation->mode = mode;
	return NULL;
}

static struct error *apply_flag(struct invocation *invocation, const struct flag *flag,
				const char *value)
{
	switch (flag->effect) {
	case ADDS_SCRIPT:
		vector_push(&invocation->scripts, { flag->which, value });
		break;
	case ADDS_TARGET:
		vector_push(&invocation->targets, { flag->which, value });
		break;
	case PICKS_MODE:
		return pick_mode(invocation, flag->which);
	case SETS_OPTION:
		add_setting(invocation, flag, value);
		break;
	case SETS_FIELD:
		set_field((char *)invocation + flag->which, value);
		break;
	case PICKS_DATA_MODEL:
		if (!text_equal(flag->name, "-6") || !text_equal(value, "4"))
			return error_create("%s%s: the only data model is -64", flag->name, value);
		break;
	case NEEDS_KERNEL:
		return error_create(
			"%s needs DTrace in the kernel, and this tracer runs outside it",
			flag->name);
	case STARTS_SECTION:
		break;
	}
	return NULL;
}

static struct error *unknown_long_flag(const char *word)
{
	AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
	struct suggestions suggestions = { .misspelt = name };
	AUTO_BUFFER struct buffer hint = { 0 };

	for (size_t i = 0; i < COUNT_OF(flags); i++)
		if (flags[i].name)
			suggestions_offer(&suggestions, flags[i].name);
	suggestions_append(&suggestions, &hint);
	return error_create("unknown flag %s%s", name, buffer_text(&hint));
}

/* What getopt objected to in `word`. */
static struct error *misuse(const char *word)
{
	const struct flag *flag = find_flag(optopt);

	if (flag && flag->argument)
		return error_create("%s needs an argument: %s", flag->name, flag->argument);
	if (flag)
		return error_create("%s takes no argument", flag->name);
	return optopt ? error_create("unknown flag -%c", optopt) : unknown_long_flag(word);
}

static struct error *parse_words(int count, char **words, struct invocation *invocation)
{
	AUTO_BUFFER struct buffer letters = { 0 };
	struct option long_flags[COUNT_OF(flags) + 1] = { 0 };

	describe_flags(&letters, long_flags);
	while (invocation->mode != MODE_HELP) {
		const char *word = optind < count ? words[optind] : NULL;
		int code = getopt_long(count, words, letters.bytes, long_flags, NULL);
		const struct flag *flag = find_flag(code);

		if (code < 0)
			break;
		invocation->refused_word = !flag || flag->effect == NEEDS_KERNEL ? word : NULL;
		if (code == OPERAND_CODE)
			vector_push(&invocation->operands, optarg);
		else
			TRY(flag ? apply_flag(invocation, flag, optarg)
				 : misuse(words[optind - 1]));
	}
	while (optind < count)
		vector_push(&invocation->operands, words[optind++]);
	return NULL;
}

/*
 * Linux passes all that follows the interpreter on a #! line as one word, where macOS splits it.
 * The script's path comes next, and is also the name that was given to exec.
 */
static bool has_flags_from_script(int argc, char **argv)
{
	const char *executed = (const char *)getauxval(AT_EXECFN);

	return argc > 2 && executed && text_equal(argv[2], executed) &&
	       !text_equal(path_basename(argv[0]), path_basename(executed));
}

static bool has_flag(const struct invocation *invocation, const char *flag)
{
	VECTOR_EACH(setting, &invocation->settings)
		if (text_equal(setting->flag, flag))
			return true;
	return false;
}

/* --under, --depth and --slower narrow a program, and this is the one that they get by default. */
static void supply_call_graph(struct invocation *invocation)
{
	bool has_root = has_flag(invocation, "--under");
	bool narrows =
		has_root || has_flag(invocation, "--depth") || has_flag(invocation, "--slower");

	if (!narrows || invocation->scripts.count || invocation->mode != MODE_TRACE)
		return;
	vector_push(&invocation->scripts,
		    { SCRIPT_BY_NAME, "pid$target:::entry, pid$target:::return" });
	vector_insert(&invocation->settings, 0, { "-F", "flowindent" });
	if (!has_root)
		vector_insert(&invocation->settings, 0, { "--depth", "evaltime=main" });
}

struct error *flags_parse(int argc, char **argv, struct invocation *invocation)
{
	struct words *words = &invocation->words;
	bool split_first = has_flags_from_script(argc, argv);

	if (argc < 2)
		return error_create("give a D program, and usually a process to trace");
	for (int i = 0; i < argc; i++) {
		if (i == 1 && split_first)
			TRY(words_split(words, argv[i], &invocation->arena));
		else
			vector_push(words, argv[i]);
	}
	TRY(parse_words((int)words->count, words->items, invocation));
	supply_call_graph(invocation);
	return NULL;
}

void flags_append_usage(struct buffer *out, const char *program_name)
{
	buffer_printf(out,
		      "Usage: %s [FLAG...] {-n TEXT | -s FILE}... [-c COMMAND | -p PID]... "
		      "[OPERAND...]\n",
		      program_name);
}

static void append_flag_help(struct buffer *out, const struct flag *flag)
{
	if (flag->effect == STARTS_SECTION) {
		buffer_printf(out, "\n%s:\n", flag->help);
	} else if (flag->help) {
		AUTO_FREE char *form =
			xasprintf("%s %s", flag->name, flag->argument ? flag->argument : "");

		buffer_printf(out, "  %-16s %s\n", form, flag->help);
	}
}

void flags_append_help(struct buffer *out, const char *program_name)
{
	flags_append_usage(out, program_name);
	buffer_append_text(
		out, "Trace your own processes with DTrace's D language, with no privilege.\n");
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		append_flag_help(out, &flags[i]);
	buffer_append_text(out, "\nExamples:\n");
	for (size_t i = 0; i < COUNT_OF(examples); i++)
		buffer_printf(out, "  # %s\n  %s %s\n", examples[i].purpose, program_name,
			      examples[i].arguments);
}
