#include "tests/unit/support/stepper.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/effect.h"
#include "base/bits.h"
#include "base/buffer.h"
#include "tests/unit/support/objects.h"
#include "tests/unit/support/unit.h"
#include "tracer/image/sweep.h"
#include "tracer/os/registers.h"

enum { CODE_SIZE = 1 << 16, SCRATCH_SIZE = 1024, OPERAND_SIZE = 16, VECTOR_STATE_SIZE = 16384 };

/* No displacement leads from the scratch memory to any other that the child could write. */
static const size_t moat_size = (size_t)4 << 30;

struct stepper {
	const struct cpu_description *cpu;
	pid_t child;
	int memory_fd;
	struct memory_access memory;
	uint8_t *code, *moat, *scratch;
	uint64_t random_state;
	struct registers original;
	struct iovec vectors;
	struct stepper_counts counts;
};

struct snapshot {
	struct registers registers;
	uint8_t scratch[SCRATCH_SIZE];
	uint8_t operand[OPERAND_SIZE]; /* what the instruction mentions */
	int signal;
};

static bool read_child(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct stepper *stepper = context;
	struct iovec ours = { bytes, size }, theirs = { (void *)address, size };

	return process_vm_readv(stepper->child, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

static bool write_child(void *context, uint64_t address, const void *bytes, size_t size)
{
	const struct stepper *stepper = context;
	struct iovec ours = { (void *)bytes, size }, theirs = { (void *)address, size };

	return process_vm_writev(stepper->child, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

static void poke(const struct stepper *stepper, const uint8_t *place, const void *bytes,
		 size_t size)
{
	assert_int_equal(pwrite(stepper->memory_fd, bytes, size, (off_t)place), size);
}

static void *map(void *place, size_t size, int protection, int flags)
{
	void *mapped = mmap(place, size, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	assert_true(mapped != MAP_FAILED);
	return mapped;
}

/* A slot must be near the C library, so the first free place below it is taken. */
static uint8_t *map_code_near_libc(void)
{
	Dl_info libc;

	assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
	for (uint64_t address = align_down((uint64_t)libc.dli_fbase, CODE_SIZE);;
	     address -= CODE_SIZE) {
		void *code = mmap((void *)address, CODE_SIZE, PROT_READ | PROT_EXEC,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

		if (code != MAP_FAILED)
			return code;
	}
}

static pid_t start_child(void)
{
	pid_t child = fork();

	if (child == 0) {
		/* Numbers near 2^31 must not point anywhere, and ASan keeps memory there. */
		map((void *)0x7f000000, (size_t)1 << 31, PROT_NONE, MAP_PRIVATE | MAP_FIXED);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		raise(SIGSTOP);
		_exit(1);
	}
	assert_int_equal(waitpid(child, NULL, 0), child);
	return child;
}

struct stepper *stepper_create(const struct cpu_description *cpu)
{
	struct stepper *stepper = xcalloc(1, sizeof *stepper);

	stepper->cpu = cpu;
	stepper->random_state = 1;
	stepper->memory = (struct memory_access){ read_child, write_child, stepper };
	stepper->code = map_code_near_libc();
	stepper->moat = map(NULL, 2 * moat_size, PROT_NONE, MAP_PRIVATE);
	stepper->scratch = map(stepper->moat + moat_size, SCRATCH_SIZE, PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_FIXED);
	stepper->child = start_child();

	AUTO_FREE char *path = xasprintf("/proc/%d/mem", stepper->child);
	stepper->memory_fd = open(path, O_RDWR);
	stepper->vectors = (struct iovec){ xmalloc(VECTOR_STATE_SIZE), VECTOR_STATE_SIZE };
	assert_true(registers_fetch(stepper->child, &stepper->original));
	assert_int_equal(ptrace(PTRACE_GETREGSET, stepper->child, (long)registers_extended_set(),
				&stepper->vectors),
			 0);
	return stepper;
}

struct stepper_counts stepper_destroy(struct stepper *stepper)
{
	struct stepper_counts counts = stepper->counts;

	kill(stepper->child, SIGKILL);
	waitpid(stepper->child, NULL, 0);
	close(stepper->memory_fd);
	munmap(stepper->code, CODE_SIZE);
	munmap(stepper->moat, 2 * moat_size);
	free(stepper->vectors.iov_base);
	free(stepper);
	return counts;
}

uint64_t stepper_random(struct stepper *stepper)
{
	return next_random(&stepper->random_state);
}

static uint64_t random_pointer(struct stepper *stepper)
{
	return (uint64_t)stepper->scratch + SCRATCH_SIZE / 4 + stepper_random(stepper) % 16 * 16;
}

/* Pointers, small numbers, and those at which carries and signs change. */
static uint64_t random_word(struct stepper *stepper)
{
	uint64_t choice = stepper_random(stepper) % 8;
	uint64_t small = stepper_random(stepper) % 4;

	if (choice < 4)
		return random_pointer(stepper);
	if (choice == 4)
		return small;
	if (choice == 5)
		return (UINT64_C(1) << (stepper_random(stepper) % 2 ? 31 : 63)) - small;
	return choice == 6 ? -small : stepper_random(stepper);
}

static void randomise(struct stepper *stepper, const struct instruction *instruction,
		      struct snapshot *out)
{
	const struct cpu_description *cpu = stepper->cpu;
	uint64_t *words = out->registers.words;
	bool needs_pointers = cpu->branches_drop_tags &&
			      (instruction->indirect || instruction->flow == FLOW_RETURN);

	*out = (struct snapshot){ .registers = stepper->original };
	syscall_prepare(&out->registers, instruction->address, &(struct syscall_request){ 0 });
	for (size_t i = 0; i < COUNT_OF(cpu->word_of_register); i++)
		if (cpu->word_of_register[i] >= 0)
			words[cpu->word_of_register[i]] =
				needs_pointers ? random_pointer(stepper) : random_word(stepper);
	registers_set_sp(&out->registers, random_pointer(stepper));
	words[cpu->flags_word] &= ~cpu->flags_mask;
	words[cpu->flags_word] |= stepper_random(stepper) & cpu->flags_mask;

	for (size_t i = 0; i < SCRATCH_SIZE; i += sizeof(uint64_t))
		memcpy(out->scratch + i, &(uint64_t){ random_word(stepper) }, sizeof(uint64_t));
	read_child(stepper, instruction->mention, out->operand, OPERAND_SIZE);
}

static void restore(struct stepper *stepper, const struct instruction *instruction,
		    const struct snapshot *snapshot)
{
	write_child(stepper, instruction->mention, snapshot->operand, OPERAND_SIZE);
	memcpy(stepper->scratch, snapshot->scratch, SCRATCH_SIZE);

	/*
	 * A large displacement reaches the rest of the page, where xchg would find its own store.
	 */
	memset(stepper->scratch + SCRATCH_SIZE, 0, (size_t)getpagesize() - SCRATCH_SIZE);
}

static void capture_memory(struct stepper *stepper, const struct instruction *instruction,
			   struct snapshot *out)
{
	memcpy(out->scratch, stepper->scratch, SCRATCH_SIZE);
	read_child(stepper, instruction->mention, out->operand, OPERAND_SIZE);
}

static void step(struct stepper *stepper, struct snapshot *out)
{
	int status;

	assert_int_equal(ptrace(PTRACE_SINGLESTEP, stepper->child, NULL, NULL), 0);
	assert_int_equal(waitpid(stepper->child, &status, 0), stepper->child);
	assert_true(WIFSTOPPED(status) && registers_fetch(stepper->child, &out->registers));
	out->signal = WSTOPSIG(status);
}

static struct snapshot run_at(struct stepper *stepper, const struct instruction *instruction,
			      const struct snapshot *before, uint64_t pc)
{
	struct snapshot after = *before;

	restore(stepper, instruction, before);
	registers_set_pc(&after.registers, pc);
	assert_true(registers_store(stepper->child, &after.registers));
	ptrace(PTRACE_SETREGSET, stepper->child, (long)registers_extended_set(), &stepper->vectors);
	step(stepper, &after);
	capture_memory(stepper, instruction, &after);
	return after;
}

static void require(bool holds, const struct instruction *instruction, const char *what)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (holds)
		return;
	instruction_describe(instruction, &text);
	for (size_t i = 0; i < instruction->size; i++)
		buffer_printf(&text, " %02x", instruction->bytes[i]);
	fail_msg("%s: %s", what, buffer_text(&text));
}

static bool agree(const struct cpu_description *cpu, const struct snapshot *a,
		  const struct snapshot *b)
{
	const uint64_t *left = a->registers.words, *right = b->registers.words;

	for (size_t i = 0; i < COUNT_OF(cpu->word_of_register); i++)
		if (cpu->word_of_register[i] >= 0 &&
		    left[cpu->word_of_register[i]] != right[cpu->word_of_register[i]])
			return false;
	return a->signal == b->signal &&
	       registers_pc(&a->registers) == registers_pc(&b->registers) &&
	       !((left[cpu->flags_word] ^ right[cpu->flags_word]) & cpu->flags_mask) &&
	       memcmp(a->scratch, b->scratch, SCRATCH_SIZE) == 0 &&
	       memcmp(a->operand, b->operand, OPERAND_SIZE) == 0;
}

static bool emulate(struct stepper *stepper, const struct instruction *instruction,
		    const struct snapshot *before, struct snapshot *out)
{
	*out = *before;
	out->signal = SIGTRAP;
	restore(stepper, instruction, before);

	bool is_emulated = instruction_emulate(instruction, &out->registers, &stepper->memory);
	capture_memory(stepper, instruction, out);
	return is_emulated;
}

static void check_emulation(struct stepper *stepper, const struct instruction *instruction,
			    const struct snapshot *before, const struct snapshot *real)
{
	struct snapshot emulated;
	uint64_t destination;

	if (!emulate(stepper, instruction, before, &emulated)) {
		emulated.signal = before->signal;
		require(agree(stepper->cpu, &emulated, before), instruction, "half emulated");
		return;
	}
	stepper->counts.emulated++;
	require(agree(stepper->cpu, &emulated, real), instruction, "wrongly emulated");

	restore(stepper, instruction, before);
	require(instruction_destination(instruction, &before->registers, &stepper->memory,
					&destination) &&
			destination == registers_pc(&real->registers),
		instruction, "wrong destination");
}

static void check_relocation(struct stepper *stepper, const struct instruction *instruction,
			     const struct snapshot *before, const struct snapshot *real)
{
	uint64_t slot = (uint64_t)stepper->code;
	struct relocation copy;

	restore(stepper, instruction, before);
	if (!instruction_relocate(instruction, slot, &stepper->memory, &copy))
		return;
	stepper->counts.relocated++;
	poke(stepper, stepper->code, copy.bytes, copy.size);

	struct snapshot moved = run_at(stepper, instruction, before, slot);
	if (registers_pc(&moved.registers) == slot + copy.done_offset)
		step(stepper, &moved);
	else if (registers_pc(&moved.registers) == slot)
		registers_set_pc(&moved.registers, instruction->address);
	require(agree(stepper->cpu, &moved, real), instruction, "wrongly relocated");
}

static uint64_t register_in(const struct stepper *stepper, const struct snapshot *snapshot,
			    int number)
{
	if (number == EFFECT_PC)
		return registers_pc(&snapshot->registers);
	return number < 0 ? 0 : snapshot->registers.words[stepper->cpu->word_of_register[number]];
}

static void check_result(struct stepper *stepper, const struct instruction *instruction,
			 const struct effect *effect, const struct snapshot *before,
			 const struct snapshot *real)
{
	uint64_t index =
		extend_bytes(register_in(stepper, before, effect->index), effect->index_size);
	uint64_t value = register_in(stepper, before, effect->base) + index * effect->scale +
			 effect->displacement;
	uint64_t result = register_in(stepper, real, effect->destination);

	restore(stepper, instruction, before);
	if (effect->kind == EFFECT_LOAD && !read_child(stepper, value, &value, abs(effect->size)))
		return;
	stepper->counts.computed++;
	if (effect->kind == EFFECT_MASK)
		require(!(result & ~effect->displacement), instruction, "wrong mask");
	else if (effect->size < 0) /* the sign may go only as far as a 32-bit register does */
		require((uint32_t)result == (uint32_t)extend_bytes(value, effect->size),
			instruction, "wrong signed result");
	else
		require((uint32_t)result == (uint32_t)extend_bytes(value, effect->size) &&
				(effect->index_size < 0 || effect->destination == EFFECT_PC ||
				 result == extend_bytes(value, effect->size)),
			instruction, "wrong result");
}

static void check_effect(struct stepper *stepper, const struct instruction *instruction,
			 const struct snapshot *before, const struct snapshot *real)
{
	struct effect effect;

	instruction_effect(instruction, &effect);
	for (int number = 0; number < EFFECT_PC; number++) {
		if (stepper->cpu->word_of_register[number] < 0 || number == effect.destination ||
		    effect.clobbered >> number & 1)
			continue;

		uint64_t change =
			register_in(stepper, real, number) - register_in(stepper, before, number);
		require(change == (number == EFFECT_STACK_POINTER ? (uint64_t)effect.stack_change
								  : 0),
			instruction, "writes another register");
	}
	if (effect.destination != EFFECT_NO_REGISTER && effect.kind != EFFECT_OTHER &&
	    effect.kind != EFFECT_LOWER)
		check_result(stepper, instruction, &effect, before, real);
}

static void check_from(struct stepper *stepper, const struct instruction *instruction,
		       const struct snapshot *before)
{
	if (instruction->flow == FLOW_SYSCALL || instruction->flow == FLOW_HALT ||
	    stepper->cpu->is_unpredictable(instruction))
		return;

	struct snapshot real = run_at(stepper, instruction, before, instruction->address);
	check_emulation(stepper, instruction, before, &real);
	check_relocation(stepper, instruction, before, &real);
	if (real.signal == SIGTRAP && instruction->flow != FLOW_RETURN)
		check_effect(stepper, instruction, before, &real);
}

static bool place(struct stepper *stepper, const void *bytes, size_t size, struct instruction *out)
{
	uint8_t *middle = stepper->code + CODE_SIZE / 2;

	if (!instruction_decode(bytes, size, (uint64_t)middle, out))
		return false;
	poke(stepper, middle, bytes, size);
	return true;
}

bool stepper_check_bytes(struct stepper *stepper, const void *bytes, size_t size)
{
	struct instruction instruction;
	struct snapshot before;

	if (!place(stepper, bytes, size, &instruction))
		return false;
	randomise(stepper, &instruction, &before);
	check_from(stepper, &instruction, &before);
	return true;
}

void stepper_check_if_emulated(struct stepper *stepper, const void *bytes, size_t size)
{
	struct instruction instruction;
	struct snapshot before, after;

	if (!place(stepper, bytes, size, &instruction))
		return;
	randomise(stepper, &instruction, &before);
	if (emulate(stepper, &instruction, &before, &after))
		check_from(stepper, &instruction, &before);
}

void stepper_check_libc(struct stepper *stepper, size_t stride)
{
	Dl_info libc;
	size_t count, seen = 0;

	assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));

	AUTO_OBJECT struct object *object = open_object(libc.dli_fname);
	const struct frame_range *frames = object_frame_ranges(object, &count);

	for (const struct frame_range *frame = frames; frame < frames + count; frame++)
		for (struct sweep sweep = sweep_over(object, frame->range); sweep_next(&sweep);) {
			struct instruction instruction = sweep.instruction;
			struct snapshot before;

			if (seen++ % stride != 0)
				continue;
			instruction_decode(sweep.instruction.bytes, instruction.size,
					   (uint64_t)libc.dli_fbase + instruction.address,
					   &instruction);
			randomise(stepper, &instruction, &before);
			check_from(stepper, &instruction, &before);
		}
}

static bool read_own(UNUSED void *context, uint64_t address, void *bytes, size_t size)
{
	return read_child(&(struct stepper){ .child = getpid() }, address, bytes, size);
}

const struct memory_access own_memory = { .read = read_own };
