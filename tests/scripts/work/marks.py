"""Each mark() prints Python's own view of the stack, and makes a system call from that line."""

import asyncio
import os
import sys
import threading
from collections.abc import Iterator
from types import FrameType


def describe(frame: FrameType | None) -> str:
    while frame:
        print(f"{frame.f_code.co_qualname} at {frame.f_code.co_filename}:{frame.f_lineno}")
        frame = frame.f_back
    print("--", flush=True)
    return "."


def mark() -> int:
    os.chdir(describe(sys._getframe()))
    return 0


class Shop:
    def __init__(self) -> None:
        mark()

    def __lt__(self, other: "Shop") -> bool:
        return bool(mark())


def größe(depth: int) -> int:
    return größe(depth - 1) if depth else mark()


def produce() -> Iterator[int]:
    yield mark()


def 委派() -> Iterator[int]:
    yield from produce()


async def serve() -> None:
    await asyncio.sleep(0)
    mark()


def through_c() -> None:
    sorted([1], key=lambda _: mark())


through_c()
sorted([Shop(), Shop()])
größe(60)
list(委派())
asyncio.run(serve())
exec(compile("\n" * 5000 + "x = 1\n" * 300 + "mark()", "far 𝛑 \N{SNOWMAN}.py", "exec"))
try:
    raise KeyError
except KeyError:
    mark()
if os.fork() == 0:
    sys.exit(mark())
os.wait()
for thread in [threading.Thread(target=größe, args=[depth]) for depth in (1, 2)]:
    thread.start()
    thread.join()
