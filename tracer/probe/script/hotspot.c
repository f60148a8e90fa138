/*
 * HotSpot. Java's frames are on the machine's stack, and belong to code that the JVM has generated
 * in its code cache. That is a few heaps of blobs, and a frame's blob says how to read it:
 *
 *	the interpreter   has a frame pointer, below which are the method and its bytecode pointer
 *	compiled code     has frames of a fixed size and no frame pointer. A table gives, for each
 *	                  call in it, a chain of scopes: the methods that were inlined there
 *	a stub            has one or the other, and no method
 */
#include <elf.h>

#include "arch/effect.h"
#include "base/text.h"
#include "tracer/probe/script/runtime.h"
#include "tracer/probe/script/vm_structs.h"
#include "tracer/probe/script/walk.h"
#include "tracer/space/space.h"

/* clang-format off */
#define VM_FIELDS(ROW) \
	ROW(VERSION,            "Abstract_VM_Version", "_vm_major_version") \
	ROW(CALL_STUB_RETURN,   "StubRoutines",        "_call_stub_return_address") \
	ROW(HEAPS,              "CodeCache",           "_heaps") \
	ROW(ARRAY_LENGTH,       "GrowableArrayBase",   "_len") \
	ROW(ARRAY_ITEMS,        "GrowableArray<int>",  "_data") \
	ROW(HEAP_MEMORY,        "CodeHeap",            "_memory") \
	ROW(HEAP_SEGMENT_MAP,   "CodeHeap",            "_segmap") \
	ROW(HEAP_SEGMENT_BITS,  "CodeHeap",            "_log2_segment_size") \
	ROW(SPACE_LOW,          "VirtualSpace",        "_low") \
	ROW(SPACE_HIGH,         "VirtualSpace",        "_high") \
	ROW(BLOCK_SIZE,         "HeapBlock",           NULL) \
	ROW(BLOCK_IS_USED,      "HeapBlock::Header",   "_used") \
	ROW(BLOB_NAME,          "CodeBlob",            "_name") \
	ROW(BLOB_CODE,          "CodeBlob",            "_code_begin") \
	ROW(BLOB_CODE_END,      "CodeBlob",            "_code_end") \
	ROW(BLOB_FRAME_WORDS,   "CodeBlob",            "_frame_size") \
	ROW(BLOB_PROLOGUE_END,  "CodeBlob",            "_frame_complete_offset") \
	ROW(BLOB_METHOD,        "CompiledMethod",      "_method") \
	ROW(BLOB_SCOPES,        "CompiledMethod",      "_scopes_data_begin") \
	ROW(BLOB_DEOPT,         "CompiledMethod",      "_deopt_handler_begin") \
	ROW(BLOB_HANDLE_DEOPT,  "CompiledMethod",      "_deopt_mh_handler_begin") \
	ROW(BLOB_ORIGINAL_PC,   "nmethod",             "_orig_pc_offset") \
	ROW(BLOB_METHODS,       "nmethod",             "_metadata_offset") \
	ROW(BLOB_CALLS,         "nmethod",             "_scopes_pcs_offset") \
	ROW(BLOB_CALLS_END,     "nmethod",             "_dependencies_offset") \
	ROW(CALL_SIZE,          "PcDesc",              NULL) \
	ROW(CALL_OFFSET,        "PcDesc",              "_pc_offset") \
	ROW(CALL_SCOPE,         "PcDesc",              "_scope_decode_offset") \
	ROW(METHOD_BODY,        "Method",              "_constMethod") \
	ROW(BODY_SIZE,          "ConstMethod",         NULL) \
	ROW(BODY_POOL,          "ConstMethod",         "_constants") \
	ROW(BODY_FLAGS,         "ConstMethod",         "_flags") \
	ROW(BODY_CODE_SIZE,     "ConstMethod",         "_code_size") \
	ROW(BODY_NAME,          "ConstMethod",         "_name_index") \
	ROW(POOL_SIZE,          "ConstantPool",        NULL) \
	ROW(POOL_CLASS,         "ConstantPool",        "_pool_holder") \
	ROW(POOL_FILE,          "ConstantPool",        "_source_file_name_index") \
	ROW(CLASS_NAME,         "Klass",               "_name") \
	ROW(CLASS_POOL,         "InstanceKlass",       "_constants") \
	ROW(SYMBOL_LENGTH,      "Symbol",              "_length") \
	ROW(SYMBOL_TEXT,        "Symbol",              "_body")
