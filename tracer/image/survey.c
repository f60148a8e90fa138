/*
 * A function's outline is large and is dropped once drawn. What the tracer needs of it, the shape,
 * is small and is kept. outline.h tells how one is drawn.
 */
#include "tracer/image/survey.h"

#include <string.h>

#include "arch/jump.h"
#include "tracer/image/arrivals.h"
#include "tracer/image/basic_block.h"
#include "tracer/image/imports.h"
#include "tracer/image/layout.h"
#include "tracer/image/outline.h"
#include "tracer/image/rseq.h"
#include "tracer/image/split.h"
#include "tracer/image/syscalls.h"
#include "tracer/image/value.h"

/* A basic block without its instructions, which are large and quick to decode again. */
struct known_block {
	uint64_t start;
	uint8_t count, middle, padding;
	bool is_doubtful;
};

struct survey {
	struct layout layout;
	struct arena arena;
	struct map shapes;     /* by address */
	struct outline latest; /* kept, since questions about a function come together */
	struct arrivals arrivals;
	struct map blocks, islands; /* by the address that was asked about */
	bool critical_sections_are_found;
	struct critical_sections critical_sections;
	bool syscalls_are_found;
	struct syscall_sites syscalls;
	bool imports_are_found;
	struct import_sites imports;
};

struct survey *survey_create(struct object *object)
{
	struct survey *survey = xcalloc(1, sizeof *survey);

	survey->layout = (struct layout){ .object = object };
	return survey;
}

void survey_destroy(struct survey *survey)
{
	if (!survey)
		return;
	MAP_EACH(entry, &survey->shapes) {
		struct function_shape *shape = entry->value;

		vector_deinit(&shape->parts);
		vector_deinit(&shape->exits);
		vector_deinit(&shape->framed_exits);
		vector_deinit(&shape->loops);
		vector_deinit(&shape->jumps_to_parts);
		vector_deinit(&shape->jumps_from_head);
		vector_deinit(&shape->returns_to_head);
	}
	MAP_EACH(entry, &survey->islands)
		vector_deinit((struct address_list *)entry->value);
	map_deinit(&survey->islands);
	map_deinit(&survey->blocks);
	vector_deinit(&survey->critical_sections);
	vector_deinit(&survey->syscalls);
	vector_deinit(&survey->imports);
	outline_deinit(&survey->latest);
	arrivals_deinit(&survey->arrivals);
	map_deinit(&survey->shapes);
	arena_deinit(&survey->arena);
	layout_deinit(&survey->layout);
	free(survey);
}

static struct outline *outline_of(struct survey *survey, uint64_t entry)
{
	struct outline *outline = &survey->latest;

	if (!outline->layout || outline->entry != entry) {
		outline_deinit(outline);
		*outline = (struct outline){ .layout = &survey->layout, .entry = entry };
		outline_draw(outline);
	}
	return outline;
}

static const struct critical_sections *critical_sections_of(struct survey *survey)
{
	if (!survey->critical_sections_are_found)
		critical_sections_find(survey->layout.object, &survey->critical_sections);
	survey->critical_sections_are_found = true;
	return &survey->critical_sections;
}

bool survey_has_critical_sections(struct survey *survey)
{
	return critical_sections_of(survey)->count > 0;
}

#define IN_CRITICAL_SECTION "it is in a restartable sequence, which a trap would abort every time"

static bool is_critical(struct survey *survey, uint64_t address)
{
	return critical_sections_contain(critical_sections_of(survey), address);
}

static const char *refusal_by_marks(unsigned marks)
{
	if (marks & MARK_INSIDE)
		return "it is in the middle of an instruction";
	if (marks & MARK_DATA)
		return "the function reads it as data";
	if (marks & MARK_EXCLUSIVE)
		return "it is between an exclusive load and its store, which a trap would make "
		       "fail every time";
	return NULL;
}

static bool is_exit(const struct outline *outline, const struct junction *junction)
{
	bool is_framed = value_is_in_frame(junction->stack);

	switch (junction->kind) {
	case JUNCTION_RETURN:
		return !(outline->calls_itself_within && is_framed);
	case JUNCTION_DEPARTURE:
		return !outline_part_at(outline, junction->target);
	case JUNCTION_INDIRECT:
		return !junction->is_evaluated || (junction->may_leave && !is_framed);
	default:
		return false;
	}
}

