/*
 * No unprivileged process is told when another starts, so /proc is polled.
 *
 * A process is examined again only while it changes. Its name and the size of its memory are cheap
 * to read, and exec or a new library alters one of them; its list of mappings is not cheap.
 */
#include "tracer/run/search/search.h"

#include <pwd.h>
#include <unistd.h>

#include "base/error.h"
#include "base/notice.h"
#include "base/sink.h"
#include "base/text.h"
#include "dlang/compile/program.h"
#include "dlang/options.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"
#include "tracer/os/timers.h"
#include "tracer/probe/match.h"
#include "tracer/probe/probes.h"
#include "tracer/providers/usdt.h"
#include "tracer/run/attach.h"
#include "tracer/run/core.h"
#include "tracer/run/enable.h"
#include "tracer/run/search/excluded.h"
#include "tracer/run/search/unattached.h"
#include "tracer/run/tracer.h"
#include "tracer/task/process.h"
#include "tracer/task/tasks.h"

enum { POLL_PERIOD_NS = 100 * NS_PER_MS, AWAIT_PERIOD_NS = 5 * NS_PER_MS };

/*
 * A library is mapped in steps, of which only the first changes the size of the process. So a
 * process is examined twice after each change.
 */
enum { LOOKS_AFTER_CHANGE = 2 };

struct last_look {
	char name[TASK_NAME_SIZE];
	uint64_t size_bytes;
	unsigned looks;
	uint64_t round; /* the last in which it was seen */
};

struct search {
	struct search_terms terms;
	uid_t uid;
	VECTOR(const struct clause *) seekers; /* those that look for static probes */
	struct map last_looks;                 /* by pid */
	uint64_t round;
	struct unattached_files files;
	struct readers readers; /* as of this round */
	struct alarm alarm;
	bool is_due;
};

static void note_due(struct alarm *alarm)
{
	CONTAINER_OF(alarm, struct search, alarm)->is_due = true;
}

static struct search *search_of(struct tracer *tracer)
{
	if (!tracer->search) {
		tracer->search = xcalloc(1, sizeof *tracer->search);
		tracer->search->uid = getuid();
	}
	return tracer->search;
}

/* Forgets the processes that were last seen before a round. UINT64_MAX forgets them all. */
static void forget_looks_before(struct search *search, uint64_t round)
{
	struct map kept = { 0 };

	MAP_EACH(entry, &search->last_looks) {
		if (((const struct last_look *)entry->value)->round < round)
			free(entry->value);
		else
			map_put(&kept, entry->key, entry->value);
	}
	map_deinit(&search->last_looks);
	search->last_looks = kept;
}

void search_destroy(struct search *search)
{
	if (!search)
		return;
	forget_looks_before(search, UINT64_MAX);
	vector_deinit(&search->seekers);
	vector_deinit(&search->readers.pids);
	unattached_files_deinit(&search->files);
	free(search);
}

bool search_takes_all(const struct tracer *tracer)
{
	return tracer->search && tracer->search->terms.all;
}

/* --- Whether a process is wanted --- */

bool search_excludes(struct tracer *tracer, pid_t pid)
{
	return tracer->search && process_is_excluded(tracer, &tracer->search->readers, pid);
}

/*
 * Whether the process is the user's and not yet ours. Kernel threads and zombies, which have no
 * memory, are left out.
 */
static bool is_attachable(const struct tracer *tracer, pid_t pid)
{
	struct task_status status;

	return pid != getpid() && procfs_status(pid, &status) &&
	       status.uid == tracer->search->uid && status.tracer_pid != getpid() &&
	       task_stat(pid, STAT_SIZE_BYTES) != 0;
}

/*
 * A quick test that rules out most processes of other users. It is skipped for root, who alone can
 * trace a process whose real and effective uids differ.
 */
static bool may_be_users(const struct search *search, pid_t pid)
{
	AUTO_FREE char *path = procfs_path(pid, ".");
	struct stat folder;

	return geteuid() == 0 || (stat(path, &folder) == 0 && folder.st_uid == search->uid);
}

static bool is_named(pid_t pid, const char *glob)
{
	char name[TASK_NAME_SIZE];

	task_name(pid, name);
	if (glob_is_literal(glob) && strlen(glob) >= sizeof name) /* the kernel cuts names short */
		return strncmp(glob, name, sizeof name - 1) == 0;
	return glob_matches(glob, name);
}

