/*
 * There are no jumps on aarch64 yet. Call-outs need a register for the anchor, which GS provides on
 * x86-64, and the thread buffer's protocol would have to be tested under a weaker memory order.
 */
#include "arch/jump.h"

#include "base/alloc.h"

static _Noreturn void refused(void)
{
	fatal("%s", jump_refuse_cpu());
}

const char *jump_refuse_cpu(void)
{
	return "aarch64 has no jump engine";
}

bool jump_syscall_may_conflict(UNUSED long number)
{
	return false;
}

bool jump_syscall_conflicts(UNUSED const struct syscall_request *request)
{
	return false;
}

/* clang-format off */
uint64_t jump_get_anchor(UNUSED const struct registers *registers) { refused(); }
bool jump_set_anchor(UNUSED struct registers *registers, UNUSED uint64_t address) { refused(); }
void jump_restore_registers(UNUSED struct registers *registers,
			    UNUSED const struct registers *saved) { refused(); }
uint64_t jump_last_callout(UNUSED const struct registers *saved) { refused(); }
bool jump_code_conflicts(UNUSED const uint8_t *bytes, UNUSED size_t size) { refused(); }
bool jump_write_branch(UNUSED uint64_t address, UNUSED uint64_t target,
		       UNUSED struct jump_code *out) { refused(); }
bool jump_write_short_branch(UNUSED uint64_t address, UNUSED uint64_t target,
			     UNUSED struct jump_code *out) { refused(); }
bool jump_can_move(UNUSED const struct instruction *instruction) { refused(); }
bool jump_write_moved(UNUSED uint64_t address, UNUSED const struct instruction *instruction,
		      UNUSED struct jump_code *out) { refused(); }
size_t jump_write_callout(UNUSED uint64_t entry, UNUSED uint64_t plan, UNUSED uint32_t liveness,
			UNUSED struct jump_code *out) { refused(); }
bool jump_next_reference(UNUSED struct jump_scan *scan, UNUSED uint64_t *target) { refused(); }
uint64_t jump_offset_after_reference(UNUSED const struct jump_scan *scan) { refused(); }
bool jump_next_short_branch(UNUSED struct jump_scan *scan, UNUSED struct range into,
			    UNUSED uint64_t *target) { refused(); }
struct usdt_operand jump_syscall_operand(void) { refused(); }
struct usdt_operand jump_syscall_argument_operand(UNUSED unsigned index) { refused(); }
struct usdt_operand jump_stack_operand(void) { refused(); }
struct usdt_operand jump_spare_operand(void) { refused(); }
void jump_set_syscall_number(UNUSED struct registers *registers, UNUSED long number) { refused(); }
bool jump_operand_is_saved(UNUSED const struct usdt_operand *operand) { refused(); }
/* clang-format on */
