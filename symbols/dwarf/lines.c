/*
 * Line tables.
 *
 * A table has a row wherever the source position changes, so one line has many rows: the parts of a
 * `for`, the rest of a statement after a call, instructions that the scheduler interleaved. To see
 * a line once each time that it is reached, we take its first row in each body of code.
 *
 * That would miss the copies that an optimiser makes within one body, as when it peels a loop. gcc,
 * when it optimises, marks just the beginnings of statements and copies the marks with the code, so
 * there we take every mark of the line's first statement.
 */
#include "symbols/dwarf/lines.h"

#include <stdio.h>

#include "base/text.h"
#include "symbols/dwarf/reader.h"

struct line_row {
	struct line_start start;
	int column;
	bool marks_statement;
};

struct line_search {
	struct debug_info *info;
	const char *file_pattern, *line_pattern;
	struct map
		files; /* a path as libdw gives it -> the whole path, or "" if it is not wanted */
	VECTOR(struct line_row) rows;
};

bool line_file_matches(const char *pattern, const char *path)
{
	if (!strchr(pattern, '/'))
		return glob_matches(pattern, path_basename(path));
	for (const char *tail = path; tail; tail = strchr(tail + 1, '/'))
		if (glob_matches(pattern, tail) || glob_matches(pattern, tail + 1))
			return true;
	return false;
}

/* Units spell the way to one header differently, as in "lib/../include/list.h". */
static const char *normal_path(struct arena *arena, const char *folder, const char *path)
{
	bool is_rooted = *path == '/' || !folder || text_starts_with(path, folder);
	char *whole =
		arena_printf(arena, "%s%s%s", is_rooted ? "" : folder, is_rooted ? "" : "/", path);

	for (char *dot; (dot = strstr(whole, "/./"));)
		memmove(dot, dot + 2, strlen(dot + 2) + 1);
	for (char *up; (up = strstr(whole, "/../"));) {
		char *parent = memrchr(whole, '/', up - whole);

		if (!parent)
			break;
		memmove(parent, up + 3, strlen(up + 3) + 1);
	}
	return whole;
}

static const char *wanted_file(struct line_search *search, struct dwarf_unit *unit,
			       const char *path)
{
	const char *whole = map_get(&search->files, (uintptr_t)path);

	if (!whole) {
		whole = normal_path(&search->info->arena, die_text(&unit->die, DW_AT_comp_dir),
				    path);
		whole = *whole && line_file_matches(search->file_pattern, whole) ? whole : "";
		map_put(&search->files, (uintptr_t)path, (void *)whole);
	}
	return *whole ? whole : NULL;
}

bool line_number_matches(const char *pattern, int line)
{
	char number[sizeof "-2147483648"];

	(void)snprintf(number, sizeof number, "%d", line);
	return line > 0 && glob_matches(pattern, number);
}

/*
 * Which body a line belongs to is not plain from its address. The instruction there may be from a
 * function inlined into the line, or from the caller of an inlined copy that holds the line. So we
 * look at all bodies that spread over the address, for the one that begins last before the line.
 */
struct body_search {
	struct debug_info *info;
	struct line_start *start;
	unsigned best_line;
	bool best_is_exact;
};

static bool spreads_over(Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Addr lowest = UINT64_MAX, highest = 0, base, start, end;

	if (dwarf_entrypc(scope, &start) == 0)
		lowest = highest = start;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(scope, next, &base, &start, &end)) > 0;) {
		lowest = LESSER(lowest, start);
		highest = GREATER(highest, end);
	}
	return lowest <= address && address <= highest;
}

static void consider_body(struct body_search *search, Dwarf_Die *scope)
{
	struct line_start *start = search->start;
	struct debug_function *body = function_read(search->info, scope);
	struct source_position begins = debug_function_position(body);
	bool is_exact = body->entry == start->address || dwarf_haspc(scope, start->address) == 1;

	if (!begins.file || begins.line > start->position.line || begins.line < search->best_line ||
	    !text_equal(path_basename(begins.file), path_basename(start->position.file)))
		return;
	if (begins.line == search->best_line && search->best_is_exact &&
	    body->entry != start->address)
		return;
	start->function = body;
	search->best_line = begins.line;
	search->best_is_exact = is_exact;
}

static void search_scope(struct body_search *search, Dwarf_Die *scope, unsigned depth)
{
	if (dwarf_tag(scope) != DW_TAG_lexical_block)
		consider_body(search, scope);
	DIE_EACH_CHILD(child, scope) {
		int tag = dwarf_tag(&child);

		if (depth < DEEPEST_NESTING &&
		    (tag == DW_TAG_lexical_block || (tag == DW_TAG_inlined_subroutine &&
						     spreads_over(&child, search->start->address))))
			search_scope(search, &child, depth + 1);
	}
}

static struct error *find_body(struct debug_info *info, struct line_start *start)
{
	struct body_search search = { info, .start = start };

	TRY(debug_function_at(info, start->address, &start->function));
	if (start->function)
		search_scope(&search, function_die(start->function), 0);
	return NULL;
}

