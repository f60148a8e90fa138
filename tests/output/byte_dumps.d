/*
 * tracemem() shows as many bytes as it is asked to, and rawbytes makes a dump of anything.
 *
 * exact: "\n             0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f  0123456789abcdef\n"
 * exact: "         0: 73 69 78 74 65 65 6e 09 62 79 74 65 73 20 2b 20  sixteen.bytes + \n"
 * exact: "        10: 32                                               2\n"
 * exact: "\n             0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f  0123456789abcdef\n"
 * exact: "         0: 41 42 00 00                                      AB..\n" "\n"
 */
BEGIN
{
	bytes = alloca(32);
	bcopy("sixteen\tbytes + 2 more", bytes, 22);
	tracemem(bytes, 32, 17);
	tracemem(bytes, 32, 0);
	setopt("rawbytes");
	trace(0x4241);
	exit(0);
}
