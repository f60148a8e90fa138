"""Sizes that are too small, and an output that cannot be written."""

from harness import Box, found


def test_a_size_that_nothing_fits_in_is_refused(box: Box) -> None:
    script = 'BEGIN { @["key"] = count(); self->names[1] = "name"; trace("text"); exit(0); }'
    for option in ("bufsize", "aggsize", "dynvarsize"):
        _, err = box.trace("-x", f"{option}=16", "-qn", script, status=1)
        found("could not enable tracing: Enabling exceeds size of buffer", err)
        least = found(rf"{option} must be at least (\d+)", err)[1]
        found("^text", box.trace("-x", f"{option}={least}", "-qn", script)[0])


def test_a_full_disk_ends_the_run(box: Box) -> None:
    _, err = box.trace("-o", "/dev/full", "-qn", "tick-1ms { trace(1); }", status=1)
    found("cannot write the output: No space left", err)