/* False for a row that begins no statement. */
static bool read_row(Dwarf_Line *line, struct line_row *out)
{
	bool is_statement, is_end;
	int number;
	const char *file = dwarf_linesrc(line, NULL, NULL);

	if (!file || dwarf_linebeginstatement(line, &is_statement) != 0 ||
	    dwarf_lineendsequence(line, &is_end) != 0 || dwarf_lineno(line, &number) != 0 ||
	    dwarf_linecol(line, &out->column) != 0 ||
	    dwarf_lineaddr(line, &out->start.address) != 0)
		return false;
	out->start.position = (struct source_position){ file, number };
	return is_statement && !is_end;
}

static struct error *search_unit(struct line_search *search, struct dwarf_unit *unit)
{
	struct source_position previous = { 0 };
	bool is_marked = unit_is_optimised_by_gcc(unit);
	Dwarf_Lines *lines;
	size_t count;

	if (!dwarf_hasattr_integrate(&unit->die, DW_AT_stmt_list))
		return NULL;
	if (dwarf_getsrclines(&unit->die, &lines, &count) != 0)
		return damaged(search->info, &unit->die, NULL);
	for (size_t i = 0; i < count; i++) {
		struct line_row row = { 0 };
		struct source_position *position = &row.start.position;

		if (!read_row(dwarf_onesrcline(lines, i), &row))
			continue;
		row.marks_statement = is_marked && (position->file != previous.file ||
						    position->line != previous.line);
		previous = *position;
		position->file = wanted_file(search, unit, position->file);
		if (!position->file ||
		    !line_number_matches(search->line_pattern, (int)position->line) ||
		    unit_at(search->info, row.start.address) != unit)
			continue;
		TRY(find_body(search->info, &row.start));
		if (row.start.function)
			vector_push(&search->rows, row);
	}
	return NULL;
}

static int compare_positions(struct source_position a, struct source_position b)
{
	int order = strcmp(a.file, b.file);

	return order ? order : COMPARE(a.line, b.line);
}

int line_starts_compare(const void *left, const void *right)
{
	const struct line_start *a = left;
	const struct line_start *b = right;
	int order = compare_positions(a->position, b->position);

	return order ? order : COMPARE(a->address, b->address);
}

/* Brings together the rows of one line in one body, the lowest address first. */
static int compare_rows(const void *left, const void *right)
{
	const struct line_row *a = left;
	const struct line_row *b = right;
	int order = COMPARE((uintptr_t)a->start.function, (uintptr_t)b->start.function);

	order = order ? order : line_starts_compare(&a->start, &b->start);
	return order ? order : COMPARE(a->column, b->column);
}

static void choose_starts(struct line_search *search, struct line_start_list *out)
{
	const struct line_row *first = NULL;

	vector_sort(&search->rows, compare_rows);
	VECTOR_EACH(row, &search->rows) {
		if (!first || first->start.function != row->start.function ||
		    compare_positions(first->start.position, row->start.position) != 0)
			first = row;
		if (row == first || (row->marks_statement && row->column == first->column &&
				     row->start.address != vector_last(out).address))
			vector_push(out, row->start);
	}
	vector_sort(out, line_starts_compare);
}

struct error *debug_line_starts(struct debug_info *info, const char *file_pattern,
				const char *line_pattern, struct line_start_list *out)
{
	struct line_search search = { info, file_pattern, .line_pattern = line_pattern };
	struct error *error = NULL;

	for (size_t i = 0; i < info->units.count && !error; i++)
		error = search_unit(&search, info->units.items[i]);
	if (!error)
		choose_starts(&search, out);
	map_deinit(&search.files);
	vector_deinit(&search.rows);
	return error;
}

/* --- From an address --- */

static struct source_position position_at(struct debug_info *info, uint64_t address)
{
	struct dwarf_unit *unit = unit_at(info, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int number;

	if (!line || dwarf_lineno(line, &number) != 0)
		return (struct source_position){ 0 };
	return (struct source_position){ dwarf_linesrc(line, NULL, NULL), number };
}

/* On the way back from a copy, the position becomes that of its call. */
static bool add_inlined_frames(struct debug_info *info, Dwarf_Die *scope, uint64_t address,
			       unsigned depth, struct source_position *position,
			       struct source_frame_list *out)
{
	DIE_EACH_CHILD(child, scope) {
		int tag = dwarf_tag(&child);
		bool is_copy =
			tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) == 1;

		if (depth == DEEPEST_NESTING || (!is_copy && tag != DW_TAG_lexical_block))
			continue;

		bool holds_copy =
			add_inlined_frames(info, &child, address, depth + 1, position, out);
		if (is_copy) {
			vector_push(out, { function_read(info, &child), *position });
			*position =
				(struct source_position){ die_file(&child, DW_AT_call_file),
							  die_number(&child, DW_AT_call_line, 0) };
		}
		if (is_copy || holds_copy)
			return true;
	}
	return false;
}

struct error *debug_frames_at(struct debug_info *info, uint64_t address,
			      struct source_frame_list *out)
{
	struct source_position position = position_at(info, address);
	struct debug_function *function;

	TRY(debug_function_at(info, address, &function));
	if (function)
		add_inlined_frames(info, function_die(function), address, 0, &position, out);
	if (function || position.file)
		vector_push(out, { function, position });
	return NULL;
}
