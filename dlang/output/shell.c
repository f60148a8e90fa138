/*
 * A value is never part of the text that the shell parses. It is passed as an argument, and the
 * conversion becomes a reference to a variable that holds it. For system("echo 'a%s'", s) the
 * command is
 *
 *	ulimit -Sn 1024; udtrace_1=${1}; set --; echo 'a'${udtrace_1+"$udtrace_1"}''
 *
 * A reference of that form expands to exactly one word whether it stands in double quotes or not.
 * The format is scanned only to find the places where it would not expand at all, which are single
 * quotes and quoted here-documents, and arithmetic, where the shell would evaluate the value.
 * Taking one kind of quoting for another gives the wrong text, but runs none.
 */
#include "dlang/output/shell.h"

#include <ctype.h>

#include "base/error.h"
#include "base/text.h"

enum { NESTING_LIMIT = 100 };

/* It stands for a conversion in the text that is scanned. No format can hold one. */
#define CONVERSION '\0'

#define DOCUMENT_END "udtrace_end"

enum quoting { UNQUOTED, DOUBLE_QUOTED, ARITHMETIC };

/* A here-document whose body begins after the present line. */
struct document {
	const char *delimiter;
	bool is_quoted, strips_tabs;
};

struct document_list {
	VECTOR_FIELDS(struct document);
};

struct shell_scanner {
	struct arena *arena;
	const char *at, *end;
	const char *const *next_text; /* that of the next conversion */
	struct buffer command;
	struct text_list values; /* of the variables so far */
	unsigned depth;
	bool is_in_backquotes;
	struct error *error; /* once it is set, nothing more is scanned */
};

static bool has_more(const struct shell_scanner *scanner)
{
	return scanner->at < scanner->end && !scanner->error;
}

static bool sees(const struct shell_scanner *scanner, const char *text)
{
	return has_more(scanner) && text_starts_with(scanner->at, text);
}

static bool sees_one_of(const struct shell_scanner *scanner, const char *characters)
{
	return has_more(scanner) && *scanner->at != CONVERSION && strchr(characters, *scanner->at);
}

static bool sees_conversion_after(const struct shell_scanner *scanner, const char *text)
{
	const char *next = sees(scanner, text) ? scanner->at + strlen(text) : scanner->end;

	return next < scanner->end && *next == CONVERSION;
}

static void copy(struct shell_scanner *scanner, size_t count)
{
	count = LESSER(count, (size_t)(scanner->end - scanner->at));
	buffer_append(&scanner->command, scanner->at, count);
	scanner->at += count;
}

/* Copies the text if it comes next. */
static bool accept(struct shell_scanner *scanner, const char *text)
{
	if (!sees(scanner, text))
		return false;
	copy(scanner, strlen(text));
	return true;
}

/* --- Conversions --- */

static void refer_to(struct shell_scanner *scanner, const char *value, enum quoting quoting)
{
	size_t number = scanner->values.count + 1;

	vector_push(&scanner->values, value);
	if (quoting == ARITHMETIC)
		buffer_printf(&scanner->command, "${udtrace_%zu}", number);
	else
		buffer_printf(&scanner->command, "${udtrace_%zu+\"$udtrace_%zu\"}", number, number);
}

static bool is_number(const char *text)
{
	char *end;

	(void)strtoull(text, &end, 0);
	return end > text && !end[strspn(end, " ")];
}

/*
 * A `$` or a backslash just before a conversion would take hold of the reference. So `skipped`
 * bytes are dropped from the command, and what they stand for goes in front of the value.
 */
static void convert(struct shell_scanner *scanner, size_t skipped, const char *prefix,
		    enum quoting quoting)
{
	const char *value = arena_printf(scanner->arena, "%s%s", prefix, *scanner->next_text++);

	scanner->at += skipped + 1;
	if (quoting == ARITHMETIC && !is_number(value))
		scanner->error = error_create("system() ran nothing: only a number can go into the "
					      "shell's arithmetic, not \"%s\"",
					      value);
	refer_to(scanner, value, quoting);
}

static bool scan_conversion(struct shell_scanner *scanner, enum quoting quoting)
{
	const char *backslash = quoting == UNQUOTED ? "" : "\\";

	if (sees_conversion_after(scanner, ""))
		convert(scanner, 0, "", quoting);
	else if (sees_conversion_after(scanner, "$"))
		convert(scanner, 1, "$", quoting);
	else if (sees_conversion_after(scanner, "\\"))
		convert(scanner, 1, backslash, quoting);
	else if (scanner->is_in_backquotes && sees_conversion_after(scanner, "\\\\"))
		convert(scanner, 2, backslash, quoting);
	else
		return false;
	return true;
}

/* --- Words --- */

static void scan_commands(struct shell_scanner *scanner, const char *closer);
static void scan_part(struct shell_scanner *scanner, enum quoting quoting);

