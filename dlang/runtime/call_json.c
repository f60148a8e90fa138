/*
 * json(document, "a.b[0]") gives the text of the value that the selector names, a string without
 * its quotes, or NULL.
 *
 * It reads no further than the value, so a document that strsize has cut still serves. Nesting is
 * counted, not recursed into, since the stack may be a small one in a target.
 */
#include "dlang/runtime/call.h"

struct json_scanner {
	const char *next, *end;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

/* The next character that is not blank, or NUL at the end. */
static char peek(struct json_scanner *scanner)
{
	while (scanner->next < scanner->end && is_blank(*scanner->next))
		scanner->next++;
	return scanner->next < scanner->end ? *scanner->next : (char)'\0';
}

static bool accept(struct json_scanner *scanner, char c)
{
	bool is_next = peek(scanner) == c;

	scanner->next += is_next;
	return is_next;
}

static bool scan_string(struct json_scanner *scanner, struct text *content)
{
	if (!accept(scanner, '"'))
		return false;

	const char *start = scanner->next;
	for (bool is_escaped = false; scanner->next < scanner->end;) {
		char c = *scanner->next++;

		if (c == '"' && !is_escaped) {
			*content = (struct text){ start, scanner->next - 1 - start };
			return true;
		}
		is_escaped = c == '\\' && !is_escaped;
	}
	return false;
}

static bool skip_container(struct json_scanner *scanner)
{
	struct text ignored;
	size_t depth = 0;

	do {
		char c = peek(scanner);

		if (!c || (c == '"' && !scan_string(scanner, &ignored)))
			return false;
		scanner->next += c != '"';
		depth += (c == '{' || c == '[') - (c == '}' || c == ']');
	} while (depth > 0);
	return true;
}

static bool is_literal(struct text word)
{
	if (word.length > 0 &&
	    (word.bytes[0] == '-' || (word.bytes[0] >= '0' && word.bytes[0] <= '9')))
		return true;
	return text_order(word, TEXT("true")) == 0 || text_order(word, TEXT("false")) == 0 ||
	       text_order(word, TEXT("null")) == 0;
}

static bool ends_literal(char c)
{
	return is_blank(c) || c == ',' || c == '}' || c == ']';
}

static bool scan_value(struct json_scanner *scanner, struct text *value)
{
	char first = peek(scanner);
	const char *start = scanner->next;
	bool is_container = first == '{' || first == '[';

	if (first == '"')
		return scan_string(scanner, value);
	if (is_container && !skip_container(scanner))
		return false;
	while (!is_container && scanner->next < scanner->end && !ends_literal(*scanner->next))
		scanner->next++;

	/* A number that runs to the end may have lost digits. */
	*value = (struct text){ start, scanner->next - start };
	return is_container || (scanner->next < scanner->end && is_literal(*value));
}

static bool enter_member(struct json_scanner *scanner, struct text name)
{
	struct text key, value;

	while (scan_string(scanner, &key) && accept(scanner, ':')) {
		if (text_order(key, name) == 0)
			return true;
		if (!scan_value(scanner, &value) || !accept(scanner, ','))
			break;
	}
	return false;
}

static bool enter_element(struct json_scanner *scanner, struct text digits)
{
	struct text value;
	uint64_t index = 0;

	for (size_t i = 0; i < digits.length; i++) {
		if (digits.bytes[i] < '0' || digits.bytes[i] > '9' || index > UINT32_MAX)
			return false;
		index = index * 10 + (digits.bytes[i] - '0');
	}
	for (; index > 0; index--)
		if (!scan_value(scanner, &value) || !accept(scanner, ','))
			return false;
	return true;
}

static bool enter(struct json_scanner *scanner, struct text step)
{
	if (accept(scanner, '{'))
		return enter_member(scanner, step);
	return accept(scanner, '[') && enter_element(scanner, step);
}

static bool ends_step(char c)
{
	return c == '.' || c == '[' || c == ']';
}

uint64_t call_json(struct call *call)
{
	struct text document = call_text(call, 0), selector = call_text(call, 1), value;
	struct json_scanner scanner = { document.bytes, document.bytes + document.length };

	for (size_t start = 0, end = 0; end <= selector.length; end++) {
		if (end < selector.length && !ends_step(selector.bytes[end]))
			continue;
		if (end > start && !enter(&scanner, text_slice(selector, start, end)))
			return 0;
		start = end + 1;
	}
	return selector.length > 0 && scan_value(&scanner, &value) ? call_give(call, value) : 0;
}
