/*
 * Walking a stack, one frame at a time.
 *
 * The call frame information of the frame's file says where the caller's registers are. Code that
 * has none (made by a JIT compiler, or written by hand) is taken to keep a frame pointer, unless it
 * is known to be at a function's edge or to be the return from a signal handler.
 *
 * A read of the target costs a system call whatever its size, so the stack is read by the page.
 */
#include "tracer/probe/unwind.h"

#include <string.h>

#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/imports.h"
#include "tracer/os/registers.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/space/module.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { WORD = sizeof(uint64_t) };

static bool read_word(struct cfi_stack *stack, uint64_t address, uint64_t *word)
{
	struct unwinder *walk = CONTAINER_OF(stack, struct unwinder, stack);
	struct stack_page *page = &walk->pages[address / SMALLEST_PAGE % COUNT_OF(walk->pages)];
	uint64_t start = align_down(address, SMALLEST_PAGE);

	if (address % WORD != 0 || start == 0)
		return thread_copy_in(walk->thread, address, word, WORD) == WORD;
	if (page->address != start) {
		if (thread_copy_in(walk->thread, start, page->words, SMALLEST_PAGE) == 0)
			return false;
		page->address = start;
	}
	*word = page->words[(address - start) / WORD];
	return true;
}

/* Whether the pc is where a function has no frame: at its start, at a return or in a PLT stub. */
static bool is_at_edge(const struct unwinder *walk, const struct module *module)
{
	uint64_t linked = walk->frame.pc - module->bias;
	const struct symbol *symbol = object_symbol_at(module->image->object, linked);
	size_t size = 0;
	const uint8_t *code = object_bytes(module->image->object, linked, &size);
	struct instruction instruction;

	return (symbol && symbol->address == linked) ||
	       import_is_in_plt(module->image->object, linked) ||
	       (code && instruction_decode(code, size, linked, &instruction) &&
		instruction.flow == FLOW_RETURN);
}

/* A call through a null or wild pointer ends here, before any frame is made. */
static bool is_nowhere(const struct unwinder *walk)
{
	uint8_t code;

	return thread_copy_in(walk->thread, walk->frame.pc, &code, sizeof code) == 0;
}

static bool step_from_edge(struct unwinder *walk)
{
	const struct registers *registers = thread_registers(walk->thread);

	walk->frame.interrupted = false;
	walk->frame.registers[frame_convention.sp] = call_return_sp(registers);
	return call_return_address(registers, &walk->thread->memory, &walk->frame.pc);
}

static bool is_at_sigreturn(const struct unwinder *walk)
{
	uint8_t code[sizeof frame_convention.sigreturn_code];
	size_t size = frame_convention.sigreturn_size;

	return thread_copy_in(walk->thread, walk->frame.pc, code, size) == size &&
	       memcmp(code, frame_convention.sigreturn_code, size) == 0;
}

static bool step_from_sigreturn(struct unwinder *walk)
{
	struct cfi_frame *frame = &walk->frame;
	uint64_t sp = frame->registers[frame_convention.sp];

	for (unsigned number = 0; number < frame_convention.register_count; number++)
		if (!read_word(&walk->stack, sp + frame_convention.saved_register_offset(number),
			       &frame->registers[number]))
			return false;
	frame->interrupted = true;
	return read_word(&walk->stack, sp + frame_convention.saved_pc_offset, &frame->pc);
}

static bool step_by_frame_pointer(struct unwinder *walk)
{
	uint64_t *sp = &walk->frame.registers[frame_convention.sp];
	uint64_t *fp = &walk->frame.registers[frame_convention.fp];
	uint64_t record = *fp;

	if (record < *sp || record % WORD != 0)
		return false;
	*sp = record + WORD + WORD;
	walk->frame.interrupted = false;
	return read_word(&walk->stack, record, fp) &&
	       read_word(&walk->stack, record + WORD, &walk->frame.pc);
}

static bool step(struct unwinder *walk, bool is_innermost)
{
	const struct module *module = symbol_ids_module_at(walk->thread, walk->frame.pc);
	enum cfi_outcome outcome = CFI_UNKNOWN;

	if (module)
		outcome = cfi_step(image_cfi(module->image), module->bias, &walk->stack,
				   &walk->frame);
	else if (walk->step_generated_code)
		outcome = walk->step_generated_code(walk);
	if (outcome == CFI_SIGRETURN)
		return step_from_sigreturn(walk);
	if (outcome != CFI_UNKNOWN)
		return outcome == CFI_STEPPED;
	if (is_innermost && (module ? is_at_edge(walk, module) : is_nowhere(walk)))
		return step_from_edge(walk);
	return is_at_sigreturn(walk) ? step_from_sigreturn(walk) : step_by_frame_pointer(walk);
}

