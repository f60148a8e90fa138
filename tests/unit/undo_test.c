/*
 * The undo log, replayed on an array. Memory is shown as text: the program's code is lower-case
 * letters, a trap is '!', and a jump or an island is capitals.
 */
#include <string.h>

#include "tests/unit/support/unit.h"
#include "tracer/task/undo.h"

enum { BASE = 0x10000, MEMORY_SIZE = 4 << 20, EVERYTHING = 0xff };

static const char code[] = "abcdefghijklmnopqrst";

struct fake {
	struct undo_target target;
	struct undo_log log;
	struct range unmapped, read_only; /* as offsets */
	size_t writes, bytes_written;
	VECTOR(struct undo_mapping) unmappings;
	char memory[MEMORY_SIZE];
};

static struct fake *fake_of(struct undo_target *target)
{
	return CONTAINER_OF(target, struct fake, target);
}

static struct range span(uint64_t start, size_t size)
{
	return (struct range){ start, start + size };
}

static bool fake_read(struct undo_target *target, uint64_t address, void *bytes, size_t size)
{
	if (ranges_overlap(fake_of(target)->unmapped, span(address - BASE, size)))
		return false;
	memcpy(bytes, fake_of(target)->memory + (address - BASE), size);
	return true;
}

static bool fake_write(struct undo_target *target, uint64_t address, const void *bytes, size_t size)
{
	struct fake *fake = fake_of(target);

	if (ranges_overlap(fake->read_only, span(address - BASE, size)))
		return false;
	memcpy(fake->memory + (address - BASE), bytes, size);
	fake->writes++;
	fake->bytes_written += size;
	return true;
}

static void fake_unmap(struct undo_target *target, struct undo_mapping mapping)
{
	vector_push(&fake_of(target)->unmappings, mapping);
}

static struct fake *fake_create(void)
{
	struct fake *fake = xcalloc(1, sizeof *fake);

	fake->target = (struct undo_target){ fake_read, fake_write, fake_unmap };
	memcpy(fake->memory, code, sizeof code);
	return fake;
}

static void fake_destroy(struct fake **fake)
{
	undo_deinit(&(*fake)->log);
	vector_deinit(&(*fake)->unmappings);
	free(*fake);
}

#define AUTO_FAKE __attribute__((cleanup(fake_destroy)))

static void overwrite(struct fake *fake, size_t offset, const char *text)
{
	for (size_t i = 0; text[i]; i++)
		fake->memory[offset + i] = text[i];
}

static void patch(struct fake *fake, enum change_kind kind, size_t offset, const char *text)
{
	undo_record_code(&fake->log, kind, span(BASE + offset, strlen(text)),
			 (uint8_t *)fake->memory + offset, (const uint8_t *)text);
	overwrite(fake, offset, text);
}

/*
 * A trap; a jump over two traps, with a trap's byte in its operand; and a short jump over a trap,
 * with its island.
 */
static const char patched[] = "!bJU!PShiSJlmISLNDst";

static struct fake *fake_create_patched(void)
{
	struct fake *fake = fake_create();

	patch(fake, CHANGE_TRAP, 9, "!");
	patch(fake, CHANGE_TRAP, 4, "!");
	patch(fake, CHANGE_TRAP, 0, "!");
	patch(fake, CHANGE_TRAP, 7, "!");
	patch(fake, CHANGE_JUMP, 2, "JU!PSh");
	patch(fake, CHANGE_ISLAND, 13, "ISLND");
	patch(fake, CHANGE_JUMP, 9, "SJ");
	assert_string_equal(fake->memory, patched);
	return fake;
}

static bool replay(struct fake *fake, unsigned kinds)
{
	return undo_replay(&fake->log, &fake->target, kinds);
}

static void replay_restores_only_what_is_still_ours(UNUSED void **state)
{
	static const struct {
		const char *found;
		unsigned kinds;
		const char *left;
	} cases[] = {
		{ patched, EVERYTHING, code },
		{ patched, CHANGE_JUMP, "!bcd!fg!i!klmnopqrst" },
		{ patched, CHANGE_TRAP, "abJU!PShiSJlmISLNDst" },
		{ patched, CHANGE_SEMAPHORE | CHANGES_TO_LAYOUT, patched },

		/* The program has written over a trap, between patches, and over each jump. */
		{ "#bJU!PShiSJlmISLNDst", EVERYTHING, "#bcdefghijklmnopqrst" },
		{ "!#JU!PSh#SJ##ISLND##", EVERYTHING, "a#cdefgh#jk##nopqr##" },
		{ "!bJU###hiSJlmISLNDst", EVERYTHING, "abJU###hijklmnopqrst" },
		{ "!bJU!PShi##lmISLNDst", EVERYTHING, "abcdefghi##lmISLNDst" },
		{ "!bJU!PShiSJlm#####st", EVERYTHING, "abcdefghijklm#####st" },

		/* The tracer has crashed, or the child was forked, before the writes. */
		{ code, EVERYTHING, code },
		{ "!bcd!fg!i!klmnopqrst", EVERYTHING, code },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FAKE struct fake *fake = fake_create_patched();

		overwrite(fake, 0, cases[i].found);
		assert_true(replay(fake, cases[i].kinds));
		assert_string_equal(fake->memory, cases[i].left);
	}
}

