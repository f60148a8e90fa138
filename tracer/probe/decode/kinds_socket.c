/* Socket addresses, options and messages. */
#include <arpa/inet.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/un.h>

#include "base/text.h"
#include "tracer/probe/decode/decoder.h"
#include "tracer/probe/decode/kind.h"

/* --- Addresses --- */

static void show_port(struct view *view, const char *key, in_port_t port)
{
	notation_key(&view->notation, key);
	notation_remark(&view->notation, "htons(");
	show_number(view, "uint", ntohs(port));
	notation_remark(&view->notation, ")");
}

void show_ip_address(struct view *view, int family, const void *address, const char *ending)
{
	char text[INET6_ADDRSTRLEN] = "";

	inet_ntop(family, address, text, sizeof text);
	notation_remark(&view->notation, family == AF_INET ? "inet_addr(" : "inet_pton(AF_INET6, ");
	show_text_within(view, text, sizeof text);
	notation_remark(&view->notation, "%s)", ending);
}

static void show_inet(struct view *view, const struct sockaddr_in *address)
{
	show_port(view, "sin_port", address->sin_port);
	notation_key(&view->notation, "sin_addr");
	show_ip_address(view, AF_INET, &address->sin_addr, "");
}

static void show_inet6(struct view *view, const struct sockaddr_in6 *address)
{
	bool is_local = IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr) ||
			IN6_IS_ADDR_MC_LINKLOCAL(&address->sin6_addr);

	show_port(view, "sin6_port", address->sin6_port);
	notation_key(&view->notation, "sin6_flowinfo");
	notation_remark(&view->notation, "htonl(");
	show_number(view, "uint", ntohl(address->sin6_flowinfo));
	notation_remark(&view->notation, ")");
	notation_json_key(&view->notation, "sin6_addr");
	show_ip_address(view, AF_INET6, &address->sin6_addr, ", &sin6_addr");
	SHOW_MEMBER(view, address, sin6_scope_id, is_local ? "interface" : "uint");
}

/* An abstract name begins with a NUL, and takes all of the length. */
static void show_unix(struct view *view, const char *path, size_t size)
{
	size_t skipped = !path[0] && !view->notation.is_json;

	notation_key(&view->notation, "sun_path");
	notation_remark(&view->notation, skipped ? "@" : "");
	notation_string(&view->notation, path + skipped,
			path[0] ? strnlen(path, size) : size - skipped, false);
}

static void show_netlink_address(struct view *view, const struct sockaddr_nl *address)
{
	SHOW_MEMBER(view, address, nl_pid, "int");
	notation_key(&view->notation, "nl_groups");
	notation_word(&view->notation, "%#08x", address->nl_groups);
}

static SHOW(show_sockaddr)
{
	const struct sockaddr *address = item.bytes;

	if (item.size < sizeof address->sa_family) {
		show_address(view, item);
		return;
	}

	sa_family_t family = address->sa_family;
	size_t rest = item.size - sizeof family;
	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, address, sa_family, "family");
	if (family == AF_INET && item.size >= sizeof(struct sockaddr_in)) {
		show_inet(view, item.bytes);
	} else if (family == AF_INET6 && item.size >= sizeof(struct sockaddr_in6)) {
		show_inet6(view, item.bytes);
	} else if (family == AF_NETLINK && item.size >= sizeof(struct sockaddr_nl)) {
		show_netlink_address(view, item.bytes);
	} else if (family == AF_UNIX && rest > 0) {
		show_unix(view, (const char *)item.bytes + sizeof family, rest);
	} else if (rest > 0) {
		notation_key(&view->notation, "sa_data");
		notation_string(&view->notation, (const char *)item.bytes + sizeof family, rest,
				false);
	}
	notation_close(&view->notation, '}');
}

static void show_changed_length(struct view *view, const socklen_t *before, socklen_t after)
{
	if (before && *before != after)
		notation_remark(&view->notation, "%d => ", (int)*before);
	show_number(view, "int", after);
}

static SHOW(show_socklen)
{
	notation_remark(&view->notation, "[");
	show_changed_length(view, argument_item(view, view->argument, false).bytes,
			    *(const socklen_t *)item.bytes);
	notation_remark(&view->notation, "]");
}

/* The kernel says how long the whole would be, but fills in no more than there is room for. */
static struct item within_room(struct item item, const socklen_t *room)
{
	if (room && *room < item.size)
		item.length = item.size = *room;
	return item;
}

