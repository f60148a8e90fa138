"""Calls into libraries are seen, and named in stacks, whatever the linker made of them."""

from harness import Box, found, only_on, same

WITH_STUBS = ["stubs", "stubs-ibt", "stubs-lld", "stubs-retpoline", "stubs-mold"]


@only_on("x86_64")
def test_each_call_is_seen(box: Box) -> None:
    script = "libcall$target:a.out:: { @[probefunc, probename] = count(); }"
    expected = [f"{function} {name} 5" for function in ("getppid", "memcpy", "memmove")
                for name in ("entry", "return")]
    for program in *WITH_STUBS, "stubs-in-registers":
        same(box.trace("-qn", script, "-c", program)[0], expected)


@only_on("x86_64")
def test_stack_names_the_stub_and_its_callers(box: Box) -> None:
    script = "libcall$target:a.out:getppid:entry { @[ustack(3)] = count(); }"
    for program in WITH_STUBS:
        found(r"`getppid@plt\S*\s+\S+`repeat\+\S+\s+\S+`main\+\S+\s+5$",
              box.trace("-qn", script, "-c", program)[0])
