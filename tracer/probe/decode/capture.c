/* Every length here comes from the target, so each is cut to a limit before it is used. */
#include "tracer/probe/decode/capture.h"
#include "base/bits.h"

#include <dirent.h>
#include <linux/limits.h>
#include <linux/netlink.h>
#include <sys/socket.h>

enum {
	WORD = sizeof(uint64_t),
	TEXT_PIECE = 256,
	MOST_ITEMS = 1024,
	MOST_POINTERS = 1 << 20,
	LARGEST_CONTROL = 2048,
	LARGEST_PACKET = 32 << 10,
};

/* --- Spans --- */

static size_t span_extent(const struct span *span)
{
	return sizeof *span + align_up(span->size, WORD);
}

static struct span *next_span(const struct capture *capture)
{
	return (struct span *)(capture->snapshot + capture->used);
}

static size_t room_below(const struct capture *capture, size_t end)
{
	size_t start = capture->used + sizeof(struct span);

	return start < end ? end - start : 0;
}

static size_t room_for_data(const struct capture *capture)
{
	return room_below(capture, SNAPSHOT_SIZE / 2);
}

/* Reads into the place of the next span, without making it one. */
static bool fetch(const struct capture *capture, uint64_t address, size_t size)
{
	return address && size < room_below(capture, SNAPSHOT_SIZE) &&
	       capture->read(capture->context, address, next_span(capture)->bytes, size) == size;
}

static const void *keep(struct capture *capture, uint64_t source, uint64_t length, size_t size)
{
	struct span *span = next_span(capture);

	*span = (struct span){ source, length, size };
	capture->used += span_extent(span);
	return span->bytes;
}

static const void *take(struct capture *capture, uint64_t source, uint64_t address, uint64_t length,
			size_t size)
{
	return fetch(capture, address, size) ? keep(capture, source, length, size) : NULL;
}

const struct span *snapshot_find(const void *snapshot, size_t size, uint64_t source)
{
	for (size_t offset = 0; offset < size;) {
		const struct span *span = (const void *)((const char *)snapshot + offset);

		if (span->source == source)
			return span;
		offset += span_extent(span);
	}
	return NULL;
}

/* --- Text and data --- */

/* Text that is cut gets a length of one more than its size. */
static void take_text(struct capture *capture, uint64_t source, uint64_t address, size_t limit)
{
	size_t room = room_for_data(capture), length = 0;

	if (!address || room == 0)
		return;

	uint8_t *text = next_span(capture)->bytes;
	for (limit = LESSER(limit, room - 1); length <= limit;) {
		size_t size = LESSER(TEXT_PIECE, limit + 1 - length);

		size = LESSER(size, SMALLEST_PAGE - (address + length) % SMALLEST_PAGE);
		if (capture->read(capture->context, address + length, text + length, size) < size)
			return;
		for (; size > 0 && text[length]; size--)
			length++;
		if (size > 0)
			break;
	}
	keep(capture, source, length, LESSER(length, limit));
}

/* It begins with its length. */
static bool looks_like_netlink(uint32_t first, uint64_t length)
{
	return first >= sizeof(struct nlmsghdr) && first <= length;
}

static void take_data(struct capture *capture, uint64_t source, uint64_t address, uint64_t length,
		      enum shape shape)
{
	size_t limit = capture->limit;
	uint32_t first = 0;

	if (shape == SHAPE_PACKET && length >= sizeof(struct nlmsghdr) &&
	    capture->read(capture->context, address, &first, sizeof first) == sizeof first &&
	    looks_like_netlink(first, length)) {
		limit = GREATER(limit, LARGEST_PACKET);
		capture->may_be_netlink = true;
	}
	limit = LESSER(limit, room_for_data(capture));
	take(capture, source, address, length, LESSER(length, limit));
}

/* --- Arrays --- */

/* A pair of descriptors or times is always whole. */
static size_t items_to_take(const struct capture *capture, uint64_t count)
{
	size_t limit = LESSER(GREATER(capture->limit, 2), MOST_ITEMS);

	return LESSER(count, limit);
}

static const void *take_records(struct capture *capture, uint64_t source, uint64_t address,
				uint64_t count, size_t size)
{
	return take(capture, source, address, count, items_to_take(capture, count) * size);
}

static bool count_pointers(const struct capture *capture, uint64_t address, uint64_t *count)
{
	for (*count = 0; *count < MOST_POINTERS;) {
		uint64_t at = address + *count * WORD;
		size_t words = GREATER((SMALLEST_PAGE - at % SMALLEST_PAGE) / WORD, 1);

		if (!fetch(capture, at, words * WORD))
			return false;
		for (const uint64_t *word = (const void *)next_span(capture)->bytes; words > 0;
		     words--, ++*count)
			if (!*word++)
				return true;
	}
	return false;
}

static void take_strings(struct capture *capture, uint64_t source, uint64_t address)
{
	uint64_t count = 0;
	const uint64_t *pointers = count_pointers(capture, address, &count)
					   ? take_records(capture, source, address, count, WORD)
					   : NULL;

	for (size_t i = 0; pointers && i < items_to_take(capture, count); i++)
		take_text(capture, address + i * WORD, pointers[i], capture->limit);
}

static void count_dirents(struct capture *capture, uint64_t source, uint64_t address, uint64_t size)
{
	uint64_t count = 0;
	uint16_t step = 1;

	if (!fetch(capture, address, size))
		return;
	for (size_t at = offsetof(struct dirent64, d_reclen); step && at + sizeof step <= size;
	     at += step, count++)
		__builtin_memcpy(&step, next_span(capture)->bytes + at, sizeof step);
	keep(capture, source, count, 0);
}

