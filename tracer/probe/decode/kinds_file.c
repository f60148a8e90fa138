/* Descriptors, modes, the status of files, locks and terminals. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <termios.h>
#include <utime.h>

#include "base/text.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/kind.h"
#include "tracer/probe/decode/names.h"

/* --- Descriptors --- */

static void remark_file(struct view *view, const char *name)
{
	static const char deleted[] = " (deleted)";
	bool is_deleted = text_ends_with(name, deleted);

	notation_remark(&view->notation, "<");
	notation_escape(view->notation.out, name, strlen(name) - (is_deleted ? strlen(deleted) : 0),
			*name == '/' ? "<>" : "");
	notation_remark(&view->notation, is_deleted ? ">(deleted)" : ">");
}

static void show_descriptor(struct view *view, int fd, bool may_be_cwd)
{
	struct notation *notation = &view->notation;
	bool is_cwd = may_be_cwd && fd == AT_FDCWD;
	const char *name = fd >= 0 || is_cwd ? call_file_name(view->call, fd, view->is_late) : NULL;

	if (name && notation->is_json) {
		notation_open(notation, '{');
		notation_key(notation, "fd");
	}
	if (is_cwd)
		notation_word(notation, "AT_FDCWD");
	else
		notation_word(notation, "%d", fd);
	if (name && notation->is_json) {
		notation_key(notation, "file");
		notation_string(notation, name, strlen(name), false);
		notation_close(notation, '}');
	} else if (name) {
		remark_file(view, name);
	}
}

SHOW(show_fd)
{
	show_descriptor(view, (int)item.value, false);
}

static SHOW(show_dirfd)
{
	show_descriptor(view, (int)item.value, true);
}

static SHOW(show_moved_offset)
{
	struct item before = argument_item(view, view->argument, false);
	off_t offset = *(const off_t *)item.bytes;

	if (before.bytes && *(const off_t *)before.bytes != offset)
		notation_remark(&view->notation, "[%jd] => ",
				(intmax_t) * (const off_t *)before.bytes);
	notation_remark(&view->notation, "[");
	show_number(view, "offset", offset);
	notation_remark(&view->notation, "]");
}

/* --- Modes and status --- */

static SHOW(show_mode)
{
	notation_word(&view->notation, "%#03o", (uint16_t)item.value);
}

static bool follows_creation_flags(const uint64_t *argument)
{
	return argument[-1] & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY));
}

static bool follows_device_mode(const uint64_t *argument)
{
	return S_ISCHR(argument[-1]) || S_ISBLK(argument[-1]);
}

static SHOW(show_typed_mode)
{
	AUTO_BUFFER struct buffer type = { 0 };
	unsigned mode = (uint16_t)item.value;

	if (mode & ~ACCESSPERMS) {
		append_constants(view, "file_type", mode & ~ACCESSPERMS, &type);
		buffer_append_char(&type, '|');
	}
	notation_word(&view->notation, "%s%#03o", buffer_text(&type), mode & ACCESSPERMS);
}

static SHOW(show_device)
{
	notation_word(&view->notation, "makedev(%#x, %#x)", major(item.value), minor(item.value));
}

static SHOW(show_stat)
{
	const struct stat *status = item.bytes;

	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, status, st_mode, "typed_mode");
	if (S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode))
		SHOW_MEMBER(view, status, st_rdev, "device");
	else
		SHOW_MEMBER(view, status, st_size, "size");
	notation_omission(&view->notation);
	notation_close(&view->notation, '}');
}

static const struct kind_member statx_members[] = {
	MEMBER(statx, stx_mask, "statx_mask"),
	MEMBER(statx, stx_attributes, "statx_attributes"),
	MEMBER(statx, stx_mode, "typed_mode"),
	MEMBER(statx, stx_size, "size"),
	OTHER_MEMBERS,
	{ 0 },
};

static SHOW(show_fsid)
{
	notation_open(&view->notation, '{');
	notation_key(&view->notation, "val");
	show_list(view, decoder_kind(view->decoder, "hex32"), item);
	notation_close(&view->notation, '}');
}

static const struct kind_member statfs_members[] = {
	MEMBER(statfs, f_type, "file_system"),   MEMBER(statfs, f_bsize, "long"),
	MEMBER(statfs, f_blocks, "ulong"),       MEMBER(statfs, f_bfree, "ulong"),
	MEMBER(statfs, f_bavail, "ulong"),       MEMBER(statfs, f_files, "ulong"),
	MEMBER(statfs, f_ffree, "ulong"),        MEMBER(statfs, f_fsid, "fsid"),
	MEMBER(statfs, f_namelen, "long"),       MEMBER(statfs, f_frsize, "long"),
	MEMBER(statfs, f_flags, "statfs_flags"), { 0 },
};

/* Old headers lack struct open_how. */
struct opening {
	uint64_t flags, mode, resolve;
};

static SHOW(show_open_how)
{
	const struct opening *how = item.bytes;

	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, how, flags, "open_flags");
	if (how->mode || (how->flags & O_CREAT))
		SHOW_MEMBER(view, how, mode, "mode");
	SHOW_MEMBER(view, how, resolve, "resolve_flags");
	notation_close(&view->notation, '}');
}

/* --- Times of files --- */

static SHOW(show_file_timespec)
{
	const struct timespec *time = item.bytes;

	if (time->tv_nsec == UTIME_NOW || time->tv_nsec == UTIME_OMIT) {
		notation_word(&view->notation,
			      time->tv_nsec == UTIME_NOW ? "UTIME_NOW" : "UTIME_OMIT");
		return;
	}
	show_record(view, "timespec", time);
	remark_date(view, " /* %s */", time->tv_sec, time->tv_nsec, 9);
}