static void add_site(struct outline *outline, uint64_t address, struct address_list *list)
{
	if (refusal_by_marks(outline_marks(outline, address)))
		outline_refuse(outline, address,
			       outline_marks(outline, address) & MARK_EXCLUSIVE
				       ? "it branches between an exclusive load and its store"
				       : "a branch is also data, or part of another instruction");
	else
		vector_push(list, address);
}

static void fill_shape(struct outline *outline, struct function_shape *shape)
{
	VECTOR_EACH(part, &outline->parts)
		vector_push(&shape->parts, (*part)->range);

	VECTOR_EACH(each, &outline->junctions) {
		const struct junction *junction = *each;

		if (junction->kind == JUNCTION_LOOP || junction->may_loop)
			add_site(outline, junction->address, &shape->loops);
		if (!is_exit(outline, junction))
			continue;
		add_site(outline, junction->address, &shape->exits);
		if (junction->kind != JUNCTION_RETURN && junction->is_evaluated &&
		    !value_is_at_entry(junction->stack))
			vector_push(&shape->framed_exits, junction->address);
	}

	/* A conditional jump that ends a part can be an exit both ways. */
	address_list_sort(&shape->exits);
	address_list_sort(&shape->framed_exits);
	address_list_sort(&shape->loops);
}

const struct function_shape *survey_function(struct survey *survey, uint64_t address)
{
	struct function_shape *shape = map_get(&survey->shapes, address);

	if (shape)
		return shape;

	struct outline *outline = outline_of(survey, address);
	shape = ARENA_NEW(&survey->arena, struct function_shape);
	shape->address = address;
	fill_shape(outline, shape);
	VECTOR_EACH(exit, &shape->exits)
		if (is_critical(survey, *exit))
			outline_refuse(outline, *exit, "it can leave from a restartable sequence");
	if (outline->refusal) {
		shape->refusal = arena_strdup(&survey->arena, outline->refusal);
		shape->exits.count = shape->framed_exits.count = 0;
	}
	map_put(&survey->shapes, address, shape);
	split_link(survey, &survey->layout, shape);
	return shape;
}

bool function_shape_contains(const struct function_shape *shape, uint64_t address)
{
	VECTOR_EACH(part, &shape->parts)
		if (range_contains(*part, address))
			return true;
	return false;
}

const char *survey_instructions(struct survey *survey, const struct function_shape *shape,
				struct address_list *out)
{
	const struct outline *outline = outline_of(survey, shape->address);
	const char *omission = NULL;

	VECTOR_EACH(part, &outline->parts)
		for (uint64_t address = (*part)->range.start; address < (*part)->range.end;
		     address++) {
			unsigned marks = outline_marks(outline, address);

			if (!(marks & MARK_START))
				continue;

			const char *refusal = is_critical(survey, address)
						      ? IN_CRITICAL_SECTION
						      : refusal_by_marks(marks);
			if (refusal)
				omission = refusal;
			else
				vector_push(out, address);
		}
	return omission;
}

static const char *refuse_within(struct outline *outline, uint64_t address)
{
	unsigned marks = outline_marks(outline, address);

	if (refusal_by_marks(marks))
		return refusal_by_marks(marks);
	if (marks & MARK_START && !outline->refusal)
		return NULL;

	/*
	 * A fragment is entered at several places, so the walk from its start misses some code.
	 * Only compilers make fragments, so decoding one straight through is safe.
	 */
	const struct symbol *symbol = object_symbol_at(outline->layout->object, address);
	bool may_be_fragment = !symbol || symbol->kind == SYMBOL_FRAGMENT;

	if (may_be_fragment && !outline->refusal && !outline->mentions_itself &&
	    outline_is_swept(outline, address))
		return NULL;
	return "no instruction is known to start there";
}

const char *survey_refuse_trap(struct survey *survey, uint64_t address)
{
	const struct symbol *symbol = object_symbol_at(survey->layout.object, address);
	struct extent extent = layout_around(&survey->layout, address);
	struct instruction instruction;

	if (extent.range.end == 0)
		return "it is not in the file's code";
	if (address % arch.instruction_alignment != 0)
		return refusal_by_marks(MARK_INSIDE);
	if (is_critical(survey, address))
		return IN_CRITICAL_SECTION;
	if (!layout_decode(&survey->layout, address, &instruction))
		return "the instruction there cannot be decoded";
	if (symbol && symbol->address == address)
		return symbol->kind == SYMBOL_DATA ? "it is data" : NULL;
	if (extent.is_exclusive)
		return address == extent.range.start
			       ? NULL
			       : refuse_within(outline_of(survey, extent.range.start), address);

	/* It may be in a function of unknown size. */
	symbol = object_symbol_before(survey->layout.object, address);
	if (symbol && symbol->size == 0 && symbol->kind == SYMBOL_FUNCTION &&
	    outline_marks(outline_of(survey, symbol->address), address) & MARK_CODE)
		return refuse_within(&survey->latest, address);
	return "it is in no known function";
}

