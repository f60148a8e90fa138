/*
 * The length of an instruction follows from its opcode by two small tables. Instruction set
 * extensions keep to the pattern of their opcode map, so those not yet invented are sized too.
 */
#include "arch/x86_64/encoding.h"

#include <string.h>

#include "base/alloc.h"
#include "base/bits.h"

/*
 * What follows each opcode:
 *
 *	.  nothing          b  1 byte              v  2, 4 or 8 bytes, by operand size
 *	m  ModRM            w  2 bytes             o  an address
 *	B  ModRM, then b    e  3 bytes             r  a 4-byte branch offset
 *	Z  ModRM, then z    z  2 or 4 bytes        t  ModRM, then b or z if it is "test"
 *	D  ModRM, then 4    x  it is not valid
 */
static const char one_byte_operands[] = "mmmmbzxxmmmmbzxx" /* 00 */
					"mmmmbzxxmmmmbzxx" /* 10 */
					"mmmmbzxxmmmmbzxx" /* 20 */
					"mmmmbzxxmmmmbzxx" /* 30 */
					"xxxxxxxxxxxxxxxx" /* 40 */
					"................" /* 50 */
					"xxxmxxxxzZbB...." /* 60 */
					"bbbbbbbbbbbbbbbb" /* 70 */
					"BZxBmmmmmmmmmmmm" /* 80 */
					"..........x....." /* 90 */
					"oooo....bz......" /* a0 */
					"bbbbbbbbvvvvvvvv" /* b0 */
					"BBw.xxBZe.w..bx." /* c0 */
					"mmmmxxx.mmmmmmmm" /* d0 */
					"bbbbbbbbrrxb...." /* e0 */
					"x.xx..tt......mm" /* f0 */;

static const char escaped_operands[] = "mmmmx.....x.xm.B" /* 0f 00 */
				       "mmmmmmmmmmmmmmmm" /* 0f 10 */
				       "xxxxxxxxmmmmmmmm" /* 0f 20 */
				       "......x.xxxxxxxx" /* 0f 30 */
				       "mmmmmmmmmmmmmmmm" /* 0f 40 */
				       "mmmmmmmmmmmmmmmm" /* 0f 50 */
				       "mmmmmmmmmmmmmmmm" /* 0f 60 */
				       "BBBBmmm.xmxxmmmm" /* 0f 70 */
				       "rrrrrrrrrrrrrrrr" /* 0f 80 */
				       "mmmmmmmmmmmmmmmm" /* 0f 90 */
				       "...mBmmm...mBmmm" /* 0f a0 */
				       "mmmmmmmmmmBmmmmm" /* 0f b0 */
				       "mmBmBBBm........" /* 0f c0 */
				       "mmmmmmmmmmmmmmmm" /* 0f d0 */
				       "mmmmmmmmmmmmmmmm" /* 0f e0 */
				       "mmmmmmmmmmmmmmmm" /* 0f f0 */;

/* By the map number in a vector prefix: 1 to 3 as above, 5 and 6 in EVEX, 8 to 10 in XOP. */
static const char vector_map_operands[] = "xmmBxmmxBmD";

static const uint8_t prefix_of_byte[256] = {
	[0x26] = PREFIX_IGNORED,        [0x2e] = PREFIX_IGNORED,      [0x36] = PREFIX_IGNORED,
	[0x3e] = PREFIX_IGNORED,        [0x64] = PREFIX_FS,           [0x65] = PREFIX_GS,
	[0x66] = PREFIX_OPERAND_SIZE,   [0x67] = PREFIX_ADDRESS_SIZE, [0xf0] = PREFIX_LOCK,
	[0xf2] = PREFIX_REPEAT_UNEQUAL, [0xf3] = PREFIX_REPEAT,
};

enum {
	ESCAPE = 0x0f,
	EVEX = 0x62,
	XOP = 0x8f,
	LONG_VEX = 0xc4,
	SHORT_VEX = 0xc5,
	FIRST_XOP_MAP = 8,
	VZEROUPPER = 0x77,

