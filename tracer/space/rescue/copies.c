/*
 * The program may have copied code with our patches in it (space/copies.h). Such a copy is the same
 * as its original, patches and all, so it is found by comparing the two and reverted as that is.
 *
 * Generated code is searched for the first byte of a patch, and each find is looked up by a key:
 * the four bytes after it, or before it if it stands on a return.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "tracer/os/own_proc.h"
#include "tracer/space/rescue/internal.h"

enum { KEY_SIZE = 4, BUCKET_BITS = 16, LARGEST_SEARCHED = 1 << 30 };

/* How far to compare on each side, and how far a detour's jump goes. */
enum { REACH = 32, LONGEST_FAR_JUMP = 16 };

struct rescue_search {
	struct rescue_tables *tables;
	enum record_kind kind;
	struct memory_cache copy, original;
	uint8_t bytes[2][CACHE_SIZE];
	size_t jump_count;

	/* Chains of records by key, each as 1 + its index in the log. */
	bool is_indexed, is_first_byte[UINT8_MAX + 1];
	uint32_t buckets[1 << BUCKET_BITS], next[];
};

/* --- The index --- */

/* NULL for bytes that are mere filling. */
static uint32_t *bucket_of(struct rescue_search *search, const uint8_t *key)
{
	uint32_t word;

	if (!key || bytes_match(key, key + 1, KEY_SIZE - 1))
		return NULL;
	__builtin_memcpy(&word, key, sizeof word);
	return &search->buckets[word * 0x9e3779b1U >> (32 - BUCKET_BITS)];
}

static bool is_on_return(const struct rescue_record *record)
{
	return record->kind == RECORD_TRAP && bytes_match(record->before, RETURN_CODE, TRAP_SIZE);
}

/* The traps on system calls go with the jumps, since the originals change at the same time. */
static bool is_sought(const struct rescue_search *search, const struct rescue_record *record)
{
	return (record->kind == RECORD_SYSCALL_TRAP ? RECORD_JUMP : record->kind) == search->kind;
}

static void index_records(struct rescue_search *search)
{
	const struct rescue_log *log = log_of(search->tables);

	search->is_indexed = true;
	for (uint32_t i = 0; i < log->count; i++) {
		const struct rescue_record *record = &log->records[i];
		uint64_t key = record->address + (is_on_return(record) ? -KEY_SIZE : TRAP_SIZE);
		uint32_t *bucket =
			is_sought(search, record)
				? bucket_of(search, cache_view(&search->original, key, KEY_SIZE))
				: NULL;

		if (bucket) {
			search->next[i] = *bucket;
			*bucket = i + 1;
			search->is_first_byte[record->after[0]] = true;
		}
	}
}

/* --- Comparing --- */

static bool agree(struct rescue_search *search, uint64_t copy, uint64_t original, size_t *evidence)
{
	const uint8_t *bytes = cache_view(&search->copy, copy, TRAP_SIZE);

	if (!bytes || !cache_holds(&search->original, original, bytes, TRAP_SIZE))
		return false;
	*evidence += bytes_match(bytes, TRAP_CODE, TRAP_SIZE) ? 0 : TRAP_SIZE;
	return true;
}

/* Whether the copy goes on in the original, as that of a library that hooks functions does. */
static bool leads_back(struct rescue_search *search, uint64_t copy, uint64_t original)
{
	const uint8_t *code = cache_view(&search->copy, copy, LONGEST_FAR_JUMP);

	for (size_t i = 0; code && i + sizeof original <= LONGEST_FAR_JUMP; i++)
		if (bytes_match(code + i, &original, sizeof original))
			return true;
	return code && code_jump_target(code, copy) == original;
}

/* How much speaks for a copy of the record's patch at the address. Traps alone prove nothing. */
static size_t weigh(struct rescue_search *search, uint64_t copy, const struct rescue_record *record)
{
	uint64_t original = record->address;
	size_t evidence = 0, ahead = 0, behind = TRAP_SIZE;

	while (ahead < REACH && agree(search, copy + ahead, original + ahead, &evidence))
		ahead += TRAP_SIZE;
	if (ahead < TRAP_SIZE + (is_on_return(record) ? 0 : KEY_SIZE) ||
	    !cache_holds(&search->copy, copy, record->after, record->size))
		return 0;
	if (leads_back(search, copy + ahead, original + ahead))
		return SIZE_MAX;
	while (behind < REACH && agree(search, copy - behind, original - behind, &evidence))
		behind += TRAP_SIZE;
	return evidence;
}