static bool has_changed_lately(struct search *search, pid_t pid)
{
	struct last_look *last = map_get(&search->last_looks, pid);
	struct last_look now = { .size_bytes = task_stat(pid, STAT_SIZE_BYTES),
				 .round = search->round };

	task_name(pid, now.name);
	if (!last)
		map_put(&search->last_looks, pid, last = xmalloc(sizeof *last));
	else if (last->size_bytes == now.size_bytes && text_equal(last->name, now.name))
		now.looks = LESSER(last->looks + 1, LOOKS_AFTER_CHANGE);
	*last = now;
	return now.looks < LOOKS_AFTER_CHANGE;
}

static bool has_sought_probes(struct tracer *tracer, pid_t pid)
{
	AUTO_UNATTACHED struct unattached unattached;

	unattached_init(&unattached, tracer, &tracer->search->files, pid);
	VECTOR_EACH(clause, &tracer->search->seekers) {
		struct match match = { .probes = &tracer->probes,
				       .description = &(*clause)->description,
				       .process = &unattached.process };

		VECTOR_EACH(module, &unattached.probe.space.modules) {
			match.module = *module;
			if (usdt_would_match(&match))
				return true;
		}
	}
	return false;
}

static bool is_wanted(struct tracer *tracer, pid_t pid)
{
	const struct search_terms *terms = &tracer->search->terms;

	if (!is_attachable(tracer, pid))
		return false;
	if (terms->name)
		return is_named(pid, terms->name);
	return terms->all || has_sought_probes(tracer, pid);
}

/* --- Attaching --- */

/*
 * If Yama refuses, it refuses every process for one reason, so the notice leaves out the pid and is
 * shown once.
 */
static void attach_found(struct tracer *tracer, pid_t pid)
{
	AUTO_ERROR struct error *error = attach_process(
		tracer, pid, ROLE_GUEST, tracer->probes.session ? ATTACH_NOW : ATTACH_WHEN_READY);

	if (!error || task_stat(pid, STAT_SIZE_BYTES) == 0)
		return;

	const char *by_yama = strstr(error->message, "Yama");
	notice(&tracer->notices, "%s", by_yama ? by_yama : error->message);
}

static void attach_new_processes(struct tracer *tracer)
{
	struct search *search = tracer->search;
	AUTO_VECTOR struct pid_list pids = { 0 };

	procfs_processes(&pids);
	search->round++;
	search->readers.known = false;
	VECTOR_EACH(pid, &pids)
		if (!tracer->tasks.stop_requested && may_be_users(search, *pid) &&
		    !tasks_find_process(&tracer->tasks, *pid) && has_changed_lately(search, *pid) &&
		    is_wanted(tracer, *pid) && !search_excludes(tracer, *pid))
			attach_found(tracer, *pid);
	forget_looks_before(search, search->round);
}

static void keep_searching(struct tracer *tracer)
{
	struct search *search = tracer->search;

	tracer->tasks.open_ended = true;
	if (search->alarm.ring)
		return;
	search->alarm = (struct alarm){ .ring = note_due, .period_ns = POLL_PERIOD_NS };
	search->alarm.due_ns = clock_now_ns(CLOCK_MONOTONIC) + POLL_PERIOD_NS;
	timers_add(&tracer->tasks.timers, &search->alarm);
}

/*
 * Matching can make threads run, and so change the list of processes. So the list is searched
 * afresh for each.
 */
static struct process *first_stopped(const struct tracer *tracer)
{
	VECTOR_EACH(process, &tracer->tasks.processes)
		if ((*process)->state == PROCESS_STOPPING)
			return *process;
	return NULL;
}

void search_again_if_due(struct tracer *tracer)
{
	if (!tracer->search || !tracer->search->is_due)
		return;
	tracer->search->is_due = false;
	attach_new_processes(tracer);
	for (struct process *process; (process = first_stopped(tracer));) {
		if (process_is_target(process))
			enable_new_modules(process);
		process_resume(process);
	}
}

struct error *search_by_terms(struct tracer *tracer)
{
	const struct search_terms *terms = tracer->search ? &tracer->search->terms : NULL;

