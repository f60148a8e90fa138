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

#include "symbols/cfi.h"
#include "symbols/object.h"
#include "tracer/image/image.h"
#include "tracer/image/imports.h"
#include "tracer/os/registers.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/space/module.h"
#include "tracer/space/site.h"
#include "tracer/space/space.h"
#include "tracer/task/process.h"
#include "tracer/task/slots.h"
#include "tracer/task/thread.h"
#include "tracer/task/vm.h"

enum { WORD = sizeof(uint64_t), SMALLEST_PAGE = 4096 };

struct stack_walk {
	struct cfi_stack stack;
	struct thread *thread;
	struct cfi_frame frame;

	/* Two, as a frame can lie across a boundary. */
	struct stack_page {
		uint64_t address; /* 0 while it is empty */
		uint64_t words[SMALLEST_PAGE / WORD];
	} pages[2];
};

static bool read_word(struct cfi_stack *stack, uint64_t address, uint64_t *word)
{
	struct stack_walk *walk = CONTAINER_OF(stack, struct stack_walk, stack);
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
static bool is_at_edge(const struct stack_walk *walk, const struct module *module)
{
	struct space *space = thread_space(walk->thread);
	uint64_t linked = walk->frame.pc - module->bias;
	const struct symbol *symbol = object_symbol_at(module->image->object, linked);
	struct site *site = site_at(space, walk->frame.pc);
	const struct instruction *instruction = site ? site_instruction(space, site) : NULL;

	return (symbol && symbol->address == linked) ||
	       import_is_in_plt(module->image->object, linked) ||
	       (instruction && instruction->flow == FLOW_RETURN);
}

static bool step_from_edge(struct stack_walk *walk)
{
	const struct registers *registers = thread_registers(walk->thread);

	walk->frame.interrupted = false;
	walk->frame.registers[frame_convention.sp] = call_return_sp(registers);
	return call_return_address(registers, &walk->thread->memory, &walk->frame.pc);
}

static bool is_at_sigreturn(const struct stack_walk *walk)
{
	uint8_t code[sizeof frame_convention.sigreturn_code];
	size_t size = frame_convention.sigreturn_size;

	return thread_copy_in(walk->thread, walk->frame.pc, code, size) == size &&
	       memcmp(code, frame_convention.sigreturn_code, size) == 0;
}

static bool step_from_sigreturn(struct stack_walk *walk)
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

static bool step_by_frame_pointer(struct stack_walk *walk)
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

static bool step(struct stack_walk *walk, bool is_innermost)
{
	const struct module *module = symbol_ids_module_at(walk->thread, walk->frame.pc);
	enum cfi_outcome outcome = module ? cfi_step(image_cfi(module->image), module->bias,
						     &walk->stack, &walk->frame)
					  : CFI_UNKNOWN;

	if (outcome != CFI_UNKNOWN)
		return outcome == CFI_STEPPED;
	if (is_innermost && module && is_at_edge(walk, module))
		return step_from_edge(walk);
	return is_at_sigreturn(walk) ? step_from_sigreturn(walk) : step_by_frame_pointer(walk);
}

static bool start(struct stack_walk *walk, struct thread *thread)
{
	const struct registers *registers = thread_registers(thread);
	if (!registers)
		return false;

	walk->stack.read_word = read_word;
	walk->thread = thread;
	walk->pages[0].address = walk->pages[1].address = 0;
	walk->frame = (struct cfi_frame){ .pc = registers_pc(registers), .interrupted = true };
	for (unsigned number = 0; number < frame_convention.register_count; number++)
		registers_by_dwarf_number(registers, number, &walk->frame.registers[number]);
	return true;
}

size_t unwind_stack(struct thread *thread, uint64_t *addresses, bool *are_returns, size_t limit)
{
	struct stack_walk walk;
	if (limit == 0 || !start(&walk, thread))
		return 0;

	const struct slots *slots = &thread->process->vm->slots;
	uint64_t signature = registers_signature_mask(thread->tid);
	size_t count = 0;

	for (;;) {
		uint64_t sp = walk.frame.registers[frame_convention.sp];

		if (walk.frame.interrupted)
			walk.frame.pc = slots_true_pc(slots, walk.frame.pc);
		if (are_returns)
			are_returns[count] = !walk.frame.interrupted;
		addresses[count++] = walk.frame.pc;
		if (count == limit || !step(&walk, count == 1))
			return count;

		walk.frame.pc &= ~signature;
		if (walk.frame.pc == 0 || (walk.frame.pc == addresses[count - 1] &&
					   walk.frame.registers[frame_convention.sp] == sp))
			return count;
	}
}

bool unwind_caller(struct thread *thread, struct cfi_frame *out)
{
	struct stack_walk walk;

	if (!start(&walk, thread) || !step(&walk, true))
		return false;
	*out = walk.frame;
	out->pc &= ~registers_signature_mask(thread->tid);
	return true;
}
