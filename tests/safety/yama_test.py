"""Under Yama a command is traced as ever, and what is refused is explained.

The setting is the machine's, so each test checks what that calls for. `make check-aarch64` runs
them with ptrace_scope at 0 and again at 1.
"""

from pathlib import Path

from harness import Box, found, need, same, searches

SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")
ADVICE = r"ptrace_scope is 1.*with -c.*sysctl kernel\.yama\.ptrace_scope=0"
FIRST_CALL = 'pid$target:a.out:work:entry { printf("traced\\n"); exit(0); }'


def is_restricted() -> bool:
    return SCOPE.exists() and SCOPE.read_text().strip() == "1"


def test_a_command_is_traced(box: Box) -> None:
    out, _ = box.trace("-qn", 'pid$target:a.out:main:entry { printf("traced\\n"); exit(0); }',
                       "-c", "chain", ptraceable=False)
    found("^traced$", out)


def test_an_attach_works_or_is_explained(box: Box) -> None:
    target = box.start_ready("busy", ptraceable=False)
    out, err = box.trace("-qn", FIRST_CALL, "-p", str(target.pid), status=int(is_restricted()))
    found(ADVICE if is_restricted() else "^traced$", out + err)
    same(target.finish()[0], ["intact"])


@searches
def test_a_search_works_or_is_explained_once(box: Box) -> None:
    targets = [box.start_ready("busy", ptraceable=False) for _ in range(2)]
    script = 'syscall:::entry { exit(0); } tick-1s { exit(0); }'
    _, err = box.trace("-qn", script, "--name", "busy", status=None)
    need(err.count("Yama") == is_restricted(), "Yama should be named once if it refuses", err)
    if is_restricted():
        found(ADVICE, err)
    for target in targets:
        same(target.finish()[0], ["intact"])
