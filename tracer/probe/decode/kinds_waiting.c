/* Times, timers, and the sets of descriptors that a thread can wait for. */
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>

#include "base/text.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/kind.h"

enum { LARGEST_FD_SET = 8 << 10 };

/* --- Times --- */

static const struct kind_member timespec_members[] = {
	MEMBER(timespec, tv_sec, "long"),
	MEMBER(timespec, tv_nsec, "ulong"),
	{ 0 },
};

static const struct kind_member timeval_members[] = {
	MEMBER(timeval, tv_sec, "long"),
	MEMBER(timeval, tv_usec, "ulong"),
	{ 0 },
};

static const struct kind_member timezone_members[] = {
	MEMBER(timezone, tz_minuteswest, "int"),
	MEMBER(timezone, tz_dsttime, "int"),
	{ 0 },
};

static const struct kind_member itimerspec_members[] = {
	MEMBER(itimerspec, it_interval, "timespec"),
	MEMBER(itimerspec, it_value, "timespec"),
	{ 0 },
};

static const struct kind_member itimerval_members[] = {
	MEMBER(itimerval, it_interval, "timeval"),
	MEMBER(itimerval, it_value, "timeval"),
	{ 0 },
};

/* Linux has 100 of these to the second. */
static SHOW(show_ticks)
{
	show_number(view, "ulong", item.value);
	if (item.value)
		notation_remark(&view->notation, " /* %ju.%02ju s */", (uintmax_t)item.value / 100,
				(uintmax_t)item.value % 100);
}

static const struct kind_member tms_members[] = {
	MEMBER(tms, tms_utime, "ticks"),
	MEMBER(tms, tms_stime, "ticks"),
	MEMBER(tms, tms_cutime, "ticks"),
	MEMBER(tms, tms_cstime, "ticks"),
	{ 0 },
};

/* --- poll, select, epoll and futex --- */

static SHOW(show_pollfd)
{
	const struct pollfd *watched = item.bytes;

	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, watched, fd, "fd");
	if (watched->fd >= 0)
		show_field(view, "events", "poll_events", (uint16_t)watched->events);
	notation_close(&view->notation, '}');
}

/* Begins the note after a result. False if there is no more to say. */
static bool begin_outcome(struct view *view, uint64_t ready)
{
	show_number(view, "long", ready);
	notation_remark(&view->notation, ready ? " (" : " (Timeout)");
	view->notation.follows_item = false;
	return ready > 0;
}

static void end_outcome(struct view *view, size_t timeout_index)
{
	const struct kind *kind = view->call->form->parameters[timeout_index].kind;
	struct item left = argument_item(view, timeout_index, true);

	if (left.bytes) {
		notation_item(&view->notation);
		notation_remark(&view->notation, "left ");
		show_item(view, kind, left);
	}
	notation_remark(&view->notation, ")");
}

static SHOW(show_polled)
{
	struct item all = argument_item(view, 0, true);
	const struct pollfd *watched = all.bytes;
	size_t count = all.size / sizeof *watched;

	if (!begin_outcome(view, item.value))
		return;
	notation_open(&view->notation, '[');
	for (size_t i = 0; i < count; i++) {
		if (!watched[i].revents)
			continue;
		notation_item(&view->notation);
		notation_open(&view->notation, '{');
		SHOW_MEMBER(view, &watched[i], fd, "int");
		show_field(view, "revents", "poll_events", (uint16_t)watched[i].revents);
		notation_close(&view->notation, '}');
	}
	if (count < all.length)
		notation_cut(&view->notation);
	notation_close(&view->notation, ']');
	end_outcome(view, 2);
}

static SHOW(show_fd_set)
{
	show_bits(view, item, "fd");
}

static bool has_bits(struct item set)
{
	for (size_t i = 0; i < set.size; i++)
		if (((const uint8_t *)set.bytes)[i])
			return true;
	return false;
}

static SHOW(show_selected)
{
	static const char *const labels[] = { "in", "out", "except" };

	if (!begin_outcome(view, item.value))
		return;
	for (size_t i = 0; i < COUNT_OF(labels); i++) {
		struct item set = argument_item(view, 1 + i, true);

		if (has_bits(set)) {
			notation_item(&view->notation);
			notation_remark(&view->notation, "%s ", labels[i]);
			show_bits(view, set, "int");
		}
	}
	end_outcome(view, 4);
}

static SHOW(show_epoll_event)
{
	const struct epoll_event *event = item.bytes;

	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, event, events, "epoll_events");
	notation_key(&view->notation, "data");
	notation_open(&view->notation, '{');
	show_field(view, "u32", "uint", event->data.u32);
	show_field(view, "u64", "ulong", event->data.u64);
	notation_close(&view->notation, '}');
	notation_close(&view->notation, '}');
}

static SHOW(show_bitset)
{
	if (item.value == FUTEX_BITSET_MATCH_ANY)
		notation_word(&view->notation, "FUTEX_BITSET_MATCH_ANY");
	else
		show_number(view, "hex", item.value);
}

const struct kind waiting_kinds[] = {
	{ STRUCT("timespec", timespec, timespec_members) },
	{ STRUCT("timeval", timeval, timeval_members) },
	{ STRUCT("timezone", timezone, timezone_members) },
	{ STRUCT("itimerspec", itimerspec, itimerspec_members) },
	{ STRUCT("itimerval", itimerval, itimerval_members) },
	{ NUMBER("ticks", "long", 8, show_ticks) },
	{ STRUCT("tms", tms, tms_members) },
	{ RECORD("pollfd", struct pollfd, show_pollfd) },
	{ NUMBER("polled", "long", 8, show_polled) },
	{ POINTER("fd_set", SHAPE_BITS, LARGEST_FD_SET, show_fd_set) },
	{ NUMBER("selected", "long", 8, show_selected) },
	{ RECORD("epoll_event", struct epoll_event, show_epoll_event) },
	{ NUMBER("bitset", "uint_t", 4, show_bitset) },
	{ 0 },
};