	/* Parsing stops this far at most beyond the prefixes, so it checks the length just once. */
	OVERRUN = 17,
};

/* A REX prefix counts only if it is the last. */
static const uint8_t *parse_prefixes(const uint8_t *next, struct encoding *out)
{
	for (const uint8_t *limit = next + ARCH_LONGEST_INSTRUCTION; next < limit; next++) {
		bool is_rex = (*next & 0xf0) == 0x40;

		if (!is_rex && !prefix_of_byte[*next])
			break;
		out->prefixes |= prefix_of_byte[*next];
		out->rex = is_rex ? *next : 0;
	}
	return next;
}

/*
 *	c5  RvvvvLpp                                R, X, B and vvvv are inverted
 *	c4  RXBmmmmm  WvvvvLpp                      8f (XOP) is the same
 *	62  RXB.0mmm  Wvvvv1pp  ........
 */
static const uint8_t *parse_vector_opcode(const uint8_t *next, struct encoding *out, char *operands)
{
	bool is_short = next[0] == SHORT_VEX;
	bool is_evex = next[0] == EVEX;
	unsigned map = is_short ? 1 : next[1] & (is_evex ? 0x0f : 0x1f);
	uint8_t last = next[is_short ? 1 : 2];
	bool valid = !out->rex && map < strlen(vector_map_operands) &&
		     (next[0] == XOP) == (map >= FIRST_XOP_MAP) && (is_evex || map / 4 != 1);

	out->rex = (uint8_t)~next[1] >> 5 & (is_short ? REX_R : REX_R | REX_X | REX_B);
	out->rex |= !is_short && last & 0x80 ? REX_W : 0;
	out->vector_operand = (uint8_t)~last >> 3 & 0x0f;
	next += is_short ? 2 : 3 + is_evex;
	out->opcode = MAP_VECTOR + map * MAP_0F + *next;

	if (!valid)
		*operands = 'x';
	else if (map == 1 && (escaped_operands[*next] == 'B' || *next == VZEROUPPER))
		*operands = escaped_operands[*next];
	else
		*operands = vector_map_operands[map];
	return next + 1;
}

static const uint8_t *parse_opcode(const uint8_t *next, struct encoding *out, char *operands)
{
	if (next[0] == SHORT_VEX || next[0] == LONG_VEX || next[0] == EVEX ||
	    (next[0] == XOP && (next[1] & 0x1f) >= FIRST_XOP_MAP))
		return parse_vector_opcode(next, out, operands);

	if (next[0] != ESCAPE) {
		out->opcode = next[0];
		*operands = one_byte_operands[next[0]];
		return next + 1;
	}
	if (next[1] == 0x38 || next[1] == 0x3a) {
		out->opcode = (next[1] == 0x38 ? MAP_0F38 : MAP_0F3A) + next[2];
		*operands = next[1] == 0x38 ? 'm' : 'B';
		return next + 3;
	}
	out->opcode = MAP_0F + next[1];
	*operands = escaped_operands[next[1]];
	return next + 2;
}

static int64_t read_signed(const uint8_t *bytes, size_t size)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof word);
	return size ? (int64_t)sign_extend(word, 8 * size) : 0;
}

static int8_t extended(const struct encoding *encoding, unsigned field, unsigned rex_bit)
{
	return (int8_t)((field & 7) | (encoding->rex & rex_bit ? 8 : 0));
}

