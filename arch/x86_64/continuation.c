/* No instruction here changes the flags, and rcx ends as `syscall` leaves it: with the next pc. */
#include "arch/continuation.h"

#include "arch/x86_64/registers.h"
#include "base/buffer.h"

const uint64_t continuation_reach = UINT64_MAX;

static void load(struct buffer *out, const char *opcode, uint64_t value)
{
	buffer_append_text(out, opcode);
	buffer_append(out, &value, sizeof value);
}

void continuation_generate(struct buffer *out, UNUSED uint64_t address,
			   const struct registers *resumed)
{
	static const uint8_t call[] = {
		0x0f, 0x05,                   /* syscall */
		0x48, 0x99,                   /* cqo */
		0x48, 0x89, 0xd1,             /* mov %rdx, %rcx */
		0xe3, 0x05,                   /* jrcxz, which is taken unless the call failed */
		0xb8, 0x00, 0x00, 0x00, 0x00, /* mov $0, %eax */
	};

	buffer_append(out, call, sizeof call);
	load(out, "\x48\xb9", call_result(resumed));     /* movabs to rcx */
	buffer_append_text(out, "\x48\x8d\x04\x08");     /* lea (%rax,%rcx), %rax */
	load(out, "\x48\xbf", resumed->words[WORD_RDI]); /* movabs to each argument's register */
	load(out, "\x48\xbe", resumed->words[WORD_RSI]);
	load(out, "\x48\xba", resumed->words[WORD_RDX]);
	load(out, "\x49\xba", resumed->words[WORD_R10]);
	load(out, "\x49\xb8", resumed->words[WORD_R8]);
	load(out, "\x49\xb9", resumed->words[WORD_R9]);
	load(out, "\x48\xb9", registers_pc(resumed));
	buffer_append_text(out, "\x3e\xff\xe1"); /* notrack jmp *%rcx */
}
