/*
 * The machine code of trampolines.
 *
 * A call-out starts by asking whether the tracer is alive, and must do so without storing anything.
 * Once the tracer has died, nobody keeps signal handlers out of a firing or gives a new thread an
 * anchor of its own, so any place to store could be in use. bt needs no register and changes only
 * the carry flag, whose old value is kept by the choice between two copies of the test.
 *
 * The bit that it tests is one of the tracer's thread ID, which the kernel clears from the futex.
 * So a thread whose program has pointed GS at zeroed memory of its own stores nothing either.
 */
#include <emmintrin.h>
#include <string.h>

#include "arch/jump.h"
#include "arch/x86_64/encoding.h"
#include "arch/x86_64/jump_anchor.h"
#include "base/bits.h"

enum { PLAN_OFFSET = 17, RESCUE_TRAP_OFFSET = 54, ENTRY_OFFSET = 94, RETURN_OFFSET = 104 };
enum { FIRST_BIT_OFFSET = 11, SECOND_BIT_OFFSET = 66, CALLOUT_SIZE = 113 };

#define BYTE_OF(number, index) (((number) >> 8 * (index)) % 256)
#define BYTES_OF(number)                                                                           \
	BYTE_OF(number, 0), BYTE_OF(number, 1), BYTE_OF(number, 2), BYTE_OF(number, 3)
#define GS_AT(offset) 0x25, BYTES_OF(ANCHOR_FROM_BASE + (offset))
#define TEST_LIVENESS(bit) 0x65, 0x0f, 0xba, 0x24, GS_AT(ANCHOR_LIVENESS), bit

/* clang-format off */
static const uint8_t callout[] = {
	/*  0 */ 0x72, 57 - 2,                                          /* jc   57 */
	/*  2 */ TEST_LIVENESS(0),                                      /* btl  $bit, %gs:liveness */
	/* 12 */ 0x73, 25 - 14,                                         /* jnc  25 */
	/* 14 */ 0xf8,                                                  /* clc */
	/* 15 */ 0xeb, 69 - 17,                                         /* jmp  69 */
	/* 17 */ 0, 0, 0, 0, 0, 0, 0, 0,                                /* the plan's address */

	/* 25 */ TEST_LIVENESS(OWNER_DIED_BIT),                         /* no tracer, no carry */
	/* 35 */ 0x73, CALLOUT_SIZE - 37,                               /* jnc  the end */
	/* 37 */ 0xf8,                                                  /* clc */
	/* 38 */ 0xeb, 54 - 40,                                         /* jmp  54 */
	/* 40 */ TEST_LIVENESS(OWNER_DIED_BIT),                         /* no tracer, carry */
	/* 50 */ 0xf5,                                                  /* cmc */
	/* 51 */ 0x72, CALLOUT_SIZE - 53,                               /* jc   the end */
	/* 53 */ 0xf9,                                                  /* stc */
	/* 54 */ 0x90,                                                  /* nop: the rescue trap */
	/* 55 */ 0xeb, CALLOUT_SIZE - 57,                               /* jmp  the end */

	/* 57 */ TEST_LIVENESS(0),                                      /* btl  $bit, %gs:liveness */
	/* 67 */ 0x73, 256 + 40 - 69,                                   /* jnc  40 */
	/* 69 */ 0x65, 0x48, 0x89, 0x24, GS_AT(ANCHOR_SAVED(WORD_RSP)), /* mov  %rsp, %gs:saved */
	/* 78 */ 0x65, 0x48, 0x8b, 0x24, GS_AT(ANCHOR_SELF),            /* mov  %gs:self, %rsp */
	/* 87 */ 0x48, 0x89, 0x44, 0x24, ANCHOR_SAVED(WORD_RAX),        /* mov  %rax, saved(%rsp) */
	/* 92 */ 0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0,                    /* mov  $entry, %rax */
	/*102 */ 0xff, 0xd0,                                            /* call *%rax */
	/*104 */ 0x65, 0x48, 0x8b, 0x24, GS_AT(ANCHOR_SAVED(WORD_RSP)), /* mov  %gs:saved, %rsp */
};
/* clang-format on */

_Static_assert(sizeof callout == CALLOUT_SIZE, "the offsets above");
_Static_assert(RETURN_OFFSET - PLAN_OFFSET == PLAN_BEFORE_RETURN, "jump_agent.S");
_Static_assert(offsetof(struct jump_anchor, is_recalled) == ANCHOR_IS_RECALLED &&
		       offsetof(struct jump_anchor, self) == ANCHOR_SELF &&
		       offsetof(struct jump_anchor, shortcut_flags) == ANCHOR_SHORTCUT_FLAGS &&
		       offsetof(struct jump_anchor, saved) == ANCHOR_SAVED(0),
	       "jump_anchor.h");

enum { JUMP = 0xe9, SHORT_JUMP = 0xeb };
enum { ESCAPE = 0x0f, FAR_CONDITIONAL = 0x80, PUSHF = 0x9c, POPF = 0x9d, INT = 0xcd };

