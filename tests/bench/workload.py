"""workload.py ROUNDS: ordinary Python, with two marks in each round that a tracer must not miss.

They are one call of getppid() and one malloc() of a size that nothing else asks for.
"""

import json
import os
import re
import sys
import time
from operator import itemgetter

MARK_SIZE = 12345


def main(rounds: int) -> None:
    orders = [{"id": n, "item": f"item {n * n}", "tags": ["new", str(n % 7)]} for n in range(100)]
    mark_length = MARK_SIZE - sys.getsizeof(b"")
    start_ns, start_cpu_ns = time.monotonic_ns(), time.thread_time_ns()
    for _ in range(rounds):
        text = json.dumps(sorted(json.loads(json.dumps(orders)), key=itemgetter("item")))
        " ".join(word.upper() for word in re.findall(r"[a-z]+", text))
        len(b"x" * mark_length)
        os.getppid()
    print("took", time.monotonic_ns() - start_ns, "ran", time.thread_time_ns() - start_cpu_ns)


if __name__ == "__main__":
    main(int(sys.argv[1]))
