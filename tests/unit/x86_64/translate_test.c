/*
 * Random bytecode has the same effect whether it is interpreted, translated to a function, or
 * translated to a shortcut. The last two run on the real agent's image, and a shortcut is reached
 * through a real call-out, which has to keep every register and flag.
 */
#include <asm/prctl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/x86_64/jump_anchor.h"
#include "arch/x86_64/registers.h"
#include "dlang/catalog.h"
#include "dlang/runtime/aggregate.h"
#include "dlang/runtime/memory.h"
#include "tests/unit/support/unit.h"
#include "tracer/engine/jump/agent/shared.h"
#include "tracer/engine/jump/agent_image.h"
#include "tracer/engine/jump/counters.h"
#include "tracer/engine/jump/translate.h"

enum { SEEDS = 1500, FIRINGS = 6, LENGTH = 40, LONGEST = 256, REGISTERS = 6 };
enum { AREA_SIZE = sizeof(struct counters), CODE_SIZE = 32 << 10, LIVENESS = 1 };

/* The variables by index. The first REGISTERS are self-> ones that a clause leaves its own in. */
enum { SELF = REGISTERS, THIS = SELF + 2, GLOBAL = THIS + 2, ELEMENT, VARIABLES };

static const struct aggregation aggregations[] = {
	{ .function = AGGREGATE_COUNT },
	{ .function = AGGREGATE_SUM },
	{ .function = AGGREGATE_AVG },
	{ .function = AGGREGATE_QUANTIZE },
	{ .function = AGGREGATE_LQUANTIZE, .low = -7, .high = 30, .step = 4 },
	{ .function = AGGREGATE_LQUANTIZE, .low = INT32_MIN, .high = INT32_MAX, .step = 1 << 28 },
	{ .function = AGGREGATE_SUM, .keys = { 0, 2 } },
	{ .function = AGGREGATE_QUANTIZE, .keys = { 0, 2 } },
	/* These have no counters, or only now and then. */
	{ .function = AGGREGATE_LQUANTIZE, .low = 0, .high = 60000, .step = 1 },
	{ .function = AGGREGATE_MIN },
	{ .function = AGGREGATE_STDDEV },
	{ .function = AGGREGATE_SUM, .keys = { 0, 1 } },
};

enum { AGGREGATIONS_WITH_COUNTERS = 8, ARGUMENTS = 6, STRSIZE = 16 };

static const char *const names[] = { "pid", "", "eight ch", "just sixteen ch." };
static const char literal[] = "literal";

/* A thread buffer, and the program's registers at a hit. */
struct host {
	uint8_t stack[4096];
	struct shared_thread_buffer shared;
	uint8_t areas[AREA_COUNT][AREA_SIZE];
	struct registers registers;
	const struct usdt_operand *arguments;
};

struct bench {
	struct catalog catalog;
	struct machine_image image;
	struct jump_landmarks agent;
	struct counter_rows counter_rows;
	struct translation_setting setting;
	struct host *interpreted, *translated;
	uint8_t *code;

	uint64_t random, memory[8];
	bool is_simple; /* it is to use only what a shortcut can do */
	struct operation operations[LONGEST];
	struct routine routine;
	struct usdt_operand arguments[ARGUMENTS];
};

/* --- Random clauses --- */