static void scan_single_quotes(struct shell_scanner *scanner)
{
	while (has_more(scanner) && !accept(scanner, "'")) {
		if (*scanner->at != CONVERSION) {
			copy(scanner, 1);
			continue;
		}
		buffer_append_char(&scanner->command, '\'');
		convert(scanner, 0, "", UNQUOTED);
		buffer_append_char(&scanner->command, '\'');
	}
}

static void scan_until(struct shell_scanner *scanner, const char *closer, enum quoting quoting)
{
	while (has_more(scanner) && !accept(scanner, closer))
		scan_part(scanner, quoting);
}

static void scan_backquotes(struct shell_scanner *scanner)
{
	scanner->is_in_backquotes = true;
	scan_commands(scanner, "`");
	scanner->is_in_backquotes = false;
}

/* parameter: name ... "}". bash evaluates the n of ${name[n]} and of ${name:n}. */
static void scan_parameter(struct shell_scanner *scanner, enum quoting quoting)
{
	while (sees_one_of(scanner, "#!@*_") ||
	       (has_more(scanner) && isalnum((unsigned char)*scanner->at)))
		copy(scanner, 1);
	if (accept(scanner, "["))
		scan_until(scanner, "]", ARITHMETIC);

	bool has_offset = accept(scanner, ":") && !sees_one_of(scanner, "-=?+");

	scan_until(scanner, "}", has_offset ? ARITHMETIC : quoting);
}

/* part: conversion | "\" character | expansion | quoted | character */
static void scan_part(struct shell_scanner *scanner, enum quoting quoting)
{
	if (scan_conversion(scanner, quoting))
		return;
	if (++scanner->depth > NESTING_LIMIT)
		scanner->error = error_create("system() ran nothing: its command is nested deeper "
					      "than the limit of %d levels",
					      NESTING_LIMIT);
	else if (accept(scanner, "$((") || (quoting == UNQUOTED && accept(scanner, "((")))
		scan_until(scanner, "))", ARITHMETIC);
	else if (quoting == ARITHMETIC && accept(scanner, "("))
		scan_until(scanner, ")", ARITHMETIC);
	else if (accept(scanner, "$("))
		scan_commands(scanner, ")");
	else if (accept(scanner, "${"))
		scan_parameter(scanner, quoting);
	else if (accept(scanner, "$[") || (quoting == ARITHMETIC && accept(scanner, "[")))
		scan_until(scanner, "]", ARITHMETIC);
	else if (accept(scanner, "`"))
		scan_backquotes(scanner);
	else if (quoting == UNQUOTED && accept(scanner, "\""))
		scan_until(scanner, "\"", DOUBLE_QUOTED);
	else if (quoting == UNQUOTED && accept(scanner, "'"))
		scan_single_quotes(scanner);
	else
		copy(scanner, sees(scanner, "\\") || sees(scanner, "$$") ? 2 : 1);
	scanner->depth--;
}

/* --- Here-documents --- */

static bool sees_end_of_word(const struct shell_scanner *scanner)
{
	return !has_more(scanner) || sees_one_of(scanner, " \t\n;&|<>()");
}

/* delimiter: ["-"] word. A quoted one is replaced, so that the body can hold a reference. */
static struct document scan_delimiter(struct shell_scanner *scanner)
{
	struct document document = { .strips_tabs = accept(scanner, "-") };
	AUTO_BUFFER struct buffer word = { 0 };
	char quote = '\0';

	while (sees_one_of(scanner, " \t"))
		scanner->at++;
	for (; has_more(scanner) && (quote || !sees_end_of_word(scanner)); scanner->at++) {
		document.is_quoted |= sees_one_of(scanner, "'\"\\");
		if (quote ? *scanner->at == quote : sees_one_of(scanner, "'\"")) {
			quote = quote ? '\0' : *scanner->at;
			continue;
		}
		scanner->at += !quote && sees(scanner, "\\") && scanner->at + 1 < scanner->end;
		if (*scanner->at == CONVERSION)
			scanner->error = error_create("system() ran nothing: a conversion cannot "
						      "be the delimiter of a here-document");
		buffer_append_char(&word, *scanner->at);
	}
	document.delimiter = arena_strdup(scanner->arena, buffer_text(&word));
	buffer_printf(&scanner->command, " %s",
		      document.is_quoted ? DOCUMENT_END : document.delimiter);
	return document;
}

/* At the start of a line. Passes over its tabs for <<-, and over all of it if it is the last. */
static bool skip_delimiter(struct shell_scanner *scanner, const struct document *document)
{
	while (document->strips_tabs && sees(scanner, "\t"))
		scanner->at++;
	if (!sees(scanner, document->delimiter))
		return !has_more(scanner);

	const char *after = scanner->at + strlen(document->delimiter);

	if (after < scanner->end && *after != '\n')
		return false;
	scanner->at = after + (after < scanner->end);
	return true;
}