static void a_change_is_undone_once(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create_patched();

	replay(fake, EVERYTHING);
	overwrite(fake, 0, patched);
	replay(fake, EVERYTHING);
	assert_string_equal(fake->memory, patched);
}

static void one_jump_goes_with_its_island(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create_patched();

	assert_true(undo_replay_jump(&fake->log, &fake->target, BASE + 9));
	assert_string_equal(fake->memory, "!bJU!PShi!klmnopqrst");
	assert_false(undo_jump_covers(&fake->log, BASE + 9));
	assert_false(undo_jump_covers(&fake->log, BASE + 13));
	replay(fake, EVERYTHING);
	assert_string_equal(fake->memory, code);
}

static void a_failed_write_is_reported_and_can_be_tried_again(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create_patched();

	fake->read_only = span(9, 1);
	assert_false(replay(fake, EVERYTHING));
	assert_string_equal(fake->memory, patched);
	fake->read_only = span(0, 0);
	assert_true(replay(fake, EVERYTHING));
	assert_string_equal(fake->memory, code);
}

static void unmapped_code_does_not_hold_up_its_neighbours(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create_patched();

	fake->unmapped = span(0, 2);
	assert_true(replay(fake, EVERYTHING));
	assert_string_equal(fake->memory, "!bcdefghijklmnopqrst");
}

static void forgotten_changes_stay(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create_patched();
	uint64_t traps[] = { BASE + 9, BASE };

	undo_forget(&fake->log, CHANGE_TRAP, &(struct address_list){ traps, 2, 2 });
	undo_forget_jump(&fake->log, BASE + 9);
	replay(fake, EVERYTHING);
	assert_string_equal(fake->memory, "!bcdefghiSJlmISLNDst");
}

static void jumps_cover_their_windows_and_islands(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create_patched();
	char covered[sizeof code] = "";

	for (size_t i = 0; code[i]; i++)
		covered[i] = undo_jump_covers(&fake->log, BASE + i) ? 'x' : '.';
	assert_string_equal(covered, "..xxxxxx.xx..xxxxx..");
}

static void overwritten_patches_are_listed(UNUSED void **state)
{
	static const struct {
		const char *found, *listed;
	} cases[] = {
		{ patched, "...................." },
		{ "#bJU!PShiSJlmISLNDst", "x..................." },
		{ "!bJU!P#hiSJlmISLNDst", "..xxxxxx............" },
		{ code, "x.xxxxxx.xx........." },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FAKE struct fake *fake = fake_create_patched();
		AUTO_VECTOR struct range_list ranges = { 0 };
		char listed[] = "....................";

		overwrite(fake, 0, cases[i].found);
		undo_list_overwritten(&fake->log, &fake->target, &ranges);
		VECTOR_EACH(range, &ranges)
			memset(listed + (range->start - BASE), 'x', range->end - range->start);
		assert_string_equal(listed, cases[i].listed);
		assert_int_equal(fake->writes, 0);
	}
}

static void semaphores_are_lowered_once_and_not_below_zero(UNUSED void **state)
{
	static const struct {
		uint16_t found, left;
	} cases[] = { { 1, 0 }, { 3, 2 }, { 256, 255 }, { 0, 0 } };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FAKE struct fake *fake = fake_create();

		memcpy(fake->memory, &cases[i].found, sizeof cases[i].found);
		undo_record_semaphore(&fake->log, BASE);
		assert_true(replay(fake, EVERYTHING));
		assert_true(replay(fake, EVERYTHING));
		assert_memory_equal(fake->memory, &cases[i].left, sizeof cases[i].left);
	}
}

static void assert_last_unmapped(const struct fake *fake, size_t count, struct range range)
{
	assert_int_equal(fake->unmappings.count, count);
	assert_memory_equal(&vector_last(&fake->unmappings).range, &range, sizeof range);
}

static void mappings_go_by_kind_and_neighbours_together(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create();

	undo_record_mapping(&fake->log, CHANGE_THREAD_BUFFER, span(0x2000, 0x1000));
	undo_record_mapping(&fake->log, CHANGE_THREAD_BUFFER, span(0x1000, 0x1000));
	undo_record_mapping(&fake->log, CHANGE_CODE_ARENA, span(0x3000, 0x1000));
	undo_record_mapping(&fake->log, CHANGE_SLOT_AREA, span(0x4000, 0x1000));
	undo_record_mapping(&fake->log, CHANGE_SLOT_AREA, span(0x5000, 0x1000));

	replay(fake, CHANGE_THREAD_BUFFER);
	assert_last_unmapped(fake, 1, span(0x1000, 0x2000));
	undo_replay_mapping(&fake->log, &fake->target, 0x5000);
	assert_last_unmapped(fake, 2, span(0x5000, 0x1000));
	undo_forget_mappings(&fake->log, CHANGES_FOR_AGENT);
	replay(fake, EVERYTHING);
	assert_last_unmapped(fake, 3, span(0x4000, 0x1000));
}

