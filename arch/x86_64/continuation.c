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

static void load_arguments(struct buffer *out, const struct registers *from)
{
	load(out, "\x48\xbf", from->words[WORD_RDI]); /* movabs to each argument's register */
	load(out, "\x48\xbe", from->words[WORD_RSI]);
	load(out, "\x48\xba", from->words[WORD_RDX]);
	load(out, "\x49\xba", from->words[WORD_R10]);
	load(out, "\x49\xb8", from->words[WORD_R8]);
	load(out, "\x49\xb9", from->words[WORD_R9]);
}

/* Leaves its result in rax, or 0 if it failed. */
static void emit_call(struct buffer *out)
{
	static const uint8_t call[] = {
		0x0f, 0x05,                   /* syscall */
		0x48, 0x99,                   /* cqo */
		0x48, 0x89, 0xd1,             /* mov %rdx, %rcx */
		0xe3, 0x05,                   /* jrcxz, which is taken unless the call failed */
		0xb8, 0x00, 0x00, 0x00, 0x00, /* mov $0, %eax */
	};

	buffer_append(out, call, sizeof call);
}

static void emit_wait_and_call(struct buffer *out, const struct syscall_request *request)
{
	static const uint8_t wait[] = {
		0x0f, 0x05,                   /* syscall */
		0x48, 0x8d, 0x48, 0xff,       /* lea -1(%rax), %rcx */
		0xb8, 0x00, 0x00, 0x00, 0x00, /* mov $0, %eax */
		0xe3, 0x02,                   /* jrcxz, which is taken if the wait returned 1 */
		0xeb, 0x00,                   /* jmp past the call */
	};
	struct registers prepared = { 0 };

	buffer_append(out, wait, sizeof wait);
	syscall_prepare(&prepared, 0, request);
	load_arguments(out, &prepared);
	load(out, "\x48\xb8", (uint64_t)request->number); /* movabs to rax */
	emit_call(out);
	out->bytes[sizeof wait - 1] = (char)(out->length - sizeof wait);
}

void continuation_generate(struct buffer *out, UNUSED uint64_t address,
			   const struct registers *resumed, const struct syscall_request *second)
{
	if (second)
		emit_wait_and_call(out, second);
	else
		emit_call(out);
	load(out, "\x48\xb9", call_result(resumed)); /* movabs to rcx */
	buffer_append_text(out, "\x48\x8d\x04\x08"); /* lea (%rax,%rcx), %rax */
	load_arguments(out, resumed);
	load(out, "\x48\xb9", registers_pc(resumed));
	buffer_append_text(out, "\x3e\xff\xe1"); /* notrack jmp *%rcx */
}