/* clang-format on */

#define AS_ENUMERATOR(name, type, field) name,
#define AS_NAME(name, type, field) { type, field },

enum vm_field { VM_FIELDS(AS_ENUMERATOR) VM_FIELD_COUNT };

enum { MOST_HEAPS = 8, FREE_SEGMENT = 0xff, HAS_LINES = 1 };
enum { LONGEST_PROLOGUE = 64, LONGEST_EPILOGUE = 8 }; /* in instructions */

#define WORD sizeof(uint64_t)

/* An interpreted frame, in words below its frame pointer. The JVM does not publish all of this. */
enum { CALLER_SP_SLOT = 1, METHOD_SLOT = 3 };

static const struct cpu_layout {
	unsigned bytecode_slot, bytecode_register;
	unsigned link_register, pushed_by_call; /* where a call leaves its return address */
} x86_64 = { 8, 13, 0, WORD }, aarch64 = { 9, 22, 30, 0 };

struct jvm {
	struct script_walk *walk;
	const uint64_t *at; /* by enum vm_field */
	const struct cpu_layout *machine;
};

struct blob {
	uint64_t address;
	enum { BLOB_NONE, BLOB_INTERPRETER, BLOB_COMPILED, BLOB_STUB } kind;
};

static struct jvm jvm_of(struct script_walk *walk, const void *layout)
{
	return (struct jvm){ walk, layout, arch.elf_machine == EM_AARCH64 ? &aarch64 : &x86_64 };
}

static uint64_t word_at(const struct jvm *jvm, uint64_t address)
{
	return peek_word(&jvm->walk->peek, address);
}

static uint64_t pointer(const struct jvm *jvm, uint64_t object, enum vm_field field)
{
	return word_at(jvm, object + jvm->at[field]);
}

static int32_t integer(const struct jvm *jvm, uint64_t object, enum vm_field field)
{
	return (int32_t)peek_u32(&jvm->walk->peek, object + jvm->at[field]);
}

static uint16_t short_integer(const struct jvm *jvm, uint64_t object, enum vm_field field)
{
	return peek_u16(&jvm->walk->peek, object + jvm->at[field]);
}

static const void *open_hotspot(struct script_walk *walk)
{
	static const struct vm_name names[] = { VM_FIELDS(AS_NAME) };
	uint64_t at[VM_FIELD_COUNT] = { 0 };
	struct jvm jvm = jvm_of(walk, at);
	size_t found = 0;

	if (!vm_structs_read(walk, names, VM_FIELD_COUNT, at))
		return NULL;
	while (found < VM_FIELD_COUNT && at[found] != VM_ABSENT)
		found++;

	int version = integer(&jvm, walk->module->bias, VERSION);
	bool is_known = version == 17 || version == 21;

	if (is_known && found == VM_FIELD_COUNT)
		return arena_copy(&walk->module->image->arena, at, sizeof at);
	walk_refuse(walk, "17 and 21", "%sHotSpot %d", is_known ? "this build of " : "", version);
	return NULL;
}

/* --- The code cache --- */

