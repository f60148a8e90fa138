#!/usr/bin/env -S udtrace -s
/*
 * The calls of a PHP, Python, Ruby or Tcl script as a tree, with the time of each.
 *
 * Usage: scriptflow.d {-c COMMAND | -p PID} [FILE]
 *
 * With FILE, only the functions of files whose path holds that text; Tcl does not say which those
 * are. Ruby's own methods need a TracePoint, and Tcl a build with --enable-dtrace.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option zdefs
#pragma D option optional
#pragma D option strsize=1k

self int depth;
self uint64_t began[int];
this string name, file;

inline string text[uintptr_t at] = at ? copyinstr(at) : "";

/* As under -F, the indentation starts again every 64 calls, behind the depth. */
inline string level = self->depth < 64 ? "" : strjoin(strjoin("[", lltostr(self->depth)), "] ");
inline int indent = self->depth % 64 * 2;

/* Each runtime has its own order of arguments. */
php$target:::function-*
{
	this->name = strjoin(strjoin(text[arg3], text[arg4]), text[arg0]);
	this->file = text[arg1];
}

python$target:::function-* { this->name = text[arg1]; this->file = text[arg0]; }

ruby$target:::*method-entry, ruby$target:::*method-return
{
	this->name = strjoin(strjoin(text[arg0], "#"), text[arg1]);
	this->file = text[arg2];
}

/* Tcl fires proc-entry twice for each call, and proc-args once. */
tcl$target:::proc-args, tcl$target:::proc-return { this->name = text[arg0]; this->file = $$1; }

/* Ruby fires no return for raise, so that is left out. */
inline int is_raise = this->name == "Kernel#raise" || this->name == "Kernel#fail";
inline int is_shown = index(this->file, $$1) >= 0 && !is_raise;

BEGIN { printf("%7s %10s %s\n", "TID", "ELAPSED_US", "CALL"); }

php$target:::function-entry, python$target:::function-entry, ruby$target:::*method-entry,
tcl$target:::proc-args
/is_shown/
{
	printf("%7d %10s %s%*s-> %s\n", tid, "", level, indent, "", this->name);
	self->began[++self->depth] = timestamp;
	any_call = 1;
}

php$target:::function-return, python$target:::function-return, ruby$target:::*method-return,
tcl$target:::proc-return
/self->depth && is_shown/
{
	this->us = (timestamp - self->began[self->depth--]) / 1000;
	printf("%7d %10d %s%*s<- %s\n", tid, this->us, level, indent, "", this->name);
}

END /!any_call/ { printf("No call was seen. Was the interpreter built with its probes?\n"); }
