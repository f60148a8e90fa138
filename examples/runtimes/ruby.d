/*
 * The methods that one Ruby file calls, those written in C too.
 *
 *	udtrace -s ruby.d -c 'ruby --disable-gems towers.rb' towers.rb
 */
#pragma D option quiet

ruby$target:::method-entry, ruby$target:::cmethod-entry /basename(copyinstr(arg2)) == $$1/
{
	@[copyinstr(arg0), copyinstr(arg1)] = count();
}

END { printa("%s#%s %@d\n", @); }
