/* Emulation, relocation and effects, against the CPU. */
#include <string.h>

#include "arch/effect.h"
#include "arch/x86_64/encoding.h"
#include "tests/unit/support/stepper.h"
#include "tests/unit/support/unit.h"

static bool is_unpredictable(const struct instruction *instruction)
{
	struct encoding encoding = encoding_of(instruction);

	return encoding.prefixes & (PREFIX_FS | PREFIX_GS) ||
	       (encoding.opcode == 0xc7 && encoding.extension == 7) || /* xbegin */
	       encoding.opcode == MAP_0F + 0x01 ||                     /* rdtscp */
	       encoding.opcode == MAP_0F + 0x31 ||                     /* rdtsc */
	       encoding.opcode == MAP_0F + 0xa2 ||                     /* cpuid */
	       encoding.opcode == 0x9c || /* pushf shows that it is being stepped */
	       encoding.opcode == 0xd9;   /* fnstenv stores a pc */
}

static struct stepper *start(void)
{
	static struct cpu_description cpu = {
		.flags_word = WORD_FLAGS,
		.flags_mask = FLAG_CARRY | FLAG_PARITY | FLAG_ADJUST | FLAG_ZERO | FLAG_SIGN |
			      FLAG_OVERFLOW,
		.is_unpredictable = is_unpredictable,
	};

	for (int i = 0; i < EFFECT_PC; i++)
		cpu.word_of_register[i] = word_of_register[i];
	return stepper_create(&cpu);
}

struct sample {
	const char *bytes;
	size_t size;
};

#define SAMPLE(text)                                                                               \
	{                                                                                          \
		text, sizeof(text) - 1                                                             \
	}

static struct stepper_counts check_samples(const struct sample *samples, size_t count, int times)
{
	struct stepper *stepper = start();

	for (size_t i = 0; i < count; i++) {
		struct instruction instruction;

		assert_true(instruction_decode((const uint8_t *)samples[i].bytes, samples[i].size,
					       0, &instruction));
		assert_int_equal(instruction.size, samples[i].size);
		for (int run = 0; run < times; run++)
			stepper_check_bytes(stepper, samples[i].bytes, samples[i].size);
	}
	return stepper_destroy(stepper);
}

static void branches_and_prologues_are_always_emulated(UNUSED void **state)
{
	static const struct sample samples[] = {
		SAMPLE("\xe3\x10"),                       /* jrcxz */
		SAMPLE("\x67\xe3\x10"),                   /* jecxz */
		SAMPLE("\xe2\xf0"),                       /* loop */
		SAMPLE("\xe1\x10"),                       /* loope */
		SAMPLE("\xe0\x10"),                       /* loopne */
		SAMPLE("\x3e\x7e\x10"),                   /* jle, with a hint */
		SAMPLE("\xf2\xe9\x00\x01\x00\x00"),       /* bnd jmp */
		SAMPLE("\x66\x66\x48\xe8\x10\0\0\0"),     /* the call in a TLS sequence */
		SAMPLE("\xff\x15\x00\x01\x00\x00"),       /* call *256(%rip) */
		SAMPLE("\x3e\xff\xe4"),                   /* notrack jmp *%rsp */
		SAMPLE("\xf3\x0f\x1e\xfa"),               /* endbr64 */
		SAMPLE("\x66\x2e\x0f\x1f\x84\0\0\0\0\0"), /* a long nop */
		SAMPLE("\x54"),                           /* push %rsp */
		SAMPLE("\x5c"),                           /* pop %rsp */
		SAMPLE("\x41\x57"),                       /* push %r15 */
		SAMPLE("\x48\x89\xe5"),                   /* mov %rsp, %rbp */
		SAMPLE("\x48\x83\xec\x28"),               /* sub $40, %rsp */
		SAMPLE("\x48\x81\xc4\x00\x10\x00\x00"),   /* add $4096, %rsp */
		SAMPLE("\x48\x8d\x05\x10\x00\x00\x00"),   /* lea 16(%rip), %rax */
		SAMPLE("\x31\xc0"),                       /* xor %eax, %eax */
		SAMPLE("\x85\xff"),                       /* test %edi, %edi */
	};

	assert_int_equal(check_samples(samples, COUNT_OF(samples), 40).emulated,
			 40 * COUNT_OF(samples));
}