/* ModRM is mode:2 reg:3 rm:3, and SIB is scale:2 index:3 base:3. */
static const uint8_t *parse_modrm(const uint8_t *start, const uint8_t *next, struct encoding *out)
{
	static const uint8_t displacement_sizes[] = { 0, 1, 4 };
	unsigned mode = *next >> 6;
	unsigned base = *next & 7;
	bool has_sib = base == RSP;

	out->extension = *next++ >> 3 & 7;
	out->reg = extended(out, out->extension, REX_R);
	if (mode == 3) {
		out->rm = extended(out, base, REX_B);
		return next;
	}
	if (has_sib) {
		if (extended(out, *next >> 3, REX_X) != RSP)
			out->index = extended(out, *next >> 3, REX_X);
		out->scale = 1 << (*next >> 6);
		base = *next++ & 7;
	}

	bool has_base = mode != 0 || base != RBP;
	size_t size = has_base ? displacement_sizes[mode] : 4;

	if (has_base)
		out->base = extended(out, base, REX_B);
	out->in_memory = true;
	out->is_rip_relative = !has_base && !has_sib;
	out->displacement_offset = (uint8_t)(next - start);
	out->displacement = (int32_t)read_signed(next, size);
	return next + size;
}

static size_t immediate_size(const struct encoding *encoding, char operands)
{
	size_t operand_size = (size_t)encoding_operand_size(encoding);

	switch (operands) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'r':
	case 'D':
		return 4;
	case 'z':
	case 'Z':
		return LESSER(operand_size, 4);
	case 'v':
		return operand_size;
	case 'o':
		return encoding->prefixes & PREFIX_ADDRESS_SIZE ? 4 : 8;
	case 't':
		if (encoding->extension > 1)
			return 0;
		return encoding->opcode & 1 ? LESSER(operand_size, 4) : 1;
	default:
		return 0;
	}
}

static bool parse_padded(const uint8_t *bytes, size_t size, struct encoding *out)
{
	char operands;

	*out = (struct encoding){
		.rm = NO_REGISTER, .base = NO_REGISTER, .index = NO_REGISTER, .scale = 1
	};

	const uint8_t *next = parse_opcode(parse_prefixes(bytes, out), out, &operands);
	if (operands == 'm' || operands == 'B' || operands == 'Z' || operands == 't' ||
	    operands == 'D')
		next = parse_modrm(bytes, next, out);

	size_t immediate = immediate_size(out, operands);
	out->size = (uint8_t)((size_t)(next - bytes) + immediate);
	if (out->size > LESSER(size, ARCH_LONGEST_INSTRUCTION))
		return false;
	out->immediate = read_signed(next, immediate);

	/* AMD and Intel disagree on the length of a branch with 16-bit operands. */
	return operands != 'x' && (operands != 'r' || encoding_operand_size(out) != 2);
}

bool encoding_parse(const uint8_t *bytes, size_t size, struct encoding *out)
{
	if (size >= ARCH_LONGEST_INSTRUCTION + OVERRUN)
		return parse_padded(bytes, size, out);

	uint8_t padded[ARCH_LONGEST_INSTRUCTION + OVERRUN] = { 0 };
	if (size > 0)
		memcpy(padded, bytes, size);
	return parse_padded(padded, size, out);
}

struct encoding encoding_of(const struct instruction *instruction)
{
	struct encoding encoding;
	bool is_valid = encoding_parse(instruction->bytes, instruction->size, &encoding);

	INVARIANT(is_valid);
	return encoding;
}

bool encoding_arithmetic(const struct encoding *encoding, struct arithmetic_form *out)
{
	enum { INTO_RM = 1, INTO_REG = 3, INTO_RAX = 5 };
	unsigned opcode = encoding->opcode;

	if (encoding->in_memory || encoding_operand_size(encoding) == 2)
		return false;

	if (opcode == 0x81 || opcode == 0x83)
		*out = (struct arithmetic_form){ encoding->extension, encoding->rm, NO_REGISTER };
	else if (opcode < 0x40 && opcode % 8 == INTO_RM)
		*out = (struct arithmetic_form){ opcode / 8, encoding->rm, encoding->reg };
	else if (opcode < 0x40 && opcode % 8 == INTO_REG)
		*out = (struct arithmetic_form){ opcode / 8, encoding->reg, encoding->rm };
	else if (opcode < 0x40 && opcode % 8 == INTO_RAX)
		*out = (struct arithmetic_form){ opcode / 8, RAX, NO_REGISTER };
	else
		return false;
	return true;
}
