// A destructor, of which C++ has several variants, and a function that gcc clones.
// build: g++ -O2 -g -fipa-cp-clone
// variant: variants-O0 g++ -O0 -g
// variant: variants-clang clang++ -O2 -g
// variant: variants-inlined g++ -O2 -g -DUNLESS_INLINED=
#ifndef UNLESS_INLINED
#define UNLESS_INLINED __attribute__((noinline))
#endif

volatile long sink;

struct Shape {
	UNLESS_INLINED virtual ~Shape();
};

Shape::~Shape()
{
	sink = 0;
}

namespace geo
{
__attribute__((noinline)) long scale(long by, long value)
{
	for (long i = 0; i < by; i++)
		sink = sink + value;
	return value * by;
}
} // namespace geo

int main(int argc, char **)
{
	long (*volatile indirect)(long, long) = geo::scale;
	Shape *volatile shapes[] = { new Shape, new Shape };
	Shape automatic;

	for (int i = 0; i < 5; i++)
		sink = geo::scale(4, argc + i);
	for (Shape *shape : shapes)
		delete shape;
	return indirect(2, 99) != 198;
}