static SHOW(show_address_argument)
{
	show_sockaddr(view,
		      within_room(item, argument_item(view, view->argument + 1, false).bytes));
}

/* --- Options --- */

static const struct kind_member linger_members[] = {
	MEMBER(linger, l_onoff, "int"),
	MEMBER(linger, l_linger, "int"),
	{ 0 },
};

static const struct kind_member ucred_members[] = {
	MEMBER(ucred, pid, "pid"),
	MEMBER(ucred, uid, "uid"),
	MEMBER(ucred, gid, "gid"),
	{ 0 },
};

static void show_int_option(struct view *view, bool is_error, int value)
{
	notation_remark(&view->notation, "[");
	if (is_error && value > 0 && strerrorname_np(value))
		notation_word(&view->notation, "%s", strerrorname_np(value));
	else
		show_number(view, "int", value);
	notation_remark(&view->notation, "]");
}

static SHOW(show_option)
{
	int level = (int)view->call->arguments[1], name = (int)view->call->arguments[2];
	bool is_general = level == SOL_SOCKET;

	item = within_room(item, argument_item(view, view->argument + 1, false).bytes);
	if (is_general && name == SO_LINGER && item.size == sizeof(struct linger)) {
		show_record(view, "linger", item.bytes);
	} else if (is_general && name == SO_PEERCRED && item.size == sizeof(struct ucred)) {
		show_record(view, "ucred", item.bytes);
	} else if (item.size == sizeof(int)) {
		show_int_option(view, is_general && name == SO_ERROR, *(const int *)item.bytes);
	} else {
		item.size = LESSER(item.size, view->call->host->limit);
		show_bytes(view, item);
	}
}

/* --- Interfaces --- */

static SHOW(show_interface)
{
	char name[IF_NAMESIZE];

	if (view->notation.is_json || !item.value || !if_indextoname(item.value, name)) {
		show_number(view, "uint", item.value);
		return;
	}
	notation_remark(&view->notation, "if_nametoindex(");
	show_text_within(view, name, sizeof name);
	notation_remark(&view->notation, ")");
}

static void show_interface_answer(struct view *view, unsigned request, const struct ifreq *answer)
{
	if (request == SIOCGIFINDEX) {
		SHOW_MEMBER(view, answer, ifr_ifindex, "int");
	} else if (request == SIOCGIFFLAGS) {
		show_field(view, "ifr_flags", "interface_flags", (uint16_t)answer->ifr_flags);
	} else if (request == SIOCGIFMTU || request == SIOCGIFTXQLEN) {
		show_field(view, request == SIOCGIFMTU ? "ifr_mtu" : "ifr_qlen", "int",
			   answer->ifr_mtu);
	} else {
		notation_key(&view->notation, request == SIOCGIFNETMASK   ? "ifr_netmask"
					      : request == SIOCGIFBRDADDR ? "ifr_broadaddr"
					      : request == SIOCGIFHWADDR  ? "ifr_hwaddr"
									  : "ifr_addr");
		show_sockaddr(view,
			      (struct item){ 0, &answer->ifr_addr, sizeof answer->ifr_addr, 1 });
	}
}

static SHOW(show_ifreq)
{
	const struct ifreq *question = item.bytes;
	unsigned request = view->call->arguments[1];
	bool is_answered = view->call->result >= 0;

	notation_open(&view->notation, '{');
	if (request == SIOCGIFNAME)
		show_interface_answer(view, SIOCGIFINDEX, question);
	if (request != SIOCGIFNAME || is_answered) {
		notation_key(&view->notation, "ifr_name");
		show_text_within(view, question->ifr_name, sizeof question->ifr_name);
	}
	if (request != SIOCGIFNAME && is_answered)
		show_interface_answer(view, request, question);
	notation_close(&view->notation, '}');
}

/* --- Messages --- */

static void show_control_data(struct view *view, const struct cmsghdr *header, size_t size)
{
	struct item data = { 0, header + 1, size, 0 };
	bool is_general = header->cmsg_level == SOL_SOCKET;

	if (is_general && header->cmsg_type == SCM_RIGHTS) {
		notation_key(&view->notation, "cmsg_data");
		show_list(view, decoder_kind(view->decoder, "fd"), data);
	} else if (is_general && header->cmsg_type == SCM_CREDENTIALS &&
		   size >= sizeof(struct ucred)) {
		notation_key(&view->notation, "cmsg_data");
		show_record(view, "ucred", data.bytes);
	} else if (size > 0) {
		notation_key(&view->notation, "cmsg_data");
		notation_hex_string(&view->notation, data.bytes, size, false);
	}
}

