#!/usr/bin/env -S udtrace -s
/*
 * The calls and the elapsed time of each function of a PHP, Python, Ruby or Tcl script.
 *
 * Usage: scripttimes.d {-c COMMAND | -p PID}
 *
 * TOTAL_US is the time from entry to return, in which recursion counts once. SELF_US leaves out
 * the other functions listed. Ruby's own methods need a TracePoint, and Tcl a build with
 * --enable-dtrace. An interpreter that has no probes gives an empty table.
 */
#pragma D option quiet
#pragma D option zdefs
#pragma D option optional
#pragma D option strsize=1k

/* Each thread has a stack of the calls in progress, whose top is at `depth`. */
self int depth;
self string name[int];
self uint64_t began[int], callees[int], total_before[int];

self uint64_t total[string];
this string name;

inline string text[uintptr_t at] = at ? copyinstr(at) : "";
inline string joined[string a, string sign, string b] = strjoin(strjoin(a, sign), b);

/* Ruby fires no return for raise, so that is left out. */
inline int is_raise = this->name == "Kernel#raise" || this->name == "Kernel#fail";

php$target:::function-entry { this->name = joined[text[arg3], text[arg4], text[arg0]]; }
python$target:::function-entry { this->name = joined[basename(text[arg0]), ":", text[arg1]]; }
ruby$target:::*method-entry, ruby$target:::*method-return
{
	this->name = joined[text[arg0], "#", text[arg1]];
}

/* Tcl fires proc-entry twice for each call, and proc-args once. */
tcl$target:::proc-args { this->name = text[arg0]; }

php$target:::function-entry, python$target:::function-entry, ruby$target:::*method-entry,
tcl$target:::proc-args
/!is_raise/
{
	@calls[this->name] = count();
	self->name[++self->depth] = this->name;
	self->total_before[self->depth] = self->total[this->name];
	self->callees[self->depth] = 0;
	self->began[self->depth] = timestamp;
}

/* In the total, this call's time replaces that of the function's calls inside it. */
php$target:::function-return, python$target:::function-return, ruby$target:::*method-return,
tcl$target:::proc-return
/self->depth && !is_raise/
{
	this->name = self->name[self->depth];
	this->elapsed = timestamp - self->began[self->depth];
	this->total = self->total_before[self->depth] + this->elapsed;
	@self[this->name] = sum(this->elapsed - self->callees[self->depth]);
	@total[this->name] = sum(this->total - self->total[this->name]);
	self->total[this->name] = this->total;
	self->callees[--self->depth] += this->elapsed;
}

END
{
	normalize(@self, 1000);
	normalize(@total, 1000);
	printf("%12s %12s %10s %s\n", "SELF_US", "TOTAL_US", "CALLS", "FUNCTION");
	printa("%@12d %@12d %@10d %s\n", @self, @total, @calls);
}