	if (!terms || (!terms->name && !terms->all))
		return NULL;
	attach_new_processes(tracer);
	if (terms->name && tracer->tasks.processes.count == 0 && !tracer->options->zdefs)
		return error_create("no process that can be traced is named %s; -Z waits for one",
				    terms->name);
	keep_searching(tracer);
	return NULL;
}

static struct error *list_probes_of(struct match match, pid_t pid)
{
	struct tracer *tracer = tracer_of(match.probes->tasks);
	AUTO_UNATTACHED struct unattached unattached;

	unattached_init(&unattached, tracer, &tracer->search->files, pid);
	match.process = &unattached.process;
	VECTOR_EACH(module, &unattached.probe.space.modules) {
		match.module = *module;
		TRY(usdt_match_module(&match));
	}
	return NULL;
}

struct error *search_by_probes(struct match *match)
{
	struct tracer *tracer = tracer_of(match->probes->tasks);
	struct search *search = search_of(tracer);
	AUTO_VECTOR struct pid_list pids = { 0 };

	if (tracer->probes.target || search->terms.name || search->terms.all)
		return NULL;
	if (tracer->probes.matching.purpose == MATCH_TO_ENABLE) {
		vector_push(&search->seekers, match->clause);
		forget_looks_before(search, UINT64_MAX);
		keep_searching(tracer);
		attach_new_processes(tracer);
		return NULL;
	}
	procfs_processes(&pids);
	VECTOR_EACH(pid, &pids)
		if (is_attachable(tracer, *pid))
			TRY(list_probes_of(*match, *pid));
	return NULL;
}

/* --- The user's terms --- */

static struct error *find_user(const char *name, uid_t *uid)
{
	const struct passwd *account = getpwnam(name);
	bool is_number = *name && !name[strspn(name, "0123456789")];
	uint64_t number = strtoull(name, NULL, 10);

	if (!account && (!is_number || number != (uid_t)number))
		return error_create("--user %s: no such user", name);
	*uid = account ? account->pw_uid : (uid_t)number;
	if (*uid != getuid() && geteuid() != 0)
		return error_create("--user %s: only root can trace another user's processes",
				    name);
	return NULL;
}

/* The first process to have the name that did not have it in the round before, or 0. */
static pid_t find_new_namesake(struct tracer *tracer, struct map *namesakes, bool is_first_round)
{
	AUTO_VECTOR struct pid_list pids = { 0 };
	struct map before = *namesakes;
	pid_t found = 0;

	*namesakes = (struct map){ 0 };
	tracer->search->readers.known = false;
	procfs_processes(&pids);
	VECTOR_EACH(pid, &pids) {
		if (!may_be_users(tracer->search, *pid) ||
		    !is_named(*pid, tracer->search->terms.awaited))
			continue;
		map_put(namesakes, *pid, tracer);
		if (!found && !is_first_round && !map_get(&before, *pid) &&
		    is_attachable(tracer, *pid) && !search_excludes(tracer, *pid))
			found = *pid;
	}
	map_deinit(&before);
	return found;
}

/*
 * Waits for a process to take the name of -W, and attaches. One that ends before it is stopped is
 * passed over.
 */
static struct error *await_namesake(struct tracer *tracer, struct map *namesakes, pid_t *pid)
{
	const char *name = tracer->search->terms.awaited;

	find_new_namesake(tracer, namesakes, true);
	if (!tracer->options->quiet)
		log_message(tracer->log, "waiting for %s to start; Ctrl-C gives up", name);
	while (!tracer->tasks.stop_requested) {
		nanosleep(&(struct timespec){ .tv_nsec = AWAIT_PERIOD_NS }, NULL);
		*pid = find_new_namesake(tracer, namesakes, false);
		if (!*pid)
			continue;

		struct error *error = tracer_take_target(tracer, *pid, ATTACH_NOW);
		if (!error || task_stat(*pid, STAT_SIZE_BYTES) != 0)
			return error;
		error_free(error);
	}
	return error_create("gave up waiting for %s", name);
}

struct error *tracer_search(struct tracer *tracer, const struct search_terms *terms, pid_t *pid)
{
	struct search *search = search_of(tracer);
	struct map namesakes = { 0 };

	*pid = 0;
	search->terms = *terms;
	if (terms->user)
		TRY(find_user(terms->user, &search->uid));
	if (!terms->awaited)
		return NULL;

	struct error *error = await_namesake(tracer, &namesakes, pid);
	map_deinit(&namesakes);
	return error;
}
