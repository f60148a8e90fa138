/* Lines that start with #: pragmas, and the line markers that the preprocessor leaves. */
#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "dlang/compile/library.h"
#include "dlang/compile/parse/parser.h"
#include "dlang/compile/read/literal.h"
#include "dlang/compile/read/typography.h"
#include "dlang/options.h"

static const char blanks[] = " \t\r\f\v";

struct directive {
	struct parser *parser;
	const struct token *token;
	const char *rest; /* the words not yet taken */
};

/* "" at the end of the line. */
static const char *take_until(struct directive *directive, const char *separators)
{
	const char *start = directive->rest + strspn(directive->rest, separators);
	size_t length = strcspn(start, separators);

	directive->rest = start + length + strspn(start + length, separators);
	return arena_strndup(directive->parser->arena, start, length);
}

static const char *take_word(struct directive *directive)
{
	return take_until(directive, blanks);
}

static struct error *malformed(const struct directive *directive, const char *form)
{
	return error_at(directive->token->position, "D_PRAGMA_MALFORM",
			"malformed pragma; write #pragma D %s", form);
}

static struct error *run_error(struct directive *directive)
{
	return error_at(directive->token->position, "D_PRAGERR", "#error: %s", directive->rest);
}

/* line: NUMBER ["FILE"] ... */
static struct error *run_line(struct directive *directive)
{
	struct parser *parser = directive->parser;
	const char *number = take_word(directive), *closer = strrchr(directive->rest, '"');
	struct line_mark mark = { .offset = parser->lexer.offset + 1 };

	if (!isdigit((unsigned char)number[0]))
		return malformed(directive, "line NUMBER [\"FILE\"]");
	mark.line = strtoul(number, NULL, 10);
	if (directive->rest[0] == '"' && closer > directive->rest)
		mark.file = literal_unescape(parser->arena, directive->rest + 1,
					     closer - directive->rest - 1, NULL);
	source_mark_line(parser->source, parser->arena, mark);
	return NULL;
}

static struct error *run_option(struct directive *directive)
{
	const char *assignment = take_word(directive);

	if (!*assignment || *directive->rest)
		return malformed(directive, "option NAME[=VALUE], with no blanks around the =");

	AUTO_ERROR struct error *error = options_assign(directive->parser->program->setting.options,
							assignment, OPTION_FROM_PRAGMA);
	if (!error)
		return NULL;
	return error_at(directive->token->position, "D_PRAGMA_OPTSET",
			"failed to set option %s: %s", assignment, error->message);
}

/* Which providers exist is known only later, when the descriptions are matched. */
static struct error *run_depends_on(struct directive *directive)
{
	struct position position = directive->token->position;
	const char *class = take_word(directive), *name = take_word(directive);

	if (!*name || *directive->rest)
		return malformed(directive, "depends_on provider|module|library NAME");
	if (text_equal(class, "provider"))
		return NULL;
	if (text_equal(class, "module"))
		return error_at(position, "D_PRAGMA_DEPEND", "the kernel module %s is out of reach",
				name);
	if (!text_equal(class, "library"))
		return error_at(position, "D_PRAGMA_INVAL",
				"a dependency is on a provider, a module or a library, not on a %s",
				class);
	if (!directive->parser->script->is_library)
		return error_at(position, "D_PRAGMA_DEPEND",
				"only a library can depend on a library; load %s with -L", name);
	return library_load_named(directive->parser->program, position, name);
}

static bool take_one_of(struct directive *directive, const char *const *choices)
{
	const char *word = take_until(directive, "/");

	for (; *choices; choices++)
		if (!*word || strcasecmp(*choices, word) == 0)
			return true;
	return false;
}

/* attributes: LEVEL [/ LEVEL [/ CLASS]] */
static bool are_attributes(const struct directive *directive, const char *text)
{
	static const char *const levels[] = { "Internal", "Private",  "Obsolete",
					      "External", "Unstable", "Evolving",
					      "Stable",   "Standard", NULL };
	static const char *const classes[] = { "Unknown", "CPU",    "Platform", "Group",
					       "ISA",     "Common", NULL };
	const char *const *const parts[] = { levels, levels, classes };
	struct directive triple = { directive->parser, directive->token, text };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (!take_one_of(&triple, parts[i]))
			return false;
	return !*triple.rest;
}

static void note_subject(struct directive *directive, const char *name)
{
	vector_push(&directive->parser->pragma_subjects, { name, directive->token->position });
}

static struct error *run_attributes(struct directive *directive)
{
	const char *attributes = take_word(directive), *name = take_word(directive);

