#include "dlang/output/path.h"

#include "base/error.h"
#include "base/text.h"
#include "dlang/output/show.h"

/* Whether the part lies within one name of the path, and that is none of "", "." and "..". */
static bool is_within_a_name(const char *path, struct range part)
{
	const char *slash = memrchr(path, '/', part.start);
	const char *name = slash ? slash + 1 : path;
	size_t length = strcspn(name, "/");

	return name + length >= path + part.end && (length > 2 || strspn(name, ".") < length);
}

struct error *path_from_format(const struct output *output, const struct format *format,
			       const struct text_list *texts, struct buffer *out)
{
	AUTO_VECTOR VECTOR(struct range) foreign_parts = { 0 };

	for (size_t i = 0; i < format->count; i++) {
		buffer_append_text(out, format->pieces[i].text);
		if (i == texts->count)
			break;

		const char *text = texts->items[i];
		size_t length = strlen(text);

		if (!show_is_literal(output, text, length))
			vector_push(&foreign_parts, { out->length, out->length + length });
		buffer_append_text(out, text);
	}
	VECTOR_EACH(part, &foreign_parts)
		if (!is_within_a_name(buffer_text(out), *part))
			return error_create(
				"couldn't freopen() \"%s\": a computed value can name a "
				"file but no directory; put that in the format or in a "
				"constant, and take the basename() of the rest",
				buffer_text(out));
	return NULL;
}
