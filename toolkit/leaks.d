#!/usr/bin/env -S udtrace -s
/*
 * The memory that was allocated while tracing and is not freed at its end, by stack, the most last.
 *
 * Usage: leaks.d {-c COMMAND | -p PID}
 *
 * What a program keeps on purpose is listed too, such as stdio's buffers. A block that realloc()
 * has resized belongs to that call.
 */
#pragma D option quiet
#pragma D option zdefs
#pragma D option optional
#pragma D option aggnonzero
#pragma D option strsize=16k

inline int FRAMES = 16;

/* An exec begins a new address space, with an empty heap. */
uint64_t execs, has_children;
inline uint64_t space = execs << 32 | pid;

/* For each block, by its address: its stack in the high half, and its size unless that is HUGE. */
inline size_t HUGE = 0xfffffffful;
uint64_t note_of[uint64_t, uintptr_t];
size_t huge_size_of[uint64_t, uintptr_t];

int64_t all_bytes, all_blocks;

/* The allocation in progress, and its stack pointer. */
self size_t size, old_size;
self uint64_t stack, old_stack;
self uintptr_t frame, old_block, result_pointer;

/* What the clauses of one firing pass on to those below. */
this int allocates, is_outermost;
this size_t size, old_size;
this uint64_t stack, note;
this uintptr_t freed, allocated, result_pointer;

/* A product that overflows must not look like 0. */
inline size_t product[size_t a, size_t b] = a && b > ~0ul / a ? ~0ul : a * b;

/*
 * The entry points of libc and C++ (_Zn is new), jemalloc (je_, allocx), tcmalloc (tc_) and
 * mimalloc (mi_), by the order of their parameters. In these the size comes first.
 */
pid$target::malloc:entry, pid$target::valloc:entry, pid$target::pvalloc:entry,
pid$target::_Zn[wa]m:entry, pid$target::_Zn[wa]mSt11align_val_t:entry,
pid$target::_Zn[wa]m*St9nothrow_t:entry, pid$target::mallocx:entry, pid$target::je_mallocx:entry,
pid$target::je_malloc:entry, pid$target::tc_malloc:entry, pid$target::tc_malloc_skip*:entry,
pid$target::tc_*valloc:entry, pid$target::tc_new*:entry, pid$target::mi_[mz]alloc:entry,
pid$target::mi_[mz]alloc_[as][lm]*:entry, pid$target::mi_*valloc:entry, pid$target::mi_new:entry,
pid$target::mi_new_[an][lo]*:entry
{ this->allocates = 1; this->size = arg0; }

/* A count and a size. */
pid$target::calloc:entry, pid$target::je_calloc:entry, pid$target::tc_calloc:entry,
pid$target::mi_calloc*:entry, pid$target::mi_mallocn:entry, pid$target::mi_new_n:entry
{ this->allocates = 1; this->size = product[arg0, arg1]; }

/* An alignment or a heap, then the size. */
pid$target::memalign:entry, pid$target::aligned_alloc:entry, pid$target::je_memalign:entry,
pid$target::je_aligned_alloc:entry, pid$target::tc_memalign:entry, pid$target::mi_memalign:entry,
pid$target::mi_aligned_alloc:entry, pid$target::mi_heap_[mz]alloc:entry,
pid$target::mi_heap_[mz]alloc_*:entry, pid$target::mi_heap_alloc_new:entry
{ this->allocates = 1; this->size = arg1; }

pid$target::mi_heap_calloc*:entry, pid$target::mi_heap_mallocn:entry,
pid$target::mi_heap_alloc_new_n:entry
{ this->allocates = 1; this->size = product[arg1, arg2]; }

/* Unlike libc's strdup(), this one calls no other entry point. */
pid$target::mi_strdup:entry /arg0/
{ this->allocates = 1; this->size = strlen(copyinstr(arg0)) + 1; }

