/*
 * A translator's member can be an array, also when the whole struct is built.
 *
 * expect: 7 7 0
 */
struct pair { int both[2]; } whole;
int source[2];

translator struct pair < int unused > { both = source; };

BEGIN
{
	source[1] = 7;
	whole = xlate <struct pair>(0);
	printf("%d ", xlate <struct pair>(0).both[1]);
	source[1] = 0;
	printf("%d %d\n", whole.both[1], whole.both[0]);
	exit(0);
}
