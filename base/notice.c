/*
 * A glob over a large program can give one notice for each of many thousand functions. Those that
 * come while a description is matched are held until their number is known. Those that come during
 * the run are told at once while they are few, and counted after that.
 */
#include "base/notice.h"

#include "base/sink.h"
#include "base/text.h"

enum { MOST_LINES_OF_A_KIND = 5 };

struct notice_kind {
	const char *file;
	int line;
	size_t lines_told;
	VECTOR(const char *) untold;
};

static struct notice_kind *kind_from(struct notices *notices, const char *file, int line)
{
	VECTOR_EACH(kind, &notices->kinds)
		if (kind->line == line && text_equal(kind->file, file))
			return kind;
	vector_push(&notices->kinds, { .file = file, .line = line });
	return &vector_last(&notices->kinds);
}

static bool has_room(const struct notices *notices, const struct notice_kind *kind, size_t lines)
{
	return *notices->tells_all || kind->lines_told + lines <= MOST_LINES_OF_A_KIND;
}

static void tell(const struct notices *notices, struct notice_kind *kind)
{
	size_t count = kind->untold.count;

	if (count > 1 && !has_room(notices, kind, count)) {
		log_message(notices->log, "%s (and %zu more like it; -x allnotices lists them)",
			    kind->untold.items[0], count - 1);
		kind->lines_told++;
	} else {
		VECTOR_EACH(text, &kind->untold)
			log_message(notices->log, "%s", *text);
		kind->lines_told += count;
	}
	kind->untold.count = 0;
}

void notices_give(struct notices *notices, const char *file, int line, const char *format, ...)
{

	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);

	if (map_get_name(&notices->texts, text))
		return;

	struct notice_kind *kind = kind_from(notices, file, line);
	const char *kept = arena_strdup(&notices->arena, text);

	map_put_name(&notices->texts, kept, notices);
	vector_push(&kind->untold, kept);
	if (!notices->are_held && has_room(notices, kind, 1))
		tell(notices, kind);
}

void notices_release(struct notices *notices)
{
	VECTOR_EACH(kind, &notices->kinds)
		if (has_room(notices, kind, 1))
			tell(notices, kind);
}

void notices_sum_up(struct notices *notices)
{
	VECTOR_EACH(kind, &notices->kinds)
		tell(notices, kind);
}

void notices_deinit(struct notices *notices)
{
	VECTOR_EACH(kind, &notices->kinds)
		vector_deinit(&kind->untold);
	vector_deinit(&notices->kinds);
	map_deinit(&notices->texts);
	arena_deinit(&notices->arena);
}