static void append(struct jump_code *out, const void *bytes, size_t size)
{
	memcpy(out->bytes + out->size, bytes, size);
	out->size += size;
}

size_t jump_write_callout(uint64_t entry, uint64_t plan, uint32_t liveness, struct jump_code *out)
{
	out->size = 0;
	append(out, callout, sizeof callout);
	out->bytes[FIRST_BIT_OFFSET] = out->bytes[SECOND_BIT_OFFSET] = __builtin_ctz(liveness);
	memcpy(out->bytes + PLAN_OFFSET, &plan, sizeof plan);
	memcpy(out->bytes + ENTRY_OFFSET, &entry, sizeof entry);
	return RESCUE_TRAP_OFFSET;
}

/* Ends an instruction of the code that starts at `address`. */
static bool append_distance(struct jump_code *out, uint64_t address, uint64_t target)
{
	uint64_t end = address + out->size + sizeof(int32_t);
	int32_t distance = (int32_t)(target - end);

	append(out, &distance, sizeof distance);
	return end + (uint64_t)distance == target;
}

bool jump_write_branch(uint64_t address, uint64_t target, struct jump_code *out)
{
	*out = (struct jump_code){ { JUMP }, 1 };
	return append_distance(out, address, target);
}

bool jump_write_short_branch(uint64_t address, uint64_t target, struct jump_code *out)
{
	uint64_t distance = target - (address + JUMP_SHORT_SIZE);

	*out = (struct jump_code){ { SHORT_JUMP, (uint8_t)distance }, JUMP_SHORT_SIZE };
	return sign_extend(distance, 8) == distance;
}

static bool tests_flags(const struct encoding *encoding)
{
	return (encoding->opcode & ~0xf) == 0x70 ||
	       (encoding->opcode & ~0xf) == MAP_0F + FAR_CONDITIONAL;
}

static bool is_repeated_string_operation(const struct encoding *encoding)
{
	return encoding->opcode >= 0xa4 && encoding->opcode <= 0xaf &&
	       encoding->prefixes & (PREFIX_REPEAT | PREFIX_REPEAT_UNEQUAL);
}

enum {
	INDIRECT = 0xff,
	EXTENSION_CALL = 2,
	EXTENSION_JUMP = 4,
	EXTENSION_PUSH = 6,
	STACK_REGISTER = 4
};

/* Its operand has to mean the same once the return address has been pushed. */
static bool is_plain_indirect_call(const struct encoding *encoding)
{
	return encoding->extension == EXTENSION_CALL && !(encoding->prefixes & ~PREFIX_IGNORED) &&
	       (encoding->in_memory ? encoding->base : encoding->rm) != STACK_REGISTER;
}

/*
 * A thread is stepped out of a trampoline when a signal comes. pushf would show the step's flag,
 * and a repeated instruction takes a step for each byte. x87 instructions note their own address.
 */
bool jump_can_move(const struct instruction *instruction)
{
	struct encoding encoding = encoding_of(instruction);

	switch (instruction->flow) {
	case FLOW_ONWARD:
		return encoding.opcode != PUSHF && encoding.opcode != POPF &&
		       encoding.opcode != INT && encoding.opcode != MAP_0F + 0x34 /* sysenter */ &&
		       (encoding.opcode & ~7) != 0xd8 && !(encoding.prefixes & PREFIX_GS) &&
		       !is_repeated_string_operation(&encoding);
	case FLOW_JUMP:
		return !instruction->conditional || tests_flags(&encoding);
	case FLOW_CALL:
		return !instruction->indirect || is_plain_indirect_call(&encoding);
	default:
		return instruction->flow == FLOW_RETURN;
	}
}

/* The callee must find the return address that it would have found. */
static bool write_call(uint64_t address, const struct instruction *call, struct jump_code *out)
{
	uint64_t return_address = call->address + call->size;

	*out = (struct jump_code){ { 0xff, 0x35, JUMP_SIZE, 0, 0, 0, JUMP }, 7 }; /* push 5(%rip) */

	bool reaches = append_distance(out, address, call->target);
	append(out, &return_address, sizeof return_address);
	return reaches;
}

/* Another operation on the call's operand. */
static bool append_with_operand(struct jump_code *out, uint64_t address,
				const struct instruction *call, unsigned extension)
{
	bool is_rip_relative = encoding_of(call).is_rip_relative;
	size_t start = out->size;

	append(out, call->bytes, call->size - (is_rip_relative ? sizeof(int32_t) : 0));

	uint8_t *modrm = (uint8_t *)memchr(out->bytes + start, INDIRECT, call->size) + 1;
	*modrm = (*modrm & ~(7 << 3)) | extension << 3;
	return !is_rip_relative || append_distance(out, address, call->mention);
}

