/* dlang/options.h: the settings of a run, from the environment, flags, pragmas and setopt(). */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vector.h"

struct error;
struct output_format;

enum evaltime { EVALTIME_AUTO, EVALTIME_EXEC, EVALTIME_PREINIT, EVALTIME_POSTINIT, EVALTIME_MAIN };
enum engine_choice { ENGINE_AUTO, ENGINE_TRAP, ENGINE_JUMP };
enum bufpolicy { BUFPOLICY_SWITCH, BUFPOLICY_FILL, BUFPOLICY_RING };
enum output_encoding { ENCODING_UTF8, ENCODING_ASCII };
enum color { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };
enum cpp_dialect { CPP_C99, CPP_TRADITIONAL };

/* The value of a size whose default depends on whether it was given. */
#define OPTION_UNSET UINT64_MAX

/* 1.6.2 is D_VERSION(1, 6, 2). */
#define D_VERSION(major, minor, micro) (((major) << 24) | ((minor) << 12) | (micro))

struct word_list {
	VECTOR_FIELDS(const char *);
};

/* A field has the name of its option, which docs/options.md describes. */
struct options {
	struct arena arena; /* holds the texts */

	/* Compiling. */
	bool argref, defaultargs, empty, pspec, errtags;
	bool verbose; /* -S */
	uint64_t version;
	struct word_list libdirs;

	/* Preprocessing. */
	bool cpp, cpphdrs;
	enum cpp_dialect stdc;
	const char *cpppath; /* NULL unless given */
	struct word_list
		cpp_arguments; /* "-DN=V", "-UN", "-IDIR" and cppargs, in the order given */

	/* Tracing. */
	bool follow, zdefs, wallclock, mangled, inlines, ulines, unnamed, exitstatus, stats,
		seccomp;
	bool destructive, unguarded;
	bool decodefds, underway;
	uint64_t decodesize;
	bool explain, allnotices, optional;
	uint64_t maxprobes;
	const char *under; /* NULL unless given */
	uint64_t depth;    /* 0 unless given */
	enum evaltime evaltime;
	enum engine_choice engine;
	struct word_list environment; /* in order: "NAME=VALUE" to set, "NAME" to unset */

	/* Room. */
	uint64_t strsize, scratchsize, dynvarsize, aggsize, bufsize, specsize, nspec;
	uint64_t ustackframes, jstackframes, maxframes;
	enum bufpolicy bufpolicy;
	uint64_t file_limit; /* the soft RLIMIT_NOFILE as it was before the tracer raised it */

	/* Output. */
	bool quiet, flowindent, flowargs, flowtime, rawbytes, noresolve, noerror, droptags;
	bool aggsortkey, aggsortrev, agghist, aggnonzero, aggpack, aggzoom;
	uint64_t aggsortpos, aggsortkeypos, stackindent, printsize;
	uint64_t slower; /* in nanoseconds; 0 unless given */
	enum output_encoding encoding;
	enum color color;
	const struct output_format *oformat;
};

/* Later origins may set fewer options. */
enum option_origin { OPTION_FROM_COMMAND_LINE, OPTION_FROM_PRAGMA, OPTION_FROM_SETOPT };

void options_init(struct options *options);
void options_deinit(struct options *options);

/*
 * `value` is NULL if there is none; both texts are copied. The error's message is the reason
 * alone, such as "Invalid option name", for the caller to wrap.
 *
 * Flags are options too: -D is "define", -U "undef", -I "incdir", -H "cpphdrs", -X "stdc",
 * -L "libdir", -b "bufsize", -w "destructive".
 */
struct error *options_set(struct options *options, const char *name, const char *value,
			  enum option_origin origin) MUST_CHECK;

/* The same for "name" or "name=value". */
struct error *options_assign(struct options *options, const char *assignment,
			     enum option_origin origin) MUST_CHECK;

/* Reads DTRACE_OPT_<NAME>, ignoring bad values, and NO_COLOR. */
void options_read_environment(struct options *options);

/* The name of each option in turn, then NULL. */
const char *options_name(size_t index);

static inline bool options_show_flow(const struct options *options)
{
	return options->flowindent || options->flowtime;
}

/* Whether the output pairs entries with returns. */
bool options_follow_calls(const struct options *options);

/* Whether the output shows how long calls take, although no clause need read a clock. */
bool options_show_call_times(const struct options *options);
