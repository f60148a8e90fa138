"""What /proc tells of a process."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .checks import Failure

POLL_INTERVAL_S = 0.005


def status_field(pid: int, name: str) -> str:
    """A line of /proc/PID/status, such as TracerPid; empty once the process is gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text(errors="replace").splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return ""
    return next((line.split(":")[1].strip() for line in lines if line.startswith(f"{name}:")), "")


def state_of(pid: int) -> str:
    """R, S, T, t, Z and so on; empty once the process is gone."""
    return status_field(pid, "State")[:1]


def all_pids() -> Iterator[int]:
    return (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())


def code_of(pid: int, without: str = "/memfd:") -> dict[str, bytes]:
    """The bytes of every executable mapping of a file, but for those whose paths hold a text."""
    code = {}
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, mode, *_ = line.split()
            if "x" in mode and " /" in line and "/memfd:" not in line and without not in line:
                low, high = (int(part, 16) for part in span.split("-"))
                memory.seek(low)
                code[span] = memory.read(high - low)
    return code


def wait_until(holds: Callable[[], object], what: str) -> None:
    """For a state that no event announces. The test's time limit ends the wait."""
    try:
        while not holds():
            time.sleep(POLL_INTERVAL_S)
    except Failure as failure:
        raise Failure(f"{failure}, waiting until {what}") from None
