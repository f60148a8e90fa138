#include "dlang/option_value.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "dlang/options.h"

/* Gives what follows the number, or NULL. */
static const char *parse_digits(const char *text, int base, uint64_t *number)
{
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return NULL;
	errno = 0;
	*number = strtoull(text, &end, base);
	return errno == 0 && *number <= INT64_MAX ? end : NULL;
}

bool option_parse_number(const char *text, uint64_t *number)
{
	const char *rest = parse_digits(text, 0, number);

	return rest && !*rest;
}

bool option_parse_choice(const char *text, const char *choices, unsigned *position)
{
	for (unsigned i = 0; text; i++) {
		size_t length = strcspn(choices, "|");

		if (strlen(text) == length && strncasecmp(text, choices, length) == 0) {
			*position = i;
			return true;
		}
		if (!choices[length])
			break;
		choices += length + 1;
	}
	return false;
}

static bool is_among(const char *text, const char *choices)
{
	unsigned position;

	return option_parse_choice(text, choices, &position);
}

bool option_parse_size(const char *text, uint64_t *size)
{
	unsigned unit;

	if (!option_parse_choice(parse_digits(text, 0, size), "|k|m|g|t", &unit) ||
	    *size > (uint64_t)INT64_MAX >> 10 * unit)
		return false;
	*size <<= 10 * unit;
	return true;
}

bool option_parse_duration(const char *text, uint64_t *ns)
{
	static const double ns_per_unit[] = { 1, 1e3, 1e6, 1e9, 60e9, 3600e9 };
	char *rest = NULL;
	double amount = text ? strtod(text, &rest) : 0;
	unsigned unit;

	if (!option_parse_choice(rest, "ns|us|ms|s|m|h", &unit) &&
	    !option_parse_choice(rest, "nsec|usec|msec|sec|min|hour", &unit))
		return false;
	amount *= ns_per_unit[unit];
	if (!(amount >= 1 && amount < (double)INT64_MAX))
		return false;
	*ns = (uint64_t)amount;
	return true;
}

bool option_is_rate(const char *text)
{
	uint64_t number;

	return is_among(parse_digits(text, 0, &number),
			"|hz|ns|nsec|us|usec|ms|msec|s|sec|m|min|h|hour|d|day");
}

bool option_parse_switch(const char *text, bool *is_on)
{
	uint64_t number;

	*is_on = !text || is_among(text, "yes|enable|enabled|true|on|set") ||
		 option_parse_number(text, &number);
	return *is_on || is_among(text, "|no|disable|disabled|false|off|unset");
}

bool option_parse_version(const char *text, uint64_t *version)
{
	uint64_t major = 0, minor = 0, micro = 0;
	const char *rest = parse_digits(text, 10, &major);

	if (rest && *rest == '.')
		rest = parse_digits(rest + 1, 10, &minor);
	if (rest && *rest == '.')
		rest = parse_digits(rest + 1, 10, &micro);
	*version = D_VERSION(major, minor, micro);
	return rest && !*rest && major < 1 << 8 && minor < 1 << 12 && micro < 1 << 12;
}

bool option_is_stability(const char *text)
{
	static const char levels[] =
		"Internal|Private|Obsolete|External|Unstable|Evolving|Stable|Standard";
	static const char classes[] = "Unknown|CPU|Platform|Group|ISA|Common";
	AUTO_FREE char *copy = xstrdup(text ? text : "");
	char *rest = copy;

	if (!is_among(strsep(&rest, "/"), levels))
		return false;
	if (rest && !is_among(strsep(&rest, "/"), levels))
		return false;
	return !rest || is_among(rest, classes);
}
