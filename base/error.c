#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"

static struct error *error_adopt(char *message, int errno_value)
{
	struct error *error = xmalloc(sizeof *error);

	error->message = message;
	error->errno_value = errno_value;
	return error;
}

struct error *error_create(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *message = xvasprintf(format, arguments);
	va_end(arguments);
	return error_adopt(message, 0);
}

struct error *error_from_errno(const char *format, ...)
{
	int errno_value = errno;
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *context = xvasprintf(format, arguments);
	va_end(arguments);
	return error_adopt(xasprintf("%s: %s", context, strerror(errno_value)), errno_value);
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
	va_list arguments;

	if (!error)
		return NULL;
	va_start(arguments, format);
	AUTO_FREE char *context = xvasprintf(format, arguments);
	va_end(arguments);

	AUTO_FREE char *cause = error->message;
	error->message = xasprintf("%s: %s", context, cause);
	return error;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}

void error_free_at_scope_end(struct error **error)
{
	error_free(*error);
}