static uint64_t random_word(struct bench *bench)
{
	uint64_t word = bench->random += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

static int32_t below(struct bench *bench, uint32_t limit)
{
	return (int32_t)(random_word(bench) % limit);
}

/* Mostly one at or beside an edge. */
static uint64_t random_value(struct bench *bench)
{
	uint64_t power = 1ULL << below(bench, 64);
	const uint64_t values[] = { 0,      1ULL << 63,       power,
				    -power, below(bench, 40), random_word(bench) };

	return values[below(bench, COUNT_OF(values))] + below(bench, 3) - 1;
}

static void add(struct bench *bench, enum opcode opcode, int a, int b, int c, int32_t immediate)
{
	bench->operations[bench->routine.length++] =
		(struct operation){ opcode, a, b, c, immediate };
}

static void add_value(struct bench *bench, int a)
{
	uint64_t value = random_value(bench);

	if (below(bench, 2)) {
		add(bench, OP_INTEGER, a, 0, 0, (int32_t)value);
		add(bench, OP_INTEGER_HIGH, a, 0, 0, (int32_t)(value >> 32));
	} else {
		add(bench, OP_INTEGER, a, 0, 0, below(bench, ARGUMENTS + !bench->is_simple));
		add(bench, OP_FACT, a, a, 0, FACT_ARGUMENT);
	}
}

static void add_arithmetic(struct bench *bench, int a, int b, int c)
{
	enum opcode opcode = OP_ADD + below(bench, OP_LESS_EQUAL_UNSIGNED - OP_ADD + 1);
	bool divides = opcode >= OP_DIVIDE_SIGNED && opcode <= OP_REMAINDER_UNSIGNED;

	if (divides && bench->is_simple)
		add(bench, OP_INTEGER, c, 0, 0, 1 + below(bench, 1000));
	else if (divides && below(bench, 2))
		add(bench, OP_INTEGER, c, 0, 0, below(bench, 8) - 2);
	add(bench, opcode, a, b, c,
	    opcode == OP_ADD_IMMEDIATE ? (int32_t)random_value(bench) : 1 + below(bench, 64));
}

/* Two keys are a number and a string. Nothing else reads their registers. */
static void add_aggregation(struct bench *bench, int a, int b, int c)
{
	int32_t index = below(bench, bench->is_simple ? AGGREGATIONS_WITH_COUNTERS
						      : COUNT_OF(aggregations));

	if (aggregations[index].keys.count == 2) {
		bool is_name = below(bench, 4);

		b = REGISTERS;
		add(bench, OP_INTEGER, b, 0, 0, below(bench, 3) - 1);
		add(bench, is_name ? OP_PROBE_NAME : OP_CONSTANT, b + 1, 0, 0,
		    below(bench, COUNT_OF(names)));
	}
	add(bench, OP_AGGREGATE, a, b, c, index);
}

/* A load or a store: in the program's memory, or near the end of an area, which it may pass. */
static void add_access(struct bench *bench, int a)
{
	enum { SPAN = sizeof bench->memory / 2 };
	const uint64_t addresses[] = { (uintptr_t)bench->memory,
				       memory_address(AREA_GLOBALS, AREA_SIZE - SPAN),
				       memory_address(AREA_THREAD_ELEMENTS, AREA_SIZE - SPAN) };
	uint64_t address = addresses[below(bench, COUNT_OF(addresses))];
	const enum opcode opcodes[] = { OP_LOAD_SIGNED, OP_LOAD_UNSIGNED, OP_STORE,
					OP_LOAD_STRING };
	enum opcode opcode = opcodes[below(bench, COUNT_OF(opcodes))];

	add(bench, OP_INTEGER, REGISTERS, 0, 0, (int32_t)address);
	add(bench, OP_INTEGER_HIGH, REGISTERS, 0, 0, (int32_t)(address >> 32));
	add(bench, opcode, a, REGISTERS, 1 + below(bench, WORD), below(bench, SPAN));
}

static void add_random(struct bench *bench)
{
	int a = below(bench, REGISTERS), b = below(bench, REGISTERS), c = below(bench, REGISTERS);
	int32_t variable = SELF + below(bench, (bench->is_simple ? GLOBAL : VARIABLES) - SELF);

	switch (below(bench, bench->is_simple ? 16 : 21)) {
	case 0 ... 1:
		return add_value(bench, a);
	case 2:
		return add(bench, OP_JUMP + below(bench, 3), a, 0, 0, 0);
	case 3:
		return add(bench, below(bench, 2) ? OP_MOVE : OP_CONSTANT, a, b, 0,
			   below(bench, 99));
	case 4:
		return add(bench, OP_FACT, a, b, 0, below(bench, 2) ? FACT_PID : FACT_TID);
	case 5 ... 6:
		return add(bench, OP_LOAD_VARIABLE + below(bench, 2), a, b, 0, variable);
	case 7 ... 8:
		return add_aggregation(bench, a, b, c);
	case 16:
		return add(bench, below(bench, 4) ? OP_PROBE_ID : OP_CHECK_STRING, a, 0, 0, 0);
	case 17:
		return add(bench, below(bench, 4) ? OP_TEMPORARY : OP_CHECK_INDEX, a, 0, 0, 24);
	case 18 ... 20:
		return add_access(bench, a);
	default:
		return add_arithmetic(bench, a, b, c);
	}
}

/* A jump must not part keys or addresses from their use, nor the operands that a shortcut has to
 * know. */
static bool may_lead_to(const struct bench *bench, uint32_t index)
{
	const struct operation *before = &bench->operations[index - 1];

	return before->a < REGISTERS && !(bench->is_simple && before->opcode == OP_INTEGER);
}

/* As the compiler's, a jump of the predicate leads into the body only by its start. */
static void aim_jumps(struct bench *bench, uint32_t body)
{
	uint32_t end = bench->routine.length - 1;

	for (uint32_t i = 0; i < end; i++) {
		struct operation *jump = &bench->operations[i];
		uint32_t target = i + 1 + below(bench, 6);

		if (jump->opcode >= OP_JUMP && jump->opcode <= OP_JUMP_UNLESS)
			jump->immediate = (int32_t)(target <= (i < body ? body : end) &&
								    may_lead_to(bench, target)
							    ? target
							    : end);
	}
}

static struct usdt_operand random_operand(struct bench *bench)
{
	enum general_register which = below(bench, GENERAL_REGISTERS);
	struct usdt_operand operand = which == RSP ? usdt_constant_operand(random_value(bench))
						   : usdt_word_operand(word_of_register[which]);

	operand.size = (int8_t)((below(bench, 2) ? 1 : -1) * (1 << below(bench, 4)));
	operand.shift = abs(operand.size) == 1 ? 8 * below(bench, 2) : 0;
	return operand;
}

static void make_clause(struct bench *bench)
{
	bench->routine = (struct routine){ .code = bench->operations };
	for (size_t i = 0; i < COUNT_OF(bench->memory); i++)
		bench->memory[i] = random_word(bench);
	for (int i = 0; i < ARGUMENTS; i++)
		bench->arguments[i] = random_operand(bench);
	for (int i = 0; i < REGISTERS; i++)
		add_value(bench, i);
	for (int left = below(bench, 6); left > 0; left--)
		add_random(bench);

	uint32_t body = bench->routine.length;
	add(bench, OP_BODY, 0, 0, 0, 0);
	for (int left = below(bench, LENGTH); left > 0; left--)
		add_random(bench);
	for (int i = 0; i < REGISTERS; i++)
		add(bench, OP_STORE_VARIABLE, i, 0, 0, i);
	add(bench, OP_END, 0, 0, 0, 0);
	aim_jumps(bench, body);
}

/* --- Hosting them --- */

static uint64_t fetch_fact(struct firing *firing, enum fact fact, uint64_t subject)
{
	const struct host *host = CONTAINER_OF(firing, struct host, shared.firing);
	uint64_t value = 0;

	if (fact != FACT_ARGUMENT)
		return fact == FACT_PID ? host->shared.pid : host->shared.tid;
	if (subject < ARGUMENTS)
		usdt_operand_read(&host->arguments[subject], &host->registers, NULL, &value);
	return value;
}

static size_t read_own_memory(UNUSED struct firing *firing, uint64_t address, void *bytes,
			      size_t size)
{
	memcpy(bytes, (const void *)(uintptr_t)address, size);
	return size;
}

static void reset_host(struct bench *bench, struct host *host)
{
	static const struct firing_operations operations = { .fact = fetch_fact,
							     .read = read_own_memory };
	struct shared_thread_buffer *shared = &host->shared;

	madvise(host, sizeof *host, MADV_DONTNEED);
	*shared = (struct shared_thread_buffer){
		.anchor = { .liveness = LIVENESS, .self = (uintptr_t)shared },
		.fires = true,
		.may_load = true,
		.pid = 0x80000001,
		.tid = 7,
		.firing.operations = &operations,
		.machine = { .image = &bench->image,
			     .state = &shared->state,
			     .firing = &shared->firing,
			     .probe_id = 5,
			     .probe_names = names },
	};
	for (size_t id = 0; id < AREA_COUNT; id++) {
		shared->areas[id] =
			(struct area){ host->areas[id], AREA_SIZE, area_cannot_enlarge };
		shared->machine.areas[id] = &shared->areas[id];
	}
	memcpy(host->areas[AREA_CONSTANTS], literal, sizeof literal);
	host->arguments = bench->arguments;
}

static void *map_zeros(size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(bytes, MAP_FAILED);
	return bytes;
}

static void install(uint8_t *place, size_t room, const struct buffer *code)
{
	assert_in_range(code->length, 1, room);
	assert_int_equal(mprotect(place, room, PROT_READ | PROT_WRITE), 0);
	memcpy(place, code->bytes, code->length);
	assert_int_equal(mprotect(place, room, PROT_READ | PROT_EXEC), 0);
}

static void load_agent(struct bench *bench)
{
	AUTO_BUFFER struct buffer image = { 0 };
	uint8_t *place = map_zeros(agent_image_size());

	bench->agent = agent_image_append(&image, (uintptr_t)place);
	install(place, agent_image_size(), &image);
}

static void fill_catalog(struct catalog *catalog)
{
	const struct field fields[] = { { .size = WORD }, { .kind = FIELD_STRING } };
	const struct tuple key = { 0, 1 };
	uint32_t index;

	catalog_add_tuple(catalog, fields, COUNT_OF(fields));
	catalog_add_constant(catalog, literal, sizeof literal);
	for (int i = 0; i < VARIABLES; i++) {
		struct variable variable = { .scope = i < THIS     ? SCOPE_THREAD
						      : i < GLOBAL ? SCOPE_CLAUSE
								   : SCOPE_GLOBAL,
					     .keys = i == ELEMENT ? key : (struct tuple){ 0 } };

		assert_true(catalog_add_variable(catalog, variable, 0, &index));
	}
	for (size_t i = 0; i < COUNT_OF(aggregations); i++)
		vector_push(&catalog->aggregations, aggregations[i]);
}

static int set_up(void **state)
{
	struct bench *bench = *state = xcalloc(1, sizeof *bench);

	fill_catalog(&bench->catalog);
	load_agent(bench);
	bench->image = (struct machine_image){ .fields = bench->catalog.fields.items,
					       .variables = bench->catalog.variables.items,
					       .aggregations = aggregations,
					       .strsize = STRSIZE };
	bench->setting = (struct translation_setting){ .catalog = &bench->catalog,
						       .strsize = STRSIZE,
						       .counter_rows = &bench->counter_rows,
						       .agent = &bench->agent };
	for (size_t id = 0; id < AREA_COUNT; id++) {
		size_t start = offsetof(struct host, areas) - offsetof(struct host, shared) +
			       id * AREA_SIZE;

		bench->setting.areas[id] = (struct range){ start, start + AREA_SIZE };
	}
	bench->interpreted = map_zeros(sizeof(struct host));
	bench->translated = map_zeros(sizeof(struct host));
	bench->code = map_zeros(CODE_SIZE);
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	catalog_deinit(&bench->catalog);
	counter_rows_deinit(&bench->counter_rows);
	free(bench);
	return 0;
}

/* --- Comparing --- */

static struct clause_source begin_seed(struct bench *bench, int seed, enum machine_extent extent)
{
	bench->random = seed;
	make_clause(bench);
	reset_host(bench, bench->interpreted);
	reset_host(bench, bench->translated);

	struct clause_source clause = { &bench->routine, extent,           bench->arguments,
					ARGUMENTS,       .is_first = true, .is_plain = true };
	memcpy(clause.names, names, sizeof names);
	return clause;
}

static enum machine_outcome interpret_a_hit(struct bench *bench, enum machine_extent extent)
{
	struct host *host = bench->interpreted;

	for (size_t i = 0; i < COUNT_OF(host->registers.words); i++)
		host->registers.words[i] = random_value(bench);
	bench->translated->registers = host->registers;
	machine_begin_firing(&host->shared.machine);
	return machine_run(&host->shared.machine, &bench->routine, extent);
}

static bool is_within(const struct area *table, const struct area *other)
{
	for (struct table_cursor cursor = { 0 }; table_next(table, &cursor);) {
		uint32_t offset = table_find(other, cursor.key, cursor.value_size);

		if (!offset || memcmp(other->bytes + offset, cursor.value, cursor.value_size) != 0)
			return false;
	}
	return true;
}

static bool have_same_table(const struct bench *bench, enum area_id id)
{
	const struct area *a = &bench->interpreted->shared.areas[id];
	const struct area *b = &bench->translated->shared.areas[id];

	return is_within(a, b) && is_within(b, a);
}

/* Variables lie at the start of an area, and add_access() reaches its end. */
static bool have_same_words(const struct bench *bench, enum area_id id)
{
	enum { SIZE = VARIABLES * 2 * WORD };
	const uint8_t *a = bench->interpreted->areas[id], *b = bench->translated->areas[id];

	return memcmp(a, b, SIZE) == 0 &&
	       memcmp(a + AREA_SIZE - SIZE, b + AREA_SIZE - SIZE, SIZE) == 0;
}

static void compare_effects(struct bench *bench, int seed)
{
	struct shared_thread_buffer *shared = &bench->translated->shared;

	assert_true(counters_take(&bench->counter_rows, &shared->areas[AREA_COUNTERS],
				  &shared->uses_deltas, &shared->areas[AREA_DELTAS]));
	if (!have_same_words(bench, AREA_THREAD_LOCALS) || !have_same_words(bench, AREA_GLOBALS) ||
	    !have_same_words(bench, AREA_THREAD_ELEMENTS) ||
	    !have_same_table(bench, AREA_GLOBAL_ELEMENTS))
		fail_msg("seed %d: the variables differ", seed);
	if (!have_same_table(bench, AREA_DELTAS))
		fail_msg("seed %d: the aggregations differ", seed);
}

static void functions_do_as_the_interpreter(void **state)
{
	struct bench *bench = *state;
	struct shared_thread_buffer *shared = &bench->translated->shared;
	const struct fault *expected = &bench->interpreted->shared.machine.fault;
	const struct fault *fault = &shared->machine.fault;
	int outcomes[MACHINE_GOES_ON] = { 0 };

	bench->is_simple = false;
	for (int seed = 0; seed < SEEDS; seed++) {
		struct clause_source clause =
			begin_seed(bench, seed, seed % 8 ? RUN_WHOLE_CLAUSE : RUN_PREDICATE);
		AUTO_BUFFER struct buffer code = { 0 };

		translate_clause(&bench->setting, &clause, &code);
		install(bench->code, CODE_SIZE, &code);
		for (int i = 0; i < FIRINGS; i++) {
			enum machine_outcome outcome = interpret_a_hit(bench, clause.extent);

			shared->anchor.saved = bench->translated->registers;
			machine_begin_firing(&shared->machine);
			if (machine_run_translation(&shared->machine, &bench->routine,
						    (machine_translation *)bench->code) !=
				    outcome ||
			    fault->code != expected->code || fault->value != expected->value ||
			    fault->offset != expected->offset)
				fail_msg("seed %d: the outcomes differ", seed);
			compare_effects(bench, seed);
			outcomes[outcome]++;
		}
	}
	for (size_t i = 0; i < COUNT_OF(outcomes); i++)
		assert_true(outcomes[i] > SEEDS / 4);
}

/*
 * Calls the code with the first 15 words of a struct registers and its flags, and puts back there
 * what it leaves in them.
 */
void call_with_registers(const void *code, struct registers *registers);

#define ALL_BUT_RDI "r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi"

_Static_assert(WORD_RDI == 14 && WORD_FLAGS == 18, "the offsets below");

__asm__(".pushsection .text\n"
	"call_with_registers:\n"
	".irp r, rbx, rbp, r12, r13, r14, r15, rsi, rdi; push %\\r; .endr\n"
	"mov %rsi, %rdi; push 18 * 8(%rdi); popfq\n"
	".set .Lat, 0\n"
	".irp r, " ALL_BUT_RDI ", rdi; mov .Lat(%rdi), %\\r; .set .Lat, .Lat + 8; .endr\n"
	"call *(%rsp)\n"
	"mov %rdi, (%rsp); mov 8(%rsp), %rdi; pushfq; pop 18 * 8(%rdi); cld\n"
	".set .Lat, 0\n"
	".irp r, " ALL_BUT_RDI "; mov %\\r, .Lat(%rdi); .set .Lat, .Lat + 8; .endr\n"
	"pop .Lat(%rdi)\n"
	".irp r, rsi, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr\n"
	"ret\n"
	".popsection");

/* A call-out and a ret, and then the shortcut. */
static void install_shortcut(struct bench *bench, const struct clause_source *clause, int seed)
{
	enum { RET = 0xc3, START = JUMP_LONGEST_CODE + 1 };
	AUTO_BUFFER struct buffer code = { 0 };
	struct jump_code callout;

	jump_write_callout((uintptr_t)bench->code + START, 0, LIVENESS, &callout);
	buffer_append(&code, callout.bytes, callout.size);
	buffer_repeat(&code, (char)RET, START - callout.size);
	if (!translate_shortcut(&bench->setting, clause, 1, &code))
		fail_msg("seed %d: there is no shortcut", seed);
	install(bench->code, CODE_SIZE, &code);
}

static void take_shortcut(struct bench *bench, int seed)
{
	enum {
		FLAGS = FLAG_CARRY | FLAG_PARITY | FLAG_ADJUST | FLAG_ZERO | FLAG_SIGN |
			FLAG_DIRECTION | FLAG_OVERFLOW
	};
	struct registers before = bench->translated->registers;

	before.words[WORD_FLAGS] = random_word(bench) & FLAGS;

	struct registers after = before;
	call_with_registers(bench->code, &after);
	after.words[WORD_FLAGS] &= FLAGS;
	if (memcmp(&before, &after, sizeof before) != 0)
		fail_msg("seed %d: a register has changed", seed);
}

static void shortcuts_do_as_the_interpreter_and_keep_the_registers(void **state)
{
	struct bench *bench = *state;
	struct shared_thread_buffer *shared = &bench->translated->shared;

	bench->is_simple = true;
	assert_int_equal(syscall(SYS_arch_prctl, ARCH_SET_GS, (uintptr_t)shared - ANCHOR_FROM_BASE),
			 0);
	for (int seed = 0; seed < SEEDS; seed++) {
		struct clause_source clause = begin_seed(bench, seed, RUN_WHOLE_CLAUSE);

		install_shortcut(bench, &clause, seed);
		for (int i = 0; i < FIRINGS; i++) {
			assert_int_equal(interpret_a_hit(bench, RUN_WHOLE_CLAUSE), MACHINE_DONE);
			take_shortcut(bench, seed);
			compare_effects(bench, seed);
		}
		assert_int_equal(shared->tally.hits, FIRINGS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(functions_do_as_the_interpreter),
		cmocka_unit_test(shortcuts_do_as_the_interpreter_and_keep_the_registers),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
