// The standard library's strings, vectors, smart pointers and optional, in both libraries.
// build: g++ -O1 -g -std=c++17
// variant: containers-clang clang++ -O0 -g -std=c++17
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#define KEEP(value) ({ asm volatile("" : : "r"(&(value)) : "memory"); })
#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif

struct Order {
	int id;
	std::string name;
	std::vector<std::string> tags;
	const char *note;
};

struct Ring {
	int value;
	std::shared_ptr<Ring> next;
};

WHOLE void texts(const std::string &brief, const std::string *lengthy, std::string_view part,
		 std::string copy, const std::u16string_view &wide)
{
	KEEP(brief), KEEP(lengthy), KEEP(part), KEEP(copy), KEEP(wide);
}

WHOLE void lists(const std::vector<int> &all, const std::vector<std::vector<double>> &nested,
		 const std::vector<bool> &bits, const std::vector<char> &none,
		 const std::vector<short> &many)
{
	KEEP(all), KEEP(nested), KEEP(bits), KEEP(none), KEEP(many);
}

WHOLE void pointers(const std::unique_ptr<int> &one, const std::shared_ptr<std::string> &shared,
		    const std::unique_ptr<Order> &null, const std::shared_ptr<Ring> &ring)
{
	KEEP(one), KEEP(shared), KEEP(null), KEEP(ring);
}

WHOLE std::optional<int> options(std::optional<int> count, const std::optional<std::string> &text,
				 const std::optional<double> &nothing)
{
	KEEP(text), KEEP(nothing);
	return *count + 1;
}

WHOLE void order(const Order &order)
{
	KEEP(order);
}

WHOLE void damaged(const std::string_view &wild, const std::vector<int> &backwards)
{
	KEEP(wild), KEEP(backwards);
}

// Debian cannot install libc++ beside libunwind-dev, so this has its string's names and layout.
namespace std::__1
{
template <class Char> struct basic_string {
	union {
		struct {
			size_t __cap_, __size_;
			const Char *__data_;
		} __l;
		struct {
			unsigned char __size_;
			Char __data_[23];
		} __s;
	};
};
} // namespace std::__1

WHOLE void other_library(const std::__1::basic_string<char> *forms)
{
	KEEP(forms);
}

int main()
{
	std::string lengthy = "longer than any string that is kept in place";
	auto ring = std::make_shared<Ring>();
	int numbers[2];
	const void *backwards[3] = { numbers + 1, numbers, numbers };

	texts("pear", &lengthy, std::string_view("viewXXX", 4), std::string("a\0\"b", 4), u"café");
	lists({ 4, 5, 6 }, { { 0.5 }, {} }, { true, false, true }, {}, std::vector<short>(1000, 9));
	*ring = { 1, ring };
	pointers(std::make_unique<int>(42), std::make_shared<std::string>("fig"), nullptr, ring);
	options(7, "plum", std::nullopt);
	order({ 7, "pear", { "ripe", "green" }, "soon" });
	std::__1::basic_string<char> forms[2];
	forms[0].__s = { 4 << 1, "plumXXX" };
	forms[1].__l = { 48 | 1, 6, lengthy.data() };
	other_library(forms);
	damaged({ reinterpret_cast<const char *>(16), 5 },
		*reinterpret_cast<const std::vector<int> *>(backwards));
}
