/*
 * Writing a member creates the element, reading does not, and 0 removes it.
 *
 * expect: 0 3 4 left 3
 * expect: 0
 */
struct point { int x, y; string name; };
struct point points[string];

BEGIN
{
	points["a"].x = 3;
	points["a"].y = 4;
	points["a"].name = "left";
	points["b"] = points["a"];
	printf("%d %d %d %s %d\n", points["c"].x, points["a"].x, points["a"].y, points["b"].name,
	       points["b"].x);
	points["a"] = 0;
	printf("%d\n", points["a"].y);
	exit(0);
}
