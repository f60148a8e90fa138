/*
 * The decoder and the survey against objdump, on every function of some large files.
 * Run it by itself to see the figures.
 */
#include <inttypes.h>
#include <stdio.h>

#include "arch/arch.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "tests/unit/support/objects.h"
#include "tests/unit/support/unit.h"
#include "tracer/image/survey.h"

struct line {
	uint64_t address, next;
	uint64_t named_address; /* the one that objdump follows with <symbol>, or 0 */
	enum instruction_flow flow;
};

struct comparison {
	struct object *object;
	struct survey *survey;
	VECTOR(struct line) lines;
	struct map line_at;
	struct map is_reached; /* by address */
	struct map seen;       /* functions, and frames that are parts of one */
	VECTOR(struct range) refused_code;
	size_t functions, refused, instructions, wrong, returns, returns_missed;
};

static enum instruction_flow flow_of(const char *text)
{
	static const char *const prefixes[] = { "notrack ", "bnd ",    "repz ", "data16 ",
						"rex.W ",   "addr32 ", "cs ",   "ds " };
	static const struct {
		const char *start;
		enum instruction_flow flow;
	} mnemonics[] = {
		{ "ret", FLOW_RETURN },  { "call", FLOW_CALL }, { "bl\t", FLOW_CALL },
		{ "blr", FLOW_CALL },    { "j", FLOW_JUMP },    { "loop", FLOW_JUMP },
		{ "xbegin", FLOW_JUMP }, { "b\t", FLOW_JUMP },  { "b.", FLOW_JUMP },
		{ "brk\t", FLOW_HALT },  { "br\t", FLOW_JUMP }, { "bra", FLOW_JUMP },
		{ "cbz", FLOW_JUMP },    { "cbnz", FLOW_JUMP }, { "tbz", FLOW_JUMP },
		{ "tbnz", FLOW_JUMP },   { "ud2", FLOW_HALT },  { "udf", FLOW_HALT },
		{ "hlt", FLOW_HALT },    { "int3", FLOW_HALT }, { "syscall", FLOW_SYSCALL },
		{ "svc", FLOW_SYSCALL },
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts_with(text, prefixes[i]))
			return flow_of(text + strlen(prefixes[i]));
	for (size_t i = 0; i < COUNT_OF(mnemonics); i++)
		if (text_starts_with(text, mnemonics[i].start))
			return mnemonics[i].flow;
	return FLOW_ONWARD;
}

/* "  1234:\tcall   5678 <name>" */
static bool parse_line(const char *text, struct line *out)
{
	char *rest;
	const char *name = strstr(text, " <");

	*out = (struct line){ .address = strtoull(text, &rest, 16) };
	if (!text_starts_with(rest, ":\t"))
		return false;
	out->flow = flow_of(rest + 2);
	if (name) {
		while (name[-1] != ' ' && name[-1] != '\t')
			name--;
		out->named_address = strtoull(name, NULL, 16);
	}
	return true;
}

static void read_listing(struct comparison *comparison, const char *path)
{
	AUTO_FREE char *command = xasprintf("objdump -d -z --no-show-raw-insn %s", path);
	AUTO_FREE char *text = NULL;
	FILE *listing = popen(command, "r");
	size_t capacity = 0;
	struct line line;

	while (getline(&text, &capacity, listing) > 0) {
		if (!parse_line(text, &line))
			continue;
		if (comparison->lines.count > 0)
			vector_last(&comparison->lines).next = line.address;
		vector_push(&comparison->lines, line);
	}
	assert_int_equal(pclose(listing), 0);
	VECTOR_EACH(each, &comparison->lines)
		map_put(&comparison->line_at, each->address, each);
}

static bool agrees(const struct comparison *comparison, uint64_t address)
{
	const struct line *line = map_get(&comparison->line_at, address);
	struct instruction ours;
	size_t size;
	const uint8_t *bytes = object_bytes(comparison->object, address, &size);

	if (!line || !instruction_decode(bytes, size, address, &ours) || ours.flow != line->flow)
		return false;

	/* objdump lists nothing between sections. */
	bool is_last = ours.flow != FLOW_ONWARD && line->next - address > ours.size &&
		       !object_frame_at(comparison->object, address + ours.size);
	uint64_t named = ours.target ? ours.target : ours.mention_is_absolute ? 0 : ours.mention;

	return (line->next == address + ours.size || is_last || !line->next) &&
	       (!named || named == line->named_address);
}

/* The processor's fwait is an instruction of its own, which objdump joins to the next. */
static bool involves_fwait(const struct comparison *comparison, uint64_t address)
{
	const uint8_t *bytes =
		object_view(comparison->object, (struct range){ address - 1, address + 1 });

	return arch.instruction_alignment == 1 && (bytes[0] == 0x9b || bytes[1] == 0x9b);
}