static struct flat_rule flat_sigreturn(void)
{
	const struct frame_convention *convention = &frame_convention;

	return (struct flat_rule){
		.kind = FLAT_GENERAL,
		.cfa_base = FLAT_SP,
		.cfa_offset = (int32_t)convention->saved_register_offset(convention->sp),
		.loads_cfa = true,
		.pc_base = FLAT_SP,
		.pc_offset = (int16_t)convention->saved_pc_offset,
		.fp_base = FLAT_SP,
		.fp_offset = (int16_t)convention->saved_register_offset(convention->fp),
		.is_signal_frame = true,
	};
}

/* It makes the choices that step() makes. */
static struct flat_rule flatten(struct unwinder *walk, const struct module *module)
{
	static const struct flat_rule edge = { .kind = FLAT_PLAIN,
					       .cfa_base = FLAT_SP,
					       .cfa_offset = WORD,
					       .pc_base = FLAT_CFA,
					       .pc_offset = -WORD };
	enum cfi_outcome outcome = CFI_UNKNOWN;
	struct flat_rule rule = { .kind = FLAT_FRAME_POINTER };

	if (module)
		outcome = cfi_flatten(image_cfi(module->image), module->bias, &walk->frame,
				      frame_convention.fp, &rule);
	if (outcome != CFI_UNKNOWN)
		return outcome == CFI_SIGRETURN ? flat_sigreturn() : rule;
	if (walk->depth == 0 && (module ? is_at_edge(walk, module) : is_nowhere(walk)))
		return edge;
	return is_at_sigreturn(walk) ? flat_sigreturn() : rule;
}

struct flat_rule unwinder_flatten(struct unwinder *walk)
{
	const struct module *module = symbol_ids_module_at(walk->thread, walk->frame.pc);
	struct flat_rule rule = flatten(walk, module);

	rule.is_generated = !module || !object_code_range_at(module->image->object,
							     walk->frame.pc - module->bias);
	return rule;
}

static bool start(struct unwinder *walk, struct thread *thread)
{
	const struct registers *registers = thread_registers(thread);
	if (!registers)
		return false;

	const struct saved_stack *saved = &thread->saved_stack;
	walk->stack =
		(struct cfi_stack){ read_word, { saved->address, saved->address + saved->size } };
	walk->thread = thread;
	walk->depth = 0;
	walk->signature_mask = registers_signature_mask(thread->tid);
	walk->pages[0].address = walk->pages[1].address = 0;
	walk->frame = (struct cfi_frame){ .pc = registers_pc(registers), .interrupted = true };
	for (unsigned number = 0; number < frame_convention.register_count; number++)
		registers_by_dwarf_number(registers, number, &walk->frame.registers[number]);
	return true;
}

static void leave_slot(struct unwinder *walk)
{
	if (walk->frame.interrupted)
		walk->frame.pc = slots_true_pc(&walk->thread->process->vm->slots, walk->frame.pc);
}

bool unwinder_start(struct unwinder *walk, struct thread *thread)
{
	if (!start(walk, thread))
		return false;
	leave_slot(walk);
	return true;
}

bool unwinder_step(struct unwinder *walk)
{
	struct cfi_frame *frame = &walk->frame;
	uint64_t pc = frame->pc, sp = frame->registers[frame_convention.sp];

	if (!step(walk, walk->depth++ == 0))
		return false;
	frame->pc &= ~walk->signature_mask;
	if (frame->pc == 0 || (frame->pc == pc && frame->registers[frame_convention.sp] == sp))
		return false;
	leave_slot(walk);
	return true;
}

void unwinder_rehearse(struct unwinder *walk, struct cfi_frame frame)
{
	const struct module *module = space_module_at(thread_space(walk->thread), frame.pc);

	if (!module)
		return;
	symbol_ids_of_frame(walk->thread, frame.pc, !frame.interrupted);
	cfi_step(image_cfi(module->image), module->bias, &walk->stack, &frame);
}

size_t unwind_stack(struct thread *thread, uint64_t *addresses, bool *are_returns, size_t limit)
{
	struct unwinder walk;
	size_t count = 0;

	walk.step_generated_code = NULL;
	if (limit == 0 || !unwinder_start(&walk, thread))
		return 0;
	do {
		if (are_returns)
			are_returns[count] = !walk.frame.interrupted;
		addresses[count++] = walk.frame.pc;
	} while (count < limit && unwinder_step(&walk));
	return count;
}

bool unwind_caller(struct thread *thread, struct cfi_frame *out)
{
	struct unwinder walk;

	walk.step_generated_code = NULL;
	if (!start(&walk, thread) || !step(&walk, true))
		return false;
	*out = walk.frame;
	out->pc &= ~walk.signature_mask;
	return true;
}