	if (!*name)
		return malformed(directive, "attributes NAME/DATA/CLASS IDENTIFIER");
	if (!are_attributes(directive, attributes))
		return error_at(
			directive->token->position, "D_PRAGMA_INVAL",
			"%s are no stability attributes; an example is Evolving/Stable/Common",
			attributes);
	if (!text_equal(name, "provider"))
		note_subject(directive, name);
	return NULL;
}

static struct error *run_binding(struct directive *directive)
{
	const char *version = take_word(directive), *name = take_word(directive);
	size_t length = strlen(version);

	if (!*name || length < 2 || version[0] != '"' || version[length - 1] != '"')
		return malformed(directive, "binding \"VERSION\" IDENTIFIER");
	if (!isdigit((unsigned char)version[1]) || strspn(version + 1, "0123456789.") != length - 2)
		return error_at(directive->token->position, "D_PRAGMA_INVAL",
				"%s is no version; an example is \"1.6\"", version);
	note_subject(directive, name);
	return NULL;
}

static struct error *run_ident(UNUSED struct directive *directive)
{
	return NULL;
}

static const struct pragma {
	const char *name;
	struct error *(*run)(struct directive *directive);
	bool stands_alone; /* it can also be written without "pragma D" */
} pragmas[] = {
	{ "attributes", run_attributes, false },
	{ "binding", run_binding, false },
	{ "depends_on", run_depends_on, false },
	{ "error", run_error, true },
	{ "ident", run_ident, true },
	{ "line", run_line, true },
	{ "option", run_option, false },
};

static const struct pragma *find_pragma(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(pragmas); i++)
		if (text_equal(pragmas[i].name, name))
			return &pragmas[i];
	return NULL;
}

static struct error *run_d_pragma(struct directive *directive)
{
	struct suggestions suggestions = { .misspelt = take_word(directive) };
	const struct pragma *pragma = find_pragma(suggestions.misspelt);

	if (pragma)
		return pragma->run(directive);
	for (size_t i = 0; i < COUNT_OF(pragmas); i++)
		suggestions_offer(&suggestions, pragmas[i].name);
	return error_at_misspelling(directive->token->position, "D_PRAGMA_INVAL",
				    "there is no #pragma D ", &suggestions);
}

/* pack: "(" ["push" | "pop"] [","] [NUMBER] ")" */
static void run_pack(struct directive *directive)
{
	static const char separators[] = "(), \t";
	struct parser *parser = directive->parser;
	const char *word = take_until(directive, separators);

	if (text_equal(word, "pop")) {
		parser->pack = parser->pushed_packs.count ? vector_pop(&parser->pushed_packs) : 0;
		return;
	}
	if (text_equal(word, "push")) {
		vector_push(&parser->pushed_packs, parser->pack);
		word = take_until(directive, separators);
		if (!*word)
			return;
	}

	unsigned long pack = strtoul(word, NULL, 0);

	if (pack <= 16 && (pack & (pack - 1)) == 0)
		parser->pack = pack;
}

/* As in C, a pragma that is meant for another tool is ignored. */
static struct error *run_pragma(struct directive *directive)
{
	if (text_starts_with(directive->rest, "pack") && lexer_word_length(directive->rest) == 4) {
		directive->rest += strlen("pack");
		run_pack(directive);
		return NULL;
	}
	return text_equal(take_word(directive), "D") ? run_d_pragma(directive) : NULL;
}

struct error *directive_run(struct parser *parser, const struct token *token)
{
	struct directive directive = { parser, token, token->text + strspn(token->text, blanks) };

	if (isdigit((unsigned char)directive.rest[0]))
		return run_line(&directive);

	/* The text has lost its comments, in which any character may stand. */
	for (const char *at = token->text; *at; at++)
		if (*at & 0x80)
			TRY(typography_check(token->position, token->length));

	const char *name = take_word(&directive);
	const struct pragma *pragma = find_pragma(name);

	if (!*name)
		return NULL;
	if (text_equal(name, "pragma"))
		return run_pragma(&directive);
	if (pragma && pragma->stands_alone)
		return pragma->run(&directive);
	return error_at(token->position, "D_PRAGCTL_INVAL",
			"#%s needs the C preprocessor, which -C runs over a script given with -s",
			name);
}

struct error *directive_check_subjects(struct parser *parser)
{
	VECTOR_EACH(subject, &parser->pragma_subjects)
		if (!scope_find(parser->scope, subject->name) &&
		    !scope_find_typedef(parser->scope, subject->name) &&
		    !text_equal(subject->name, "translator"))
			return error_at(subject->position, "D_PRAGMA_UNUSED",
					"this pragma is about %s, which is never declared",
					subject->name);
	return NULL;
}
