/*
 * The messages of a routing socket, which getaddrinfo() and getifaddrs() use. Those about addresses
 * are decoded in full. Of the others, what follows the header is shown in hexadecimal.
 *
 *	nlmsghdr | ifaddrmsg | nlattr, value | nlattr, value | ... | nlmsghdr | ...
 */
#include <linux/rtnetlink.h>
#include <netinet/in.h>
#include <string.h>

#include "tracer/probe/decode/kind.h"

static struct item part_of(struct item item, size_t offset, size_t size)
{
	offset = LESSER(offset, item.size);
	return (struct item){ .bytes = (const char *)item.bytes + offset,
			      .size = LESSER(size, item.size - offset) };
}

static SHOW(show_unknown)
{
	size_t size = LESSER(item.size, view->call->host->limit);

	notation_hex_string(&view->notation, item.bytes, size, size < item.size);
}

/* --- Addresses --- */

static void show_lifetimes(struct view *view, const struct ifa_cacheinfo *times)
{
	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, times, ifa_prefered, "uint");
	SHOW_MEMBER(view, times, ifa_valid, "uint");
	SHOW_MEMBER(view, times, cstamp, "uint");
	SHOW_MEMBER(view, times, tstamp, "uint");
	notation_close(&view->notation, '}');
}

static void show_attribute_value(struct view *view, unsigned type, struct item value)
{
	bool is_address = type == IFA_ADDRESS || type == IFA_LOCAL || type == IFA_BROADCAST;

	if (is_address && value.size == sizeof(struct in_addr))
		show_ip_address(view, AF_INET, value.bytes, "");
	else if (is_address && value.size == sizeof(struct in6_addr))
		show_ip_address(view, AF_INET6, value.bytes, "");
	else if (type == IFA_LABEL)
		show_text_within(view, value.bytes, value.size);
	else if (type == IFA_FLAGS && value.size == sizeof(uint32_t))
		show_number(view, "address_flags", *(const uint32_t *)value.bytes);
	else if (type == IFA_CACHEINFO && value.size == sizeof(struct ifa_cacheinfo))
		show_lifetimes(view, value.bytes);
	else
		show_unknown(view, value);
}

static SHOW(show_attribute)
{
	const struct nlattr *header = item.bytes;

	notation_open(&view->notation, '[');
	notation_item(&view->notation);
	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, header, nla_len, "uint");
	SHOW_MEMBER(view, header, nla_type, "address_attribute");
	notation_close(&view->notation, '}');
	notation_item(&view->notation);
	show_attribute_value(view, header->nla_type, part_of(item, sizeof *header, SIZE_MAX));
	notation_close(&view->notation, ']');
}

/* Messages and attributes both begin with their length. One that stands alone gets no brackets. */
static void show_sequence(struct view *view, struct item all, size_t header_size,
			  size_t length_size, SHOW((*show)))
{
	bool is_list = false;

	for (size_t at = 0; at + header_size <= all.size;) {
		size_t length = 0;

		memcpy(&length, (const char *)all.bytes + at, length_size);

		size_t next = length < header_size ? all.size : at + NLMSG_ALIGN(length);
		if (at == 0 && (next + header_size <= all.size || view->notation.is_json)) {
			is_list = true;
			notation_open(&view->notation, '[');
		}
		if (is_list)
			notation_item(&view->notation);
		show(view, part_of(all, at, GREATER(length, header_size)));
		at = next;
	}
	if (is_list && all.size < all.length)
		notation_cut(&view->notation);
	if (is_list)
		notation_close(&view->notation, ']');
}

static SHOW(show_address_message)
{
	const struct ifaddrmsg *address = item.bytes;
	struct item attributes = part_of(item, sizeof *address, SIZE_MAX);

	notation_open(&view->notation, '{');
	show_field(view, "ifa_family", "family", *(const uint8_t *)item.bytes);
	if (item.size >= sizeof *address) {
		SHOW_MEMBER(view, address, ifa_prefixlen, "uint");
		SHOW_MEMBER(view, address, ifa_flags, "address_flags");
		SHOW_MEMBER(view, address, ifa_scope, "address_scope");
		SHOW_MEMBER(view, address, ifa_index, "interface");
	} else {
		notation_omission(&view->notation);
	}
	notation_close(&view->notation, '}');
	if (attributes.size >= sizeof(struct nlattr)) {
		notation_item(&view->notation);
		show_sequence(view, attributes, sizeof(struct nlattr), sizeof(uint16_t),
			      show_attribute);
	}
}

/* --- Messages --- */

static void show_payload(struct view *view, unsigned type, struct item payload)
{
	if (type == RTM_NEWADDR || type == RTM_DELADDR || type == RTM_GETADDR) {
		show_address_message(view, payload);
	} else if (type == NLMSG_DONE && payload.size == sizeof(int)) {
		show_number(view, "int", *(const int *)payload.bytes);
	} else if (type == RTM_GETLINK && payload.size < sizeof(struct ifinfomsg)) {
		notation_open(&view->notation, '{');
		show_field(view, "ifi_family", "family", *(const uint8_t *)payload.bytes);
		notation_omission(&view->notation);
		notation_close(&view->notation, '}');
	} else {
		show_unknown(view, payload);
	}
}

static SHOW(show_message)
{
	const struct nlmsghdr *header = item.bytes;
	struct item payload = part_of(item, sizeof *header, SIZE_MAX);

	if (payload.size > 0) {
		notation_open(&view->notation, '[');
		notation_item(&view->notation);
	}
	notation_open(&view->notation, '{');
	SHOW_MEMBER(view, header, nlmsg_len, "uint");
	SHOW_MEMBER(view, header, nlmsg_type, "netlink_type");
	SHOW_MEMBER(view, header, nlmsg_flags, "netlink_flags");
	SHOW_MEMBER(view, header, nlmsg_seq, "uint");
	SHOW_MEMBER(view, header, nlmsg_pid, "int");
	notation_close(&view->notation, '}');
	if (payload.size > 0) {
		notation_item(&view->notation);
		show_payload(view, header->nlmsg_type, payload);
		notation_close(&view->notation, ']');
	}
}

/* The first test spares most buffers the question about their descriptor. */
SHOW(show_packet)
{
	const struct call_host *host = view->call->host;
	const struct nlmsghdr *first = item.bytes;

	if (item.size >= sizeof *first && first->nlmsg_len >= sizeof *first &&
	    first->nlmsg_len <= item.length &&
	    host->is_routing_socket(host->context, (int)view->call->arguments[0])) {
		show_sequence(view, item, sizeof *first, sizeof first->nlmsg_len, show_message);
	} else {
		item.size = LESSER(item.size, host->limit);
		show_bytes(view, item);
	}
}
