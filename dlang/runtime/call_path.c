/* The subroutines that work on the text of a path. None looks at the file system. */
#include "dlang/runtime/call.h"

/* The path without its final slashes, or without the name that it ends with. */
static struct text trim(struct text path, bool slashes)
{
	while (path.length > 0 && (path.bytes[path.length - 1] == '/') == slashes)
		path.length--;
	return path;
}

static bool is_absolute(struct text path)
{
	return path.length > 0 && path.bytes[0] == '/';
}

/* An empty result stands for where the path starts from. */
static uint64_t give_or_start(struct call *call, struct text path, struct text result)
{
	if (result.length > 0)
		return call_give(call, result);
	return call_give(call, is_absolute(path) ? TEXT("/") : TEXT("."));
}

uint64_t call_basename(struct call *call)
{
	struct text path = call_text(call, 0), trimmed = trim(path, true);

	return give_or_start(call, path,
			     text_slice(path, trim(trimmed, false).length, trimmed.length));
}

uint64_t call_dirname(struct call *call)
{
	struct text path = call_text(call, 0);

	return give_or_start(call, path, trim(trim(trim(path, true), false), true));
}

/* Takes back the last name, unless there is none or it is "..". */
static bool go_up(struct draft *clean)
{
	struct text path = { clean->bytes, clean->length }, parent = trim(path, false);
	struct text name = text_slice(path, parent.length, path.length);

	if (name.length == 0 || text_order(name, TEXT("..")) == 0)
		return false;
	clean->length = trim(parent, true).length;
	return true;
}

static void add_name(struct draft *clean, struct text name, bool absolute)
{
	if (name.length == 0 || text_order(name, TEXT(".")) == 0)
		return;
	if (text_order(name, TEXT("..")) == 0 && (go_up(clean) || absolute))
		return;
	if (absolute || clean->length > 0)
		draft_append_char(clean, '/');
	draft_append(clean, name);
}

uint64_t call_cleanpath(struct call *call)
{
	struct text path = call_text(call, 0);
	size_t start = 0;

	for (size_t end = 0; end <= path.length; end++) {
		if (end < path.length && path.bytes[end] != '/')
			continue;
		add_name(&call->result, text_slice(path, start, end), is_absolute(path));
		start = end + 1;
	}
	if (path.length > 0 && call->result.length == 0)
		return give_or_start(call, path, TEXT(""));
	return call_finish(call);
}
