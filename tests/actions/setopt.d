/*
 * setopt() takes effect in record order, and only for the options that can change.
 *
 * exact: "1          2" "\n"
 * stderr: couldn't set option "strsize" to "9": Operation illegal when tracing is active \(\S*setopt.d:14\)$
 * stderr: couldn't set option "quite" to "1": Invalid option name \(\S*setopt.d:15\)$
 */
BEGIN
{
	trace(1);
	setopt("quiet", "no");
	trace(2);
	setopt("quiet");
	setopt("strsize", "9");
	setopt("quite");
	exit(0);
}
