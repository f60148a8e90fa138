/*
 * trace() gives each type its own width.
 *
 * quiet: no
 * match: \ACPU     ID {20}FUNCTION:NAME\n[ \d]{3}      1 {27}:BEGIN   -1 65535 {10}7 {18}-2 18446744073709551615  hi {31}\n\n\Z
 */
BEGIN
{
	trace((int8_t)-1);
	trace((uint16_t)-1);
	trace(7);
	trace(-2LL);
	trace(-1ULL);
	trace("hi");
	exit(0);
}
