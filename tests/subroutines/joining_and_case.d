/*
 * strjoin(), strlen(), toupper() and tolower().
 *
 * expect: snowflake 9 0
 * expect: MIXED-42@[`{ mixed-42@[`{
 */
BEGIN
{
	printf("%s %d %d\n", strjoin("snow", "flake"), strlen(strjoin("snow", "flake")), strlen(""));
	printf("%s %s\n", toupper("MiXed-42@[`{"), tolower("MiXed-42@[`{"));
	exit(0);
}
