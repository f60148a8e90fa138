#include "tracer/probe/decode/call.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "dlang/output/quote.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/kind.h"
#include "tracer/probe/decode/names.h"

enum { LARGEST_ERRNO = 4095 };

/* What the kernel returns to itself from a call that a signal has cut short. */
static const struct restart_code {
	int code;
	const char *name, *meaning;
} restart_codes[] = {
	{ 512, "ERESTARTSYS", "To be restarted if SA_RESTART is set" },
	{ 513, "ERESTARTNOINTR", "To be restarted" },
	{ 514, "ERESTARTNOHAND", "To be restarted if no handler" },
	{ 516, "ERESTART_RESTARTBLOCK", "Interrupted by signal" },
};

static const struct restart_code *find_restart_code(int64_t result)
{
	for (size_t i = 0; i < COUNT_OF(restart_codes); i++)
		if (result == -restart_codes[i].code)
			return &restart_codes[i];
	return NULL;
}

static bool is_failure(int64_t result)
{
	return result < 0 && result >= -LARGEST_ERRNO;
}

/* --- Capturing --- */

static enum moment moment_of_result(int64_t result)
{
	if (result == -EINTR || find_restart_code(result))
		return ON_INTERRUPTION;
	return capture_moment_after(result);
}

static void take_snapshot(const struct decoded_call *call, enum moment moment, struct buffer *out)
{
	const struct call_host *host = call->host;
	struct capture capture = { host->read,
				   host->context,
				   host->limit,
				   call->arguments,
				   moment,
				   call->result,
				   .snapshot = decoder_scratch(host->decoder) };

	capture_call(&capture, call->form->rules);
	buffer_truncate(out, 0);
	buffer_append(out, capture.snapshot, capture.used);
}

static void forget_files(struct decoded_call *call)
{
	VECTOR_EACH(file, &call->files)
		free(file->name);
	call->files.count = 0;
}

void call_enter(struct decoded_call *call, const struct call_host *host, const char *name,
		const uint64_t *arguments)
{
	call->host = host;
	call->stage = DECODING_ENTERED;
	call->name = name;
	call->form = form_choose(decoder_form(host->decoder, name), arguments);
	call->is_overridden = false;
	memcpy(call->arguments, arguments, sizeof call->arguments);
	take_snapshot(call, ON_ENTRY, &call->before);
	forget_files(call);

	/* Showing the call is the way to learn which descriptors it has. */
	if (host->name_file) {
		AUTO_BUFFER struct buffer unused = { 0 };

		call_append_json(call, &unused);
	}
}

void call_return(struct decoded_call *call, int64_t result)
{
	call->stage = DECODING_RETURNED;
	call->result = result;
	take_snapshot(call, moment_of_result(result), &call->after);
}

void call_deinit(struct decoded_call *call)
{
	forget_files(call);
	vector_deinit(&call->files);
	free(call->late_file);
	buffer_deinit(&call->before);
	buffer_deinit(&call->after);
}

const char *call_file_name(struct decoded_call *call, int fd, bool is_late)
{
	const struct call_host *host = call->host;

	if (!host->name_file)
		return NULL;
	if (is_late) {
		free(call->late_file);
		return call->late_file = host->name_file(host->context, fd);
	}
	VECTOR_EACH(file, &call->files)
		if (file->fd == fd)
			return file->name;
	vector_push(&call->files, { fd, host->name_file(host->context, fd) });
	return vector_last(&call->files).name;
}

/* --- Arguments --- */

static struct view view_of(struct decoded_call *call, bool as_json, struct buffer *out)
{
	return (struct view){ .notation = { .out = out, .is_json = as_json },
			      .decoder = call->host->decoder,
			      .call = call };
}

static bool is_shown(const struct decoded_call *call, size_t index)
{
	const struct call_parameter *parameter = &call->form->parameters[index];

	return index < call->form->count && parameter->name &&
	       (!parameter->kind->applies || parameter->kind->applies(&call->arguments[index]));
}

static bool is_known_yet(const struct decoded_call *call, size_t index)
{
	return !call->form->parameters[index].is_late || call->stage == DECODING_RETURNED;
}

static void show_argument(struct view *view, size_t index)
{
	const struct call_parameter *parameter = &view->call->form->parameters[index];
	struct item item = argument_item(view, index, parameter->is_late);

	view->argument = index;
	view->is_late = parameter->is_late;
	if (view->call->form->rules[index].shape == SHAPE_VALUE) {
		show_item(view, parameter->kind, item);
	} else if (!item.bytes) {
		show_address(view, item);
	} else if (parameter->is_array || (parameter->is_pointer && !view->notation.is_json)) {
		show_list(view, parameter->kind, item);
	} else {
		if (parameter->is_pointer)
			memcpy(&item.value, item.bytes, item.size);
		show_item(view, parameter->kind, item);
	}
}

void call_append_argument(struct decoded_call *call, size_t index, struct buffer *out)
{
	struct view view = view_of(call, false, out);

	if (index >= ARCH_SYSCALL_ARGUMENTS || !is_shown(call, index))
		return;
	if (is_known_yet(call, index))
		show_argument(&view, index);
	else
		show_number(&view, "address", call->arguments[index]);
}

