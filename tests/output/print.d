/*
 * print() shows a value by its type, leaves out zeros, and stops at printsize.
 *
 * match: ^0x[0-9a-f]+ = \*\n {44}\(struct parcel\) \{\n {45}\.weight = \(int\)-3,\n {45}\.code = \(char \[4\]\) \[\n {46}\(char\)'x',\n {45}\],\n {45}\.state = \(enum state\)SENT,\n {45}\.flags = \(unsigned int\)5,\n {44}\}$
 * match: \.weight = \(int\)-3,\n {45}\.\.\.\n {44}\}$
 */
enum state { NEW, SENT };
struct parcel { int weight; char code[4]; int unused; enum state state; unsigned int flags : 3; };

BEGIN
{
	p = (struct parcel *)alloca(sizeof (struct parcel));
	p->weight = -3;
	p->code[0] = 'x';
	p->state = SENT;
	p->flags = 5;
	print(p);
	setopt("printsize", "4");
	print(p);
	exit(0);
}
