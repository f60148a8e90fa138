// Namespaces, overloads, templates, base classes, references, and a class that calls pass by
// address.
// build: g++ -O2 -g
// variant: geometry-gcc-O0 g++ -O0 -g
// variant: geometry-clang-O0 clang++ -O0 -g
// variant: geometry-clang-O2 clang++ -O2 -g
#include "intact.h"

namespace geo
{
enum class Unit : unsigned char { Metre = 1, Mile = 200 };

struct Shape {
	int corners;
};

struct Square : Shape {
	long side;
	static int made;
	long area() const;
};

struct Handle {
	long id;
	~Handle();
};

int Square::made = 7;
volatile long closed;

INTACT Handle::~Handle()
{
	closed = id;
}

INTACT long Square::area() const
{
	return side * side;
}

INTACT long grow(long n)
{
	return n + 1;
}

INTACT long grow(long n, long by)
{
	return n + by;
}

INTACT long measure(const Square &square, Handle handle, Unit unit)
{
	return square.area() + handle.id + static_cast<long>(unit);
}

template <typename T> __attribute__((noinline)) T twice(T value)
{
	closed = 0;
	return value + value;
}
} // namespace geo

int main()
{
	geo::Square square;

	square.corners = 4;
	square.side = geo::grow(geo::grow(1), 2);

	long sum = geo::measure(square, geo::Handle{ 9 }, geo::Unit::Mile);
	return geo::twice(sum) != 450;
}
