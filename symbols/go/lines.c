/* The table does not mark statements, so a line starts at its first instruction in each body. */
#include "symbols/go/lines.h"

#include "base/map.h"

enum { DEEPEST_INLINING = 200 };

struct go_line_search {
	const char *file_pattern, *line_pattern;
	struct line_start_list *starts;
};

static bool has_wanted_file(const struct go_line_search *search, const struct go_function *function)
{
	for (struct go_run run = go_run_begin(function, function->files); go_run_next(&run);) {
		const char *file = go_file_name(function, run.value);

		if (file && line_file_matches(search->file_pattern, file))
			return true;
	}
	return false;
}

/* The body of an inlined call has one file, as has a function unless //line says otherwise. */
static void search_function(const struct go_line_search *search, const struct go_function *function)
{
	struct go_run files = go_run_begin(function, function->files);
	struct go_run calls = go_run_begin(function, function->inlined_calls);
	struct map seen = { 0 }; /* by inlined call and line */

	for (struct go_run line = go_run_begin(function, function->lines); go_run_next(&line);) {
		uint64_t address = line.range.start;
		uint64_t key = (uint64_t)go_run_seek(&calls, address) << 32 | (uint32_t)line.value;
		const char *file = go_file_name(function, go_run_seek(&files, address));

		if (file && !map_get(&seen, key) &&
		    line_number_matches(search->line_pattern, line.value) &&
		    line_file_matches(search->file_pattern, file)) {
			map_put(&seen, key, &seen);
			vector_push(search->starts, { { file, line.value }, address, NULL });
		}
	}
	map_deinit(&seen);
}

void go_line_starts(const struct go_table *table, const char *file_pattern,
		    const char *line_pattern, struct line_start_list *out)
{
	struct go_line_search search = { file_pattern, line_pattern, out };
	struct go_function function;

	for (size_t i = 0; i < go_function_count(table); i++)
		if (go_function_read(table, i, &function) && has_wanted_file(&search, &function))
			search_function(&search, &function);
	vector_sort(out, line_starts_compare);
}

static struct source_position position_at(const struct go_function *function, uint64_t address)
{
	return (struct source_position){
		go_file_name(function, go_value_at(function, function->files, address)),
		go_value_at(function, function->lines, address),
	};
}

void go_frames_at(const struct go_table *table, uint64_t address, struct go_source_frames *out)
{
	struct go_function function;
	struct go_inlined_call call;

	if (!go_function_at(table, address, &function))
		return;
	while (out->count < DEEPEST_INLINING &&
	       go_inlined_call(&function, go_value_at(&function, function.inlined_calls, address),
			       &call)) {
		vector_push(out, { call.name, position_at(&function, address) });
		address = call.call_site;
	}
	vector_push(out, { function.name, position_at(&function, address) });
}
