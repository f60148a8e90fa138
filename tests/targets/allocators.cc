/* Each lose_ function leaves as many bytes as its name ends with, whichever allocator is linked. */
// build: g++ -O0 -g -fno-builtin -w
// variant: allocators-jemalloc g++ -O0 -g -fno-builtin -w -DJEMALLOC -l:libjemalloc.so.2
// variant: allocators-tcmalloc g++ -O0 -g -fno-builtin -w -DTCMALLOC -l:libtcmalloc_minimal.so.4
// variant: allocators-mimalloc g++ -O0 -g -fno-builtin -w -DMIMALLOC -l:libmimalloc.so.2
// arch: x86_64
#include <cstdint>
#include <cstdlib>
#include <malloc.h>
#include <new>

// NOLINTBEGIN(clang-analyzer-*,cert-err33-c,bugprone-*)
extern "C" {
void *mallocx(size_t, int), *rallocx(void *, size_t, int);
void dallocx(void *, int), sdallocx(void *, size_t, int);
void *tc_malloc(size_t), *tc_new(size_t), tc_free_sized(void *, size_t);
void *mi_zalloc(size_t), *mi_malloc_aligned(size_t, size_t), *mi_recalloc(void *, size_t, size_t);
void *mi_heap_get_default(), *mi_heap_malloc(void *, size_t), *mi_strdup(const char *);
void mi_free_size_aligned(void *, size_t, size_t);
}

static const std::align_val_t aligned{ 64 };

#define LOSE(name, calls)                                                                          \
	static struct lose_##name {                                                                \
		lose_##name()                                                                      \
		{                                                                                  \
			void *block = nullptr;                                                     \
			calls;                                                                     \
		}                                                                                  \
	} name;

LOSE(malloc_11, malloc(11))
LOSE(calloc_12, calloc(3, 4))
LOSE(grown_300000, realloc(malloc(1), 300000))
LOSE(posix_14, posix_memalign(&block, 64, 14))
LOSE(aligned_128, aligned_alloc(64, 128))
LOSE(new_16, operator new(16))
LOSE(array_17, new char[17])
LOSE(nothrow_18, new (std::nothrow) char[18])
LOSE(aligned_new_19, operator new(19, aligned))
LOSE(aligned_nothrow_20, operator new[](20, aligned, std::nothrow))
LOSE(placed_21, new (malloc(21)) char)
#if defined JEMALLOC
LOSE(own_22, mallocx(22, 0))
LOSE(own_grown_5000, rallocx(mallocx(1, 0), 5000, 0))
#elif defined TCMALLOC
LOSE(own_22, tc_malloc(22))
LOSE(own_new_23, tc_new(23))
#elif defined MIMALLOC
LOSE(own_22, mi_malloc_aligned(22, 256))
LOSE(own_grown_5000, mi_recalloc(mi_zalloc(1), 50, 100))
LOSE(own_heap_24, mi_heap_malloc(mi_heap_get_default(), 24))
LOSE(own_text_4, mi_strdup("abc"))
#endif

/* Every block has a size of its own, so none takes the place of one whose release was missed. */
static void tidy()
{
	operator delete(operator new(1000));
	operator delete(operator new(2000), 2000);
	operator delete[](operator new[](3000), std::nothrow);
	operator delete(operator new(4000, aligned), aligned);
	operator delete[](operator new[](6000, aligned), 6000, aligned);
#if defined JEMALLOC
	dallocx(mallocx(8000, 0), 0);
	sdallocx(mallocx(12000, 0), 12000, 0);
#elif defined TCMALLOC
	tc_free_sized(tc_malloc(8000), 8000);
#elif defined MIMALLOC
	mi_free_size_aligned(mi_malloc_aligned(8000, 64), 8000, 64);
#endif
}

static void lose_after_a_failure_25()
{
	malloc(25);
}

int main()
{
	tidy();
#ifndef MIMALLOC /* which aborts */
	try {
		operator new(SIZE_MAX / 4);
	} catch (std::bad_alloc &) {
	}
#endif
	lose_after_a_failure_25();
	return 0;
}
// NOLINTEND(clang-analyzer-*,cert-err33-c,bugprone-*)
