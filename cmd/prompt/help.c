/* A built-in name is explained by the line of a topic that defines it, or else by its prototype. */
#include "cmd/prompt/help.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "cmd/prompt/commands.h"
#include "cmd/prompt/glossary.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"

enum { WORDS_PER_LINE = 10 };

static const struct topic {
	const char *name, *text;
} topics[] = {
	{ "programs",
	  "A program is a list of clauses:  DESCRIPTION, ... /PREDICATE/ { STATEMENT; ... }\n"
	  "When a probe fires, each clause that describes it runs, if its predicate holds.\n"
	  "With -c every program gets a fresh run of the command. With -p it runs until Ctrl-C.\n"
	  "Input goes on to the next line while a brace is open, and after a comma or predicate.\n"
	  "  syscall::write:entry /arg0 == 1/ { @bytes = sum(arg2); }\n" },
	{ "probes",
	  "A description is provider:module:function:name. A field is a glob; an empty one is *.\n"
	  "  pid$target:a.out:main:entry    a function is called; arg0... are its arguments\n"
	  "  pid$target:libc:malloc:return  it returns; arg1 is the result\n"
	  "  syscall::openat:entry          a system call starts; :return has arg0 and errno\n"
	  "  python$target:::function-entry a probe that a program's authors put in it\n"
	  "  line$target:a.out:file.c:42    a line of source\n"
	  "  proc:::exec-success            a process starts, execs, ends or gets a signal\n"
	  "  libcall$target:a.out::entry    the program calls a library\n"
	  "  plockstat$target:::mutex-block a thread waits for a lock\n"
	  "  watch$target:a.out:name:write  a thread writes a variable\n"
	  "  profile-997                    997 samples a second of each running thread\n"
	  "  tick-1s                        once a second\n"
	  "  BEGIN END ERROR                the start and end of the run, and a fault\n" },
	{ "variables",
	  "A variable takes the type of its first assignment. Keys are optional: x[pid, name].\n"
	  "  x                              global\n"
	  "  self->x                        one for each thread; assign 0 to free it\n"
	  "  this->x                        lasts for one firing\n"
	  "  arg0 arg1 ... arg9             the probe's arguments, as 64-bit integers\n"
	  "  args[0] args.name              the same with their types\n"
	  "  pid ppid tid uid gid           the firing process and thread\n"
	  "  execname cmdline cwd           its name, its command line and its folder\n"
	  "  probeprov probemod probefunc probename    the fields of the firing probe\n"
	  "  timestamp walltimestamp        nanoseconds since boot, and since 1970\n"
	  "  vtimestamp                     the thread's CPU time, less the tracer's cost\n"
	  "  errno                          of the system call that is returning\n"
	  "  ucaller ustackdepth uregs[]    the return address, the depth and the registers\n"
	  "  fds[fd].fi_pathname            the file behind a descriptor\n" },
	{ "actions",
	  "  printf(format, ...)            prints as C does\n"
	  "  trace(value) print(pointer)    print a value in a layout that suits its type\n"
	  "  tracemem(address, size)        prints bytes in hexadecimal\n"
	  "  ustack([frames])               prints the call stack; it can be a key too\n"
	  "  jstack() scriptstack()         the same with a script's frames, or those alone\n"
	  "  usym(address) umod(address)    name the symbol or the module at an address\n"
	  "  watch(address, size)           makes watch$target:::write fire; unwatch(address) ends "
	  "it\n"
	  "  exit(status)                   ends the run\n"
	  "  system(format, ...)            runs a shell command, after :set destructive\n"
	  "  override(value)                makes the call that is entered return that, likewise\n"
	  "  raise(signal) stop()           signal or stop the process, likewise\n" },
	{ "aggregations",
	  "@name[key, ...] = function(value) gathers values. What is left is printed at the end.\n"
	  "  count()                        how often\n"
	  "  sum(v) avg(v) stddev(v)        the total, the mean and the standard deviation\n"
	  "  min(v) max(v)                  the least and the greatest\n"
	  "  quantize(v)                    a histogram by powers of two\n"
	  "  lquantize(v, low, high, step)  a histogram by equal steps\n"
	  "  llquantize(v, base, low, high, steps)     equal steps within each power\n"
	  "  printa([format,] @name)        prints it now; %@d is the value\n"
	  "  trunc(@name, n) clear(@name)   keep the n largest; zero the values\n"
	  "  normalize(@name, divisor)      scales what is printed\n" },
	{ "subroutines",
	  "  copyinstr(address[, length])   a string from the target's memory\n"
	  "  copyin(address, size)          a copy of its bytes, to cast to a pointer\n"
	  "  stringof(pointer)              characters as a string\n"
	  "  strlen(s) strjoin(a, b)        the length; one string after another\n"
	  "  substr(s, start[, length])     a part of a string\n"
	  "  index(s, part) strstr(s, part) where a part is, or -1; the rest from there, or NULL\n"
	  "  basename(path) dirname(path)   the last part of a path; the others\n"
	  "  toupper(s) tolower(s)          change the case\n"
	  "  lltostr(n) strtoll(s)          a number to text, and back\n"
	  "  errname(errno)                 the name of an error, such as ENOENT\n"
	  "  json(text, selector)           a value out of JSON\n" },
	{ "options",
	  ":set NAME[=VALUE] holds for later runs, and :set NAME=off undoes a switch. Tab lists "
	  "all.\n"
	  "  flowindent                     indents entries and returns as a call graph\n"
	  "  flowargs flowtime              add arguments and results, and times, to it\n"
	  "  quiet                          prints only what the program prints\n"
	  "  follow                         traces child processes too\n"
	  "  zdefs                          allows descriptions that match nothing yet\n"
	  "  strsize=1k                     makes room for longer strings\n"
	  "  destructive                    allows actions that change the target\n" },
};

