"""Tables of many rows: their order, and what they cost."""

import random

from harness import Box, need, same, timeout


def test_rows_go_by_value_and_then_by_each_key(box: Box) -> None:
    chance = random.Random(7)
    stems = ["", "a", "é", "sevench", "eightchr", "a/long/common/stem"]
    rows = {(chance.choice(stems) + chance.choice(["", "0", "z"]), chance.randint(-2, 2)):
            chance.choice([-1, 0, 1, 2**62, 2**62 + 1]) for _ in range(200)}
    script = "".join(f'@["{text}", {number}] = sum({value}L);'
                     for (text, number), value in rows.items())
    script = f'BEGIN {{ {script} printa("[%s] %d\\n", @); exit(0); }}'

    by_key = sorted(rows, key=lambda key: (key[0].encode(), key[1]))
    for flags, order in (("", sorted(by_key, key=rows.__getitem__)),
                         ("-xaggsortkey", by_key),
                         ("-xaggsortkey -xaggsortrev", by_key[::-1]),
                         ("-xaggsortkey -xaggsortkeypos=1",
                          sorted(by_key, key=lambda key: key[1]))):
        out, _ = box.trace(*flags.split(), "-qn", script)
        same(out, [f"[{text}] {number}" for text, number in order])


@timeout(300)
def test_a_million_keys_are_all_kept(box: Box) -> None:
    script = box.write("million.d", f"""long n;
        tick-1ms {{ {"@[n++] = count();" * 1000} }}
        tick-1ms /n == 1000000/ {{ exit(0); }}
        END {{ printa("%d %@d\\n", @); }}""")
    lines = box.trace("-qs", script)[0].split("\n")
    need(lines[:10**6] == [f"{n} 1" for n in range(10**6)], "a row is missing or out of order")
