"""Probes on single instructions."""

import re

from harness import Box, found, need, same


def _offsets(box: Box, function: str) -> list[str]:
    out, _ = box.trace("-ln", f"pid$target:a.out:{function}:", "-c", "chain")
    return re.findall(rf"{function} ([0-9a-f]+)$", out, re.M)


def test_entry_comes_before_offset_0_and_return_after_the_last(box: Box) -> None:
    offsets = _offsets(box, "two")
    script = r'pid$target:a.out:two: /calls < 1/ { printf("%s\n", probename); }'
    script = "BEGIN { calls = 0; } " + script + " pid$target:a.out:two:return { calls++; }"
    need(len(offsets) > 3, "too few instructions", offsets)
    same(box.trace("-qn", script, "-c", "chain")[0], ["entry", *offsets, "return"])


def test_return_gives_the_offset_of_the_exit(box: Box) -> None:
    script = r'pid$target:a.out:two:return { printf("%x\n", arg0); }'
    same(box.trace("-qn", script, "-c", "chain")[0], _offsets(box, "two")[-1:] * 3)


def test_address_in_a_program_that_is_not_relocated(box: Box) -> None:
    script = r'pid$target:a.out:two:entry { printf("%x", uregs[R_PC]); exit(0); }'
    address = box.trace("-qn", script, "-c", "chain-static")[0].strip()
    script = f"pid$target::-:{address} {{ @ = count(); }}"
    same(box.trace("-qn", script, "-c", "chain-static")[0], ["3"])


def test_offset_that_is_no_instruction_is_refused(box: Box) -> None:
    for name, words in [("1", "not that of an instruction"), ("ffff", "past the end"),
                        ("0x4", "hex without 0x")]:
        found(words, box.trace("-n", f"pid$target:a.out:two:{name}", "-c", "chain", status=1)[1])
