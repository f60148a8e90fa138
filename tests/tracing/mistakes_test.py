"""An error names its cause and the way out."""

from harness import Box, found, need, same

CALLS = "syscall:::entry"


def _refusal(box: Box, *argv: str) -> str:
    out, err = box.trace(*argv, status=1)
    need(out == "", "a refusal printed a trace", out)
    return err


def test_compile_error_has_file_line_column_and_caret(box: Box) -> None:
    err = _refusal(box, "-s", box.write("bad.d", "BEGIN\n{\n  trace(1 +);\n}\n"))
    found(r"bad\.d.*\b3\b.*\b12\b", err)
    lines = found(r"^(.*trace\(1 \+)\);\n(.*)\^", err)
    need(len(lines[1]) == len(lines[2]), "the caret is not under the parenthesis", err)


def test_near_names_are_suggested(box: Box) -> None:
    err = _refusal(box, "-n", "pid$target::lanch:entry", "-c", "chain")
    found(r"(?s)does not match.*launch", err)


def test_function_name_alone_is_spelt_out(box: Box) -> None:
    found(r"mean pid\$target::launch:entry", _refusal(box, "-n", "launch", "-c", "chain"))


def test_stripped_program_is_said_to_be_so(box: Box) -> None:
    found("stripped", _refusal(box, "-n", "pid$target:a.out:launch:entry", "-c", "chain-stripped"))


def test_library_that_is_not_loaded_points_to_zdefs(box: Box) -> None:
    found("-Z", _refusal(box, "-n", "pid$target:libz::entry", "-c", "chain"))


def test_probes_that_need_a_target_say_how_to_give_one(box: Box) -> None:
    found(r"-c\b.*-p\b", _refusal(box, "-n", CALLS))


def test_missing_command(box: Box) -> None:
    found("failed to execute ./absent: No such file", _refusal(box, "-n", CALLS, "-c", "./absent"))


def test_missing_process(box: Box) -> None:
    found("failed to grab pid 99999999: .*[Nn]o such", _refusal(box, "-n", CALLS, "-p", "99999999"))


def test_process_that_is_not_ours_to_trace(box: Box) -> None:
    """Only root can start a process of another user. Anybody can start one that is sealed."""
    sealed = "import ctypes; ctypes.CDLL(None).prctl(4, 0); print('ready', flush=True); input()"
    refused = [(box.start_ready("python3", "-c", sealed), "dumpable|privilege")]
    if box.is_root:
        refused += [(box.start_ready("busy", uid=box.another_uid()), "another user|owned by")]
    for target, reason in refused:
        found(reason, _refusal(box, "-n", CALLS, "-p", str(target.pid)))


def test_process_that_is_already_traced(box: Box) -> None:
    target = box.start_ready("busy")
    first = box.start_armed("-n", CALLS + " { n++; }", "-p", str(target.pid))
    found(rf"already traced.*\b{first.pid}\b", _refusal(box, "-n", CALLS, "-p", str(target.pid)))
    first.interrupt()
    same(target.finish()[0], ["intact"])


def test_failed_compilation_leaves_a_process_alone(box: Box) -> None:
    target = box.start_ready("busy")
    _refusal(box, "-n", "pid$target::work:entry { trace(nothing); }", "-p", str(target.pid))
    same(target.finish()[0], ["intact"])


def test_failed_compilation_never_runs_the_command(box: Box) -> None:
    _refusal(box, "-n", "syscall:::entry { trace(nothing); }", "-c", "touch ran")
    need(not (box.dir / "ran").exists(), "the command ran")
