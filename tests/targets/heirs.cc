// A diamond of virtual bases, and a member that hides one of its base.
// build: g++ -O2 -g
// variant: heirs-clang clang++ -O0 -g -fstandalone-debug
#include "intact.h"

struct Root {
	long depth = 9;
};

struct Shared : virtual Root {
	int common = 7;
};

struct Left : virtual Shared {
	int id = 1;
};

struct Right : virtual Shared {
	int right = 2;
};

struct Plain {
	virtual ~Plain() = default;
	long plain = 4;
};

struct Both : Plain, Left, Right {
	int id = 3;
};

INTACT int visit(const Both *both, const Right &right)
{
	return both->id + right.common;
}

int main()
{
	Both both;
	Right alone;

	alone.common = 8;
	return visit(&both, both) + visit(&both, alone) != 21;
}
