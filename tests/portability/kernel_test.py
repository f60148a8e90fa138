"""A system that lacks something is refused at the start, and does not give empty results."""

from harness import Box, found, need, same
from harness.box import with_asan_options

HELLO = 'BEGIN { printf("hello"); exit(0); }'


def test_missing_feature_is_named_before_the_command_runs(box: Box) -> None:
    advice_for = {"PTRACE_GET_SYSCALL_INFO": "Linux 5.4", "process_vm_readv": "CONFIG_"}
    for feature, advice in advice_for.items():
        _, err = box.run("refusing", feature, box.tracer, "-n", "syscall:::entry { @ = count(); }",
                         "-c", "touch ran", status=1)
        found(f"{advice}.*{feature}", err)
        need(not (box.dir / "ran").exists(), "the command was run")


def test_script_without_a_target_needs_no_ptrace(box: Box) -> None:
    no_leak_check = with_asan_options("detect_leaks=0")  # which needs ptrace itself
    out, err = box.run("refusing", "ptrace", box.tracer, "-qn", HELLO, env=no_leak_check)
    same(out + err, ["hello"])


def test_old_kernel_that_has_the_features_is_only_noted(box: Box) -> None:
    out, err = box.run("/usr/bin/setarch", "--uname-2.6", box.tracer, "-qn", HELLO)
    same(out, ["hello"])
    found(r"Linux 5\.4 or later; this is 2\.6", err)