/* The block is stored through a pointer. */
pid$target::posix_memalign:entry, pid$target::je_posix_memalign:entry,
pid$target::tc_posix_memalign:entry, pid$target::mi_posix_memalign:entry
{ this->allocates = 1; this->size = arg2; this->result_pointer = arg0; }

/* An old block is resized. */
pid$target::realloc:entry, pid$target::rallocx:entry, pid$target::je_rallocx:entry,
pid$target::je_realloc:entry, pid$target::tc_realloc:entry, pid$target::mi_re[az]*lloc:entry,
pid$target::mi_re[az]*lloc_*:entry, pid$target::mi_new_realloc:entry
{ this->allocates = 1; this->size = arg1; this->freed = arg0; }

pid$target::reallocarray:entry, pid$target::mi_reallocarray:entry, pid$target::mi_recalloc*:entry,
pid$target::mi_aligned_*recalloc:entry, pid$target::mi_reallocn:entry,
pid$target::mi_new_reallocn:entry
{ this->allocates = 1; this->size = product[arg1, arg2]; this->freed = arg0; }

pid$target::mi_heap_re[az]*lloc:entry, pid$target::mi_heap_re[az]*lloc_*:entry
{ this->allocates = 1; this->size = arg2; this->freed = arg1; }

pid$target::mi_heap_recalloc*:entry, pid$target::mi_heap_reallocn:entry
{ this->allocates = 1; this->size = product[arg2, arg3]; this->freed = arg1; }

/* They call one another, and only the outermost call counts. */
pid$target::malloc:entry, pid$target::calloc:entry, pid$target::realloc:entry,
pid$target::reallocarray:entry, pid$target::valloc:entry, pid$target::pvalloc:entry,
pid$target::memalign:entry, pid$target::posix_memalign:entry, pid$target::je_*memalign:entry,
pid$target::tc_*memalign:entry, pid$target::mi_*memalign:entry, pid$target::aligned_alloc:entry,
pid$target::_Zn[wa]m:entry, pid$target::_Zn[wa]mSt11align_val_t:entry,
pid$target::_Zn[wa]m*St9nothrow_t:entry, pid$target::mallocx:entry, pid$target::rallocx:entry,
pid$target::je_*alloc:entry, pid$target::je_*allocx:entry, pid$target::tc_*alloc*:entry,
pid$target::tc_new*:entry, pid$target::mi_*alloc*:entry, pid$target::mi_new*:entry,
pid$target::mi_strdup:entry
/this->allocates && uregs[R_SP] > self->frame/
{
	self->frame = uregs[R_SP];
	self->size = this->size;
	self->stack = jstackid(FRAMES);
	self->result_pointer = this->result_pointer;
	self->old_block = this->freed;
	self->old_stack = 0;
	this->is_outermost = 1;
}

pid$target::free:entry, pid$target::cfree:entry, pid$target::free_*sized:entry,
pid$target::_Zd[la]Pv:entry, pid$target::_Zd[la]Pvm:entry,
pid$target::_Zd[la]Pv*St11align_val_t:entry, pid$target::_Zd[la]Pv*St9nothrow_t:entry,
pid$target::dallocx:entry, pid$target::sdallocx:entry, pid$target::je_*dallocx:entry,
pid$target::je_free:entry, pid$target::tc_free:entry, pid$target::tc_cfree:entry,
pid$target::tc_free_sized:entry, pid$target::tc_delete*:entry, pid$target::mi_free:entry,
pid$target::mi_cfree:entry, pid$target::mi_free_size*:entry, pid$target::mi_free_aligned:entry
{ this->freed = arg0; }