/* The push touches both the operand and the stack, so only a wild target can fault after it. */
static bool write_indirect_call(uint64_t address, const struct instruction *call,
				struct jump_code *out)
{
	uint64_t back = call->address + call->size;
	const uint8_t store_low[] = { 0xc7, 0x04, 0x24, BYTES_OF(back) }; /* movl $low, (%rsp) */
	const uint8_t store_high[] = { 0xc7, 0x44, 0x24, 4, BYTES_OF(back >> 32) };

	out->size = 0;

	bool reaches = append_with_operand(out, address, call, EXTENSION_PUSH);
	append(out, store_low, sizeof store_low);
	append(out, store_high, sizeof store_high);
	return append_with_operand(out, address, call, EXTENSION_JUMP) && reaches;
}

bool jump_write_moved(uint64_t address, const struct instruction *instruction,
		      struct jump_code *out)
{
	struct relocation copy;

	if (instruction->flow == FLOW_CALL)
		return (instruction->indirect ? write_indirect_call : write_call)(address,
										  instruction, out);
	if (instruction->conditional) {
		uint8_t condition = encoding_of(instruction).opcode & 0xf;

		*out = (struct jump_code){ { ESCAPE, FAR_CONDITIONAL | condition }, 2 };
		return append_distance(out, address, instruction->target);
	}
	if (instruction->flow == FLOW_JUMP && !instruction->indirect)
		return jump_write_branch(address, instruction->target, out);
	if (!instruction_relocate(instruction, address, NULL, &copy))
		return false;
	out->size = 0;
	append(out, copy.bytes, copy.done_offset);
	return true;
}

enum { BLOCK = sizeof(__m128i) };

/* A bit for each byte of a block at which a far call, jmp or jcc, xbegin or lea may start. */
static uint32_t find_opcodes(const struct jump_scan *scan)
{
	uint8_t bytes[BLOCK + 1] = { 0 };
	uint8_t __attribute__((vector_size(BLOCK))) first, second;
	const uint8_t *code = scan->bytes + scan->block_end;

	if (scan->block_end + sizeof bytes > scan->size)
		code = memcpy(bytes, code, scan->size - scan->block_end);
	memcpy(&first, code, BLOCK);
	memcpy(&second, code + 1, BLOCK);
	return _mm_movemask_epi8(
		(__m128i)((first == 0xe8) | (first == JUMP) |
			  ((first == ESCAPE) & ((second & 0xf0) == FAR_CONDITIONAL)) |
			  ((first == 0xc7) & (second == 0xf8)) |
			  ((first == 0x8d) & ((second & 0xc7) == 5))));
}

bool jump_next_reference(struct jump_scan *scan, uint64_t *target)
{
	int32_t distance;

	for (; !scan->found; scan->block_end += BLOCK) {
		if (scan->block_end >= scan->end)
			return false;
		scan->found = find_opcodes(scan);
	}
	scan->offset = scan->block_end - BLOCK + __builtin_ctz(scan->found);
	scan->found &= scan->found - 1;

	size_t opcode_size = (scan->bytes[scan->offset] | 1) == JUMP ? 1 : 2;
	size_t end = scan->offset + opcode_size + sizeof distance;
	if (scan->offset >= scan->end || end > scan->size)
		return false;
	memcpy(&distance, scan->bytes + end - sizeof distance, sizeof distance);
	*target = scan->address + end + (uint64_t)distance;
	return true;
}

/* After lea ADDRESS(%rip), %r comes inc %r, or add $N, %r. */
uint64_t jump_offset_after_reference(const struct jump_scan *scan)
{
	enum { LEA_SIZE = 6, FARTHEST = 16, REGISTER_OPERAND = 0xc0 };
	const uint8_t *lea = scan->bytes + scan->offset;
	const uint8_t *end =
		scan->bytes + LESSER(scan->size, scan->offset + 1 + LEA_SIZE + FARTHEST);
	uint8_t operand = REGISTER_OPERAND | (lea[1] >> 3 & 7);

	for (const uint8_t *at = lea + LEA_SIZE; lea[0] == 0x8d && at + 4 <= end; at++)
		if ((at[0] & 0xfe) == 0x48 && at[2] == operand && (at[1] == 0xff || at[1] == 0x83))
			return at[1] == 0xff ? 1 : sign_extend(at[3], 8);
	return 0;
}

/* jcc, the loops with jrcxz, and jmp. */
static bool is_short_branch(uint8_t opcode)
{
	return (opcode & ~0xf) == 0x70 || (opcode & ~3) == 0xe0 || opcode == SHORT_JUMP;
}

bool jump_next_short_branch(struct jump_scan *scan, struct range into, uint64_t *target)
{
	for (size_t at = scan->offset; at + JUMP_SHORT_SIZE <= scan->size; at++) {
		uint64_t to =
			scan->address + at + JUMP_SHORT_SIZE + sign_extend(scan->bytes[at + 1], 8);

		if (to - into.start < into.end - into.start && is_short_branch(scan->bytes[at])) {
			scan->offset = at;
			*target = to;
			return true;
		}
	}
	return false;
}
