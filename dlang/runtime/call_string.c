/* The subroutines that search, cut, join and convert strings. */
#include "dlang/runtime/call.h"

enum { LARGEST_BASE = 36 };

uint64_t call_strlen(struct call *call)
{
	return call_text(call, 0).length;
}

uint64_t call_strjoin(struct call *call)
{
	draft_append(&call->result, call_text(call, 0));
	return call_give(call, call_text(call, 1));
}

/* Tries each position from `from` on, going by `step`, and gives the first that matches or -1. */
static int64_t search(struct text text, struct text part, int64_t from, int step)
{
	int64_t last = (int64_t)text.length - (int64_t)part.length;

	for (int64_t at = step < 0 ? LESSER(from, last) : from; at >= 0 && at <= last; at += step)
		if (text_order(text_slice(text, at, at + part.length), part) == 0)
			return at;
	return -1;
}

uint64_t call_index(struct call *call)
{
	struct text text = call_text(call, 0);
	int64_t from = GREATER(call_integer(call, 2, 0), 0);

	return search(text, call_text(call, 1), LESSER(from, (int64_t)text.length), 1);
}

uint64_t call_rindex(struct call *call)
{
	struct text text = call_text(call, 0), part = call_text(call, 1);
	int64_t from = call_integer(call, 2, INT64_MAX);

	return search(text, part, part.length == 0 ? GREATER(from, 0) : from, -1);
}

static uint64_t give_tail(struct call *call, struct text part, int step)
{
	struct text text = call_text(call, 0);
	int64_t at = search(text, part, step < 0 ? INT64_MAX : 0, step);

	return at < 0 ? 0 : call_give(call, text_slice(text, at, text.length));
}

static uint64_t give_tail_from_character(struct call *call, int step)
{
	char c = (char)call->arguments[1];

	/* As in C, a search for NUL finds the end. */
	return c ? give_tail(call, (struct text){ &c, 1 }, step) : give_tail(call, TEXT(""), -1);
}

uint64_t call_strchr(struct call *call)
{
	return give_tail_from_character(call, 1);
}

uint64_t call_strrchr(struct call *call)
{
	return give_tail_from_character(call, -1);
}

uint64_t call_strstr(struct call *call)
{
	return give_tail(call, call_text(call, 1), 1);
}

uint64_t call_substr(struct call *call)
{
	struct text text = call_text(call, 0);
	int64_t length = (int64_t)text.length;
	int64_t start = (int32_t)call->arguments[1];
	int64_t count = (int32_t)call_integer(call, 2, INT32_MAX);

	if (start < 0)
		start += length;
	int64_t end = count < 0 ? length + count : LESSER(start + count, length);
	start = GREATER(start, 0);
	return call_give(call, start < end ? text_slice(text, start, end) : TEXT(""));
}

/* The string is copied, since later clauses of the firing may carry on with it. */
static bool begin_tokens(struct machine *machine, struct text text)
{
	uint8_t *copy = area_reserve(machine->areas[AREA_TOKENS], 0, text.length);

	if (!copy)
		return machine_fault(machine, FAULT_NO_SCRATCH, 0);
	bytes_move(copy, text.bytes, text.length);
	machine->tokens.begun = true;
	machine->tokens.position = 0;
	machine->tokens.length = text.length;
	return true;
}

static bool is_among(struct text characters, const char *c)
{
	return search(characters, (struct text){ c, 1 }, 0, 1) >= 0;
}

uint64_t call_strtok(struct call *call)
{
	struct machine *machine = call->machine;
	struct text delimiters = call_text(call, 1);

	if (call->arguments[0] && !begin_tokens(machine, call_text(call, 0)))
		return 0;
	if (!machine->tokens.begun)
		return machine_fault(machine, FAULT_BAD_ADDRESS, 0);

	struct text text = { (char *)machine->areas[AREA_TOKENS]->bytes, machine->tokens.length };
	size_t start = machine->tokens.position;
	while (start < text.length && is_among(delimiters, text.bytes + start))
		start++;
	size_t end = start;
	while (end < text.length && !is_among(delimiters, text.bytes + end))
		end++;

	/* Unlike C's, it leaves the delimiter for the next call, whose delimiters may differ. */
	machine->tokens.position = end;
	return start < end ? call_give(call, text_slice(text, start, end)) : 0;
}

static uint64_t change_case(struct call *call, char from_a, char to_a)
{
	draft_append(&call->result, call_text(call, 0));
	for (char *c = call->result.bytes; c < call->result.bytes + call->result.length; c++)
		if (*c >= from_a && *c <= from_a + ('z' - 'a'))
			*c = (char)(*c - from_a + to_a);
	return call_finish(call);
}

uint64_t call_tolower(struct call *call)
{
	return change_case(call, 'A', 'a');
}

uint64_t call_toupper(struct call *call)
{
	return change_case(call, 'a', 'A');
}

/* 0 after a fault. */
static unsigned base_argument(struct call *call)
{
	int64_t base = call_integer(call, 1, 10);

	if (base < 2 || base > LARGEST_BASE)
		return machine_fault(call->machine, FAULT_ILLEGAL_OPERATION, base);
	return base;
}

/* Only decimal has a sign; octal and hexadecimal have C's prefixes. */
uint64_t call_lltostr(struct call *call)
{
	uint64_t number = call->arguments[0];
	unsigned base = base_argument(call);

	if (!base)
		return 0;
	if (base == 10 && (int64_t)number < 0) {
		draft_append_char(&call->result, '-');
		number = -number;
	} else if (base == 16) {
		draft_append(&call->result, TEXT("0x"));
	} else if (base == 8 && number) {
		draft_append_char(&call->result, '0');
	}
	draft_append_number(&call->result, number, base);
	return call_finish(call);
}

static unsigned digit_value(char c)
{
	int lower = c | 0x20;

	if (c >= '0' && c <= '9')
		return c - '0';
	return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : LARGEST_BASE;
}

uint64_t call_strtoll(struct call *call)
{
	struct text text = call_text(call, 0);
	const char *c = text.bytes, *end = c + text.length;
	unsigned base = base_argument(call);
	uint64_t number = 0;

	while (c < end && (*c == ' ' || *c == '\t'))
		c++;
	bool is_negative = c < end && *c == '-';
	if (c < end && (*c == '-' || *c == '+'))
		c++;
	if (base == 16 && end - c > 2 && c[0] == '0' && (c[1] | 0x20) == 'x')
		c += 2;
	for (; c < end && digit_value(*c) < base; c++)
		number = number * base + digit_value(*c);
	return is_negative ? -number : number;
}
