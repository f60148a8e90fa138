// A destructor, of which C++ has several variants, and a function that gcc clones.
// build: g++ -O2 -g -fipa-cp-clone
// variant: variants-O0 g++ -O0 -g
// variant: variants-clang clang++ -O2 -g
volatile long sink;

struct Shape {
	virtual ~Shape();
};

__attribute__((noinline)) Shape::~Shape()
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
