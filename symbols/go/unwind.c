/*
 * The table gives the size of the frame at each instruction, and the rest is convention:
 *
 *	          x86-64                              aarch64
 *	          return address
 *	sp + size ------------------------------------------------------------
 *	          caller's frame pointer  <- rbp
 *	          ...                                 ...
 *	sp        ...                                 return address
 *	                                              caller's frame pointer  <- x29
 *
 * A function whose frame has no size has saved neither. The runtime runs C and some of its own code
 * on the thread's stack, and only the frame pointer leads from there back to the goroutine's.
 */
#include "symbols/go/unwind.h"

#include <elf.h>

#include "base/text.h"
#include "symbols/go/table.h"
#include "symbols/object.h"

enum { WORD = 8, RBP = 6, RSP = 7, X29 = 29, X30 = 30, SP = 31 };

/* These start a goroutine or a thread, or leave the goroutine for another thread to resume. */
static const char outermost[] = "runtime.goexit runtime.mstart runtime.rt0_go runtime.clone "
				"runtime.mcall runtime.morestack runtime.gogo gogo";
static const char injected[] = "runtime.asyncPreempt runtime.sigpanic runtime.sigpanic0";
static const char handlers[] = "runtime.sigtramp runtime.cgoSigtramp";
static const char switching[] = "runtime.systemstack runtime.asmcgocall";

struct go_frame_rule go_frame_rule_at(struct object *object, uint64_t address)
{
	struct go_frame_rule rule = { .has_link_register = object_machine(object) == EM_AARCH64 };
	struct go_function function;

	if (!go_function_at(object_go_table(object), address, &function))
		return rule;
	rule.size = go_value_at(&function, function.frame_sizes, address);
	rule.is_signal_handler = text_has_word(handlers, function.name);
	if (text_has_word(outermost, function.name))
		rule.kind = GO_FRAME_OUTERMOST;
	else if (text_starts_with(function.name, "runtime.sigreturn"))
		rule.kind = GO_FRAME_SIGRETURN;
	else if (text_has_word(injected, function.name))
		rule.kind = GO_FRAME_INJECTED;
	else if (function.sets_sp || text_has_word(switching, function.name))
		rule.kind = address == function.entry ? GO_FRAME_ORDINARY : GO_FRAME_SWITCHED;
	else
		rule.kind = GO_FRAME_ORDINARY;
	return rule;
}

static bool has_switched(struct go_frame_rule rule, const struct cfi_frame *frame)
{
	return rule.kind == GO_FRAME_SWITCHED && (rule.size || !frame->interrupted);
}

static bool has_interrupted_caller(struct go_frame_rule rule)
{
	return rule.kind == GO_FRAME_INJECTED || rule.is_signal_handler;
}

static bool step_on_x86_64(struct go_frame_rule rule, struct cfi_stack *stack,
			   struct cfi_frame *frame)
{
	uint64_t *registers = frame->registers;
	bool is_switched = has_switched(rule, frame);
	uint64_t top = is_switched ? registers[RBP] + WORD : registers[RSP] + rule.size;

	/* The prologue may have made room for the frame pointer, and not yet saved it. */
	bool has_saved_rbp = is_switched || (rule.size && registers[RBP] == top - WORD);
	registers[RSP] = top + WORD;
	return stack->read_word(stack, top, &frame->pc) &&
	       (!has_saved_rbp || stack->read_word(stack, top - WORD, &registers[RBP]));
}

static bool step_on_aarch64(struct go_frame_rule rule, struct cfi_stack *stack,
			    struct cfi_frame *frame)
{
	uint64_t *registers = frame->registers;
	uint64_t sp =
		rule.kind == GO_FRAME_SWITCHED && rule.size ? registers[X29] + WORD : registers[SP];

	frame->pc = registers[X30];
	registers[SP] = sp + rule.size;
	if (rule.size && !stack->read_word(stack, sp, &frame->pc))
		return false;
	if (registers[X29] == sp - WORD && rule.size)
		stack->read_word(stack, sp - WORD, &registers[X29]);
	if (rule.kind != GO_FRAME_INJECTED)
		return true;

	/* The signal handler has pushed the link register of the code that it interrupted. */
	registers[SP] += 2 * WORD;
	return stack->read_word(stack, registers[SP] - 2 * WORD, &registers[X30]);
}

enum cfi_outcome go_step(struct go_frame_rule rule, struct cfi_stack *stack,
			 struct cfi_frame *frame)
{
	struct cfi_frame caller = *frame;

	if (rule.kind == GO_FRAME_SIGRETURN)
		return CFI_SIGRETURN;
	if (rule.kind == GO_FRAME_OUTERMOST ||
	    !(rule.has_link_register ? step_on_aarch64 : step_on_x86_64)(rule, stack, &caller))
		return CFI_ENDED;

	/*
	 * Beyond what was saved, a goroutine's stack may have moved or be in use on another thread.
	 */
	if (stack->snapshot.end &&
	    !range_contains(stack->snapshot, caller.registers[rule.has_link_register ? SP : RSP]))
		return CFI_ENDED;
	caller.interrupted = has_interrupted_caller(rule);
	*frame = caller;
	return CFI_STEPPED;
}

enum cfi_outcome go_flatten(struct go_frame_rule rule, const struct cfi_frame *frame,
			    struct flat_rule *out)
{
	bool is_switched = has_switched(rule, frame);

	if (rule.kind == GO_FRAME_SIGRETURN)
		return CFI_SIGRETURN;
	*out = (struct flat_rule){
		.kind = FLAT_GENERAL,
		.cfa_base = is_switched ? FLAT_FP : FLAT_SP,
		.cfa_offset = (int32_t)(is_switched ? 2 * WORD : rule.size + WORD),
		.pc_base = FLAT_CFA,
		.pc_offset = -WORD,
		.fp_base = is_switched || rule.size ? FLAT_CFA : FLAT_NOTHING,
		.fp_offset = -2 * WORD,
		.needs_linked_fp = !is_switched && rule.size,
		.is_signal_frame = has_interrupted_caller(rule),
	};
	if (rule.kind == GO_FRAME_OUTERMOST)
		out->kind = FLAT_OUTERMOST;
	else if (rule.size > INT32_MAX - WORD)
		out->kind = FLAT_IMPOSSIBLE;
	return CFI_STEPPED;
}
