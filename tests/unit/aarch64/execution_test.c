/* Emulation, relocation and effects, against the CPU. */
#include <sys/auxv.h>

#include "arch/aarch64/encoding.h"
#include "tests/unit/support/stepper.h"
#include "tests/unit/support/unit.h"

static bool is_unpredictable(const struct instruction *instruction)
{
	uint32_t code = code_of(instruction);
	bool is_random_tag = (code & 0xffe0fc00) == 0x9ac01000;

	/* A pointer that was never signed fails authentication. The other bits are reserved. */
	if (form_of(code) == FORM_BRANCH_REGISTER)
		return is_authenticated_branch(code) || field(code, 0, 5) != 0 || bit(code, 10) ||
		       bit(code, 24);
	if (form_of(code) == FORM_BRANCH_CONDITION)
		return bit(code, 4); /* bc.cond, which older CPUs lack */
	return form_of(code) == FORM_READ_SYSTEM || is_random_tag;
}

static struct stepper *start(void)
{
	static struct cpu_description cpu = {
		.flags_word = WORD_PSTATE,
		.flags_mask = 0xf0000000,
		.branches_drop_tags = true,
		.is_unpredictable = is_unpredictable,
	};

	for (int i = 0; i <= WORD_SP; i++)
		cpu.word_of_register[i] = i;
	return stepper_create(&cpu);
}

static struct stepper_counts check_samples(const uint32_t *samples, size_t count, int times)
{
	struct stepper *stepper = start();

	for (size_t i = 0; i < count; i++)
		for (int run = 0; run < times; run++)
			assert_true(stepper_check_bytes(stepper, &samples[i], sizeof *samples));
	return stepper_destroy(stepper);
}

static void what_depends_on_the_pc_is_always_emulated(UNUSED void **state)
{
	static const uint32_t samples[] = {
		0x10000061, /* adr x1, .+12 */
		0xf0ffffe2, /* adrp x2, the page before */
		0x18000003, /* ldr w3, . */
		0x58000004, /* ldr x4, . */
		0x98000005, /* ldrsw x5, . */
		0xd8000000, /* prfm . */
		0x17fffff0, /* b */
		0x94000010, /* bl */
		0x5400020c, /* b.gt */
		0x34000206, /* cbz w6 */
		0xb5000207, /* cbnz x7 */
		0x36080208, /* tbz w8, #1 */
		0xb7f80209, /* tbnz x9, #63 */
		0xd503245f, /* bti c */
		0xa9be7bfd, /* stp x29, x30, [sp, #-32]! */
		0xd10103ff, /* sub sp, sp, #64 */
	};

	assert_int_equal(check_samples(samples, COUNT_OF(samples), 20).emulated,
			 20 * COUNT_OF(samples));
}

static void a_vector_literal_goes_along_to_the_slot(UNUSED void **state)
{
	static const uint32_t samples[] = { 0x1c000000, 0x5c000001, 0x9c000002 }; /* s, d and q */
	const uint32_t load_q2_from_slot = 0x9c000082;

	assert_int_equal(check_samples(samples, COUNT_OF(samples), 1).relocated, COUNT_OF(samples));

	struct instruction instruction;
	struct relocation copy;
	const uint32_t code[4] = { samples[2], 1, 2, 3 };

	assert_true(instruction_decode((const uint8_t *)code, 4, (uint64_t)code, &instruction));
	assert_true(
		instruction_relocate(&instruction, (uint64_t)code + (1 << 26), &own_memory, &copy));
	assert_memory_equal(copy.bytes, &load_q2_from_slot, 4);
	assert_memory_equal(copy.bytes + 16, code, 16);
	assert_false(
		instruction_relocate(&instruction, (uint64_t)code + (1 << 28), &own_memory, &copy));
}

static void authenticated_branches_are_known(UNUSED void **state)
{
	static const struct {
		uint32_t code;
		enum instruction_flow flow;
	} samples[] = {
		{ 0xd65f0bff, FLOW_RETURN }, /* retaa */
		{ 0xd65f0fff, FLOW_RETURN }, /* retab */
		{ 0xd71f0bc1, FLOW_JUMP },   /* braa x30, x1 */
		{ 0xd63f0bdf, FLOW_CALL },   /* blraaz x30 */
	};
	struct registers registers = { .words[WORD_LINK] = 0x0025000000401000 };

	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		struct instruction instruction;
		uint64_t destination;

		assert_true(
			instruction_decode((const uint8_t *)&samples[i].code, 4, 0, &instruction));
		assert_int_equal(instruction.flow, samples[i].flow);
		assert_true(instruction_destination(&instruction, &registers, NULL, &destination));
		assert_int_equal(destination, getauxval(AT_HWCAP) & HWCAP_PACA
						      ? 0x401000
						      : registers.words[WORD_LINK]);
	}
}

static void random_instructions_are_emulated_as_they_run(UNUSED void **state)
{
	struct stepper *stepper = start();

	for (int i = 0; i < 6000; i++)
		stepper_check_if_emulated(stepper, &(uint32_t){ stepper_random(stepper) }, 4);
	assert_in_range(stepper_destroy(stepper).emulated, 400, 6000);
}

static void the_c_library_runs_as_described(UNUSED void **state)
{
	struct stepper *stepper = start();

	stepper_check_libc(stepper, 61);

	struct stepper_counts counts = stepper_destroy(stepper);
	assert_true(counts.emulated > 1000 && counts.relocated > 2000 && counts.computed > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_depends_on_the_pc_is_always_emulated),
		cmocka_unit_test(a_vector_literal_goes_along_to_the_slot),
		cmocka_unit_test(authenticated_branches_are_known),
		cmocka_unit_test(random_instructions_are_emulated_as_they_run),
		cmocka_unit_test(the_c_library_runs_as_described),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
