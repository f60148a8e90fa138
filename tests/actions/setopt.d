/*
 * setopt() takes effect in record order, and only for the options that can change.
 *
 * exact: "1          2" "\n"
 * stderr: couldn't set option "strsize" to "9": Operation illegal when tracing is active$
 * stderr: couldn't set option "quite" to "1": Invalid option name$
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