static void a_copy_restores_a_child_and_leaves_the_parent(UNUSED void **state)
{
	AUTO_FAKE struct fake *parent = fake_create_patched();
	AUTO_FAKE struct fake *child = fake_create();

	undo_record_semaphore(&parent->log, BASE + 100);
	undo_record_mapping(&parent->log, CHANGE_SLOT_AREA, span(0x1000, 0x1000));
	undo_copy(&child->log, &parent->log);
	overwrite(child, 0, patched);
	memcpy(child->memory + 100, &(uint16_t){ 1 }, sizeof(uint16_t));

	replay(child, EVERYTHING);
	assert_string_equal(child->memory, code);
	assert_memory_equal(child->memory + 100, &(uint16_t){ 0 }, sizeof(uint16_t));
	assert_last_unmapped(child, 1, span(0x1000, 0x1000));
	replay(parent, EVERYTHING);
	assert_string_equal(parent->memory, code);
}

static void a_setting_is_its_owners_alone(UNUSED void **state)
{
	AUTO_FAKE struct fake *parent = fake_create();
	AUTO_FAKE struct fake *child = fake_create();

	undo_record_setting(&parent->log, CHANGE_ANCHOR, 100, 0x7000);
	undo_record_setting(&parent->log, CHANGE_ACTIONS, 100, UINT64_MAX);
	undo_record_setting(&parent->log, CHANGE_ANCHOR, 101, 0x8000);
	undo_record_setting(&parent->log, CHANGE_ANCHOR, 100, 0);
	undo_copy(&child->log, &parent->log);

	assert_int_equal(undo_setting(&parent->log, CHANGE_ANCHOR, 100), 0);
	assert_int_equal(undo_setting(&parent->log, CHANGE_ACTIONS, 100), UINT64_MAX);
	assert_int_equal(undo_setting(&parent->log, CHANGE_ANCHOR, 101), 0x8000);
	assert_int_equal(parent->log.settings.count, 2);
	assert_int_equal(child->log.settings.count, 0);
}

static void settings_outlast_the_packing_of_the_log(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create();

	undo_record_setting(&fake->log, CHANGE_WATCHPOINTS, 100, 5);
	for (int i = 0; i < 10; i++) {
		patch(fake, CHANGE_JUMP, 100, "JUMPS");
		replay(fake, CHANGE_JUMP);
	}
	assert_true(fake->log.writes.count < 10);
	assert_int_equal(undo_setting(&fake->log, CHANGE_WATCHPOINTS, 100), 5);
}

static void a_million_traps_take_few_writes_and_little_memory(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create();
	const struct undo_log *log = &fake->log;

	for (size_t offset = 0; offset < MEMORY_SIZE; offset += 4)
		patch(fake, CHANGE_TRAP, offset, "!");
	assert_true(log->writes.count * sizeof *log->writes.items + log->bytes.count < 20 << 20);
	replay(fake, EVERYTHING);
	assert_null(memchr(fake->memory, '!', MEMORY_SIZE));
	assert_true(fake->writes <= 64);
}

static void memory_between_distant_traps_is_not_written(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create();

	patch(fake, CHANGE_TRAP, 0, "!");
	patch(fake, CHANGE_TRAP, 4096, "!");
	replay(fake, EVERYTHING);
	assert_int_equal(fake->bytes_written, 2);
}

static void undone_changes_do_not_pile_up(UNUSED void **state)
{
	AUTO_FAKE struct fake *fake = fake_create_patched();

	for (int i = 0; i < 1000; i++) {
		patch(fake, CHANGE_JUMP, 100, "JUMPS");
		undo_replay_jump(&fake->log, &fake->target, BASE + 100);
	}
	assert_true(fake->log.writes.count < 20);
	assert_true(undo_replay_jump(&fake->log, &fake->target, BASE + 9));
	assert_string_equal(fake->memory, "!bJU!PShi!klmnopqrst");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(replay_restores_only_what_is_still_ours),
		cmocka_unit_test(a_change_is_undone_once),
		cmocka_unit_test(one_jump_goes_with_its_island),
		cmocka_unit_test(a_failed_write_is_reported_and_can_be_tried_again),
		cmocka_unit_test(unmapped_code_does_not_hold_up_its_neighbours),
		cmocka_unit_test(forgotten_changes_stay),
		cmocka_unit_test(jumps_cover_their_windows_and_islands),
		cmocka_unit_test(overwritten_patches_are_listed),
		cmocka_unit_test(semaphores_are_lowered_once_and_not_below_zero),
		cmocka_unit_test(mappings_go_by_kind_and_neighbours_together),
		cmocka_unit_test(a_copy_restores_a_child_and_leaves_the_parent),
		cmocka_unit_test(a_setting_is_its_owners_alone),
		cmocka_unit_test(settings_outlast_the_packing_of_the_log),
		cmocka_unit_test(a_million_traps_take_few_writes_and_little_memory),
		cmocka_unit_test(memory_between_distant_traps_is_not_written),
		cmocka_unit_test(undone_changes_do_not_pile_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