/*
 * The frame range of the signal trampoline, to which handlers return, starts a byte before its
 * code, for the unwinder's sake.
 */
static uint64_t start_of_code_around(const struct layout *layout, uint64_t address)
{
	struct range restorer = { address + arch.syscall_size - frame_convention.sigreturn_size,
				  address + arch.syscall_size };
	const uint8_t *bytes = object_view(layout->object, restorer);
	const struct symbol *symbol = object_symbol_before(layout->object, address);
	struct extent extent = layout_around(layout, address);

	if (bytes && restorer.start == extent.range.start + 1 &&
	    memcmp(bytes, frame_convention.sigreturn_code, frame_convention.sigreturn_size) == 0)
		return restorer.start;
	return !extent.is_exclusive && symbol && symbol->size == 0 ? symbol->address
								   : extent.range.start;
}

void survey_read_arrivals(struct survey *survey)
{
	if (!survey->arrivals.bits)
		arrivals_find(&survey->arrivals, survey->layout.object);
}

static void remember_block(struct survey *survey, uint64_t address, const struct basic_block *block)
{
	struct known_block *known = ARENA_NEW(&survey->arena, struct known_block);

	*known = (struct known_block){ block->count ? block->instructions[0].address : 0,
				       block->count, block->middle, block->padding,
				       block->is_doubtful };
	map_put(&survey->blocks, address, known);
}

static void recall_block(const struct survey *survey, const struct known_block *known,
			 struct basic_block *out)
{
	uint64_t address = known->start;

	out->middle = known->middle;
	out->padding = known->padding;
	out->is_doubtful = known->is_doubtful;
	for (out->count = 0; out->count < known->count; out->count++) {
		/* The file may have been cut short since. */
		if (!layout_decode(&survey->layout, address, &out->instructions[out->count])) {
			out->count = 0;
			return;
		}
		address += out->instructions[out->count].size;
	}
}

void survey_basic_block(struct survey *survey, uint64_t address, struct basic_block *out)
{
	const struct known_block *known = map_get(&survey->blocks, address);

	if (known) {
		recall_block(survey, known, out);
		return;
	}
	survey_read_arrivals(survey);
	basic_block_find(outline_of(survey, start_of_code_around(&survey->layout, address)),
			 &survey->arrivals, address, out);
	remember_block(survey, address, out);
}

/* A large function is not worth outlining for its neighbour's sake. */
static void find_islands(struct survey *survey, uint64_t address, struct address_list *out)
{
	enum { LARGEST_NEIGHBOUR = 2048 };
	uint64_t end = address + JUMP_SHORT_REACH;

	for (uint64_t at = address - LESSER(address, JUMP_SHORT_REACH); at < end;) {
		struct extent extent = layout_around(&survey->layout, at);
		struct range near = { at, LESSER(end, extent.range.end) };

		if (extent.is_exclusive &&
		    (range_contains(near, address) ||
		     extent.range.end - extent.range.start <= LARGEST_NEIGHBOUR))
			basic_block_find_islands(outline_of(survey, extent.range.start),
						 &survey->arrivals, near, out);
		at = GREATER(near.end, at + 1);
	}
}

const struct address_list *survey_islands(struct survey *survey, uint64_t address)
{
	struct address_list *islands = map_get(&survey->islands, address);

	if (!islands) {
		islands = ARENA_NEW(&survey->arena, struct address_list);
		find_islands(survey, address, islands);
		map_put(&survey->islands, address, islands);
	}
	return islands;
}

const struct syscall_site *survey_syscalls(struct survey *survey, size_t *count)
{
	if (!survey->syscalls_are_found)
		syscall_sites_find(&survey->layout, &survey->syscalls);
	survey->syscalls_are_found = true;
	*count = survey->syscalls.count;
	return survey->syscalls.items;
}

bool survey_may_miss_syscalls(struct survey *survey)
{
	size_t count;

	survey_syscalls(survey, &count);
	return survey->syscalls.may_lack_some;
}

const struct import_site *survey_imports(struct survey *survey, size_t *count)
{
	if (!survey->imports_are_found)
		import_sites_find(survey->layout.object, &survey->imports);
	survey->imports_are_found = true;
	*count = survey->imports.count;
	return survey->imports.items;
}
