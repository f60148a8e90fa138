#include "cmd/prompt/glossary.h"

#include "base/buffer.h"
#include "base/text.h"

static const struct glossary_term {
	const char *word, *meaning, *example;
} terms[] = {
	{ "action", "A statement that prints or has some other effect. :help actions lists them.",
	  "syscall::write:entry { printf(\"%d bytes\", arg2); }" },
	{ "aggregation",
	  "A table, named with @, that sums values up by key and is printed at the end.",
	  "syscall:::entry { @calls[probefunc] = count(); }" },
	{ "clause",
	  "Descriptions, a predicate and actions: where, when and what. It runs at each firing.",
	  "syscall::write:entry /arg0 == 1/ { trace(arg2); }" },
	{ "description",
	  "A pattern for probes: provider:module:function:name. An empty field matches all.",
	  "pid$target:libc:str*:entry" },
	{ "entry",
	  "The probe at the start of a call. arg0, arg1 and so on are the call's arguments.",
	  "pid$target::malloc:entry { trace(arg0); }" },
	{ "fault", "An error while a clause runs, such as a bad address. It ends only that clause.",
	  "BEGIN { trace(*(int *)0); exit(0); } ERROR { exit(1); }" },
	{ "firing", "One time that a thread reaches a probe. A this-> variable lasts for one.",
	  "syscall::write:entry { this->kb = arg2 / 1024; trace(this->kb); }" },
	{ "key",
	  "What picks a row of an aggregation or an element of an array. It stands in brackets.",
	  "syscall:::entry { @[execname, probefunc] = count(); }" },
	{ "module", "A description's second field: the executable, which is a.out, or a library.",
	  "pid$target:libc:malloc:entry" },
	{ "predicate", "A condition between slashes. The clause's actions run only if it is true.",
	  "syscall::write:entry /arg0 == 1 && arg2 > 100/ { trace(arg2); }" },
	{ "probe",
	  "A place or an event that can be traced. :list shows some, and :help probes the kinds.",
	  "pid$target:a.out:main:entry" },
	{ "provider",
	  "A description's first field: the kind of probe, such as pid, syscall or profile.",
	  "syscall:::entry" },
	{ "return",
	  "The probe at the end of a call. arg1 is the result; cast it if that is an int.",
	  "pid$target:libc:open:return /(int)arg1 < 0/ { ustack(); }" },
	{ "self", "self->NAME is a variable that each thread has its own of. Assigning 0 frees it.",
	  "syscall:::entry { self->t = timestamp; } syscall:::return { trace(timestamp - self->t); "
	  "}" },
	{ "speculation", "Output that is held back until commit() prints it or discard() drops it.",
	  "BEGIN { s = speculation(); speculate(s); trace(1); } BEGIN { commit(s); }" },
	{ "stack", "The calls that a thread is in, the innermost first. ustack() gives it.",
	  "pid$target::malloc:entry { @stacks[ustack()] = count(); }" },
	{ "subroutine", "A built-in function that gives a value. :help subroutines lists them.",
	  "syscall::openat:entry { trace(basename(copyinstr(arg1))); }" },
	{ "target",
	  "The process of -c or -p. $target is its ID, so pid$target names its functions.",
	  "pid$target:a.out::entry" },
	{ "this", "this->NAME is a variable that lasts for one firing, across its clauses.",
	  "syscall::write:entry { this->kb = arg2 / 1024; trace(this->kb); }" },
	{ "usdt", "A static probe: one that a program's authors put into its source.",
	  "python$target:::function-entry { trace(copyinstr(arg1)); }" },
};

const char *glossary_word(size_t index)
{
	return index < COUNT_OF(terms) ? terms[index].word : NULL;
}

static bool means(const char *word, const struct glossary_term *term)
{
	size_t length = strlen(term->word);

	word += *word == '$';
	return strncasecmp(word, term->word, length) == 0 &&
	       (!word[length] || text_has_word("s ->", word + length));
}

bool glossary_append(struct buffer *out, const char *word)
{
	for (const struct glossary_term *term = terms; term < terms + COUNT_OF(terms); term++) {
		if (means(word, term)) {
			buffer_printf(out, "%s: %s\n  %s\n", term->word, term->meaning,
				      term->example);
			return true;
		}
	}
	return false;
}
