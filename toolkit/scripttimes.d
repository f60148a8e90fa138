#!/usr/bin/env -S udtrace -s
/*
 * The calls and the elapsed time of each function of a PHP, Python, Ruby or Tcl script.
 *
 * Usage: scripttimes.d {-c COMMAND | -p PID | --name NAME}
 *
 * TOTAL_US is the time from entry to return, in which recursion counts once. SELF_US leaves out
 * the other functions listed. Neither counts the time for which a generator or a fiber is
 * suspended. Ruby's own methods need a TracePoint, and Tcl a build with --enable-dtrace. An
 * interpreter that has no probes gives an empty table.
 */
#pragma D option quiet
#pragma D option zdefs
#pragma D option optional
#pragma D option strsize=1k
#pragma D option dynvarsize=64m

/* The fiber that is running. A thread without fibers has one. */
self int fiber, fibers;
self int owner[uint64_t];

/* For each fiber. One that is not running is suspended, or waits for a fiber that it resumed. */
self uint64_t left[int], suspended[int];
self int is_waiting[int];
self uint64_t total[int, string];

/* Each fiber has a stack of the calls in progress, whose top is at `depth`. */
self int depth[int];
self string name[int, int];
self uint64_t began[int, int], callees[int, int], total_before[int, int];

/* For telling a call of a generator from a resumption. */
self int entry_line[int, int], is_resuming[int, int], returns_at[string, int];

this string name;
this int fiber, depth, is_resumed;
this uint64_t now;

inline string text[uintptr_t at] = at ? copyinstr(at) : "";
inline string joined[string a, string sign, string b] = strjoin(strjoin(a, sign), b);

/* Ruby fires no return for raise, so that is left out. */
inline int is_raise = this->name == "Kernel#raise" || this->name == "Kernel#fail";

/*
 * Each fiber has a machine stack of its own, so the stack pointer tells which one is running. The
 * stacks are cut into pieces of 32 KiB, and a new piece belongs to the owner of its neighbour. PHP
 * has no probe for its own functions, so a switch would otherwise go unseen until the next call.
 */
php*:::function-*, python*:::function-*, ruby*:::*method-entry, ruby*:::*method-return,
tcl*:::proc-args, tcl*:::proc-return,
pid*::zend_fiber_switch_context:entry, pid*::zend_fiber_switch_context:return
{
	this->now = timestamp;
	this->piece = uregs[R_SP] >> 15;
	this->fiber = self->owner[this->piece];
	if (!this->fiber) {
		this->fiber = self->owner[this->piece + 1] ? self->owner[this->piece + 1] :
		    self->owner[this->piece - 1] ? self->owner[this->piece - 1] : ++self->fibers;
		self->owner[this->piece] = this->fiber;
	}
	this->depth = self->depth[this->fiber];

	if (this->fiber != self->fiber) {
		this->away = self->left[this->fiber] ? this->now - self->left[this->fiber] : 0;
		if (self->is_waiting[this->fiber])
			self->callees[this->fiber, this->depth] += this->away;
		else
			self->suspended[this->fiber] += this->away;
		self->is_waiting[self->fiber] = !self->is_waiting[this->fiber];
		self->left[self->fiber] = this->now;
		self->fiber = this->fiber;
	}
	this->now -= self->suspended[this->fiber];
}

php*:::function-* { this->name = joined[text[arg3], text[arg4], text[arg0]]; }
python*:::function-* { this->name = joined[basename(text[arg0]), ":", text[arg1]]; }
ruby*:::*method-entry, ruby*:::*method-return { this->name = joined[text[arg0], "#", text[arg1]]; }

/* Tcl fires proc-entry twice for each call, and proc-args once. */
tcl*:::proc-args, tcl*:::proc-return { this->name = text[arg0]; }

/* A generator fires a return at each yield, and an entry when it goes on. */
pid*::zend_generator_resume:entry, pid*::zend_generator_resume:return
{
	self->is_resuming[self->fiber, self->depth[self->fiber]] = probename == "entry";
}

php*:::function-entry { this->is_resumed = self->is_resuming[this->fiber, this->depth]; }

/* In Python, a call enters at the line of its def, and a resumption at that of its yield. */
python*:::function-entry
{
	this->is_resumed = self->returns_at[this->name, arg2];
	self->entry_line[this->fiber, this->depth + 1] = arg2;
}

python*:::function-return /this->depth && arg2 != self->entry_line[this->fiber, this->depth]/
{
	self->returns_at[this->name, arg2] = 1;
}

php*:::function-entry, python*:::function-entry, ruby*:::*method-entry, tcl*:::proc-args
/!is_raise/
{
	@calls[this->name] = sum(!this->is_resumed);
	self->depth[this->fiber] = ++this->depth;
	self->name[this->fiber, this->depth] = this->name;
	self->total_before[this->fiber, this->depth] = self->total[this->fiber, this->name];
	self->callees[this->fiber, this->depth] = 0;
	self->began[this->fiber, this->depth] = this->now;
}

/* In the total, this call's time replaces that of the function's calls inside it. */
php*:::function-return, python*:::function-return, ruby*:::*method-return, tcl*:::proc-return
/this->depth && !is_raise/
{
	if (this->name != self->name[this->fiber, this->depth])
		@unpaired = count();
	this->name = self->name[this->fiber, this->depth];
	this->elapsed = this->now - self->began[this->fiber, this->depth];
	this->total = self->total_before[this->fiber, this->depth] + this->elapsed;
	@self[this->name] = sum(this->elapsed - self->callees[this->fiber, this->depth]);
	@total[this->name] = sum(this->total - self->total[this->fiber, this->name]);
	self->total[this->fiber, this->name] = this->total;
	self->callees[this->fiber, this->depth - 1] += this->elapsed;
	self->depth[this->fiber] = this->depth - 1;
}

END
{
	normalize(@self, 1000);
	normalize(@total, 1000);
	printf("%12s %12s %10s %s\n", "SELF_US", "TOTAL_US", "CALLS", "FUNCTION");
	printa("%@12d %@12d %@10d %s\n", @self, @total, @calls);
	printa("Some times are wrong: %@d returns were not those of the latest call.\n",
	    @unpaired);
}
