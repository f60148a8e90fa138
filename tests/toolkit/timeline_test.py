"""timeline.d, and the lives of processes in Perfetto's format."""

import json
from typing import Any

from harness import Box, found, need
from harness.toolkit import run_tool, tool_path

# The two sides of the pipe are alive together, since opening it waits for both.
BUILD = """mkfifo pipe
cat pipe & /usr/bin/tee pipe </dev/null
wait
env true 'a "b"'
sh -c 'kill -9 $$'
"""


def slices(text: str) -> list[Any]:
    return sorted((e for e in json.loads(text)["traceEvents"] if e["ph"] == "X"),
                  key=lambda e: float(e["ts"]))


def test_each_program_is_a_slice_in_a_free_lane(box: Box) -> None:
    root, *others = slices(run_tool(box, "timeline.d", f"sh {box.write('build', BUILD)}"))
    need(root["name"] == "sh ./build", "the command is not first", root)
    by_name = {e["name"]: e for e in others}
    need(sorted(by_name) == ["cat pipe", 'env true a "b"', "mkfifo pipe", "sh -c kill -9 $$",
                             "tee pipe", 'true a "b"'] and len(others) == 6, "slices", others)
    lanes = {name: e["tid"] - root["tid"] for name, e in by_name.items()}
    need({lanes.pop("cat pipe"), lanes.pop("tee pipe")} == {1, 2} and set(lanes.values()) == {1},
         "wrong lanes", others)
    need(all(e["ts"] + e["dur"] < root["ts"] + root["dur"] for e in others), "wrong times", others)
    need(by_name["tee pipe"]["args"]["command"] == "/usr/bin/tee pipe", "wrong command", others)
    found(rf"^parent {root['args']['pid']}, \d+ ms on a CPU, killed",
          by_name["sh -c kill -9 $$"]["args"]["text"])


def test_what_still_runs_at_the_end_is_drawn(box: Box) -> None:
    script = box.write("build", "sh -c 'echo ready; read line'; :")
    tracer = box.start(tool_path(box, "timeline.d"), "-o", "trace", "-c", f"sh {script}")
    tracer.expect("ready")
    tracer.terminate()
    tracer.wait()
    names = [e["name"] for e in slices(box.read("trace"))]
    need("sh -c echo ready; read line" in names, "wrong slices", names)
