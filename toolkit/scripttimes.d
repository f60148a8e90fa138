#!/usr/bin/env -S udtrace -s
/*
 * The calls and the elapsed time of each function of a PHP, Python, Ruby or Tcl script.
 *
 * Usage: scripttimes.d {-c COMMAND | -p PID | --name NAME}
 *
 * TOTAL_US is the time from entry to return, in which recursion counts once. SELF_US leaves out
 * the other functions listed. Neither counts the time that the probes take, or for which a
 * generator or a fiber is suspended. Ruby's own methods need a TracePoint, and Tcl a build with
 * --enable-dtrace. An interpreter that has no probes gives an empty table.
 */
#pragma D option quiet
#pragma D option zdefs
#pragma D option optional
#pragma D option strsize=1k

/* A busy script makes millions of calls, so records point to each other, and few are looked up. */
struct name { string text; };

/* A function, as one fiber has run it. In Python, the lines are those of the latest call. */
struct function {
	struct name *name;
	uint64_t total;
	int call_line, return_line;
};

/* A call in progress. The outermost frame of a fiber stands for none. */
struct frame {
	struct frame *outer, *inner;
	struct function *function;
	uint64_t began, callees, total_before;
	struct name *file;
	uintptr_t file_text, entry_text;
	int entry_line, is_resuming;
};

/* One that is not running is suspended, or waits for a fiber that it resumed. */
struct fiber {
	struct frame *top;
	uint64_t left, uncounted;
	int is_waiting;
};

self struct name names[string];
self struct function functions[int, struct name *, string];
self struct frame frames[int];
self struct fiber fibers[int];
self int frame_count, fiber_count, owner[uint64_t], returns_at[struct name *, string, int];

/* The fiber that is running. A thread without fibers has one. */
self int fiber;
self uint64_t piece, uncounted;
self struct frame *top;

/* The shortest time between two probes, up to 1 us, is taken for what each costs besides. */
self uint64_t departed, least_gap;

this string name;
this int is_resumed, is_ignored, is_unpaired;
this uint64_t arrived, now;
this struct name *file;
this struct function *function;
this struct frame *frame;

/* An element has no address in D, but its first member has. */
inline struct fiber *fiber_numbered[int n] = (struct fiber *)&self->fibers[n].top;
inline struct frame *new_frame = (struct frame *)&self->frames[++self->frame_count].outer;
inline struct name *name_for[string text] = (struct name *)&self->names[text].text;
inline struct function *function_named[struct name *file, string name] =
    (struct function *)&self->functions[self->fiber, file, name].name;

inline string text[uintptr_t at] = at ? copyinstr(at) : "";
inline string joined[string a, string sign, string b] = strjoin(strjoin(a, sign), b);

/*
 * Each fiber has a machine stack of its own, so the stack pointer tells which one is running. The
 * stacks are cut into pieces of 32 KiB, and a new piece belongs to the owner of its neighbour. PHP
 * has no probe for its own functions, so a switch would otherwise go unseen until the next call.
 */
php*:::function-*, python*:::function-*, ruby*:::*method-entry, ruby*:::*method-return,
tcl*:::proc-args, tcl*:::proc-return,
pid*::zend_fiber_switch_context:entry, pid*::zend_fiber_switch_context:return
{
	this->arrived = timestamp;
	this->gap = this->arrived - self->departed;
	if (!self->least_gap || this->gap < self->least_gap)
		self->least_gap = this->gap < 1000 ? this->gap : 1000;
	self->uncounted += self->least_gap;

	this->piece = uregs[R_SP] >> 15;
	if (this->piece != self->piece) {
		self->piece = this->piece;
		this->fiber = self->owner[this->piece] ? self->owner[this->piece] :
		    self->owner[this->piece + 1] ? self->owner[this->piece + 1] :
		    self->owner[this->piece - 1] ? self->owner[this->piece - 1] :
		    ++self->fiber_count;
		self->owner[this->piece] = this->fiber;
		if (this->fiber != self->fiber) {
			this->from = fiber_numbered[self->fiber];
			this->to = fiber_numbered[this->fiber];
			this->from->top = self->top;
			this->from->left = this->arrived;
			this->from->uncounted = self->uncounted;
			this->from->is_waiting = !this->to->is_waiting;

			this->away = this->to->left ? this->arrived - this->to->left : 0;
			self->fiber = this->fiber;
			self->top = this->to->top ? this->to->top : new_frame;
			self->top->callees += this->to->is_waiting ? this->away : 0;
			self->uncounted = this->to->uncounted +
			    (this->to->is_waiting ? 0 : this->away);
		}
	}
	this->now = this->arrived - self->uncounted;
}

