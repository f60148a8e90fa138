/*
 * Byte swaps, and addresses as text.
 *
 * expect: 3412 78563412 807060504030201 1234 12345678 102030405060708
 * expect: 192.0.2.33 192.0.2.33
 * expect: ::
 * expect: 2001:db8::1:0:1 20:01:0d:b8:00:00
 * expect: ::ffff:192.0.2.33 192.0.2.33
 */
BEGIN
{
	printf("%x %x %x %x %x %x\n", htons(0x1234), htonl(0x12345678), htonll(0x0102030405060708),
	       ntohs(0x3412), ntohl(0x78563412), ntohll(0x0807060504030201));
	four = (uint32_t *)alloca(4);
	*four = htonl(0xc0000221);
	printf("%s %s\n", inet_ntoa(four), inet_ntop(AF_INET, four));

	six = (uint32_t *)alloca(16);
	printf("%s\n", inet_ntoa6((struct in6_addr *)six));
	six[0] = htonl(0x20010db8);
	six[2] = six[3] = htonl(1);
	printf("%s %s\n", inet_ntop(AF_INET6, six), link_ntop(ARPHRD_ETHER, six));
	six[0] = 0;
	six[2] = htonl(0xffff);
	six[3] = *four;
	printf("%s %s\n", inet_ntoa6((struct in6_addr *)six), inet_ntoa6((struct in6_addr *)six, 0));
	exit(0);
}
