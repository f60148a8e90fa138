/*
 * With no probe to give args[] a type, what depends on it is passed over and the rest still runs.
 *
 * target: true
 * flags: -Z
 * expect: 0
 * stderr: libabsent::entry never matched
 */
pid$target:libabsent::entry
{
	this->first = args[0]->member;
	plain = 3;
	trace(this->first);
}

BEGIN
{
	printf("%d\n", plain);
}
