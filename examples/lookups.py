"""Prices an order. It does more work than it seems to, for the course."""


def load_prices() -> dict[str, int]:
    with open("prices.txt") as file:
        return {name: int(cents) for name, cents in map(str.split, file)}


def price(item: str) -> int:
    return load_prices()[item]


def padding(size: int) -> bytes:
    return b" " * size


print(sum(map(price, ["tea", "jam", "tea"])), len(padding(5_000_000)))
