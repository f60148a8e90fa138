/*
 * The built-in library is written in D, in builtins.d, which the assembler puts in the executable.
 */
#include "dlang/compile/library.h"

#include <dirent.h>
#include <unistd.h>

#include "base/text.h"
#include "dlang/compile/check/check.h"
#include "dlang/compile/parse/parse.h"
#include "dlang/options.h"

__asm__(".pushsection .rodata\n"
	".globl library_text\n"
	".hidden library_text\n"
	"library_text: .incbin \"dlang/compile/builtins.d\"\n"
	".byte 0\n"
	".popsection");

extern const char library_text[] __attribute__((visibility("hidden")));

/* The names that came after D 1.0, which -x version can hide. */
static const struct {
	uint64_t version;
	const char *names[10];
} additions[] = {
	{ D_VERSION(1, 1, 0),
	  { "freopen", "index", "rindex", "strchr", "strrchr", "strstr", "strtok", "substr",
	    "fds" } },
	{ D_VERSION(1, 2, 0),
	  { "setopt", "func", "mod", "sym", "uaddr", "ufunc", "umod", "usym", "ucaller",
	    "ustackdepth" } },
	{ D_VERSION(1, 3, 0), { "htonl", "htonll", "htons", "ntohl", "ntohll", "ntohs" } },
	{ D_VERSION(1, 5, 0), { "inet_ntoa", "inet_ntoa6", "inet_ntop", "link_ntop" } },
	{ D_VERSION(1, 6, 0), { "stddev" } },
	{ D_VERSION(1, 7, 0), { "llquantize" } },
	{ D_VERSION(1, 8, 0), { "tolower", "toupper" } },
	{ D_VERSION(1, 9, 0), { "print" } },
	{ D_VERSION(1, 11, 0), { "json", "strtoll" } },
};

/* Scripts from elsewhere may use these as variables. */
static const char *const yielding_names[] = {
	"argpath",  "argtext",    "calljson", "calltext",    "cmdline",    "copyinquote",
	"curproc",  "errname",    "execargs", "json",        "jstackid",   "machtimestamp",
	"override", "resulttext", "root",     "scriptstack", "signaljson", "signaltext",
	"signame",  "strquote",   "ustackid", "ustackof",    "unwatch",    "watch",
};

static void annotate_names(struct map *names)
{
	for (size_t i = 0; i < COUNT_OF(additions); i++) {
		for (size_t j = 0; j < COUNT_OF(additions[i].names) && additions[i].names[j]; j++) {
			struct definition *definition = map_get_name(names, additions[i].names[j]);

			definition->version = additions[i].version;
		}
	}
	for (size_t i = 0; i < COUNT_OF(yielding_names); i++) {
		struct definition *definition = map_get_name(names, yielding_names[i]);

		definition->yields = true;
	}
}

void library_load_builtins(struct program *program)
{
	struct scope *scope = &program->library;
	struct source *source =
		source_from_text(&program->arena, program->setting.options, library_text);

	source->path = "builtins.d";
	map_put_name(&scope->typedefs, "_Bool", (void *)&type_bool);
	map_put_name(&scope->typedefs, "__builtin_va_list", (void *)&type_va_list);
	scope_define(scope, &program->arena, "args",
		     (struct definition){ .kind = DEFINITION_ARGUMENTS });
	builtins_define(scope, &program->arena);
	library_define_constants(program);

	struct error *error = parse_script(program, program_add_script(program, SCRIPT_FILE, true),
					   scope, source);

	if (error)
		fatal("%s", error->message);
	annotate_names(&scope->names);
}

/* Of several files with one name, the first is taken. */
static struct error *load_file(struct program *program, const char *directory, const char *name)
{
	const char *path = arena_printf(&program->arena, "%s/%s", directory, name);
	struct source *source = NULL;

	if (map_get_name(&program->loaded_libraries, name))
		return NULL;
	map_put_name(&program->loaded_libraries, path_basename(path), program);
	TRY(source_from_file(&program->arena, program->setting.options, path, &source));
	return parse_script(program, program_add_script(program, SCRIPT_FILE, true),
			    &program->globals, source);
}

static int is_library_file(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && text_ends_with(entry->d_name, ".d") &&
	       entry->d_type != DT_DIR;
}

static struct error *load_directory(struct program *program, const char *directory)
{
	struct dirent **entries = NULL;
	struct error *error = NULL;
	int count = scandir(directory, &entries, is_library_file, alphasort);

	if (count < 0)
		return error_from_errno("cannot read the library directory %s", directory);
	for (int i = 0; i < count; i++) {
		if (!error)
			error = load_file(program, directory, entries[i]->d_name);
		free(entries[i]);
	}
	free((void *)entries);
	return error;
}

struct error *library_load_directories(struct program *program)
{
	const struct word_list *directories = &program->setting.options->libdirs;

	for (size_t i = 0; i < directories->count; i++)
		TRY(load_directory(program, directories->items[i]));
	return NULL;
}

struct error *library_load_named(struct program *program, struct position position,
				 const char *name)
{
	static const char *const built_in[] = { "errno.d", "io.d",     "procfs.d",
						"regs.d",  "signal.d", "unistd.d" };
	const struct word_list *directories = &program->setting.options->libdirs;

	for (size_t i = 0; i < directories->count && !strchr(name, '/'); i++)
		if (access(arena_printf(&program->arena, "%s/%s", directories->items[i], name),
			   F_OK) == 0)
			return load_file(program, directories->items[i], name);
	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		if (text_equal(built_in[i], name))
			return NULL;
	return error_at(position, "D_PRAGMA_DEPEND", "no -L directory has the library %s", name);
}
