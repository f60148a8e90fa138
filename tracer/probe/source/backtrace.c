/*
 * ustack() keeps only addresses, which are named when they are printed. Arguments have to be read
 * while the thread is stopped, so this makes its text at once:
 *
 *	#0  app`total(key=3, name=0x55d0c2a4f6b0 "tea") at app.c:12
 *
 * Unwinding gives the registers that each frame will have when its callee returns, and the debug
 * information says where a parameter is in terms of those. A value is the present one, which the
 * function may have changed since it was called.
 */
#include "tracer/probe/source/backtrace.h"

#include <inttypes.h>

#include "arch/arch.h"
#include "base/buffer.h"
#include "base/text.h"
#include "dlang/options.h"
#include "dlang/output/show.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/location.h"
#include "symbols/dwarf/variables.h"
#include "tracer/image/image.h"
#include "tracer/os/memory.h"
#include "tracer/os/registers.h"
#include "tracer/probe/probes.h"
#include "tracer/probe/source/source.h"
#include "tracer/probe/source/wanted.h"
#include "tracer/probe/symbol_ids.h"
#include "tracer/probe/unwind.h"
#include "tracer/space/module.h"
#include "tracer/task/thread.h"

enum { LONGEST_TEXT = 60, MOST_PARAMETERS = 32 };

struct frame {
	struct thread *thread;
	struct cfi_frame state;
	const struct module *module; /* NULL if the pc is in none */
	struct debug_info *info;     /* NULL if there is none */
	uint64_t address;            /* as linked; in a caller, within its call instruction */
	bool is_innermost;
	const struct frame *caller; /* NULL for the last */
};

/* --- A frame as a machine --- */

static bool read_register(void *context, unsigned number, uint8_t bytes[WIDEST_REGISTER])
{
	const struct frame *frame = context;

	if (number >= frame_convention.register_count)
		return frame->is_innermost &&
		       registers_read_vector(frame->thread->tid, number, bytes);
	memcpy(bytes, &frame->state.registers[number], sizeof(uint64_t));
	return frame->state.interrupted || frame_convention.preserved_registers >> number & 1;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	return memory_copy_in(((const struct frame *)context)->thread->tid, address, bytes, size) ==
	       size;
}

/* A parameter that the function has lost may still be known from how it was called. */
static bool recall_register(void *context, unsigned number, uint64_t *value)
{
	const struct frame *frame = context, *caller = frame->caller;

	if (!caller || !caller->info)
		return false;

	const struct passed_value *passed =
		debug_passed_value(caller->info, caller->state.pc - caller->module->bias, number);
	struct machine_view machine = { read_register, read_memory, (void *)caller,
					caller->module->bias, NULL };

	return passed->callee &&
	       call_has_reached(frame->thread, caller->module, passed->callee,
				frame->address + frame->module->bias) &&
	       passed_value_find(passed, &machine, value);
}

/* --- Values --- */

static void append_text_at(const struct frame *frame, uint64_t address, struct buffer *out)
{
	char text[LONGEST_TEXT + 1];
	size_t count = memory_copy_in(frame->thread->tid, address, text, sizeof text);
	size_t length = strnlen(text, count);

	if (count == 0)
		return;
	buffer_append_text(out, " \"");
	show_escaped(out, text, LESSER(length, LONGEST_TEXT));
	buffer_append_text(out, length < count ? "\"" : "\"...");
}

static void append_integer(const struct native_type *type, uint64_t bits, struct buffer *out)
{
	unsigned spare_bits = 64 - 8 * native_type_size(type);
	int64_t value =
		type->is_signed ? (int64_t)(bits << spare_bits) >> spare_bits : (int64_t)bits;

	for (size_t i = 0; type->kind == NATIVE_ENUM && i < type->count; i++) {
		if (type->enumerators[i].value == value) {
			buffer_append_text(out, type->enumerators[i].name);
			return;
		}
	}
	if (type->is_boolean && bits <= 1)
		buffer_append_text(out, bits ? "true" : "false");
	else
		buffer_printf(out, type->is_signed ? "%" PRId64 : "%" PRIu64, value);
}

static void append_scalar(const struct frame *frame, const struct native_type *type, uint64_t bits,
			  struct buffer *out)
{
	if (type->kind == NATIVE_FLOAT) {
		buffer_printf(out, "%Lg", float_from_bytes(&bits, native_type_size(type)));
	} else if (type->kind == NATIVE_POINTER) {
		buffer_printf(out, "0x%" PRIx64, bits);
		if (native_type_resolve(type->target)->is_character)
			append_text_at(frame, bits, out);
	} else {
		append_integer(type, bits, out);
	}
}

static bool is_small_scalar(const struct native_type *type)
{
	if (type->kind == NATIVE_FLOAT)
		return type->size == sizeof(float) || type->size == sizeof(double);
	return (type->kind == NATIVE_INTEGER || type->kind == NATIVE_ENUM ||
		type->kind == NATIVE_POINTER) &&
	       native_type_size(type) > 0 && native_type_size(type) <= sizeof(uint64_t);
}

