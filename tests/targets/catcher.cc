// Catches three exceptions that the C++ library throws.
#include <stdexcept>
#include <string>

int main()
{
	int caught = 0;

	for (int i = 0; i < 3; i++) {
		try {
			caught -= std::stoi("no number");
		} catch (const std::invalid_argument &) {
			caught++;
		}
	}
	return caught != 3;
}
