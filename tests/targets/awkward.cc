// Functions whose names hold what a probe description gives a meaning to.
// build: clang++ -O0
struct Meter {
	int operator/(int by) const
	{
		return by;
	}
	int operator,(int next)
	{
		return next;
	}
	int operator[](int index)
	{
		return index;
	}
	int operator*()
	{
		return 1;
	}
	int operator*=(int by)
	{
		return by;
	}
	explicit operator const char *() &&
	{
		return "";
	}
};

namespace
{
int take(char *)
{
	return 0;
}
int take(char **)
{
	return 0;
}
template <class A, class B> int take(A (&)[2], B)
{
	return 0;
}
} // namespace

int operator""_km(unsigned long long)
{
	return 0;
}
int größe(int n)
{
	return n;
}

int main(int argc, char **argv)
{
	Meter meter;
	int pair[2];

	(void)static_cast<const char *>(Meter());
	(void)(meter / 1 + (meter, 1) + meter[1] + *meter + (meter *= 1) + größe(1));
	return take(argv) + take(*argv) + take(pair, 1.0) + 1_km + [argc] { return argc - 1; }();
}
