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

struct row {
	struct line_start start;
	int column;
	bool marks_statement;
};

struct line_search {
	struct debug_info *info;
	const char *file_pattern, *line_pattern;
	struct map
		files; /* a path as libdw gives it -> the whole path, or "" if it is not wanted */
	VECTOR(struct row) rows;
};

static bool path_matches(const char *pattern, const char *path)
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

static const char *wanted_file(struct line_search *search, struct unit *unit, const char *path)
{
	const char *whole = map_get(&search->files, (uintptr_t)path);

	if (!whole) {
		whole = normal_path(&search->info->arena, die_text(&unit->die, DW_AT_comp_dir),
				    path);
		whole = *whole && path_matches(search->file_pattern, whole) ? whole : "";
		map_put(&search->files, (uintptr_t)path, (void *)whole);
	}
	return *whole ? whole : NULL;
}

static bool is_wanted_line(const struct line_search *search, int line)
{
	char number[sizeof "-2147483648"];

	(void)snprintf(number, sizeof number, "%d", line);
	return line > 0 && glob_matches(search->line_pattern, number);
}

/*
 * The first instruction of a line may belong to a function inlined there. Of the bodies at the
 * address, the line is in the one that begins last before it in the same file.
 */
static struct error *find_body(struct debug_info *info, struct line_start *start)
{
	struct scope_chain chain;
	unsigned best_line = 0;

	TRY(scopes_at(info, start->address, &chain));
	for (Dwarf_Die *scope = chain.scopes; scope < chain.scopes + chain.count; scope++) {
		if (scope > chain.scopes && dwarf_tag(scope) != DW_TAG_inlined_subroutine)
			continue;

		struct debug_function *function = function_read(info, scope);
		struct source_position begins = debug_function_position(function);
		bool encloses =
			begins.file && begins.line <= start->position.line &&
			begins.line >= best_line &&
			text_equal(path_basename(begins.file), path_basename(start->position.file));
		if (encloses || best_line == 0)
			start->function = function;
		if (encloses)
			best_line = begins.line;
	}
	return NULL;
}

static bool marks_statements(struct unit *unit)
{
	const char *producer = die_text(&unit->die, DW_AT_producer);
	const char *level = NULL;

	if (!producer || !text_starts_with(producer, "GNU "))
		return false;
	for (const char *flag = producer; (flag = strstr(flag + 1, " -O"));)
		level = flag + strlen(" -O");
	return level && *level != '0';
}

/* False for a row that begins no statement. */
static bool read_row(Dwarf_Line *line, struct row *out)
{
	bool is_statement, is_end;
	int number;

	*out = (struct row){ .start.position.file = dwarf_linesrc(line, NULL, NULL) };
	if (!out->start.position.file || dwarf_linebeginstatement(line, &is_statement) != 0 ||
	    dwarf_lineendsequence(line, &is_end) != 0 || dwarf_lineno(line, &number) != 0 ||
	    dwarf_linecol(line, &out->column) != 0 ||
	    dwarf_lineaddr(line, &out->start.address) != 0)
		return false;
	out->start.position.line = number;
	return is_statement && !is_end;
}

static struct error *search_unit(struct line_search *search, struct unit *unit)
{
	struct source_position previous = { 0 };
	bool is_marked = marks_statements(unit);
	Dwarf_Lines *lines;
	size_t count;

	if (!dwarf_hasattr_integrate(&unit->die, DW_AT_stmt_list))
		return NULL;
	if (dwarf_getsrclines(&unit->die, &lines, &count) != 0)
		return damaged(search->info, &unit->die, NULL);
	for (size_t i = 0; i < count; i++) {
		struct row row;
		struct source_position *position = &row.start.position;

		if (!read_row(dwarf_onesrcline(lines, i), &row))
			continue;
		row.marks_statement = is_marked && (position->file != previous.file ||
						    position->line != previous.line);
		previous = *position;
		position->file = wanted_file(search, unit, position->file);
		if (!position->file || !is_wanted_line(search, (int)position->line) ||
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

static int compare_starts(const void *left, const void *right)
{
	const struct line_start *a = left;
	const struct line_start *b = right;
	int order = compare_positions(a->position, b->position);

	return order ? order : COMPARE(a->address, b->address);
}

/* Brings together the rows of one line in one body, the lowest address first. */
static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left;
	const struct row *b = right;
	int order = COMPARE((uintptr_t)a->start.function, (uintptr_t)b->start.function);

	order = order ? order : compare_starts(&a->start, &b->start);
	return order ? order : COMPARE(a->column, b->column);
}

static void choose_starts(struct line_search *search, struct line_start_list *out)
{
	const struct row *first = NULL;

	vector_sort(&search->rows, compare_rows);
	VECTOR_EACH(row, &search->rows) {
		if (!first || first->start.function != row->start.function ||
		    compare_positions(first->start.position, row->start.position) != 0)
			first = row;
		if (row == first || (row->marks_statement && row->column == first->column &&
				     row->start.address != vector_last(out).address))
			vector_push(out, row->start);
	}
	vector_sort(out, compare_starts);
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
	struct unit *unit = unit_at(info, address);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
	int number;

	if (!line || dwarf_lineno(line, &number) != 0)
		return (struct source_position){ 0 };
	return (struct source_position){ dwarf_linesrc(line, NULL, NULL), number };
}

struct error *debug_frames_at(struct debug_info *info, uint64_t address,
			      struct source_frame_list *out)
{
	struct source_position position = position_at(info, address);
	struct scope_chain chain;

	TRY(scopes_at(info, address, &chain));
	if (chain.count == 0 && position.file)
		vector_push(out, { NULL, position });
	for (size_t i = chain.count; i-- > 0;) {
		Dwarf_Die *scope = &chain.scopes[i];

		if (i > 0 && dwarf_tag(scope) != DW_TAG_inlined_subroutine)
			continue;
		vector_push(out, { function_read(info, scope), position });
		position = (struct source_position){ die_file(scope, DW_AT_call_file),
						     die_number(scope, DW_AT_call_line, 0) };
	}
	return NULL;
}