static void show_control(struct view *view, const struct cmsghdr *header, size_t room)
{
	int level = header->cmsg_level;

	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, header, cmsg_len, "size");
	SHOW_MEMBER(view, header, cmsg_level, "level");
	SHOW_MEMBER(view, header, cmsg_type,
		    level == SOL_SOCKET ? "control_type"
		    : level == SOL_IP   ? "ip_option"
					: "hex32");
	if (header->cmsg_len >= sizeof *header)
		show_control_data(view, header, LESSER(header->cmsg_len, room) - sizeof *header);
	notation_close(&view->notation, '}');
}

static SHOW(show_controls)
{
	if (item.size < sizeof(struct cmsghdr)) {
		show_address(view, item);
		return;
	}
	notation_open(&view->notation, '[');
	for (size_t at = 0; at + sizeof(struct cmsghdr) <= item.size;) {
		const struct cmsghdr *header = (const void *)((const char *)item.bytes + at);

		notation_item(&view->notation);
		show_control(view, header, item.size - at);
		if (header->cmsg_len < sizeof *header || header->cmsg_len > item.size)
			break;
		at += CMSG_ALIGN(header->cmsg_len);
	}
	if (item.size < item.length)
		notation_cut(&view->notation);
	notation_close(&view->notation, ']');
}

static void show_message(struct view *view, struct item item, const socklen_t *name_room)
{
	const struct msghdr *message = item.bytes;

	notation_open(&view->notation, '{');
	notation_key(&view->notation, "msg_name");
	show_sockaddr(view, within_room(follow(view, item, &message->msg_name), name_room));
	notation_key(&view->notation, "msg_namelen");
	show_changed_length(view, name_room, message->msg_namelen);
	notation_key(&view->notation, "msg_iov");
	show_iovecs(view, follow(view, item, &message->msg_iov));
	SHOW_MEMBER(view, message, msg_iovlen, "size");
	if (message->msg_controllen) {
		notation_key(&view->notation, "msg_control");
		show_controls(view, follow(view, item, &message->msg_control));
	}
	SHOW_MEMBER(view, message, msg_controllen, "size");
	SHOW_MEMBER(view, message, msg_flags, "message_flags");
	notation_close(&view->notation, '}');
}

static SHOW(show_msghdr)
{
	const struct msghdr *before = argument_item(view, view->argument, false).bytes;

	if (!view->is_late || view->call->result >= 0) {
		show_message(view, item, before ? &before->msg_namelen : NULL);
		return;
	}
	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, (const struct msghdr *)item.bytes, msg_namelen, "int");
	notation_close(&view->notation, '}');
}

static SHOW(show_mmsghdr)
{
	notation_open(&view->notation, '{');
	notation_key(&view->notation, "msg_hdr");
	show_message(view, item, NULL);
	SHOW_MEMBER(view, (const struct mmsghdr *)item.bytes, msg_len, "uint");
	notation_close(&view->notation, '}');
}

static SHOW(show_mmsghdrs)
{
	show_list(view, &(struct kind){ RECORD("", struct mmsghdr, show_mmsghdr) }, item);
}

const struct kind socket_kinds[] = {
	{ POINTER("sockaddr", SHAPE_BLOCK, sizeof(struct sockaddr_storage),
		  show_address_argument) },
	{ "socklen", "int *", SHAPE_RECORDS, sizeof(socklen_t), .show = show_socklen },
	{ STRUCT("linger", linger, linger_members) },
	{ STRUCT("ucred", ucred, ucred_members) },
	{ POINTER("option", SHAPE_BLOCK, 1024, show_option) },
	{ NUMBER("interface", "uint_t", 4, show_interface) },
	{ RECORD("ifreq", struct ifreq, show_ifreq) },
	{ POINTER("msghdr", SHAPE_MESSAGE, 0, show_msghdr) },
	{ POINTER("mmsghdr", SHAPE_MESSAGES, 0, show_mmsghdrs) },
	{ 0 },
};
