"""Programs that are already running when the tracer comes."""

import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from harness.isolation import allow_any_tracer

from .tracers import LONGEST_RUN_S, Failure, available, elapsed_ns, figure

REQUESTS = 30_000  # of each of SET and GET


@contextmanager
def started(*argv: str, ready: str) -> Iterator["subprocess.Popen[str]"]:
    """From when it has printed a line with that text."""
    with subprocess.Popen(available(*argv), text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, preexec_fn=allow_any_tracer) as process:
        try:
            assert process.stdout
            if not any(ready in line.lower() for line in process.stdout):
                raise Failure(f"{argv[0]} ended before it was ready")
            yield process
        finally:
            process.kill()


@contextmanager
def attached(tool: str, pid: int, result: str) -> Iterator[None]:
    """What the tool prints at its end has to match `result`."""
    with started("./udtrace", "-s", f"toolkit/{tool}", "-n", r'BEGIN { printf("armed\n"); }',
                 "-p", str(pid), ready="armed") as tracer:
        yield
        tracer.send_signal(signal.SIGINT)
        figure(result, tracer.communicate(timeout=LONGEST_RUN_S)[0])


def redis_ns(tool: str = "", result: str = "") -> float:
    """The time of one request of redis-benchmark to a new server, with the tool attached if any."""
    load = ["redis-benchmark", "-s", "socket", "-q", "-t", "set,get", "-r", "10000",
            "-n", str(REQUESTS)]
    with started("redis-server", "--port", "0", "--unixsocket", "socket", "--save", "",
                 ready="ready to accept") as server:
        with attached(tool, server.pid, result) if tool else nullcontext():
            return elapsed_ns(*load) / (2 * REQUESTS)


def node_pause_percent() -> float:
    """The longest time for which node stands still, as a share of the tracer's whole run."""
    script = "pid$target:::entry { @ = count(); } tick-100ms { exit(0); }"
    with started("node", "heartbeat.js", ready="ready") as node:
        whole_ns = elapsed_ns("./udtrace", "-qn", script, "-p", str(node.pid))
        assert node.stdin and node.stdout
        print(file=node.stdin, flush=True)
        return 100 * figure(r"longest (\d+)", node.stdout.readline()) / whole_ns