/* realloc() gives up its block at entry, since another thread may get it before the return. */
pid$target::free:entry, pid$target::cfree:entry, pid$target::free_*sized:entry,
pid$target::_Zd[la]Pv:entry, pid$target::_Zd[la]Pvm:entry,
pid$target::_Zd[la]Pv*St11align_val_t:entry, pid$target::_Zd[la]Pv*St9nothrow_t:entry,
pid$target::dallocx:entry, pid$target::sdallocx:entry, pid$target::je_*dallocx:entry,
pid$target::je_free:entry, pid$target::tc_free:entry, pid$target::tc_cfree:entry,
pid$target::tc_free_sized:entry, pid$target::tc_delete*:entry, pid$target::mi_free:entry,
pid$target::mi_cfree:entry, pid$target::mi_free_size*:entry, pid$target::mi_free_aligned:entry,
pid$target::realloc:entry, pid$target::reallocarray:entry, pid$target::rallocx:entry,
pid$target::je_rallocx:entry, pid$target::je_realloc:entry, pid$target::tc_realloc:entry,
pid$target::mi_*re*alloc*:entry
/this->freed && (this->note = note_of[space, this->freed])/
{
	note_of[space, this->freed] = 0;
	this->stack = this->note >> 32;
	this->old_size = this->note & HUGE;
	if (this->old_size == HUGE) {
		this->old_size = huge_size_of[space, this->freed];
		huge_size_of[space, this->freed] = 0;
	}
	if (this->is_outermost) {
		self->old_size = this->old_size;
		self->old_stack = this->stack;
	}
	@bytes[ustackof(this->stack)] = sum(-this->old_size);
	@blocks[ustackof(this->stack)] = sum(-1);
	all_bytes -= this->old_size;
	all_blocks--;
}

/* A new that fails does not return. */
pid$target::__cxa_throw:entry { self->frame = 0; }

pid$target::malloc:return, pid$target::calloc:return, pid$target::realloc:return,
pid$target::reallocarray:return, pid$target::valloc:return, pid$target::pvalloc:return,
pid$target::memalign:return, pid$target::posix_memalign:return, pid$target::je_*memalign:return,
pid$target::tc_*memalign:return, pid$target::mi_*memalign:return, pid$target::aligned_alloc:return,
pid$target::_Zn[wa]m:return, pid$target::_Zn[wa]mSt11align_val_t:return,
pid$target::_Zn[wa]m*St9nothrow_t:return, pid$target::mallocx:return, pid$target::rallocx:return,
pid$target::je_*alloc:return, pid$target::je_*allocx:return, pid$target::tc_*alloc*:return,
pid$target::tc_new*:return, pid$target::mi_*alloc*:return, pid$target::mi_new*:return,
pid$target::mi_strdup:return
/self->frame && uregs[R_SP] >= self->frame/
{
	self->frame = 0;
	this->size = self->size;
	this->stack = self->stack;
	this->allocated = !self->result_pointer ? arg1 :
	    (int)arg1 == 0 ? *(uintptr_t *)copyin(self->result_pointer, sizeof (uintptr_t)) : 0;

	/* A realloc() that fails leaves the old block as it was. */
	if (!this->allocated && self->size && self->old_stack) {
		this->allocated = self->old_block;
		this->size = self->old_size;
		this->stack = self->old_stack;
	}
	if (this->allocated) {
		note_of[space, this->allocated] =
		    this->stack << 32 | (this->size < HUGE ? this->size : HUGE);
		if (this->size >= HUGE)
			huge_size_of[space, this->allocated] = this->size;
		@bytes[ustackof(this->stack)] = sum(this->size);
		@blocks[ustackof(this->stack)] = sum(1);
		all_bytes += this->size;
		all_blocks++;
	}
}

/* Once children are followed the tables hold their blocks too, and so cannot be begun anew. */
proc:::start { has_children = 1; }
proc:::exec-success { self->frame = 0; }

proc:::exec-success /!has_children/
{
	execs++;
	all_bytes = all_blocks = 0;
	trunc(@bytes);
	trunc(@blocks);
}

END
{
	printa("\n%@d bytes in %@d blocks%-4k", @bytes, @blocks);
	printf("\nNot freed in all: %d bytes, %d blocks\n", all_bytes, all_blocks);
}
