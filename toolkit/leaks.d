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

inline int FRAMES = 12;

/* For each block, by process and address. */
size_t size_of[pid_t, uintptr_t];
uint64_t stack_of[pid_t, uintptr_t];

/* For each stack, and how many stacks have any. */
int64_t bytes_of[uint64_t], stacks_with_bytes;
int64_t blocks_of[uint64_t], stacks_with_blocks;

/* The allocation in progress. One may call another, and only the outermost counts. */
self int depth;
self size_t size, old_size;
self uint64_t stack, old_stack;
self uintptr_t old_block, result_pointer;

/* What the clauses of one firing pass on to those below. */
this size_t size;
this uint64_t stack;
this uintptr_t freed, allocated;

pid$target::malloc:entry, pid$target::valloc:entry, pid$target::pvalloc:entry { this->size = arg0; }
pid$target::calloc:entry { this->size = arg0 * arg1; }
pid$target::memalign:entry, pid$target::aligned_alloc:entry { this->size = arg1; }
pid$target::realloc:entry { this->size = arg1; this->freed = arg0; }
pid$target::posix_memalign:entry { this->size = arg2; }
pid$target::free:entry { this->freed = arg0; }

/* A product that overflows must not look like 0, which would free the block. */
pid$target::reallocarray:entry
{
	this->size = arg1 && arg2 > ~0ul / arg1 ? ~0ul : arg1 * arg2;
	this->freed = arg0;
}

pid$target::malloc:entry, pid$target::calloc:entry, pid$target::realloc:entry,
pid$target::reallocarray:entry, pid$target::memalign:entry, pid$target::aligned_alloc:entry,
pid$target::posix_memalign:entry, pid$target::valloc:entry, pid$target::pvalloc:entry
/self->depth++ == 0/
{
	self->size = this->size;
	self->stack = ustackid(FRAMES);
	self->result_pointer = probefunc == "posix_memalign" ? arg0 : 0;
	self->old_block = this->freed;
	self->old_size = size_of[pid, this->freed];
	self->old_stack = stack_of[pid, this->freed];
}

/* realloc() gives up its block at entry, since another thread may get it before the return. */
pid$target::free:entry, pid$target::realloc:entry, pid$target::reallocarray:entry
/stack_of[pid, this->freed]/
{
	this->stack = stack_of[pid, this->freed];
	this->old_size = size_of[pid, this->freed];
	@bytes[ustackof(this->stack)] = sum(-this->old_size);
	@blocks[ustackof(this->stack)] = sum(-1);
	stacks_with_bytes -= this->old_size && (bytes_of[this->stack] -= this->old_size) == 0;
	stacks_with_blocks -= --blocks_of[this->stack] == 0;
	size_of[pid, this->freed] = stack_of[pid, this->freed] = 0;
}

pid$target::malloc:return, pid$target::calloc:return, pid$target::realloc:return,
pid$target::reallocarray:return, pid$target::memalign:return, pid$target::aligned_alloc:return,
pid$target::posix_memalign:return, pid$target::valloc:return, pid$target::pvalloc:return
/self->depth && --self->depth == 0/
{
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
		size_of[pid, this->allocated] = this->size;
		stack_of[pid, this->allocated] = this->stack;
		@bytes[ustackof(this->stack)] = sum(this->size);
		@blocks[ustackof(this->stack)] = sum(1);
		stacks_with_bytes += this->size &&
		    (bytes_of[this->stack] += this->size) == this->size;
		stacks_with_blocks += ++blocks_of[this->stack] == 1;
	}
}

/* Stacks whose blocks were all freed have rows of 0, which sort lowest. */
END
{
	trunc(@bytes, stacks_with_bytes);
	trunc(@blocks, stacks_with_blocks);
	printa("\n%@d bytes in %@d blocks%-4k", @bytes, @blocks);
	printf("\nStacks with memory that was not freed: %d\n", stacks_with_blocks);
}
