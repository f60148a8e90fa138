"""Runs the toolkit's scripts as the commands that they are."""

from .box import Box
from .checks import rows, same


def tool_path(box: Box, name: str) -> str:
    return str(box.root / "toolkit" / name)


def run_tool(box: Box, name: str, command: str, *words: str) -> str:
    """What the script prints of a command. The tracer must have nothing to add."""
    (box.dir / "trace").unlink(missing_ok=True)
    _, err = box.run(tool_path(box, name), *box.flags, "-o", "trace", "-c", command, *words)
    same("\n".join(row for row in rows(err) if row.startswith("udtrace:")), [])
    return box.read("trace")