php*:::function-* { this->name = joined[text[arg3], text[arg4], text[arg0]]; }

/* A generator fires a return at each yield, and an entry when it goes on. */
pid*::zend_generator_resume:entry, pid*::zend_generator_resume:return /self->top/
{
	self->top->is_resuming = probename == "entry";
}

php*:::function-entry { this->is_resumed = self->top->is_resuming; }

/*
 * Python keeps a name in one place while its code runs, so the caller's file need not be read. A
 * call enters at the line of its def, and a resumption at that of its yield.
 */
python*:::function-entry
{
	this->file = arg0 == self->top->file_text ? self->top->file : name_for[basename(text[arg0])];
	this->function = function_named[this->file, text[arg1]];
	if (!this->function->name)
		this->name = joined[basename(text[arg0]), ":", text[arg1]];
	if (arg2 != this->function->call_line) {
		this->is_resumed = self->returns_at[this->file, text[arg1], arg2];
		this->function->call_line = this->is_resumed ? -1 : arg2;
	}
}

/* Ruby fires no return for raise, so that is left out. */
ruby*:::*method-entry, ruby*:::*method-return
{
	this->name = joined[text[arg0], "#", text[arg1]];
	this->is_ignored = this->name == "Kernel#raise" || this->name == "Kernel#fail";
}

/* Tcl fires proc-entry twice for each call, and proc-args once. */
tcl*:::proc-args, tcl*:::proc-return { this->name = text[arg0]; }

php*:::function-entry, python*:::function-entry, ruby*:::*method-entry, tcl*:::proc-args
/!this->is_ignored/
{
	if (!this->function)
		this->function = function_named[NULL, this->name];
	if (!this->function->name) {
		this->function->name = name_for[this->name];
		this->function->name->text = this->name;
	}
	this->frame = self->top->inner;
	if (!this->frame) {
		this->frame = self->top->inner = new_frame;
		this->frame->outer = self->top;
	}
	this->frame->function = this->function;
	this->frame->total_before = this->function->total;
	this->frame->callees = 0;
	this->frame->began = this->now;
	self->top = this->frame;
	@calls[this->function->name->text] = sum(!this->is_resumed);
}

python*:::function-entry
{
	this->frame->file = this->file;
	this->frame->file_text = arg0;
	this->frame->entry_text = arg1;
	this->frame->entry_line = arg2;
}

php*:::function-return, ruby*:::*method-return, tcl*:::proc-return
/!this->is_ignored && (this->function = self->top->function)/
{
	this->is_unpaired = this->name != this->function->name->text;
}

/* In Python, the place of the name tells whether it is the same. */
python*:::function-return /(this->function = self->top->function)/
{
	this->is_unpaired = arg1 != self->top->entry_text;
	if (arg2 != self->top->entry_line && arg2 != this->function->return_line &&
	    !this->is_unpaired) {
		this->function->return_line = arg2;
		self->returns_at[self->top->file, text[arg1], arg2] = 1;
	}
}

/*
 * In the total, this call's time replaces that of the function's calls inside it. Until the end,
 * @total holds only what differs from @self, which for most calls is nothing.
 */
php*:::function-return, python*:::function-return, ruby*:::*method-return, tcl*:::proc-return
/this->function/
{
	if (this->is_unpaired)
		@unpaired = count();
	this->frame = self->top;
	this->elapsed = this->now - this->frame->began;
	this->own = this->elapsed - this->frame->callees;
	this->total = this->frame->total_before + this->elapsed;
	@self[this->function->name->text] = sum(this->own);
	if (this->total - this->function->total != this->own)
		@total[this->function->name->text] =
		    sum(this->total - this->function->total - this->own);
	this->function->total = this->total;
	self->top = this->frame->outer;
	self->top->callees += this->elapsed;
}

/* Each clause reads the clock afresh, so this is the time that the others have taken. */
php*:::function-*, python*:::function-*, ruby*:::*method-entry, ruby*:::*method-return,
tcl*:::proc-args, tcl*:::proc-return,
pid*::zend_fiber_switch_context:entry, pid*::zend_fiber_switch_context:return
{
	self->departed = timestamp;
	self->uncounted += self->departed - this->arrived;
}

END
{
	aggadd(@total, @self);
	normalize(@self, 1000);
	normalize(@total, 1000);
	printf("%12s %12s %10s %s\n", "SELF_US", "TOTAL_US", "CALLS", "FUNCTION");
	printa("%@12d %@12d %@10d %s\n", @self, @total, @calls);
	printa("Some times are wrong: %@d returns were not those of the latest call.\n",
	    @unpaired);
}