const char *help_topic_name(size_t index)
{
	return index < COUNT_OF(topics) ? topics[index].name : NULL;
}

static void append_overview(struct buffer *out)
{
	buffer_append_text(out, "Type a D program to run it, or a command:\n");
	for (const struct prompt_command *command = prompt_commands; command->name; command++)
		buffer_printf(out, "  :%-6s %-15s %s\n", command->name, command->usage,
			      command->summary);
	buffer_append_text(out, "Topics:");
	for (size_t i = 0; i < COUNT_OF(topics); i++)
		buffer_printf(out, " %s", topics[i].name);
	buffer_append_text(out, "\nWords:");
	for (size_t i = 0; glossary_word(i); i++)
		buffer_printf(out, "%s %s", i > 0 && i % WORDS_PER_LINE == 0 ? "\n      " : "",
			      glossary_word(i));
	buffer_append_char(out, '\n');
}

/* An entry is an indented line. It defines the words before its first wide gap, bar arguments. */
static bool entry_defines(const char *line, const char *name)
{
	if (!text_starts_with(line, "  "))
		return false;
	for (const char *at = line + 1; *at != '\n' && !text_starts_with(at, "  "); at++)
		if (at[0] == ' ' && at[-1] != ',' && text_starts_with(at + 1, name) &&
		    !isalnum((unsigned char)at[1 + strlen(name)]))
			return true;
	return false;
}

static void append_entries(struct buffer *out, const struct topic *topic, const char *name)
{
	for (const char *line = topic->text; *line; line = strchr(line, '\n') + 1)
		if (entry_defines(line, name))
			buffer_printf(out, "%.*s (:help %s)\n", (int)strcspn(line, "\n"), line,
				      topic->name);
}

void help_each_builtin(void (*visit)(void *context, const char *name, const char *prototype),
		       void *context)
{
	struct options options;
	struct named_constant no_registers = { 0 };

	options_init(&options);

	struct program *program = program_create(
		&(struct program_setting){ .options = &options, .registers = &no_registers });
	program_each_builtin(program, visit, context);
	program_destroy(program);
	options_deinit(&options);
}

struct question {
	const char *name;
	struct buffer answer;
};

static void answer_by_prototype(void *context, const char *name, const char *prototype)
{
	struct question *question = context;

	if (question->answer.length == 0 && text_equal(name, question->name))
		buffer_printf(&question->answer, "  %s: %s\n", name,
			      prototype ? prototype : "a built-in variable");
}

static struct error *explain_name(struct buffer *out, const char *name)
{
	struct question question = { .name = name };

	for (size_t i = 0; i < COUNT_OF(topics); i++)
		append_entries(&question.answer, &topics[i], name);
	help_each_builtin(answer_by_prototype, &question);

	AUTO_FREE char *answer = buffer_take(&question.answer);
	if (!*answer)
		return error_create("there is no help on %s; :help lists the topics, and `man "
				    "udtrace-language` has all of D",
				    name);
	buffer_append_text(out, answer);
	return NULL;
}

struct error *help_append(struct buffer *out, const char *subject)
{
	if (!*subject || text_equal(subject, "commands") || commands_find(subject)) {
		append_overview(out);
		return NULL;
	}
	for (size_t i = 0; i < COUNT_OF(topics); i++) {
		if (text_equal(topics[i].name, subject)) {
			buffer_append_text(out, topics[i].text);
			return NULL;
		}
	}
	return glossary_append(out, subject) ? NULL : explain_name(out, subject);
}
