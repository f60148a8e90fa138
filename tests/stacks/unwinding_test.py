"""ustack() through each kind of frame, and symbols that several processes share."""

import re
import shutil

from harness import Box, found, need, rows, same

CALLERS = ["middle", "outer", "main"]


def functions(out: str) -> list[str]:
    return re.findall(r"`(\w+)", out)


def test_each_kind_of_frame_information(box: Box) -> None:
    for kind in ("", "-clang", "-static", "-debug-only", "-pointers-only"):
        for probe in ("entry", "return"):
            script = f"pid$target:a.out:leaf:{probe} {{ ustack(4); }}"
            out, _ = box.trace("-qn", script, "-c", f"frames{kind}")
            need(functions(out) == ["leaf", *CALLERS], f"frames{kind} at {probe}", out)


def test_signal_frame(box: Box) -> None:
    out, _ = box.trace("-qn", "pid$target:a.out:leaf:entry { ustack(); }", "-c", "frames signal")
    found(r"leaf handler .*raise middle outer main .*_start$", " ".join(functions(out)))


def test_caller_and_depth_agree_with_the_stack(box: Box) -> None:
    script = r"""pid$target:a.out:leaf:entry
        { printf("%A %d\n", usym(ucaller), ustackdepth); ustack(); }"""
    first, *stack = rows(box.trace("-qn", script, "-c", "frames")[0])
    same(first, [f"frames`middle {len(stack)}"])


def test_processes_that_map_one_file_share_keys(box: Box) -> None:
    script = """pid$target:frames:leaf:entry
        { @s[ustack(2)] = count(); @f[usym(ucaller), umod(ucaller)] = count(); }"""
    out, _ = box.trace("-Zx", "follow", "-qn", script, "-c", "sh -c 'frames; frames; frames'")
    same(re.sub(r"\+0x\w+", "", out),
         ["frames`leaf", "frames`middle", "3", "frames`middle frames 3"])


def test_deleted_program_without_traps(box: Box) -> None:
    shutil.copy(box.targets / "marks", box.dir / "gone")
    target = box.start_ready("./gone", "loop")
    (box.dir / "gone").unlink()
    tracer = box.start_armed("-n", "syscall::write:entry { ustack(); }", "-p", str(target.pid))
    target.finish(stdin="line\n")
    found(r"libc.so.6`\w*write[^$]*gone`main[^$]*gone`_start", tracer.finish()[0])
