/*
 * Without -C, sizeof measures a struct of bit-fields alone as DTrace does, but the layout is still
 * that of C.
 *
 * expect: 2 4 1
 */
struct flags {
	int a : 1, b : 2;
};

struct holder {
	struct flags flags;
	char after;
};

BEGIN
{
	this->flags = (struct flags *)alloca(sizeof (struct flags));
	*(char *)this->flags = 2;
	printf("%d %d %d\n", sizeof (struct flags), offsetof(struct holder, after), this->flags->b);
	exit(0);
}