/* A heap has a byte for each segment, which says how far back to look for its block's start. */
static uint64_t blob_in_heap(const struct jvm *jvm, uint64_t heap, uint64_t pc)
{
	struct peek *peek = &jvm->walk->peek;
	uint64_t memory = heap + jvm->at[HEAP_MEMORY], low = pointer(jvm, memory, SPACE_LOW);
	uint64_t map = pointer(jvm, heap + jvm->at[HEAP_SEGMENT_MAP], SPACE_LOW);
	unsigned bits = integer(jvm, heap, HEAP_SEGMENT_BITS) & 63;
	uint64_t segment = (pc - low) >> bits;

	if (pc < low || pc >= pointer(jvm, memory, SPACE_HIGH))
		return 0;
	for (uint8_t back; (back = peek_u8(peek, map + segment)); segment -= back)
		if (back == FREE_SEGMENT)
			return 0;

	uint64_t block = low + (segment << bits);
	return peek_u8(peek, block + jvm->at[BLOCK_IS_USED]) ? block + jvm->at[BLOCK_SIZE] : 0;
}

static struct blob blob_at(const struct jvm *jvm, uint64_t pc)
{
	uint64_t heaps = pointer(jvm, jvm->walk->module->bias, HEAPS), blob = 0;
	int count = LESSER(integer(jvm, heaps, ARRAY_LENGTH), MOST_HEAPS);
	AUTO_BUFFER struct buffer name = { 0 };

	for (int i = 0; i < count && !blob; i++)
		blob = blob_in_heap(jvm, word_at(jvm, pointer(jvm, heaps, ARRAY_ITEMS) + i * WORD),
				    pc);
	if (!blob || pc < pointer(jvm, blob, BLOB_CODE))
		return (struct blob){ 0, BLOB_NONE };
	peek_string(&jvm->walk->peek, pointer(jvm, blob, BLOB_NAME), &name);
	if (text_equal(buffer_text(&name), "Interpreter"))
		return (struct blob){ blob, BLOB_INTERPRETER };
	return (struct blob){ blob, text_ends_with(buffer_text(&name), "nmethod") ? BLOB_COMPILED
										  : BLOB_STUB };
}

/* --- Methods --- */

/* A byte of 192 or more has a sequel, which counts 64 times as much. In 21, bytes start at 1. */
static uint32_t read_number(const struct jvm *jvm, uint64_t *at)
{
	uint32_t least = integer(jvm, jvm->walk->module->bias, VERSION) >= 21;
	uint32_t number = 0, byte = UINT8_MAX;

	for (unsigned shift = 0; shift <= 24 && byte >= 192; shift += 6) {
		byte = peek_u8(&jvm->walk->peek, (*at)++);
		number += (byte - least) << shift;
	}
	return number;
}

static uint32_t read_signed(const struct jvm *jvm, uint64_t *at)
{
	uint32_t number = read_number(jvm, at);

	return number >> 1 ^ -(number & 1);
}

/* After the bytecode come steps of position and line, most in 5 and 3 bits, and in no order. */
static unsigned line_of(const struct jvm *jvm, uint64_t body, uint32_t wanted)
{
	uint64_t at = body + jvm->at[BODY_SIZE] + short_integer(jvm, body, BODY_CODE_SIZE);
	uint32_t position = 0, line = 0, best_position = 0, best_line = 0;

	if (!(short_integer(jvm, body, BODY_FLAGS) & HAS_LINES))
		return 0;
	for (uint8_t step; (step = peek_u8(&jvm->walk->peek, at++));) {
		position += step == UINT8_MAX ? read_signed(jvm, &at) : step >> 3U;
		line += step == UINT8_MAX ? read_signed(jvm, &at) : step & 7U;
		if (position <= wanted && position >= best_position) {
			best_position = position;
			best_line = line;
		}
	}
	return best_line;
}

static void append_symbol(const struct jvm *jvm, uint64_t symbol, struct buffer *out)
{
	peek_text(&jvm->walk->peek, symbol + jvm->at[SYMBOL_TEXT],
		  short_integer(jvm, symbol, SYMBOL_LENGTH), out);
}

static void append_constant(const struct jvm *jvm, uint64_t pool, uint16_t index,
			    struct buffer *out)
{
	if (index)
		append_symbol(jvm, word_at(jvm, pool + jvm->at[POOL_SIZE] + index * WORD), out);
}

