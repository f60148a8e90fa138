/* Parameters of every class in the psABI, with others after them that a wrong class would shift. */
// build: g++ -O0 -g -w -Wno-psabi
// variant: classes-clang clang++ -O0 -std=gnu++17 -g -w
// arch: x86_64
// NOLINTBEGIN(misc-unused-parameters,performance-*,cert-*)
typedef char four_bytes __attribute__((vector_size(4)));
typedef float two_floats __attribute__((vector_size(8)));
typedef int four_ints __attribute__((vector_size(16)));
enum colour : unsigned char { RED, BLUE = 200 };

struct empty {
};

struct mixed {
	double real;
	int whole;
};

struct shared_word {
	float real;
	short whole;
	float next[2];
};

struct bits {
	int low : 3, high : 20;
	double real;
};

struct __attribute__((packed)) packed {
	char tag;
	long value;
};

struct alignas(32) aligned {
	int value;
};

struct extended {
	long double real;
};

union overlaid {
	long words[2];
	long double real;
};

struct derived : empty, mixed {
};

struct pinned {
	int value;
	~pinned()
	{
	}
};

static const void *volatile sink;

/* clang leaves a struct that is never used out of the debug information. */
template <typename... Types> static void use(const Types &...values)
{
	((sink = &values), ...);
}

extern "C" {
void integers(bool a, signed char b, unsigned short c, colour d, const int &e, long f, int g,
	      char h)
{
	use(a, b, c, d, e, f, g, h);
}

void wide_integer(int a, __int128 b, long c, __int128 d, int e)
{
	use(a, b, c, d, e);
}

void reals(float a, long double b, __float128 c, _Complex float d, _Complex double e,
	   _Complex long double f, double g, long double h)
{
	use(a, b, c, d, e, f, g, h);
}

void vectors(four_bytes a, two_floats b, four_ints c, int d, double e)
{
	use(a, b, c, d, e);
}

void small(mixed a, empty b, shared_word c, bits d, overlaid e, derived f, int g, float h)
{
	use(a, b, c, d, e, f, g, h);
}

pinned in_memory(packed a, aligned b, extended c, pinned d, int e, packed f)
{
	use(a, b, c, d, e, f);
	return { e };
}
}

int main()
{
	integers(true, -2, 65000, BLUE, -5, 1L << 40, -7, 8);
	wide_integer(1, 2, 3, 4, 5);
	reals(0.5, 1.25, 3, 4.0F + 5.0jF, 6.0 + 7.0j, 8.0L + 9.0jL, 10.5, 11.75);
	vectors(four_bytes{ 1, 2, 3, 4 }, two_floats{ 5, 6 }, four_ints{ 7, 8, 9, 10 }, 11, 12.5);
	small({ 1.5, 2 }, {}, { 3.5, 4, { 5, 6 } }, { -3, 7000, 8.5 }, { { 9, 10 } },
	      { {}, { 11.5, 12 } }, 13, 14.5);
	in_memory({ 1, 2 }, { 3 }, { 4.5 }, { 5 }, 6, { 7, 8 });
	return 0;
}
// NOLINTEND(misc-unused-parameters,performance-*,cert-*)
