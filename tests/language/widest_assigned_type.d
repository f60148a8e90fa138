/*
 * An undeclared variable takes the widest type that any clause assigns to it, also through other
 * variables and in the clauses before that one. A declared one keeps its type.
 *
 * expect: 4294967297 4294967297 4294967297 4294967298
 * expect: 1 -4294967296 4000000000 300 1
 * expect: 4 1 8
 */
int declared;

BEGIN
{
	first = second = third = 0;
	self->t = table["key"] = this->n = 0;
	none = -1;
	was_none = none < 0;
	balance = large = plain = 0;
	byte = (uint8_t)200;
	letter = (char)1;
}

END
{
	first = second;
	self->t++;
	printf("%d %d %d %d\n", first, table["key"], third, self->t);
	printf("%d %d %d %d %d\n", was_none, balance, large, byte, declared);
	printf("%d %d %d\n", sizeof (plain), sizeof (letter), sizeof (none));
}

BEGIN
{
	third = this->n + 1;
	this->n = 0x100000000;
	second = third += this->n;
}

BEGIN
{
	self->t = table["key"] = 0x100000001;
	declared = self->t;
	none = sizeof (int);
	balance -= (size_t)0x100000000;
	large = 4000000000u;
	byte += 100;
	letter++;
	exit(0);
}