static void every_form_of_rip_relative_operand_is_relocated(UNUSED void **state)
{
	static const struct sample samples[] = {
		SAMPLE("\x48\x8b\x05\xf9\xff\xff\xff"),             /* mov */
		SAMPLE("\x80\x3d\xf9\xff\xff\xff\x80"),             /* cmpb, with an immediate */
		SAMPLE("\x66\x81\x3d\xf7\xff\xff\xff\x66\x81"),     /* cmpw */
		SAMPLE("\x69\x05\xf6\xff\xff\xff\x03\x00\x00\x00"), /* imul */
		SAMPLE("\xf7\x05\xf6\xff\xff\xff\x01\x00\x00\x00"), /* testl */
		SAMPLE("\xff\x35\xfa\xff\xff\xff"),                 /* push */
		SAMPLE("\xf2\x0f\x38\xf1\x05\xf7\xff\xff\xff"),     /* crc32 */
		SAMPLE("\xc5\xfa\x2c\x05\xf8\xff\xff\xff"),         /* vcvttss2si */
		SAMPLE("\xc4\xe3\x7b\xf0\x05\xf6\xff\xff\xff\x05"), /* rorx */
		SAMPLE("\x62\xf1\x7e\x08\x78\x05\xf6\xff\xff\xff"), /* vcvttss2usi, in EVEX */
		SAMPLE("\x67\x8d\x05\x10\x00\x00\x00"),             /* lea 16(%eip) */
	};

	assert_int_equal(check_samples(samples, COUNT_OF(samples), 1).relocated, COUNT_OF(samples));
}

static void a_far_slot_serves_what_does_not_use_the_pc(UNUSED void **state)
{
	const uint64_t far = UINT64_C(1) << 40;
	struct instruction instruction;
	struct relocation copy;

	assert_true(instruction_decode((const uint8_t *)"\x8b\x07", 2, 0x1000, &instruction));
	assert_true(instruction_relocate(&instruction, far, NULL, &copy));
	assert_memory_equal(copy.bytes, "\x8b\x07\xff\x25\0\0\0\0\x02\x10\0\0\0\0\0\0", 16);

	assert_true(
		instruction_decode((const uint8_t *)"\x8b\x05\0\0\0\0", 6, 0x1000, &instruction));
	assert_false(instruction_relocate(&instruction, far, NULL, &copy));
}

static void random_instructions_are_emulated_as_they_run(UNUSED void **state)
{
	static const uint8_t prefixes[] = { 0x0f, 0x48, 0x41, 0x4d, 0x66, 0x67, 0xf0, 0xf2, 0xf3 };
	struct stepper *stepper = start();

	for (int i = 0; i < 30000; i++) {
		uint64_t words[] = { stepper_random(stepper), stepper_random(stepper) };
		uint8_t *bytes = (uint8_t *)words;

		for (int k = 0; k < i % 3; k++)
			bytes[k] = prefixes[stepper_random(stepper) % COUNT_OF(prefixes)];
		stepper_check_if_emulated(stepper, bytes, sizeof words);
	}
	assert_in_range(stepper_destroy(stepper).emulated, 3000, 30000);
}

static void the_c_library_runs_as_described(UNUSED void **state)
{
	struct stepper *stepper = start();

	stepper_check_libc(stepper, 13);

	struct stepper_counts counts = stepper_destroy(stepper);
	assert_true(counts.emulated > 5000 && counts.relocated > 10000 && counts.computed > 3000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(branches_and_prologues_are_always_emulated),
		cmocka_unit_test(every_form_of_rip_relative_operand_is_relocated),
		cmocka_unit_test(a_far_slot_serves_what_does_not_use_the_pc),
		cmocka_unit_test(random_instructions_are_emulated_as_they_run),
		cmocka_unit_test(the_c_library_runs_as_described),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