/* A class that has been redefined has a new pool, whose class is the same. */
static bool is_method(const struct jvm *jvm, uint64_t method)
{
	uint64_t pool = pointer(jvm, pointer(jvm, method, METHOD_BODY), BODY_POOL);
	uint64_t class = pointer(jvm, pool, POOL_CLASS);

	return class && pointer(jvm, pointer(jvm, class, CLASS_POOL), POOL_CLASS) == class;
}

/* A position outside the bytecode gives no line. */
static void add_method(const struct jvm *jvm, uint64_t method, uint64_t position)
{
	struct buffer *name = &jvm->walk->function;
	uint64_t body = pointer(jvm, method, METHOD_BODY), pool = pointer(jvm, body, BODY_POOL);

	if (!is_method(jvm, method))
		return;
	append_symbol(jvm, pointer(jvm, pointer(jvm, pool, POOL_CLASS), CLASS_NAME), name);
	for (size_t i = 0; i < name->length; i++)
		if (name->bytes[i] == '/')
			name->bytes[i] = '.';
	buffer_append_char(name, '.');
	append_constant(jvm, pool, short_integer(jvm, body, BODY_NAME), name);
	append_constant(jvm, pool, short_integer(jvm, pool, POOL_FILE), &jvm->walk->file);
	walk_add_frame(jvm->walk, position < short_integer(jvm, body, BODY_CODE_SIZE)
					  ? line_of(jvm, body, position)
					  : 0);
}

/* --- Naming frames --- */

/* The bytecode pointer is saved in the frame only for a call. */
static void add_interpreted(const struct jvm *jvm, const struct cfi_frame *frame)
{
	uint64_t fp = frame->registers[frame_convention.fp];
	uint64_t method = word_at(jvm, fp - METHOD_SLOT * WORD);
	uint64_t body = pointer(jvm, method, METHOD_BODY), code = body + jvm->at[BODY_SIZE];
	uint64_t position = frame->registers[jvm->machine->bytecode_register] - code;

	if (!frame->interrupted || position >= short_integer(jvm, body, BODY_CODE_SIZE))
		position = word_at(jvm, fp - jvm->machine->bytecode_slot * WORD) - code;
	add_method(jvm, method, position);
}

/* A frame whose code has been given up returns to a handler, and keeps the true address. */
static uint64_t original_pc(const struct jvm *jvm, uint64_t blob, const struct cfi_frame *frame)
{
	if (frame->pc != pointer(jvm, blob, BLOB_DEOPT) &&
	    frame->pc != pointer(jvm, blob, BLOB_HANDLE_DEOPT))
		return frame->pc;
	return word_at(jvm, frame->registers[frame_convention.sp] +
				    integer(jvm, blob, BLOB_ORIGINAL_PC));
}

