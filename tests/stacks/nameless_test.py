"""Code without symbols is named by where its function starts in its module."""

import re

from harness import Box, found, need, rows, same


def start_of(box: Box, function: str) -> str:
    """The offset of a function, from the twin that has not been stripped."""
    script = f"pid$target:a.out:{function}:entry {{ ustack(1); exit(0); }}"
    out, _ = box.trace("-x", "noresolve", "-qn", script, "-c", "orders")
    return rows(out)[0].split(":")[1]


def test_calls_from_one_function_have_one_frame(box: Box) -> None:
    script = """pid$target:libc.so.6:printf:entry, pid$target:libc.so.6:puts:entry
        { @[ustack(2)] = count(); }"""
    out, _ = box.trace("-qn", script, "-c", "orders-stripped")
    frames = [row for row in rows(out) if row.startswith("orders-stripped`")]
    need(frames == [f"orders-stripped`{start_of(box, 'total')}"] * 2, "not its start", out)


def test_uaddr_adds_the_place_in_the_function(box: Box) -> None:
    script = r"""pid$target:libc.so.6:printf:entry
        { printf("%A %A\n", uaddr(ucaller), ufunc(ucaller)); exit(0); }"""
    named = rows(box.trace("-qn", script, "-c", "orders")[0])[0]
    function = named.split("`")[-1]
    wanted = named.replace(f"orders`{function}", f"orders-stripped`{start_of(box, function)}")
    same(rows(box.trace("-qn", script, "-c", "orders-stripped")[0])[0], [wanted])


def test_tables_are_read_before_the_first_stack(box: Box) -> None:
    """Those of a large program would hold its thread for long. Damage shows when they are read."""
    code = (box.targets / "orders").read_bytes()
    first_record = re.search(rb"[\x10\x14]\0{7}\x01zR\0", code)
    assert first_record
    start = first_record.start()
    (box.dir / "damaged").write_bytes(code[:start] + b"\xf0" * 4 + code[start + 4:])
    (box.dir / "damaged").chmod(0o755)
    for action in ("ustack()", "trace(ustackid())"):
        _, err = box.trace("-qn", f"profile-1 /0/ {{ {action}; }}", "-c", "./damaged")
        found(r"unwind tables .* are damaged", err)
