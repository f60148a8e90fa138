// Adds up those of its arguments that are numbers.
#include <iostream>
#include <stdexcept>
#include <string>

int main(int argc, char **argv)
{
	long sum = 0;

	for (int i = 1; i < argc; i++) {
		try {
			sum += std::stoi(argv[i]);
		} catch (const std::logic_error &) {
			std::cout << "skipped " << argv[i] << '\n';
		}
	}
	std::cout << sum << '\n';
}
