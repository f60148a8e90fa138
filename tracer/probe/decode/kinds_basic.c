/* Numbers, text and buffers. */
#include <string.h>
#include <sys/uio.h>
#include <time.h>

#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/kind.h"

/* --- Numbers --- */

static SHOW(show_short)
{
	notation_word(&view->notation, "%d", (int16_t)item.value);
}

static SHOW(show_int)
{
	notation_word(&view->notation, "%d", (int32_t)item.value);
}

static SHOW(show_long)
{
	notation_word(&view->notation, "%jd", (intmax_t)item.value);
}

static SHOW(show_unsigned)
{
	notation_word(&view->notation, "%ju", (uintmax_t)item.value);
}

static SHOW(show_hex)
{
	notation_word(&view->notation, "%#jx", (uintmax_t)item.value);
}

SHOW(show_address)
{
	if (item.value)
		show_hex(view, item);
	else
		buffer_append_text(view->notation.out, view->notation.is_json ? "null" : "NULL");
}

/* An owner of -1 means no change. */
static SHOW(show_owner)
{
	(item.value == UINT32_MAX ? show_int : show_unsigned)(view, item);
}

void remark_date(struct view *view, const char *format, int64_t seconds, long fraction, int digits)
{
	AUTO_BUFFER struct buffer date = { 0 };
	struct tm local;
	char text[64];

	if ((!seconds && !fraction) || !localtime_r(&(time_t){ seconds }, &local))
		return;
	buffer_append(&date, text, strftime(text, sizeof text, "%FT%T", &local));
	if (fraction)
		buffer_printf(&date, ".%0*ld", digits, fraction);
	buffer_append(&date, text, strftime(text, sizeof text, "%z", &local));
	notation_remark(&view->notation, format, buffer_text(&date));
}

/* As a result, the date is in parentheses. */
static SHOW(show_time)
{
	show_long(view, item);
	remark_date(view, view->argument == RESULT ? " (%s)" : " /* %s */", (int64_t)item.value, 0,
		    0);
}

/* --- Text and buffers --- */

SHOW(show_bytes)
{
	if (item.bytes)
		notation_string(&view->notation, item.bytes, item.size, item.size < item.length);
	else
		show_address(view, item);
}

void show_text_within(struct view *view, const char *text, size_t size)
{
	size_t length = strnlen(text, size);

	notation_string(&view->notation, text, length, length == size);
}

static SHOW(show_characters)
{
	show_text_within(view, item.bytes, item.size);
}

/* The kernel takes 15 characters, and does not look whether there are more. */
static SHOW(show_task_name)
{
	show_text_within(view, item.bytes, LESSER(item.size + 1, 15));
}

static SHOW(show_random)
{
	notation_hex_string(&view->notation, item.bytes, item.size, item.size < item.length);
}

/* The value of an extended attribute, without a final NUL. */
static SHOW(show_data)
{
	if (item.size > 0 && item.size == item.length && !((const char *)item.bytes)[item.size - 1])
		item.length = --item.size;
	show_bytes(view, item);
}

/* With no room, the call only asks for the size. */
static SHOW(show_attribute)
{
	(view->call->arguments[view->argument + 1] ? show_data : show_address)(view, item);
}

static SHOW(show_argv)
{
	const uint64_t *words = item.bytes;
	size_t count = item.size / sizeof *words;

	notation_open(&view->notation, '[');
	for (size_t i = 0; i < count; i++) {
		notation_item(&view->notation);
		show_bytes(view, follow(view, item, &words[i]));
	}
	if (count < item.length)
		notation_cut(&view->notation);
	notation_close(&view->notation, ']');
}

static SHOW(show_envp)
{
	show_address(view, item);
	notation_remark(&view->notation, " /* %ju var%s */", (uintmax_t)item.length,
			item.length == 1 ? "" : "s");
}

static SHOW(show_dirents)
{
	show_address(view, item);
	notation_remark(&view->notation, " /* %ju entries */", (uintmax_t)item.length);
}

static SHOW(show_iovec)
{
	const struct iovec *iovec = item.bytes;

	notation_open(&view->notation, '{');
	notation_key(&view->notation, "iov_base");
	show_packet(view, follow(view, item, &iovec->iov_base));
	SHOW_MEMBER(view, iovec, iov_len, "size");
	notation_close(&view->notation, '}');
}

SHOW(show_iovecs)
{
	if (item.bytes)
		show_list(view, decoder_kind(view->decoder, "remote_iovec"), item);
	else
		show_address(view, item);
}

const struct kind basic_kinds[] = {
	{ NUMBER("short", "short", 2, show_short) },
	{ NUMBER("int", "int", 4, show_int) },
	{ NUMBER("uint", "uint_t", 4, show_unsigned) },
	{ NUMBER("long", "long", 8, show_long) },
	{ NUMBER("ulong", "ulong_t", 8, show_unsigned) },
	{ NUMBER("hex32", "uint_t", 4, show_hex) },
	{ NUMBER("hex", "ulong_t", 8, show_hex) },
	{ NUMBER("size", "size_t", 8, show_unsigned) },
	{ NUMBER("offset", "off_t", 8, show_long) },
	{ NUMBER("map_offset", "off_t", 8, show_hex) },
	{ NUMBER("pid", "pid_t", 4, show_int) },
	{ NUMBER("uid", "uid_t", 4, show_owner) },
	{ NUMBER("gid", "gid_t", 4, show_owner) },
	{ NUMBER("time", "time_t", 8, show_time) },
	{ NUMBER("address", "void *", 8, show_address) },
	{ NUMBER("int_address", "int *", 8, show_address) },

	{ "path", "char *", SHAPE_PATH, .show = show_bytes },
	{ "text", "char *", SHAPE_PATH, .show = show_bytes }, /* whole, but no file's name here */
	{ "task_name", "char *", SHAPE_PATH, .show = show_task_name },
	{ "string", "char *", SHAPE_STRING, .show = show_bytes },
	{ "bytes", "char *", SHAPE_BYTES, .show = show_bytes },
	{ "packet", "char *", SHAPE_PACKET, .show = show_packet },
	{ "argv", "char **", SHAPE_STRINGS, .show = show_argv },
	{ "envp", "char **", SHAPE_POINTERS, .show = show_envp },
	{ POINTER("characters", SHAPE_BLOCK, 0, show_characters) }, /* as a member */
	{ POINTER("random", SHAPE_BYTES, 0, show_random) },
	{ POINTER("data", SHAPE_BYTES, 0, show_data) },
	{ POINTER("attribute", SHAPE_BYTES, 0, show_attribute) },
	{ POINTER("dirents", SHAPE_DIRENTS, 0, show_dirents) },
	{ POINTER("iovec", SHAPE_IOVECS, 0, show_iovecs) },
	{ RECORD("remote_iovec", struct iovec, show_iovec) },
	{ 0 },
};
