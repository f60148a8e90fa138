/*
 * tracer/probe/decode/kind.h: a kind of argument, such as a path or a timespec, says how to capture
 * and show it. Each is a row in one of the files kinds_*.c.
 */
#pragma once

#include "tracer/probe/decode/call.h"
#include "tracer/probe/decode/capture.h"
#include "tracer/probe/decode/notation.h"

/* A number, or what was captured at an address. */
struct item {
	uint64_t value; /* the number or the address */
	const void *bytes;
	size_t size;
	uint64_t length; /* as in a span */
};

/* An argument or a result that is being shown. */
struct view {
	struct notation notation;
	const struct decoder *decoder;
	struct decoded_call *call;
	size_t argument;
	bool is_late; /* it is shown as it is at the return */
};

#define SHOW(name) void name(struct view *view, UNUSED struct item item)

struct kind_member {
	const char *name, *kind;
	size_t offset, size;
};

#define MEMBER(tag, name, kind)                                                                    \
	{                                                                                          \
#name, kind, offsetof(struct tag, name), sizeof(((struct tag *)0)->name)           \
	}
#define OTHER_MEMBERS                                                                              \
	{                                                                                          \
		.name = "..."                                                                      \
	}

struct kind {
	const char *name;
	const char *type; /* in D */
	enum shape shape;
	uint16_t size; /* of a number or a record; the most of a block */

	/* One of these three shows it. */
	SHOW((*show));
	const struct kind_member *members;
	const struct names *names;

	struct link link;
	bool (*applies)(const uint64_t *argument); /* by its neighbours; if NULL it always does */
	const char *choices; /* the set by which it chooses a variant, if it is not one itself */
};

/* The usual beginnings of a row. */
#define NUMBER(name, type, size, show_it) name, type, SHAPE_VALUE, size, .show = show_it
#define POINTER(name, shape, size, show_it) name, "void *", shape, size, .show = show_it
#define RECORD(name, type, show_it) POINTER(name, SHAPE_RECORDS, sizeof(type), show_it)
#define STRUCT(name, tag, list) name, "void *", SHAPE_RECORDS, sizeof(struct tag), .members = list

/* A zeroed row ends each. */
extern const struct kind basic_kinds[], file_kinds[], socket_kinds[], waiting_kinds[],
	signal_kinds[], process_kinds[];

/* --- For the functions that show a kind --- */

void show_item(struct view *view, const struct kind *kind, struct item item);
void show_number(struct view *view, const char *kind, uint64_t value);
void show_record(struct view *view, const char *kind, const void *bytes);
void show_field(struct view *view, const char *key, const char *kind, uint64_t value);
void show_list(struct view *view, const struct kind *kind, struct item item);

#define SHOW_MEMBER(view, record, name, kind) show_field(view, #name, kind, (record)->name)

/* What a pointer within the item's bytes led to. The bytes are NULL if it was not captured. */
struct item follow(const struct view *view, struct item item, const void *pointer);

/* What an argument pointed at, at the entry or the return; likewise. */
struct item argument_item(const struct view *view, size_t index, bool is_late);

/* The record at that index of an array. */

/* The name in a set of *.names, or "". */
const char *constant_name(const struct view *view, const char *set, uint64_t value);
void append_constants(const struct view *view, const char *set, uint64_t value, struct buffer *out);

SHOW(show_address);
SHOW(show_bytes);
SHOW(show_fd);
SHOW(show_iovecs);
SHOW(show_packet);

/* The numbers of the bits that are set, as [0 3]. */
void show_bits(struct view *view, struct item item, const char *kind);

/* Text in an array of this size, which may lack a NUL. */
void show_text_within(struct view *view, const char *text, size_t size);

/* A comment with the local time. Digits of the fraction follow if that is not 0. */
void remark_date(struct view *view, const char *format, int64_t seconds, long fraction, int digits);

/* As a call of inet_addr() or inet_pton(), with `ending` before its last parenthesis. */
void show_ip_address(struct view *view, int family, const void *address, const char *ending);
