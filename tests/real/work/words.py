"""Answers each seed on its input with the line that ../interpreters.py describes."""

import gc
import hashlib
import os
import re
import signal
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator


def words(state: int) -> Iterator[str]:
    for _ in range(100):
        state = state * 75 % 65537
        yield f"w{state % 31}"


def descend(depth: int) -> None:
    if depth == 0:
        raise ValueError("bottom")
    descend(depth - 1)


def answer(seed: int) -> str:
    counts: Counter[str] = Counter()
    text = " ".join(words(seed))
    counter = threading.Thread(target=lambda: counts.update(re.findall(r"\w+", text)))
    counter.start()
    counter.join()
    table = ",".join(f"{word}={count}" for word, count in sorted(counts.items()))
    caught = 0
    for depth in range(5):
        os.getppid()
        try:
            descend(depth)
        except ValueError:
            caught += 1
    signal.signal(signal.SIGUSR1, lambda *_: print("signal", end=" "))
    signal.raise_signal(signal.SIGUSR1)
    gc.collect(0)
    child = subprocess.check_output(["echo", str(seed)], text=True).strip()
    return f"{hashlib.md5(table.encode()).hexdigest()} {caught} {child}"


print("ready", flush=True)
for line in sys.stdin:
    print(answer(int(line)), flush=True)