/* Nothing in the body is syntax, so each line becomes a value, with its conversions filled in. */
static void scan_quoted_line(struct shell_scanner *scanner)
{
	AUTO_BUFFER struct buffer line = { 0 };

	for (; has_more(scanner) && *scanner->at != '\n'; scanner->at++) {
		if (*scanner->at == CONVERSION)
			buffer_append_text(&line, *scanner->next_text++);
		else
			buffer_append_char(&line, *scanner->at);
	}
	refer_to(scanner, arena_strdup(scanner->arena, buffer_text(&line)), DOUBLE_QUOTED);
}

static void scan_document(struct shell_scanner *scanner, const struct document *document)
{
	while (!skip_delimiter(scanner, document)) {
		if (document->is_quoted)
			scan_quoted_line(scanner);
		while (has_more(scanner) && !sees(scanner, "\n"))
			scan_part(scanner, DOUBLE_QUOTED);
		scanner->at += has_more(scanner);
		buffer_append_char(&scanner->command, '\n');
	}
	buffer_printf(&scanner->command, "%s\n",
		      document->is_quoted ? DOCUMENT_END : document->delimiter);
}

/* --- Commands --- */

static void skip_comment(struct shell_scanner *scanner)
{
	for (; has_more(scanner) && !sees_one_of(scanner, scanner->is_in_backquotes ? "\n`" : "\n");
	     scanner->at++)
		scanner->next_text += *scanner->at == CONVERSION;
}

/* Gives 1 for the word that opens a `case`, -1 for the one that closes it, and otherwise 0. */
static int scan_word(struct shell_scanner *scanner)
{
	const char *start = scanner->at;

	do
		scan_part(scanner, UNQUOTED);
	while (!sees_end_of_word(scanner) && !(scanner->is_in_backquotes && sees(scanner, "`")));
	if ((size_t)(scanner->at - start) != strlen("case"))
		return 0;
	return text_starts_with(start, "case") - text_starts_with(start, "esac");
}

/* The `)` of a subshell or of a pattern of `case` is not the closer. */
static void scan_commands(struct shell_scanner *scanner, const char *closer)
{
	AUTO_VECTOR struct document_list documents = { 0 };
	int open_cases = 0, open_parentheses = 0;

	while (has_more(scanner)) {
		bool is_nested = sees(scanner, ")") && (open_cases > 0 || open_parentheses > 0);

		if (closer && !is_nested && accept(scanner, closer))
			return;
		if (sees(scanner, "#")) {
			skip_comment(scanner);
		} else if (accept(scanner, "\n")) {
			VECTOR_EACH(document, &documents)
				scan_document(scanner, document);
			documents.count = 0;
		} else if (accept(scanner, "<<")) {
			if (!accept(scanner, "<"))
				vector_push(&documents, scan_delimiter(scanner));
		} else if (!sees_end_of_word(scanner) || sees(scanner, "((")) {
			open_cases += scan_word(scanner);
		} else {
			open_parentheses += sees(scanner, "(");
			open_parentheses -= sees(scanner, ")") && open_parentheses > 0;
			copy(scanner, 1);
		}
	}
}

/*
 * The shell lowers its own limit of descriptors, which posix_spawn() has no way to do. The values
 * leave the positional parameters, which a function or `shift` would change.
 */
static const char *command_with_prologue(const struct shell_scanner *scanner, uint64_t file_limit)
{
	AUTO_BUFFER struct buffer prologue = { 0 };

	buffer_printf(&prologue, "ulimit -Sn %ju; ", (uintmax_t)file_limit);
	for (size_t number = 1; number <= scanner->values.count; number++)
		buffer_printf(&prologue, "udtrace_%zu=${%zu}; ", number, number);
	return arena_printf(scanner->arena, "%sset --; %s", buffer_text(&prologue),
			    buffer_text(&scanner->command));
}

struct error *shell_arguments(struct arena *arena, const struct format *format,
			      const struct text_list *texts, uint64_t file_limit,
			      struct text_list *out)
{
	AUTO_BUFFER struct buffer source = { 0 };

	for (size_t i = 0; i < format->count; i++) {
		buffer_append_text(&source, format->pieces[i].text);
		if (format->pieces[i].letter)
			buffer_append_char(&source, CONVERSION);
	}

	struct shell_scanner scanner = { .arena = arena,
					 .at = buffer_text(&source),
					 .end = buffer_text(&source) + source.length,
					 .next_text = texts->items };

	if (texts->count > 0)
		scan_commands(&scanner, NULL);
	else
		copy(&scanner, source.length);

	vector_push(out, "sh");
	vector_push(out, "-c");
	vector_push(out, command_with_prologue(&scanner, file_limit));
	vector_push(out, "sh");
	VECTOR_EACH(value, &scanner.values)
		vector_push(out, *value);
	buffer_deinit(&scanner.command);
	vector_deinit(&scanner.values);
	return scanner.error;
}
