"""chatty() makes the most calls, but laborious() takes the most time unless it is being traced."""


def double(number: int) -> int:
    return 2 * number


def chatty() -> None:
    for number in range(250_000):
        double(number)


def laborious() -> int:
    return max(range(6_000_000))


chatty()
laborious()
