#!/usr/bin/env -S udtrace -s
/*
 * What a program asks of malloc() and its kin: the sizes, and the stacks that ask for the most.
 *
 * Usage: allocsizes.d {-c COMMAND | -p PID} [COUNT]
 *
 * COUNT is how many stacks to show; by default, 10.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option zdefs
#pragma D option optional
#pragma D option strsize=16k

self uintptr_t frame; /* the stack pointer of the allocation in progress */
this int allocates;
this size_t size;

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
{ this->allocates = 1; this->size = arg2; }

/* An old block is resized. */
pid$target::realloc:entry, pid$target::rallocx:entry, pid$target::je_rallocx:entry,
pid$target::je_realloc:entry, pid$target::tc_realloc:entry, pid$target::mi_re[az]*lloc:entry,
pid$target::mi_re[az]*lloc_*:entry, pid$target::mi_new_realloc:entry
{ this->allocates = 1; this->size = arg1; }

pid$target::reallocarray:entry, pid$target::mi_reallocarray:entry, pid$target::mi_recalloc*:entry,
pid$target::mi_aligned_*recalloc:entry, pid$target::mi_reallocn:entry,
pid$target::mi_new_reallocn:entry
{ this->allocates = 1; this->size = product[arg1, arg2]; }

pid$target::mi_heap_re[az]*lloc:entry, pid$target::mi_heap_re[az]*lloc_*:entry
{ this->allocates = 1; this->size = arg2; }

pid$target::mi_heap_recalloc*:entry, pid$target::mi_heap_reallocn:entry
{ this->allocates = 1; this->size = product[arg2, arg3]; }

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
	@sizes = quantize(this->size);
	@bytes[jstack(16)] = sum(this->size);
}

/* A new that fails does not return. */
pid$target::__cxa_throw:entry { self->frame = 0; }

/* Reading arg1 makes a function that ends in a jump to another return after it, not before. */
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
	this->result = arg1;
}

END
{
	trunc(@bytes, $1 ? $1 : 10);
	printa("Bytes asked for, by call:%@d", @sizes);
	printa("\n%@d bytes%-4k", @bytes);
}