/* --- Vectors and messages --- */

/* Only the first `filled` bytes of all the buffers hold data. If that is negative, none do. */
static void take_iovecs(struct capture *capture, uint64_t source, uint64_t address, uint64_t count,
			int64_t filled, enum shape shape)
{
	const struct iovec *iovecs = take_records(capture, source, address, count, sizeof *iovecs);

	for (size_t i = 0; iovecs && filled >= 0 && i < items_to_take(capture, count); i++) {
		uint64_t length = LESSER(iovecs[i].iov_len, (uint64_t)filled);

		take_data(capture, address + i * sizeof *iovecs, (uintptr_t)iovecs[i].iov_base,
			  length, shape);
		filled -= (int64_t)length;
	}
}

static void take_block(struct capture *capture, uint64_t source, uint64_t address, uint64_t length,
		       size_t limit)
{
	take(capture, source, address, length, LESSER(length, limit));
}

static void take_message_parts(struct capture *capture, uint64_t address,
			       const struct msghdr *message, int64_t filled)
{
	take_block(capture, address + offsetof(struct msghdr, msg_name),
		   (uintptr_t)message->msg_name, message->msg_namelen,
		   sizeof(struct sockaddr_storage));
	take_iovecs(capture, address + offsetof(struct msghdr, msg_iov),
		    (uintptr_t)message->msg_iov, message->msg_iovlen, filled, SHAPE_PACKET);
	take_block(capture, address + offsetof(struct msghdr, msg_control),
		   (uintptr_t)message->msg_control, message->msg_controllen, LARGEST_CONTROL);
}

static void take_message(struct capture *capture, uint64_t source, uint64_t address, int64_t filled)
{
	const struct msghdr *message = take_records(capture, source, address, 1, sizeof *message);

	if (message && filled >= 0)
		take_message_parts(capture, address, message, filled);
}

static void take_messages(struct capture *capture, uint64_t source, uint64_t address,
			  uint64_t count)
{
	const struct mmsghdr *all = take_records(capture, source, address, count, sizeof *all);

	for (size_t i = 0; all && i < items_to_take(capture, count); i++)
		take_message_parts(capture, address + i * sizeof *all, &all[i].msg_hdr,
				   all[i].msg_len);
}

/* --- Arguments --- */

static uint64_t length_of(const struct capture *capture, const struct capture_rule *rule)
{
	if (rule->length_source == LENGTH_FIXED)
		return rule->length;

	/* No call moves more than 2 GB, and above an int a register may hold anything. */
	uint64_t argument = capture->arguments[rule->length];
	uint32_t length = (uint32_t)argument;

	if (rule->length_source == LENGTH_RESULT)
		return LESSER(argument, (uint64_t)capture->result);
	if (rule->length_source == LENGTH_POINTER &&
	    capture->read(capture->context, argument, &length, sizeof length) < sizeof length)
		return 0;
	return length;
}

/* How many bytes of an argument's buffers hold data; negative if the call has filled in none. */
static int64_t filled_by(const struct capture *capture, const struct capture_rule *rule)
{
	if (rule->moments == ON_ENTRY)
		return INT64_MAX;
	return capture->moment == ON_ENTRY ? -1 : capture->result;
}

static void take_linked_records(struct capture *capture, uint64_t source, uint64_t address,
				const struct capture_rule *rule)
{
	const uint64_t *words =
		take_records(capture, source, address, length_of(capture, rule), rule->size);

	if (words && rule->link.size)
		take(capture, address + rule->link.offset, words[rule->link.offset / WORD], 1,
		     rule->link.size);
}

static void take_argument(struct capture *capture, size_t index, const struct capture_rule *rule)
{
	uint64_t address = capture->arguments[index], count = 0;

	switch ((enum shape)rule->shape) {
	case SHAPE_VALUE:
		break;
	case SHAPE_PATH:
		take_text(capture, index, address, PATH_MAX - 1);
		break;
	case SHAPE_STRING:
		take_text(capture, index, address, capture->limit);
		break;
	case SHAPE_BYTES:
	case SHAPE_PACKET:
		take_data(capture, index, address, length_of(capture, rule), rule->shape);
		break;
	case SHAPE_BLOCK:
		take_block(capture, index, address, length_of(capture, rule), rule->size);
		break;
	case SHAPE_BITS:
		count = length_of(capture, rule);
		take(capture, index, address, count, LESSER(align_up(count, 64) / 8, rule->size));
		break;
	case SHAPE_RECORDS:
		take_linked_records(capture, index, address, rule);
		break;
	case SHAPE_STRINGS:
		take_strings(capture, index, address);
		break;
	case SHAPE_POINTERS:
		if (count_pointers(capture, address, &count))
			keep(capture, index, count, 0);
		break;
	case SHAPE_DIRENTS:
		count_dirents(capture, index, address, length_of(capture, rule));
		break;
	case SHAPE_IOVECS:
		take_iovecs(capture, index, address, length_of(capture, rule),
			    filled_by(capture, rule), SHAPE_BYTES);
		break;
	case SHAPE_MESSAGE:
		take_message(capture, index, address, filled_by(capture, rule));
		break;
	case SHAPE_MESSAGES:
		take_messages(capture, index, address, length_of(capture, rule));
		break;
	}
}

void capture_call(struct capture *capture, const struct capture_rule rules[ARCH_SYSCALL_ARGUMENTS])
{
	for (size_t i = 0; i < ARCH_SYSCALL_ARGUMENTS; i++)
		if (rules[i].moments & capture->moment)
			take_argument(capture, i, &rules[i]);
}
