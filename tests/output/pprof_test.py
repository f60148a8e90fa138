"""Profiles in pprof's format, read back by pprof."""

from harness import Box, Terminal, found, timeout


def pprof(box: Box, *flags: str) -> str:
    out, err = box.run("go", "tool", "pprof", *flags, "profile.pb.gz")
    return out + err


@timeout(120)
def test_go_reads_types_labels_and_lines(box: Box) -> None:
    script = r"""pid$target:a.out:one:entry {
            @[ustack(), copyinstr(arg0)] = count(); @sent_bytes[ustack(), "\033"] = sum(1000); }
        pid$target:a.out:one:return { @flat[ufunc(ucaller)] = sum(-1); }
        END { printa(@); printa(@); }"""
    box.trace("-x", "oformat=pprof", "-o", "profile.pb.gz", "-qn", script, "-c", "chain")
    top = pprof(box, "-top", "-lines", "-tagfocus=key2=alpha")
    found(r"^File: chain\nType: samples\nTime: .*\nDuration: ", top)
    found(r"^ +4 .* one \S*/chain\.c:\d+$", top)
    found(r"^ +0 .* 4 .* main \S*/chain\.c:\d+$", top)
    raw = pprof(box, "-raw")
    found(r"^samples/count\S* sent_bytes/bytes flat/count$", raw)
    found(r"^ +0 +1000 +0: [\d ]+\n +key2:\[\\033\]$", raw)
    found(r"^ +0 +0 +-3: \d+ *$", raw)


def test_an_empty_profile_and_a_terminal_are_explained(box: Box) -> None:
    words = "-x", "oformat=pprof", "-qn", "BEGIN { exit(0); }"
    found("ustack", box.trace("-o", "profile.pb.gz", *words)[1])
    Terminal(box, box.tracer, *words).expect("-o FILE")