void call_append_text(struct decoded_call *call, struct buffer *out)
{
	struct view view = view_of(call, false, out);

	buffer_append_text(out, call->name);
	buffer_append_char(out, '(');
	for (size_t i = 0; i < call->form->count; i++) {
		if (!is_shown(call, i))
			continue;
		notation_item(&view.notation);
		if (!is_known_yet(call, i)) {
			buffer_append_text(
				out, call->stage == DECODING_ABANDONED ? " <unfinished ...>" : "");
			break;
		}
		show_argument(&view, i);
	}
	if (call->stage != DECODING_ENTERED)
		buffer_append_char(out, ')');
}

struct operand_file call_operand(struct decoded_call *call, size_t index)
{
	const struct call_parameter *parameters = call->form->parameters;
	struct view view = view_of(call, false, NULL);

	if (index >= call->form->count || parameters[index].is_pointer || parameters[index].is_late)
		return (struct operand_file){ 0 };

	const char *kind = parameters[index].kind->name;
	int fd = (int)call->arguments[index];
	if (!text_equal(kind, "path"))
		return (struct operand_file){ text_has_word("fd dirfd", kind) && fd >= 0, fd, "",
					      0 };

	struct item path = argument_item(&view, index, false);
	bool has_dirfd = index > 0 && text_equal(parameters[index - 1].kind->name, "dirfd");
	return (struct operand_file){ path.bytes,
				      has_dirfd ? (int)call->arguments[index - 1] : AT_FDCWD,
				      path.bytes, path.size };
}

/* --- Results --- */

static void append_error_name(struct buffer *out, int code)
{
	if (find_restart_code(-code))
		buffer_append_text(out, find_restart_code(-code)->name);
	else if (strerrorname_np(code))
		buffer_append_text(out, strerrorname_np(code));
	else
		buffer_printf(out, "(errno %d)", code);
}

static void append_failure(struct buffer *out, int code)
{
	const struct restart_code *restart = find_restart_code(-code);

	buffer_append_text(out, restart ? "? " : "-1 ");
	append_error_name(out, code);
	if (restart || strerrorname_np(code))
		buffer_printf(out, " (%s)", restart ? restart->meaning : strerror(code));
}

/* A constant comes after its number, as in "0 (SCHED_OTHER)". */
static void append_success(struct decoded_call *call, struct buffer *out)
{
	struct view view = view_of(call, false, out);
	const struct kind *kind = call->form->result;
	bool is_explained = kind->names && (call->result || names_find(kind->names, 0));

	view.argument = RESULT;
	view.is_late = true;
	if (is_explained)
		buffer_printf(out, names_are_flags(kind->names) ? "%#jx (" : "%jd (",
			      (intmax_t)call->result);
	show_item(&view, kind, (struct item){ .value = call->result });
	buffer_append_text(out, is_explained ? ")" : "");
}

void call_append_result(struct decoded_call *call, struct buffer *out)
{
	if (call->stage != DECODING_RETURNED) {
		buffer_append_char(out, '?');
		return;
	}
	if (is_failure(call->result))
		append_failure(out, (int)-call->result);
	else
		append_success(call, out);
	buffer_append_text(out, call->is_overridden ? " (INJECTED)" : "");
}

/* --- JSON --- */

static void add_text(struct notation *notation, const char *key, const char *text, size_t length)
{
	notation_key(notation, key);
	quote_json(notation->out, text, length);
}

/* "detail" has what strace's notation puts after the number, in parentheses. */
static void add_result(struct decoded_call *call, struct notation *notation)
{
	AUTO_BUFFER struct buffer text = { 0 };

	notation_key(notation, "result");
	notation_word(notation, "%jd", is_failure(call->result) ? -1 : (intmax_t)call->result);
	if (is_failure(call->result)) {
		append_error_name(&text, (int)-call->result);
		add_text(notation, "error", text.bytes, text.length);
		return;
	}
	if (text_equal(call->form->result->name, "fd")) {
		const char *name = call_file_name(call, (int)call->result, true);

		if (name)
			add_text(notation, "file", name, strlen(name));
		return;
	}
	append_success(call, &text);

	const char *detail = strchr(buffer_text(&text), '(');
	if (detail)
		add_text(notation, "detail", detail + 1, strlen(detail) - strlen("()"));
}

static void add_flag(struct notation *notation, const char *key, bool is_set)
{
	if (is_set) {
		notation_key(notation, key);
		buffer_append_text(notation->out, "true");
	}
}

void call_append_json(struct decoded_call *call, struct buffer *out)
{
	struct view view = view_of(call, true, out);
	struct notation *notation = &view.notation;

	notation_open(notation, '{');
	add_text(notation, "call", call->name, strlen(call->name));
	notation_key(notation, "args");
	notation_open(notation, '{');
	for (size_t i = 0; i < call->form->count; i++) {
		if (is_shown(call, i) && is_known_yet(call, i)) {
			notation_key(notation, call->form->parameters[i].name);
			show_argument(&view, i);
		}
	}
	notation_close(notation, '}');
	if (call->stage == DECODING_RETURNED)
		add_result(call, notation);
	add_flag(notation, "unfinished", call->stage == DECODING_ENTERED);
	add_flag(notation, "injected", call->is_overridden);
	add_flag(notation, "truncated", notation->is_cut);
	notation_close(notation, '}');
}

void signal_append(const struct decoder *decoder, const siginfo_t *info, bool as_json,
		   struct buffer *out)
{
	struct view view = { .notation = { .out = out, .is_json = as_json }, .decoder = decoder };

	show_record(&view, "siginfo", info);
}
