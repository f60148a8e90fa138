/*
 * Globals, self->, this-> and aggregations have a name space each, and each script its own this->.
 *
 * flags: -n 'BEGIN { this->x = "other"; printf("%s %d\n", this->x, x); exit(0); }'
 * expect: 1 thread 3 5
 * expect: other 1
 * expect: 4
 */
BEGIN
{
	x = 1;
	self->x = "thread";
	this->x = 3;
	@x = sum(4);
	self->keyed["a", 1] = 5;
}

BEGIN
{
	printf("%d %s %d %d\n", x, self->x, this->x, self->keyed["a", 1]);
}
