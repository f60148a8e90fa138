"""Groups words that have the same letters."""


def letters(word: str) -> str:
    return "".join(sorted(word))


def group(words: list[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for word in words:
        groups.setdefault(letters(word), []).append(word)
    return groups


print(*group(["trace", "crate", "probe", "react", "rebop"]).values())
