#include "arch/x86_64/clobbers.h"

#define BIT(number) (UINT32_C(1) << (number))

/*
 * What each opcode writes. A capital means a single byte of it.
 *
 *	r  the reg operand     a  rax            o  the register in the opcode
 *	m  the rm operand      d  rax and rdx    p  that one and rax
 *	x  both                k  rm, rax, rdx   *  any of those that are used implicitly
 */
static const char one_byte_writes[] = "MmRraa..MmRraa.." /* 00 */
				      "MmRraa..MmRraa.." /* 10 */
				      "MmRraa..MmRraa.." /* 20 */
				      "MmRraa.........." /* 30 */
				      "................" /* 40 */
				      "........oooooooo" /* 50 */
				      "...r.....r.r****" /* 60 */
				      "................" /* 70 */
				      "Mm.m..XxMmRrmr.m" /* 80 */
				      "ppppppppad.....a" /* 90 */
				      "aa..****..******" /* a0 */
				      "OOOOOOOOoooooooo" /* b0 */
				      "Mm....Mm.....*.." /* c0 */
				      "MmMm...a.......a" /* d0 */
				      "***.aa......aa.." /* e0 */
				      "......Mm......Mm" /* f0 */;

static const char escaped_writes[] = "m*rr............" /* 0f 00 */
				     "..............m." /* 0f 10 */
				     "............rr.." /* 0f 20 */
				     ".d.d*..*........" /* 0f 30 */
				     "rrrrrrrrrrrrrrrr" /* 0f 40 */
				     "r..............." /* 0f 50 */
				     "................" /* 0f 60 */
				     "..............m." /* 0f 70 */
				     "................" /* 0f 80 */
				     "MMMMMMMMMMMMMMMM" /* 0f 90 */
				     "..*.mm**...mmmmr" /* 0f a0 */
				     "Kkrmrrrrr.mmrrrr" /* 0f b0 */
				     "Xx...r.koooooooo" /* 0f c0 */
				     ".......r........" /* 0f d0 */
				     "................" /* 0f e0 */
				     "................" /* 0f f0 */;

/* The few later instructions that write to a general register. */
static char extension_writes(unsigned opcode)
{
	enum { MAP_HALF_PRECISION = 0x500 };
	unsigned plain = opcode % MAP_VECTOR;

	switch (plain / MAP_0F == MAP_HALF_PRECISION / MAP_0F ? MAP_0F + plain % MAP_0F : plain) {
	case MAP_0F + 0x2c ... MAP_0F + 0x2d: /* conversions to an integer */
	case MAP_0F + 0x78 ... MAP_0F + 0x79:
	case MAP_0F + 0x50: /* masks */
	case MAP_0F + 0x93:
	case MAP_0F + 0xd7:
	case MAP_0F + 0xc5:                       /* pextrw */
	case MAP_0F38 + 0xe0 ... MAP_0F38 + 0xff: /* movbe, crc32, bit manipulation */
	case MAP_0F3A + 0xf0:                     /* rorx */
		return 'r';
	case MAP_0F + 0x7e: /* movd, extractions */
	case MAP_0F3A + 0x14 ... MAP_0F3A + 0x17:
		return 'm';
	case MAP_0F3A + 0x60 ... MAP_0F3A + 0x63: /* string comparisons */
		return '*';
	default:
		return '.';
	}
}

static char writes_of(const struct encoding *encoding)
{
	if (encoding->opcode < MAP_0F)
		return one_byte_writes[encoding->opcode];
	if (encoding->opcode < MAP_0F38)
		return escaped_writes[encoding->opcode - MAP_0F];
	return extension_writes(encoding->opcode);
}

/* Without a REX prefix, byte registers 4 to 7 are the second bytes of registers 0 to 3. */
static uint32_t bit_of(const struct encoding *encoding, int number, bool is_byte)
{
	if (number == NO_REGISTER)
		return 0;
	return BIT(is_byte && !encoding->rex ? number % 4 : number);
}

static uint32_t by_table(const struct encoding *encoding)
{
	char letter = writes_of(encoding);
	bool is_byte = letter >= 'A' && letter <= 'Z';
	uint32_t reg = bit_of(encoding, encoding->reg, is_byte);
	uint32_t rm = bit_of(encoding, encoding->rm, is_byte);
	uint32_t in_opcode = bit_of(encoding, encoding_opcode_register(encoding), is_byte);

	switch (is_byte ? letter - 'A' + 'a' : letter) {
	case 'r':
		return reg;
	case 'm':
		return rm;
	case 'x':
		return reg | rm;
	case 'a':
		return BIT(RAX);
	case 'd':
		return BIT(RAX) | BIT(RDX);
	case 'k':
		return rm | BIT(RAX) | BIT(RDX);
	case 'o':
		return in_opcode;
	case 'p':
		return in_opcode == BIT(RAX) ? 0 : in_opcode | BIT(RAX);
	case '*':
		return BIT(RAX) | BIT(RCX) | BIT(RDX) | BIT(RBX) | BIT(RSI) | BIT(RDI);
	default:
		return 0;
	}
}

uint32_t encoding_clobbers(const struct encoding *encoding)
{
	unsigned extension = encoding->extension;

	switch (encoding->opcode) {
	case 0x80 ... 0x83:
		return extension == ALU_CMP ? 0 : by_table(encoding);
	case 0xc8 ... 0xc9: /* enter, leave */
		return BIT(RSP) | BIT(RBP);
	case 0xf6 ... 0xf7: /* test twice, not, neg, and four ways to multiply and divide */
		if (extension >= 4)
			return BIT(RAX) | BIT(RDX);
		return extension >= 2 ? by_table(encoding) : 0;
	case 0xff:
		return extension <= 1 ? by_table(encoding) : 0;
	case MAP_0F + 0x05: /* syscall */
		return BIT(RAX) | BIT(RCX) | BIT(R11);
	case MAP_0F + 0x1e: /* rdssp, among hints */
		return extension == 1 ? by_table(encoding) : 0;
	case MAP_0F + 0x7e: /* with this prefix, between vector registers */
		return encoding->prefixes & PREFIX_REPEAT ? 0 : by_table(encoding);
	case MAP_VECTOR + MAP_0F38 + 0xf3: /* blsr and its kin */
		return BIT(encoding->vector_operand);
	case MAP_VECTOR + MAP_0F38 + 0xf6: /* mulx */
		return BIT(encoding->vector_operand) | by_table(encoding);
	default:
		return by_table(encoding);
	}
}
