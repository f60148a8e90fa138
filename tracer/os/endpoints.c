/*
 * /proc/TID/fd gives only a socket's inode. The quick way to its endpoints is to ask a copy of the
 * descriptor. Where pidfd_getfd is refused, the inode is looked up in the tables of /proc/TID/net,
 * which takes time in proportion to the machine's connections.
 */
#include "tracer/os/endpoints.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "base/buffer.h"
#include "base/text.h"
#include "tracer/os/procfs.h"
#include "tracer/os/task_stat.h"

struct endpoint {
	int family;
	uint32_t address[4];
	unsigned port;
};

static ino_t socket_inode(const char *link)
{
	static const char prefix[] = "socket:[";

	return link && text_starts_with(link, prefix) ? strtoul(link + strlen(prefix), NULL, 10)
						      : 0;
}

static char *link_of(pid_t tid, int fd)
{
	AUTO_FREE char *name = xasprintf("fd/%d", fd);

	return procfs_link(tid, name);
}

/* --- Tables --- */

static const char *column(const char *line, size_t index)
{
	for (line += strspn(line, " \n"); index > 0; index--) {
		line += strcspn(line, " \n");
		line += strspn(line, " ");
	}
	return line;
}

static const char *find_row(const struct buffer *table, size_t inode_column, ino_t inode)
{
	for (const char *line = buffer_text(table); (line = strchr(line, '\n')); line++)
		if (strtoul(column(line, inode_column), NULL, 10) == inode)
			return line;
	return NULL;
}

bool socket_is_for_routing(pid_t tid, int fd)
{
	enum { PROTOCOL_COLUMN = 1, INODE_COLUMN = 9 };
	AUTO_BUFFER struct buffer table = { 0 };
	char protocol[TASK_PROTOCOL_SIZE];

	task_socket_protocol(tid, fd, protocol);
	if (!text_equal(protocol, "NETLINK"))
		return false;

	/* A socket is listed only once it is bound, which its first message may be about to do. */
	AUTO_FREE char *link = link_of(tid, fd);
	procfs_read(tid, "net/netlink", &table);

	const char *row = find_row(&table, INODE_COLUMN, socket_inode(link));
	return row && strtol(column(row, PROTOCOL_COLUMN), NULL, 10) == NETLINK_ROUTE;
}

/* --- TCP and UDP --- */

/* "0100007F:0050": each word of the address as it lies in memory, then the port. */
static struct endpoint parse_endpoint(const char *text)
{
	size_t words = LESSER(strcspn(text, ":") / 8, 4);
	struct endpoint endpoint = { .family = words == 1 ? AF_INET : AF_INET6 };
	char word[9] = "";

	for (size_t i = 0; i < words; i++)
		endpoint.address[i] = strtoul(memcpy(word, text + 8 * i, 8), NULL, 16);
	endpoint.port = text[8 * words] ? strtoul(text + 8 * words + 1, NULL, 16) : 0;
	return endpoint;
}

static void look_up_endpoints(pid_t tid, const char *protocol, ino_t inode, struct endpoint ends[2])
{
	enum { INODE_COLUMN = 9 };
	AUTO_FREE char *name = xasprintf("net/%s%s", *protocol == 'T' ? "tcp" : "udp",
					 text_ends_with(protocol, "v6") ? "6" : "");
	AUTO_BUFFER struct buffer table = { 0 };

	procfs_read(tid, name, &table);

	const char *row = find_row(&table, INODE_COLUMN, inode);
	for (size_t i = 0; row && i < 2; i++)
		ends[i] = parse_endpoint(column(row, 1 + i));
}

static struct endpoint ask_for_endpoint(int fd, bool of_peer)
{
	union {
		struct sockaddr any;
		struct sockaddr_in four;
		struct sockaddr_in6 six;
	} address = { .six = { 0 } };
	socklen_t size = sizeof address;

	(void)(of_peer ? getpeername : getsockname)(fd, &address.any, &size);