static void compare_function(struct comparison *comparison, uint64_t address)
{
	AUTO_VECTOR struct address_list instructions = { 0 };

	if (map_get(&comparison->seen, address))
		return;

	const struct function_shape *shape = survey_function(comparison->survey, address);
	comparison->functions++;
	VECTOR_EACH(part, &shape->parts)
		map_put(&comparison->seen, part->start, comparison);
	if (shape->refusal) {
		print_message("refused %" PRIx64 ": %s\n", address, shape->refusal);
		comparison->refused++;
		VECTOR_EACH(part, &shape->parts)
			vector_push(&comparison->refused_code, *part);
		return;
	}

	survey_instructions(comparison->survey, shape, &instructions);
	comparison->instructions += instructions.count;
	VECTOR_EACH(each, &instructions) {
		if (!agrees(comparison, *each) && !involves_fwait(comparison, *each) &&
		    comparison->wrong++ < 10)
			print_message("differs at %" PRIx64 "\n", *each);
	}
	VECTOR_EACH(exit, &shape->exits)
		map_put(&comparison->is_reached, *exit, comparison);
}

static bool is_refused(const struct comparison *comparison, uint64_t address)
{
	VECTOR_EACH(range, &comparison->refused_code)
		if (range_contains(*range, address))
			return true;
	return false;
}

static void count_returns(struct comparison *comparison)
{
	VECTOR_EACH(line, &comparison->lines) {
		if (line->flow != FLOW_RETURN || is_refused(comparison, line->address) ||
		    !object_frame_at(comparison->object, line->address))
			continue;
		comparison->returns++;
		if (!map_get(&comparison->is_reached, line->address) &&
		    comparison->returns_missed++ < 10)
			print_message("no function has the return at %" PRIx64 "\n", line->address);
	}
}

static int compare_ranks(const void *a, const void *b)
{
	return COMPARE(((const struct frame_range *)a)->rank,
		       ((const struct frame_range *)b)->rank);
}

/* In the compiler's order, a function comes before its fragment. */
static void compare_all_functions(struct comparison *comparison)
{
	AUTO_VECTOR VECTOR(struct frame_range) by_rank = { 0 };
	size_t count;

	const struct symbol *symbols = object_symbols(comparison->object, &count);
	for (size_t i = 0; i < count; i++)
		if (symbols[i].kind <= SYMBOL_IFUNC)
			compare_function(comparison, symbols[i].address);

	struct range text = { 0 };
	assert_true(object_section(comparison->object, ".text", &text));

	const struct frame_range *frames = object_frame_ranges(comparison->object, &count);
	for (size_t i = 0; i < count; i++)
		if (!object_symbol_at(comparison->object, frames[i].range.start) &&
		    range_contains(text, frames[i].range.start) &&
		    map_get(&comparison->line_at, frames[i].range.start))
			vector_push(&by_rank, frames[i]);
	vector_sort(&by_rank, compare_ranks);
	VECTOR_EACH(frame, &by_rank)
		compare_function(comparison, frame->range.start);
}

static void agrees_with_objdump(void **state)
{
	const char *name = *state;
	AUTO_FREE char *path = name[0] == '/' ? xstrdup(name) : library_path(name);
	AUTO_OBJECT struct object *object = open_object(path);
	struct comparison comparison = { .object = object, .survey = survey_create(object) };

	read_listing(&comparison, path);
	compare_all_functions(&comparison);
	count_returns(&comparison);
	print_message("%s: %zu functions, %zu refused; %zu instructions, %zu differ; "
		      "%zu returns, %zu in no function\n",
		      name, comparison.functions, comparison.refused, comparison.instructions,
		      comparison.wrong, comparison.returns, comparison.returns_missed);

	survey_destroy(comparison.survey);
	vector_deinit(&comparison.lines);
	vector_deinit(&comparison.refused_code);
	map_deinit(&comparison.line_at);
	map_deinit(&comparison.is_reached);
	map_deinit(&comparison.seen);
	assert_true(comparison.functions > 1000);
	assert_int_equal(comparison.wrong, 0);
	assert_in_range(comparison.refused, 0, comparison.functions / 1000);
	assert_in_range(comparison.returns_missed, 0, comparison.returns / 1000);
}

#define FILE_TEST(file)                                                                            \
	{                                                                                          \
		.name = file, .test_func = agrees_with_objdump, .initial_state = file              \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		FILE_TEST("libc.so.6"),      FILE_TEST("libstdc++.so.6"),
		FILE_TEST("libcrypto.so.3"), FILE_TEST("/usr/bin/python3"),
		FILE_TEST("/usr/bin/php"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
