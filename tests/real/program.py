"""A real program, as a test drives it, and the job that each of them does in its own way."""

from abc import ABC, abstractmethod
from collections import Counter

from harness import Box, Process

WITNESS_CALLS = 5


def words_of(seed: int) -> list[str]:
    """A hundred words from a Lehmer generator."""
    return [f"w{seed * 75 ** step % 65537 % 31}" for step in range(1, 101)]


def table_of(seed: int) -> str:
    """How often each of the words occurs, as in w0=3,w1=2,w10=4."""
    return ",".join(f"{word}={count}" for word, count in sorted(Counter(words_of(seed)).items()))


class Program(ABC):
    """It works in the scratch folder. `process` is the program, or the tracer that launched it."""

    command: list[str]
    environment: dict[str, str] = {}
    witness: str  # a function that each job calls WITNESS_CALLS times, and nothing else calls

    def __init__(self, box: Box) -> None:
        self.box = box

    @abstractmethod
    def await_ready(self, process: Process) -> None:
        """Returns once the program takes jobs."""

    @abstractmethod
    def do_job(self, process: Process, seed: int) -> None:
        """Fails unless the program's result is the right one for the seed."""

    def ask_to_end(self) -> None:
        """For a program that does not end with its input."""