	struct endpoint endpoint = { address.any.sa_family,
				     { address.four.sin_addr.s_addr },
				     ntohs(address.four.sin_port) };
	if (endpoint.family == AF_INET6)
		memcpy(endpoint.address, &address.six.sin6_addr, sizeof endpoint.address);
	return endpoint;
}

static void append_endpoint(struct buffer *out, const struct endpoint *endpoint)
{
	char text[INET6_ADDRSTRLEN] = "";

	inet_ntop(endpoint->family, endpoint->address, text, sizeof text);
	buffer_printf(out, endpoint->family == AF_INET ? "%s:%u" : "[%s]:%u", text, endpoint->port);
}

static void append_endpoints(struct buffer *out, const struct endpoint ends[2], ino_t inode)
{
	if (ends[0].port)
		append_endpoint(out, &ends[0]);
	else
		buffer_printf(out, "%ju", (uintmax_t)inode);
	if (ends[1].port) {
		buffer_append_text(out, "->");
		append_endpoint(out, &ends[1]);
	}
}

/* --- Local sockets --- */

static void append_local_details(struct buffer *out, const struct rtattr *attribute, int size)
{
	AUTO_BUFFER struct buffer name = { 0 };

	for (; RTA_OK(attribute, size); attribute = RTA_NEXT(attribute, size)) {
		const char *data = RTA_DATA(attribute);
		int length = (int)RTA_PAYLOAD(attribute);

		if (attribute->rta_type == UNIX_DIAG_PEER && *(const uint32_t *)data)
			buffer_printf(out, "->%u", *(const uint32_t *)data);
		else if (attribute->rta_type == UNIX_DIAG_NAME && length > 0)
			buffer_printf(&name, ",%s%.*s", *data ? "" : "@", length - !*data,
				      data + !*data);
	}
	buffer_append_text(out, buffer_text(&name));
}

/* Only sock_diag(7) tells of the peer, and only within our own network namespace. */
static void append_peer_and_name(struct buffer *out, ino_t inode)
{
	AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	struct {
		struct nlmsghdr header;
		struct unix_diag_req request;
	} question = {
		{ sizeof question, SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
		{ AF_UNIX, .udiag_states = UINT32_MAX, .udiag_ino = inode,
		  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
		  .udiag_cookie = { UINT32_MAX, UINT32_MAX } },
	};
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg message;
		struct rtattr attributes[128];
	} answer;

	if (send(fd, &question, sizeof question, 0) < 0)
		return;

	ssize_t size = recv(fd, &answer, sizeof answer, MSG_DONTWAIT) -
		       (ssize_t)offsetof(__typeof__(answer), attributes);
	if (size > 0 && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY)
		append_local_details(out, answer.attributes, (int)size);
}

/* --- Any file --- */

static void append_internet(struct buffer *out, pid_t pid, pid_t tid, int fd, const char *protocol,
			    ino_t inode)
{
	AUTO_CLOSE int copy = task_duplicate_file(pid, fd);
	struct endpoint ends[2] = { 0 };
	struct stat status;

	if (copy >= 0 && fstat(copy, &status) == 0 && status.st_ino == inode) {
		ends[0] = ask_for_endpoint(copy, false);
		ends[1] = ask_for_endpoint(copy, true);
	} else {
		look_up_endpoints(tid, protocol, inode, ends);
	}
	append_endpoints(out, ends, inode);
}

char *file_describe(pid_t pid, pid_t tid, int fd)
{
	char *link = link_of(tid, fd), protocol[TASK_PROTOCOL_SIZE] = "";
	ino_t inode = socket_inode(link);
	struct buffer text = { 0 };

	if (inode)
		task_socket_protocol(tid, fd, protocol);
	if (!*protocol)
		return link;
	free(link);
	buffer_printf(&text, "%s:[", protocol);
	if (text_has_word("TCP TCPv6 UDP UDPv6", protocol))
		append_internet(&text, pid, tid, fd, protocol, inode);
	else
		buffer_printf(&text, "%ju", (uintmax_t)inode);
	if (text_starts_with(protocol, "UNIX"))
		append_peer_and_name(&text, inode);
	buffer_append_char(&text, ']');
	return buffer_take(&text);
}
