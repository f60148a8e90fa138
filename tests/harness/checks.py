"""Assertions that show what was seen."""

import re

SHOWN_CHARACTERS = 3000


class Failure(Exception):
    """What a test expected and did not get."""


def abridged(seen: object) -> str:
    text, half = str(seen), SHOWN_CHARACTERS // 2
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:half]}\n[...]\n{text[-half:]}"


def need(holds: object, what: str, seen: object = "") -> None:
    if not holds:
        raise Failure(f"{what}\n{abridged(seen)}".rstrip())


def rows(text: str) -> list[str]:
    """The lines that are not blank, with each run of white space folded into one blank."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def same(text: str, expected: list[str]) -> None:
    need(rows(text) == expected, "\n  ".join(["expected:", *expected]) + "\ngot:", text)


def found(pattern: str, text: str) -> re.Match[str]:
    """The first match, where ^ and $ stand for the ends of a line."""
    match = re.search(pattern, text, re.MULTILINE)
    if not match:
        raise Failure(f"expected /{pattern}/ in:\n{abridged(text)}")
    return match
