#include "cmd/script_help.h"

#include <stdio.h>

#include "base/buffer.h"
#include "base/text.h"

enum { LONGEST_HELP = 8192 };

/* Without the star that leads each line of a comment, and the blanks around that. */
static void append_line(struct buffer *out, const char *line, const char *end)
{
	line += strspn(line, " \t");
	line += line < end && *line == '*';
	line += line < end && *line == ' ';
	text_append_escaped(out, line, (size_t)(end - line));
	buffer_append_char(out, '\n');
}

bool script_help_append(struct buffer *out, const char *path)
{
	char text[LONGEST_HELP + 1];
	FILE *file = fopen(path, "re");

	if (!file)
		return false;
	text[fread(text, 1, LONGEST_HELP, file)] = '\0';
	(void)fclose(file);

	char *opening = text + strcspn(text, "\n");
	opening += strspn(opening, " \t\r\n");
	if (!text_starts_with(text, "#!") || !text_starts_with(opening, "/*"))
		return false;

	char *closing = strstr(opening + 2, "*/");
	if (!closing)
		return false;
	*closing = '\0';
	for (const char *line = opening + 2 + strspn(opening + 2, "\r\n");
	     line[strspn(line, " \t")];) {
		const char *end = strchrnul(line, '\n');

		append_line(out, line, end);
		line = end + (*end != '\0');
	}
	return true;
}
