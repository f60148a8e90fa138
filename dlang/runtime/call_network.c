/* The subroutines for byte order and network addresses. Both supported CPUs are little-endian. */
#include "dlang/runtime/call.h"

/* Linux's AF_* and ARPHRD_*. */
enum { FAMILY_IPV4 = 2, FAMILY_IPV6 = 10, HARDWARE_ETHERNET = 1, HARDWARE_INFINIBAND = 32 };

enum { IPV4_SIZE = 4, IPV6_GROUPS = 8, ETHERNET_SIZE = 6, INFINIBAND_SIZE = 20 };

uint64_t call_swap16(struct call *call)
{
	return __builtin_bswap16(call->arguments[0]);
}

uint64_t call_swap32(struct call *call)
{
	return __builtin_bswap32(call->arguments[0]);
}

uint64_t call_swap64(struct call *call)
{
	return __builtin_bswap64(call->arguments[0]);
}

static uint64_t give_ipv4(struct call *call, uint64_t address)
{
	uint64_t octets = memory_load(call->machine, address, IPV4_SIZE);

	for (size_t i = 0; i < IPV4_SIZE; i++, octets >>= 8) {
		if (i > 0)
			draft_append_char(&call->result, '.');
		draft_append_number(&call->result, octets & 0xff, 10);
	}
	return call_finish(call);
}

/* The first of the longest runs of zeros, which "::" stands for. A lone zero is no run. */
static struct range longest_zeros(const uint16_t *groups)
{
	struct range longest = { 0, 0 };

	for (size_t start = 0, end = 0; end < IPV6_GROUPS; end++) {
		if (groups[end])
			start = end + 1;
		else if (end > start && end + 1 - start > longest.end - longest.start)
			longest = (struct range){ start, end + 1 };
	}
	return longest;
}

static uint64_t give_ipv6(struct call *call, uint64_t address, bool is_strict)
{
	uint16_t groups[IPV6_GROUPS];

	if (!memory_read(call->machine, address, groups, sizeof groups))
		return 0;

	struct range zeros = longest_zeros(groups);
	if (zeros.start == 0 && (zeros.end == 6 || (zeros.end == 5 && groups[5] == 0xffff))) {
		if (is_strict)
			draft_append(&call->result, zeros.end == 6 ? TEXT("::") : TEXT("::ffff:"));
		return give_ipv4(call, address + sizeof groups - IPV4_SIZE);
	}

	for (size_t i = 0; i < IPV6_GROUPS; i++) {
		if (range_contains(zeros, i)) {
			draft_append(&call->result, i == zeros.start ? TEXT("::") : TEXT(""));
			continue;
		}
		if (i != 0 && i != zeros.end)
			draft_append_char(&call->result, ':');
		draft_append_number(&call->result, __builtin_bswap16(groups[i]), 16);
	}
	return call_finish(call);
}

uint64_t call_inet_ntoa(struct call *call)
{
	return give_ipv4(call, call->arguments[0]);
}

uint64_t call_inet_ntoa6(struct call *call)
{
	return give_ipv6(call, call->arguments[0], call_integer(call, 1, true));
}

uint64_t call_inet_ntop(struct call *call)
{
	if (call->arguments[0] == FAMILY_IPV4)
		return give_ipv4(call, call->arguments[1]);
	if (call->arguments[0] == FAMILY_IPV6)
		return give_ipv6(call, call->arguments[1], true);
	return machine_fault(call->machine, FAULT_ILLEGAL_OPERATION, call->arguments[0]);
}

uint64_t call_link_ntop(struct call *call)
{
	uint64_t hardware = call->arguments[0];
	size_t size = hardware == HARDWARE_ETHERNET ? ETHERNET_SIZE : INFINIBAND_SIZE;
	uint8_t octets[INFINIBAND_SIZE];

	if (hardware != HARDWARE_ETHERNET && hardware != HARDWARE_INFINIBAND)
		return machine_fault(call->machine, FAULT_ILLEGAL_OPERATION, hardware);
	if (!memory_read(call->machine, call->arguments[1], octets, size))
		return 0;
	for (size_t i = 0; i < size; i++) {
		if (i > 0)
			draft_append_char(&call->result, ':');
		draft_append_number(&call->result, octets[i] >> 4, 16);
		draft_append_number(&call->result, octets[i] & 0xf, 16);
	}
	return call_finish(call);
}