/* The table has calls and safepoints. An instruction between two is taken to be like the next. */
static uint32_t scope_at(const struct jvm *jvm, uint64_t blob, int64_t offset)
{
	uint64_t calls = blob + integer(jvm, blob, BLOB_CALLS), size = jvm->at[CALL_SIZE];
	uint64_t end = blob + integer(jvm, blob, BLOB_CALLS_END);
	uint64_t count = end > calls && size ? (end - calls) / size : 0, low = 0, high = count;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (integer(jvm, calls + middle * size, CALL_OFFSET) < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count ? integer(jvm, calls + low * size, CALL_SCOPE) : 0;
}

/* A scope is three numbers: its caller's scope, its method, and its position plus 1. */
static void add_compiled(const struct jvm *jvm, uint64_t blob, const struct cfi_frame *frame)
{
	uint64_t offset = original_pc(jvm, blob, frame) - pointer(jvm, blob, BLOB_CODE);
	uint64_t methods = blob + integer(jvm, blob, BLOB_METHODS);
	uint32_t scope = scope_at(jvm, blob, (int64_t)(offset + frame->interrupted));

	if (!scope)
		add_method(jvm, pointer(jvm, blob, BLOB_METHOD), UINT64_MAX);
	while (scope && walk_has_room(jvm->walk)) {
		uint64_t at = pointer(jvm, blob, BLOB_SCOPES) + scope;

		scope = read_number(jvm, &at);

		uint64_t method = word_at(jvm, methods + (read_number(jvm, &at) - 1) * WORD);
		uint32_t position = read_number(jvm, &at);
		add_method(jvm, method, position - (position > 0));
	}
}

static void add_frames(struct script_walk *walk, const void *layout)
{
	struct jvm jvm = jvm_of(walk, layout);
	const struct cfi_frame *frame;

	for (size_t i = 0; walk_may_show(walk, i) && (frame = walk_native_frame(walk, i)); i++) {
		struct blob blob = blob_at(&jvm, frame->pc);
		size_t count = walk->frames.count;

		if (blob.kind == BLOB_NONE)
			continue;
		if (blob.kind == BLOB_INTERPRETER)
			add_interpreted(&jvm, frame);
		else if (blob.kind == BLOB_COMPILED)
			add_compiled(&jvm, blob.address, frame);
		if (walk->frames.count == count) {
			peek_string(&walk->peek, pointer(&jvm, blob.address, BLOB_NAME),
				    &walk->function);
			walk_add_builtin(walk);
		}
		walk_place_at(walk, i);
	}
}

/* --- Unwinding --- */

struct java_caller {
	uint64_t pc, sp, fp;
};

/* Every kind of frame has the caller's frame pointer and the return address at its top. */
static struct java_caller caller_above(const struct jvm *jvm, uint64_t top)
{
	return (struct java_caller){ word_at(jvm, top - WORD), top, word_at(jvm, top - 2 * WORD) };
}

static struct java_caller caller_by_pointer(const struct jvm *jvm, struct blob blob, uint64_t fp)
{
	struct java_caller caller = caller_above(jvm, fp + 2 * WORD);

	/* The interpreter extends its caller's frame, to make room for local variables. */
	if (blob.kind == BLOB_INTERPRETER)
		caller.sp = word_at(jvm, fp - CALLER_SP_SLOT * WORD);
	return caller;
}

/* For a frame that ends at `top`, while the caller's registers are not yet, or no longer, saved. */
static struct java_caller caller_in_registers(const struct jvm *jvm, const struct cfi_frame *frame,
					      uint64_t top)
{
	unsigned link = jvm->machine->link_register;

	return (struct java_caller){ link ? frame->registers[link] : word_at(jvm, top - WORD), top,
				     frame->registers[frame_convention.fp] };
}

/*
 * Follows straight code from the frame's pc to `end`, or to a return if that is 0, and gives the
 * stack pointer there; or 0 if it does not get there.
 */
static uint64_t sp_ahead(const struct jvm *jvm, const struct cfi_frame *frame, uint64_t end)
{
	uint64_t pc = frame->pc, sp = frame->registers[frame_convention.sp];

	for (int left = end ? LONGEST_PROLOGUE : LONGEST_EPILOGUE; left > 0 && pc != end; left--) {
		uint8_t bytes[ARCH_LONGEST_INSTRUCTION];
		struct instruction instruction;
		struct effect effect;

		if (!peek_bytes(&jvm->walk->peek, pc, bytes, sizeof bytes) ||
		    !instruction_decode(bytes, sizeof bytes, pc, &instruction))
			return 0;
		if (!end && instruction.flow != FLOW_ONWARD && !instruction.conditional)
			return instruction.flow == FLOW_RETURN ? sp : 0;
		instruction_effect(&instruction, &effect);
		if (effect.kind == EFFECT_COMPUTE && effect.destination == EFFECT_STACK_POINTER) {
			if (effect.base != EFFECT_STACK_POINTER)
				return 0;
			sp += effect.displacement;
		}
		sp += instruction.flow == FLOW_ONWARD ? effect.stack_change : 0;
		pc += instruction.size;
	}
	return pc == end ? sp : 0;
}

/* An interrupted frame of a fixed size may be half built or half gone. The code ahead tells. */
static struct java_caller caller_by_size(const struct jvm *jvm, struct blob blob,
					 const struct cfi_frame *frame, uint64_t size)
{
	uint64_t sp = frame->registers[frame_convention.sp];
	uint64_t built = pointer(jvm, blob.address, BLOB_CODE) +
			 integer(jvm, blob.address, BLOB_PROLOGUE_END);
	uint64_t pushed = jvm->machine->pushed_by_call;

	if (frame->interrupted && frame->pc < built)
		return caller_in_registers(jvm, frame, sp_ahead(jvm, frame, built) + size);

	uint64_t at_return = frame->interrupted ? sp_ahead(jvm, frame, 0) : 0;
	if (at_return == sp)
		return caller_in_registers(jvm, frame, sp + pushed);
	return caller_above(jvm, at_return ? at_return + pushed : sp + size);
}

static bool is_plausible(const struct jvm *jvm, const struct cfi_frame *frame,
			 struct java_caller caller)
{
	struct blob blob = blob_at(jvm, caller.pc);

	if (caller.sp < frame->registers[frame_convention.sp])
		return false;
	if (blob.kind == BLOB_INTERPRETER)
		return caller.fp >= caller.sp &&
		       is_method(jvm, word_at(jvm, caller.fp - METHOD_SLOT * WORD));
	if (blob.kind == BLOB_COMPILED)
		return caller.sp % (2 * WORD) == 0 &&
		       caller.pc <= pointer(jvm, blob.address, BLOB_CODE_END);
	return blob.kind == BLOB_STUB &&
	       (caller.pc == pointer(jvm, jvm->walk->module->bias, CALL_STUB_RETURN) ||
		integer(jvm, blob.address, BLOB_FRAME_WORDS) > 0);
}

/*
 * Nothing tells how far a stub or the interpreter has got with its frame. So each shape that it can
 * have is listed, the likeliest first, and the first that leads to a caller in Java is taken.
 */
static size_t list_callers(const struct jvm *jvm, struct blob blob, const struct cfi_frame *frame,
			   struct java_caller callers[4])
{
	uint64_t sp = frame->registers[frame_convention.sp];
	struct java_caller chained =
		caller_by_pointer(jvm, blob, frame->registers[frame_convention.fp]);
	int32_t words = integer(jvm, blob.address, BLOB_FRAME_WORDS);
	size_t count = 0;

	if (words > 0)
		callers[count++] = caller_by_size(jvm, blob, frame, words * WORD);
	else if (blob.kind == BLOB_INTERPRETER)
		callers[count++] = chained;
	if (frame->interrupted) {
		callers[count++] =
			caller_in_registers(jvm, frame, sp + jvm->machine->pushed_by_call);
		callers[count++] = caller_above(jvm, sp + 2 * WORD);
	}
	callers[count++] = chained;
	return count;
}

/* The stub by which C calls Java is left to the unwinder, as it has a frame pointer. */
static enum cfi_outcome step(struct script_walk *walk, const void *layout, struct cfi_frame *frame)
{
	struct jvm jvm = jvm_of(walk, layout);
	struct blob blob = blob_at(&jvm, frame->pc);
	struct java_caller callers[4];

	if (blob.kind == BLOB_NONE ||
	    frame->pc == pointer(&jvm, walk->module->bias, CALL_STUB_RETURN))
		return CFI_UNKNOWN;
	for (size_t i = 0, count = list_callers(&jvm, blob, frame, callers); i < count; i++) {
		if (is_plausible(&jvm, frame, callers[i])) {
			frame->pc = callers[i].pc;
			frame->registers[frame_convention.sp] = callers[i].sp;
			frame->registers[frame_convention.fp] = callers[i].fp;
			frame->interrupted = false;
			return CFI_STEPPED;
		}
	}
	return blob.kind == BLOB_STUB ? CFI_UNKNOWN : CFI_ENDED;
}

const struct runtime hotspot_runtime = {
	.signature = "gHotSpotVMStructs",
	.open = open_hotspot,
	.add_frames = add_frames,
	.step = step,
};