static SHOW(show_file_timeval)
{
	const struct timeval *time = item.bytes;

	show_record(view, "timeval", time);
	remark_date(view, " /* %s */", time->tv_sec, time->tv_usec, 6);
}

static const struct kind_member utimbuf_members[] = {
	MEMBER(utimbuf, actime, "time"),
	MEMBER(utimbuf, modtime, "time"),
	{ 0 },
};

/* --- fcntl --- */

#define LOCK_MEMBERS                                                                               \
	MEMBER(flock, l_type, "lock_type"), MEMBER(flock, l_whence, "whence"),                     \
		MEMBER(flock, l_start, "offset"), MEMBER(flock, l_len, "offset")

static const struct kind_member flock_members[] = { LOCK_MEMBERS, { 0 } };
static const struct kind_member held_members[] = { LOCK_MEMBERS,
						   MEMBER(flock, l_pid, "pid"),
						   { 0 } };

static void show_explained(struct view *view, const char *label, const char *set, uint64_t value)
{
	show_number(view, "hex", value);
	if (!value && !*constant_name(view, set, value))
		return;
	notation_remark(&view->notation, " (%s", label);
	show_number(view, set, value);
	notation_remark(&view->notation, ")");
}

static SHOW(show_fd_flags_result)
{
	show_explained(view, "flags ", "fd_flags", item.value);
}

static SHOW(show_open_flags_result)
{
	show_explained(view, "flags ", "open_flags", item.value);
}

static SHOW(show_seals_result)
{
	show_explained(view, "seals ", "seals", item.value);
}

static SHOW(show_lease_result)
{
	show_explained(view, "", "lock_type", item.value);
}

/* --- ioctl --- */

/* Which of several names is meant depends on the device, so all are shown. */
static SHOW(show_request)
{
	static const char *const directions[] = { "_IOC_NONE", "_IOC_WRITE", "_IOC_READ",
						  "_IOC_READ|_IOC_WRITE" };
	const struct names *names = decoder_kind(view->decoder, "ioctl_names")->names;
	AUTO_BUFFER struct buffer text = { 0 };
	unsigned request = item.value;

	for (const struct name *name = names->members; name->text; name++)
		if (name->value == request)
			buffer_printf(&text, "%s%s", text.length ? " or " : "", name->text);
	if (!text.length)
		buffer_printf(&text, "_IOC(%s, %#x, %#x, %#x)", directions[_IOC_DIR(request)],
			      _IOC_TYPE(request), _IOC_NR(request), _IOC_SIZE(request));
	notation_word(&view->notation, "%s", buffer_text(&text));
}

/* The kernel's termios is shorter than libc's, but they begin alike. */
static const struct kind_member termios_members[] = {
	MEMBER(termios, c_iflag, "input_modes"),
	MEMBER(termios, c_oflag, "output_modes"),
	MEMBER(termios, c_cflag, "control_modes"),
	MEMBER(termios, c_lflag, "local_modes"),
	OTHER_MEMBERS,
	{ 0 },
};

static const struct kind_member winsize_members[] = {
	MEMBER(winsize, ws_row, "uint"),
	MEMBER(winsize, ws_col, "uint"),
	MEMBER(winsize, ws_xpixel, "uint"),
	MEMBER(winsize, ws_ypixel, "uint"),
	{ 0 },
};

const struct kind file_kinds[] = {
	{ NUMBER("fd", "int", 4, show_fd) },
	{ NUMBER("dirfd", "int", 4, show_dirfd) },
	{ "moved_offset", "off_t *", SHAPE_RECORDS, sizeof(off_t), .show = show_moved_offset },
	{ NUMBER("mode", "mode_t", 4, show_mode) },
	{ NUMBER("open_mode", "mode_t", 4, show_mode), .applies = follows_creation_flags },
	{ NUMBER("typed_mode", "mode_t", 4, show_typed_mode) },
	{ NUMBER("device", "dev_t", 8, show_device) },
	{ NUMBER("node_device", "dev_t", 4, show_device), .applies = follows_device_mode },
	{ RECORD("stat", struct stat, show_stat) },
	{ STRUCT("statx", statx, statx_members) },
	{ RECORD("fsid", fsid_t, show_fsid) },
	{ STRUCT("statfs", statfs, statfs_members) },
	{ RECORD("open_how", struct opening, show_open_how) },
	{ RECORD("file_timespec", struct timespec, show_file_timespec) },
	{ RECORD("file_timeval", struct timeval, show_file_timeval) },
	{ STRUCT("utimbuf", utimbuf, utimbuf_members) },
	{ STRUCT("flock", flock, flock_members) },
	{ STRUCT("held_flock", flock, held_members) },
	{ NUMBER("fd_flags_result", "int", 4, show_fd_flags_result) },
	{ NUMBER("open_flags_result", "int", 4, show_open_flags_result) },
	{ NUMBER("seals_result", "int", 4, show_seals_result) },
	{ NUMBER("lease_result", "int", 4, show_lease_result) },
	{ NUMBER("ioctl", "uint_t", 4, show_request), .choices = "ioctl_names" },
	{ "termios", "void *", SHAPE_RECORDS, 4 * sizeof(tcflag_t), .members = termios_members },
	{ STRUCT("winsize", winsize, winsize_members) },
	{ 0 },
};
