/*
 * A struct of bit-fields alone has the size and the layout that C gives it.
 *
 * expect: 4 4 1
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