static void append_parameter(const struct frame *frame, struct debug_function *function,
			     const struct debug_variable *parameter, struct buffer *out)
{
	const struct native_type *type = native_type_resolve(parameter->type);
	const struct debug_location *location = NULL;
	struct machine_view machine = { read_register, read_memory, (void *)frame,
					frame->module->bias, recall_register };
	enum whereabouts found = VALUE_OPTIMISED_OUT;
	uint64_t bits = 0, address = 0;

	if (parameter->name)
		buffer_printf(out, "%s=", parameter->name);
	if (!is_small_scalar(type)) {
		buffer_append_text(out, "{...}");
		return;
	}

	/* At its first instruction, a function has yet to store anything in its frame. */
	AUTO_ERROR struct error *error =
		debug_location_prepare(frame->info, parameter, function, frame->address, &location);
	if (!error && !(frame->address == function->entry && !function->is_inlined &&
			debug_location_is_in_frame(location)))
		found = debug_location_find(location, &machine, &bits, &address);

	if (found == VALUE_COPIED ||
	    (found == VALUE_IN_MEMORY &&
	     read_memory((void *)frame, address, &bits, native_type_size(type))))
		append_scalar(frame, type, bits, out);
	else
		buffer_append_text(out, found == VALUE_OPTIMISED_OUT ? "<optimised out>"
								     : "<unreadable>");
}

/* --- Lines --- */

static void append_call(const struct frame *frame, struct debug_function *function,
			struct buffer *out)
{
	const struct debug_signature *signature;
	AUTO_ERROR struct error *error = debug_function_signature(function, &signature);

	buffer_printf(out, "%s`%s", frame->module->image->name, function->name);
	if (error || function->language == LANGUAGE_ASSEMBLER)
		return;
	buffer_append_char(out, '(');
	for (size_t i = 0; i < LESSER(signature->type.count, MOST_PARAMETERS); i++) {
		buffer_append_text(out, i > 0 ? ", " : "");
		append_parameter(frame, function, signature->parameters[i], out);
	}
	buffer_append_text(out,
			   signature->type.is_variadic || signature->type.count > MOST_PARAMETERS
				   ? ", ...)"
				   : ")");
}

static void append_address(const struct frame *frame, struct buffer *out)
{
	struct symbol_ids *symbol_ids = thread_probes(frame->thread)->symbol_ids;
	struct output plain = { .text = out,
				.options = thread_probes(frame->thread)->options,
				.namer = { .name = symbol_ids_name, .context = symbol_ids } };

	show_symbol_id(&plain,
		       symbol_ids_intern(symbol_ids, thread_space(frame->thread), frame->state.pc,
					 frame->state.interrupted ? PRECISION_ADDRESS
								  : PRECISION_RETURN_ADDRESS),
		       FIELD_ADDRESS);
}

static void append_frame(const struct frame *frame, size_t number, struct buffer *out)
{
	AUTO_VECTOR struct source_frame_list calls = { 0 };

	if (frame->info)
		error_free(debug_frames_at(frame->info, frame->address, &calls));
	if (calls.count == 0)
		vector_push(&calls, (struct source_frame){ 0 });
	VECTOR_EACH(call, &calls) {
		buffer_printf(out, "#%-3zu", number);
		if (call->function)
			append_call(frame, (struct debug_function *)call->function, out);
		else
			append_address(frame, out);
		if (call->position.file)
			buffer_printf(out, " at %s:%u", path_basename(call->position.file),
				      call->position.line);
		buffer_append_text(out, call < &vector_last(&calls) ? " (inlined)\n" : "\n");
	}
}

static struct frame frame_of(const struct unwinder *walk)
{
	struct frame frame = { .thread = walk->thread,
			       .state = walk->frame,
			       .module = symbol_ids_module_at(walk->thread, walk->frame.pc),
			       .is_innermost = walk->depth == 0 };

	if (frame.module) {
		frame.address = frame.state.pc - frame.module->bias - !frame.state.interrupted;
		error_free(source_debug_info(thread_probes(walk->thread)->source,
					     frame.module->image, &frame.info));
	}
	return frame;
}

void backtrace_append(struct thread *thread, struct buffer *out)
{
	const struct options *options = thread_probes(thread)->options;
	struct unwinder walk = { .step_generated_code = NULL };
	bool has_frame = unwinder_start(&walk, thread);

	for (size_t number = 0;
	     has_frame && number < LESSER(options->ustackframes, options->maxframes); number++) {
		struct frame frame = frame_of(&walk), caller;

		has_frame = unwinder_step(&walk);
		if (has_frame) {
			caller = frame_of(&walk);
			frame.caller = &caller;
		}
		append_frame(&frame, number, out);
	}
	if (has_frame)
		buffer_append_text(out, "...\n");
}