/* NULL if there is none, or two that differ in nothing but the bytes under their patches. */
static const struct rescue_record *find_original(struct rescue_search *search, uint64_t copy)
{
	const uint64_t keys[] = { copy - KEY_SIZE, copy + TRAP_SIZE };
	const struct rescue_record *best = NULL;
	size_t most = LEAST_BYTES_OF_A_COPY - 1;

	for (size_t k = 0; k < COUNT_OF(keys); k++) {
		const uint32_t *bucket =
			bucket_of(search, cache_view(&search->copy, keys[k], KEY_SIZE));

		for (uint32_t i = bucket ? *bucket : 0; i; i = search->next[i - 1]) {
			const struct rescue_record *record =
				&log_of(search->tables)->records[i - 1];
			size_t evidence = weigh(search, copy, record);

			if (evidence > most)
				best = record;
			else if (evidence == most && best &&
				 !bytes_match(best->before, record->before, record->size))
				best = NULL;
			most = GREATER(most, evidence);
		}
	}
	return best;
}

/* A thread may have taken a copied jump already, and has to be fetched back. */
static void revert(struct rescue_search *search, uint64_t copy, const struct rescue_record *record)
{
	if (record->kind == RECORD_JUMP && search->jump_count < MOST_COPIED_JUMPS)
		search->tables->copied_jumps[search->jump_count++] =
			(struct copied_jump){ copy, code_jump_target(record->after, copy) };
	cache_change(&search->copy, copy, record->before, record->size);
	cache_flush(&search->copy);
}

/* --- Searching --- */

static bool has_originals(const struct rescue_search *search, struct range range)
{
	const struct rescue_log *log = log_of(search->tables);

	for (size_t i = 0; i < log->count; i++)
		if (range_contains(range, log->records[i].address))
			return true;
	return false;
}

static void search_range(struct rescue_search *search, struct range range)
{
	if (!search->is_indexed)
		index_records(search);
	for (uint64_t at = range.start; at < range.end; at += TRAP_SIZE) {
		const uint8_t *code = cache_view(&search->copy, at, TRAP_SIZE);

		if (!code)
			return;

		const struct rescue_record *record =
			search->is_first_byte[*code] ? find_original(search, at) : NULL;
		if (record)
			revert(search, at, record);
	}
}

/* A line begins as "1000-2000 r-xp 00000000 00:00 0 ", where the last number is a file's. */
static void search_mapping(struct rescue_search *search, const char *line)
{
	struct range range = { .start = take_number(&line, 16) };

	line++;
	range.end = take_number(&line, 16);

	bool is_writable = line[2] == 'w', is_executable = line[3] == 'x';
	bool is_anonymous = bytes_match(line + 4, "p 00000000 00:00 0 ", 19);
	bool is_kernels = false;
	for (; *line; line++)
		is_kernels |= bytes_match(line, " [v", 3);
	if (is_executable && !is_kernels && (is_writable || is_anonymous) &&
	    range.end - range.start <= LARGEST_SEARCHED &&
	    !code_is_ours(search->tables, range.start) && !has_originals(search, range))
		search_range(search, range);
}

static void search_mappings(struct rescue_search *search)
{
	long fd = SYSCALL(openat, AT_FDCWD, PROC_OWN_MAPPINGS, O_RDONLY | O_CLOEXEC), size;
	uint8_t *text = search->tables->scratch;
	char line[96];
	size_t length = 0;

	while ((size = SYSCALL(read, fd, text, CACHE_SIZE)) > 0) {
		for (long i = 0; i < size; i++) {
			if (length < sizeof line - 1)
				line[length++] = (char)text[i];
			if (text[i] == '\n') {
				line[length] = '\0';
				search_mapping(search, line);
				length = 0;
			}
		}
	}
	SYSCALL(close, fd);
}

void copies_revert(struct rescue_tables *tables, enum record_kind kind)
{
	size_t size = sizeof(struct rescue_search) + log_of(tables)->count * sizeof(uint32_t);
	long address = SYSCALL(mmap, NULL, size, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rescue_search *search = (struct rescue_search *)address;

	if (address < 0)
		return;
	search->tables = tables;
	search->kind = kind;
	search->copy = (struct memory_cache){ .fd = open_memory(), .bytes = search->bytes[0] };
	search->original =
		(struct memory_cache){ .fd = search->copy.fd, .bytes = search->bytes[1] };
	search_mappings(search);
	SYSCALL(close, search->copy.fd);
	SYSCALL(munmap, search, size);
}
