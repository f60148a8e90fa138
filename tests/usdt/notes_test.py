"""Semaphores of a process that outlives the tracer, and notes that lie."""

import re
import struct

from harness import Box, found, need, same


def test_semaphore_is_raised_once_and_put_back(box: Box) -> None:
    target = box.start_ready("marks", "loop")
    script = 'marks$target:::line { printf("%s", copyinstr(arg0)); } line { }'
    tracer = box.start_armed("-n", script, "-p", str(target.pid))
    target.send("seen\n")
    same(target.expect("semaphore"), ["semaphore 1"])
    same(tracer.interrupt()[0], ["seen"])
    same(target.finish(stdin="unseen\n")[0], ["semaphore 0"])


def test_note_that_points_at_other_code_is_refused(box: Box) -> None:
    program = bytearray((box.targets / "marks").read_bytes())
    entry_point = struct.unpack_from("<Q", program, 24)[0]
    note = re.search(b"marks\0twelve\0", program)
    assert note
    struct.pack_into("<Q", program, note.start() - 24, entry_point + 8)
    script = 'marks$target:::twelve, marks$target:::job-entry { printf("%s\\n", probename); }'
    out, err = box.trace("-Zqn", script, "-c", box.write("liar", bytes(program)))
    same(out, ["job-entry", "job-entry"])
    found("twelve in liar is not traced: its note is damaged", err)


def test_listing_shows_the_types_of_arguments(box: Box) -> None:
    out, _ = box.trace("-lvn", "marks$target:::twelve", "-c", "marks")
    need("args[10]: int8_t" in out, "no argument types", out)
