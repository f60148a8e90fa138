/*
 * json() gives the text of a value, or NULL, even from a document that has been cut short.
 *
 * expect: Ada -1.5e3 true {"x": [7, 8]} 8 q\"}
 * expect: 1 1 1 1 2
 */
BEGIN
{
	d = "{ \"odd\": \"q\\\"}\", \"name\": \"Ada\", \"all\": [-1.5e3, true, {\"x\": [7, 8]}] }";
	printf("%s %s %s %s %s %s\n", json(d, "name"), json(d, "all[0]"), json(d, "all[1]"),
	       json(d, "all[2]"), json(d, "all[2].x[1]"), json(d, "odd"));
	printf("%d %d %d %d %s\n", json(d, "age") == NULL, json(d, "all[3]") == NULL,
	       json("{\"a\": nonsense}", "a") == NULL, json("[1, 2, 3", "[2]") == NULL,
	       json("[1, 2, 3", "[1]"));
	exit(0);
}
