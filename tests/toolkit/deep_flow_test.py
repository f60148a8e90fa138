"""The toolkit's flows keep their lines short in a deep recursion."""

from harness import Box, found, need
from harness.toolkit import run_tool


def test_scriptflow_starts_again_at_the_left(box: Box) -> None:
    box.write("deep.py", "def dive(n): n and dive(n - 1)\ndive(300)")
    out = run_tool(box, "scriptflow.d", "/usr/bin/python3 deep.py", "deep.py")
    found(r"\[300\] +-> dive", out)
    need(max(map(len, out.splitlines())) < 180, "long lines")
