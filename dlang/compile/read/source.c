/*
 * Script text and diagnostics.
 *
 * A position is only an offset. Line and column are counted when an error needs them, from the
 * nearest line mark, so the lexer keeps no books.
 */
#include "dlang/compile/read/source.h"

#include <errno.h>
#include <iconv.h>

#include "base/buffer.h"
#include "base/text.h"
#include "dlang/compile/limits.h"
#include "dlang/options.h"

/* How many bytes of a long line are shown on each side of the caret. */
enum { EXCERPT_REACH = 100 };

static struct source *source_create(struct arena *arena, const struct options *options,
				    const char *bytes, size_t size)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct source *source = ARENA_NEW(arena, struct source);
	char *text = arena_alloc(arena, size + 1);
	size_t start = text_starts_with(bytes, byte_order_mark) ? strlen(byte_order_mark) : 0;

	*source = (struct source){ .options = options, .text = text };
	for (size_t i = start; i < size; i++)
		if (bytes[i] != '\r' || bytes[i + 1] != '\n')
			text[source->length++] = bytes[i] == '\r' ? '\n' : bytes[i];
	return source;
}

struct source *source_from_text(struct arena *arena, const struct options *options,
				const char *text)
{
	return source_create(arena, options, text, strlen(text));
}

/* What Windows saves as "Unicode". A unit of two bytes becomes at most three. */
static bool convert_from_utf16(struct buffer *text)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t unread = text->length, room = 2 * text->length;
	AUTO_FREE char *converted = xmalloc(room);
	char *from = text->bytes, *to = converted;

	if ((intptr_t)converter == -1)
		return false;

	bool is_whole = iconv(converter, &from, &unread, &to, &room) != (size_t)-1;

	iconv_close(converter);
	buffer_truncate(text, 0);
	buffer_append(text, converted, to - converted);
	return is_whole;
}

struct error *source_from_file(struct arena *arena, const struct options *options, const char *path,
			       struct source **out)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	AUTO_ERROR struct error *error = buffer_read_file(&contents, path, SCRIPT_SIZE_LIMIT);
	const char *bytes = buffer_text(&contents);

	if (error && error->errno_value == EFBIG)
		return error_create("script %s is over the limit of %d MiB", path,
				    SCRIPT_SIZE_LIMIT >> 20);
	if (error)
		return error_create("failed to open %s: %s", path, strerror(error->errno_value));
	if ((text_starts_with(bytes, "\xff\xfe") || text_starts_with(bytes, "\xfe\xff")) &&
	    !convert_from_utf16(&contents))
		return error_create("script %s is damaged UTF-16; save it as UTF-8", path);

	*out = source_create(arena, options, buffer_text(&contents), contents.length);
	(*out)->path = arena_strdup(arena, path);
	return NULL;
}

void source_mark_line(struct source *source, struct arena *arena, struct line_mark mark)
{
	mark.previous = source->last_mark;
	if (!mark.file)
		mark.file = mark.previous ? mark.previous->file : source->path;
	source->last_mark = arena_copy(arena, &mark, sizeof mark);
}

static bool names_other_file(const struct source *source, const struct line_mark *mark)
{
	return mark && mark->file && !(source->path && text_equal(mark->file, source->path));
}

bool source_is_in_header(const struct source *source)
{
	return source->is_preprocessed && names_other_file(source, source->last_mark);
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

struct file_position {
	const char *included_file; /* NULL in the script's own text */
	uint32_t line, column;
};

static struct file_position location_of(struct position position)
{
	const struct source *source = position.source;
	const struct line_mark *mark = source->last_mark;

	while (mark && mark->offset > position.offset)
		mark = mark->previous;

	uint32_t line = mark ? mark->line : 1, column = 1;

	for (uint32_t i = mark ? mark->offset : 0; i < position.offset; i++) {
		line += source->text[i] == '\n';
		column = source->text[i] == '\n' ? 1
						 : column + !continues_character(source->text[i]);
	}
	return (struct file_position){ names_other_file(source, mark) ? mark->file : NULL, line,
				       column };
}

static void append_location(struct buffer *out, struct position position)
{
	struct file_position location = location_of(position);

	if (location.included_file)
		buffer_printf(out, "\"%s\", ", location.included_file);
	buffer_printf(out, "line %u, column %u: ", location.line, location.column);
}

void position_append(struct buffer *out, struct position position)
{
	struct file_position location = location_of(position);
	const char *file = location.included_file ?: position.source->path;

	if (file)
		buffer_printf(out, "%s:%u", file, location.line);
	else
		buffer_printf(out, "line %u, column %u", location.line, location.column);
}

/* A position's line, or as much of it as is near. */
struct line_excerpt {
	const char *start, *caret, *end;
};

static struct line_excerpt excerpt_at(struct position position)
{
	const char *text = position.source->text;
	const char *caret = text + position.offset, *start = caret, *end = caret;

	while (start > text && start[-1] != '\n' && caret - start < EXCERPT_REACH)
		start--;
	while (start < caret && continues_character(*start))
		start++;
	while (*end && *end != '\n' && end - caret < EXCERPT_REACH)
		end++;
	while (end > caret && continues_character(*end))
		end--;
	return (struct line_excerpt){ start, caret, end };
}

/* Tabs are repeated under tabs, so the caret lines up whatever their width. */
static void append_excerpt(struct buffer *out, struct position position)
{
	struct line_excerpt line = excerpt_at(position);

	if (line.start == line.end)
		return;

	buffer_printf(out, "\n    %.*s\n    ", (int)(line.end - line.start), line.start);
	for (const char *at = line.start; at < line.caret; at++)
		if (!continues_character(*at))
			buffer_append_char(out, *at == '\t' ? '\t' : ' ');
	buffer_append_char(out, '^');
}

struct error *error_at(struct position position, const char *tag, const char *format, ...)
{
	AUTO_BUFFER struct buffer message = { 0 };
	const struct source *source = position.source;
	va_list arguments;

	if (source->path)
		buffer_printf(&message, "failed to compile script %s: ", source->path);
	if (source->options->errtags)
		buffer_printf(&message, "[%s] ", tag);
	append_location(&message, position);

	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);

	append_excerpt(&message, position);
	return error_create("%s", buffer_text(&message));
}

struct error *error_with_fix(struct error *error, struct position position, size_t length,
			     const char *replacement)
{
	AUTO_ERROR struct error *plain = error;
	struct line_excerpt line = excerpt_at(position);
	const char *rest = line.caret + LESSER(length, (size_t)(line.end - line.caret));

	return error_create("%s\ntry %.*s%s%.*s", plain->message, (int)(line.caret - line.start),
			    line.start, replacement, (int)(line.end - rest), rest);
}

struct error *error_at_misspelling(struct position position, const char *tag, const char *what,
				   const struct suggestions *suggestions)
{
	AUTO_BUFFER struct buffer advice = { 0 };

	suggestions_append(suggestions, &advice);
	return error_at(position, tag, "%s%s%s", what, suggestions->misspelt, buffer_text(&advice));
}

struct error *error_too_deep(struct position position)
{
	return error_at(position, "D_SYNTAX", "this is nested deeper than the limit of %d levels",
			NESTING_LIMIT);
}

struct error *error_too_large(struct position position)
{
	return error_at(position, "D_SYNTAX",
			"with its inlines expanded, this is over the limit of %d operations",
			CLAUSE_SIZE_LIMIT);
}
