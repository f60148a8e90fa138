/*
 * Only the chosen member of a translation runs. An exact input type wins over one that merely
 * converts.
 *
 * expect: int long 0
 * expect: 42 1
 * expect: 8 int i 5
 */
struct view {
	int number;
	string label;
	char initial[2];
};

int runs;

translator struct view < int n > {
	number = n + n + runs++ * 0;
	label = "int";
	initial = "int";
};

translator struct view < long n > {
	label = "long";
};

inline struct view *latest = xlate <struct view *>(21);

BEGIN
{
	printf("%s %s %d\n", xlate <struct view>(1).label, xlate <struct view>(1L).label, runs);
	printf("%d %d\n", latest->number, runs);
	i = 4;
	whole = xlate <struct view>(i++);
	printf("%d %s %s %d\n", whole.number, whole.label, whole.initial, i);
	exit(0);
}
