/*
 * USDT operands in AT&T syntax: %eax, $-5, -20(%rbp), 8(%rdx,%rax,4), 4+counter(%rip),
 * %xmm0, %fs:mine@tpoff.
 */
#include "arch/usdt_syntax.h"

#include <string.h>

#include "arch/x86_64/registers.h"

static const char *const names[GENERAL_REGISTERS][4] = {
	{ "rax", "eax", "ax", "al" },      { "rcx", "ecx", "cx", "cl" },
	{ "rdx", "edx", "dx", "dl" },      { "rbx", "ebx", "bx", "bl" },
	{ "rsp", "esp", "sp", "spl" },     { "rbp", "ebp", "bp", "bpl" },
	{ "rsi", "esi", "si", "sil" },     { "rdi", "edi", "di", "dil" },
	{ "r8", "r8d", "r8w", "r8b" },     { "r9", "r9d", "r9w", "r9b" },
	{ "r10", "r10d", "r10w", "r10b" }, { "r11", "r11d", "r11w", "r11b" },
	{ "r12", "r12d", "r12w", "r12b" }, { "r13", "r13d", "r13w", "r13b" },
	{ "r14", "r14d", "r14w", "r14b" }, { "r15", "r15d", "r15w", "r15b" },
};

static const char *const second_byte_names[] = { "ah", "ch", "dh", "bh" };

static bool skip_word(const char **text, const char *word)
{
	return strcspn(*text, ",) ") == strlen(word) && usdt_skip(text, word);
}

static bool parse_register(const char **text, int8_t *out)
{
	for (int number = 0; number < GENERAL_REGISTERS; number++)
		for (size_t i = 0; i < COUNT_OF(names[0]); i++)
			if (skip_word(text, names[number][i])) {
				*out = (int8_t)word_of_register[number];
				return true;
			}
	return false;
}

static bool parse_vector_register(const char **text, struct usdt_operand *out)
{
	enum { DWARF_XMM0 = 17, COUNT = 16 };
	int64_t number;

	if (!usdt_parse_number(text, &number) || number < 0 || number >= COUNT)
		return false;
	out->vector_register = (uint8_t)(DWARF_XMM0 + number);
	return true;
}

static bool parse_register_operand(const char **text, struct usdt_operand *out)
{
	if (usdt_skip(text, "xmm") || usdt_skip(text, "ymm") || usdt_skip(text, "zmm"))
		return parse_vector_register(text, out);
	for (size_t number = 0; number < COUNT_OF(second_byte_names); number++)
		if (skip_word(text, second_byte_names[number])) {
			out->base = (int8_t)word_of_register[number];
			out->shift = 8;
			return true;
		}
	return parse_register(text, &out->base);
}

/* [%base] [,%index [,scale]] */
static bool parse_address_registers(const char **text, struct usdt_operand *out)
{
	int64_t scale = 1;

	/* The assembler made the symbol relative to the pc; its own address is what is meant. */
	if (usdt_skip(text, "%rip"))
		return out->symbol;
	if (usdt_skip(text, "%") && !parse_register(text, &out->base))
		return false;
	if (usdt_skip(text, ",%") && !parse_register(text, &out->index))
		return false;
	if (usdt_skip(text, ",") && !usdt_parse_number(text, &scale))
		return false;
	out->scale = (uint8_t)scale;
	return scale == 1 || scale == 2 || scale == 4 || scale == 8;
}

static bool parse_address(const char **text, struct usdt_operand *out)
{
	out->in_memory = true;
	if (**text != '(' && !usdt_parse_sum(text, out))
		return false;
	return !usdt_skip(text, "(") ||
	       (parse_address_registers(text, out) && usdt_skip(text, ")"));
}

bool usdt_location_parse(const char **text, struct usdt_operand *out)
{
	if (usdt_skip(text, "$"))
		return usdt_parse_sum(text, out);

	out->adds_thread_pointer = usdt_skip(text, "%fs:");
	if (out->adds_thread_pointer)
		return parse_address(text, out);
	return usdt_skip(text, "%") ? parse_register_operand(text, out) : parse_address(text, out);
}

/* cmpw $0, semaphore(%rip), and then je or jne. */
bool usdt_test_decode(const uint8_t *code, struct range range, uint64_t semaphore,
		      struct usdt_test *out)
{
	enum { COMPARE_SIZE = 8, SHORT_BRANCH_SIZE = 2, IF_EQUAL = 4, IF_NOT_EQUAL = 5 };
	uint64_t end = range.start + COMPARE_SIZE;
	uint64_t compare = 0x3d8366 | (uint64_t)(uint32_t)(semaphore - end) << 24;
	struct instruction branch;

	if (end >= range.end || memcmp(code, &compare, COMPARE_SIZE) != 0 ||
	    !instruction_decode(code + COMPARE_SIZE, range.end - end, end, &branch) ||
	    branch.flow != FLOW_JUMP || !branch.conditional)
		return false;

	unsigned condition = branch.bytes[branch.size > SHORT_BRANCH_SIZE] % 16;
	*out = (struct usdt_test){ end - 1,
				   condition == IF_EQUAL ? end + branch.size : branch.target };
	return condition == IF_EQUAL || condition == IF_NOT_EQUAL;
}
