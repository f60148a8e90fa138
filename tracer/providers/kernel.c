/*
 * Many scripts from other systems have some clauses on probes inside the kernel. Those are skipped,
 * so that the other clauses can still run.
 */
#include "tracer/providers/kernel.h"

#include "base/buffer.h"
#include "base/notice.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/probe/probes.h"

/* Of Solaris, illumos, macOS, FreeBSD and Linux. */
static const char *const kernel_providers[] = {
	"fbt",      "rawfbt",   "rawtp", "sdt",       "io",     "sched", "vminfo",
	"sysinfo",  "lockstat", "cpc",   "fpuinfo",   "fsinfo", "vfs",   "ip",
	"tcp",      "udp",      "sctp",  "mib",       "nfsv3",  "nfsv4", "nfscl",
	"smb",      "iscsi",    "fc",    "mach_trap", "vtrace", "kinst", "callout_execute",
	"dtmalloc", "sysevent",
};

bool clause_needs_kernel(const struct clause *clause)
{
	for (size_t i = 0; i < COUNT_OF(kernel_providers); i++)
		if (text_equal(clause->description.provider, kernel_providers[i]))
			return true;
	return false;
}

static bool is_named_by(const struct program *program, const char *provider)
{
	for (size_t i = 0; i < program_clause_count(program); i++)
		if (text_equal(program_clause(program, i)->description.provider, provider))
			return true;
	return false;
}

/* BEGIN, END and tick alone would only print headings and empty tables. */
static bool traces_anything(const struct probes *probes)
{
	for (size_t i = 0; i < program_clause_count(probes->program); i++)
		VECTOR_EACH(probe, &probes->matching.by_clause[i])
			if ((*probe)->layer != LAYER_TRACER)
				return true;
	return probes->matching.needs_target != NULL;
}

static void list_named_providers(const struct program *program, struct buffer *out)
{
	AUTO_VECTOR VECTOR(const char *) named = { 0 };

	for (size_t i = 0; i < COUNT_OF(kernel_providers); i++)
		if (is_named_by(program, kernel_providers[i]))
			vector_push(&named, kernel_providers[i]);
	for (size_t i = 0; i < named.count; i++) {
		if (i > 0)
			buffer_append_text(out, i + 1 < named.count ? ", " : " and ");
		buffer_append_text(out, named.items[i]);
	}
}

static const struct clause *first_kernel_clause(const struct program *program)
{
	for (size_t i = 0; i < program_clause_count(program); i++)
		if (clause_needs_kernel(program_clause(program, i)))
			return program_clause(program, i);
	return NULL;
}

struct error *kernel_report_skipped(struct probes *probes)
{
	const struct clause *first = first_kernel_clause(probes->program);
	AUTO_BUFFER struct buffer names = { 0 };

	if (!first)
		return NULL;
	list_named_providers(probes->program, &names);
	if (probes->matching.purpose == MATCH_TO_ENABLE && !probes->options->zdefs &&
	    !traces_anything(probes))
		return program_description_error(
			probes->program, first, "D_PDESC_ZERO",
			"the probes of %s are in the kernel, and this tracer runs outside it; the "
			"syscall provider shows where a program enters the kernel",
			buffer_text(&names));
	notice(probes->notices, "skipping the clauses on %s: those probes are in the kernel",
	       buffer_text(&names));
	return NULL;
}
