"""Each flag, and the exit statuses."""

import re

from harness import Box, found, need, rows, same

HELLO = r'BEGIN { printf("hello\n"); exit(0); }'


def test_help_has_flags_and_examples(box: Box) -> None:
    out, err = box.trace("--help")
    found(r"(?s)\AUsage: udtrace .*-c COMMAND.*Examples:.*udtrace -F", out)
    need(err == "" and max(map(len, out.splitlines())) <= 100, "errors or long lines", out + err)


def test_version(box: Box) -> None:
    for flag in "-V", "--version":
        found(r"\Audtrace: udtrace \d+\.\d+\.\d+, D 2\.0\n\Z", box.trace(flag)[0])
    need(len(rows(box.trace("-vV")[0])) > 1, "-v should add to the version")


def test_bad_usage_is_explained_with_status_2(box: Box) -> None:
    found("(?s)give a D program.*Usage:", box.run("udtrace", status=2)[1])
    for argv, pattern in [
        (["-y"], "unknown flag -y"),
        (["--hlep"], "did you mean --help"),
        (["-n"], "-n needs an argument"),
        (["-l", "-V"], "only one of"),
        (["-32", "-n", HELLO], "-64"),
        (["-a"], "kernel"),
    ]:
        out, err = box.run("udtrace", *argv, status=2)
        found(f"(?s){pattern}.*Usage:.*--help", err)
        same(out, [])


def test_bad_values_are_explained_with_status_1(box: Box) -> None:
    for argv, pattern in [
        (["-q"], "no probes specified"),
        (["-x", "empty", "-n", ""], "no probes matched"),
        (["-x", "nosuch=1", "-n", HELLO], "failed to set -x nosuch: Invalid option name"),
        (["-x", "strsize=big", "-n", HELLO], "failed to set -x strsize: Invalid value"),
        (["-b", "-1", "-n", HELLO], "failed to set -b bufsize: Invalid value"),
        (["-p", "12x", "-n", HELLO], "invalid pid: 12x"),
        (["-p", "0", "-n", HELLO], "invalid pid: 0"),
        (["-c", "echo 'open", "-n", HELLO], "quote ' is never closed"),
        (["-c", " ", "-n", HELLO], "empty"),
        (["-s", "absent.d"], "failed to open absent.d: No such file"),
        (["-o", "no/folder", "-n", HELLO], "failed to open no/folder: No such file"),
        (["-P", "a:b"], "Overspecified probe description"),
        (["-i", "99999"], "Unknown probe identifier"),
    ]:
        found(f"^udtrace: .*{pattern}", box.trace(*argv, status=1)[1])


def test_flags_cluster_and_follow_operands(box: Box) -> None:
    script = box.write("add.d", 'BEGIN { printf("%d", $1 + $2); exit(0); }')
    same(box.trace("40", "-64", "-xquiet", "-Zs", script, "--", "-2")[0], ["38"])


def test_link_named_dtrace_speaks_as_dtrace(box: Box) -> None:
    (box.dir / "dtrace").symlink_to(box.tracer)
    same(box.run("./dtrace", "-n", HELLO)[1], ["dtrace: description 'BEGIN ' matched 1 probe"])


def test_each_program_has_a_matched_line(box: Box) -> None:
    script = box.write("two.d", "BEGIN, END { n = 1; } BEGIN { exit(0); }")
    _, err = box.trace("-w", "-s", script, "-n", "END/0/{}", "-i", "1")
    same(err, ["udtrace: script './two.d' matched 3 probes",
               "udtrace: description 'END' matched 1 probe",
               "udtrace: description '1' matched 1 probe",
               "udtrace: allowing destructive actions"])


def test_descriptions_end_at_the_field_of_their_flag(box: Box) -> None:
    for flag, description, expected in [
        ("-P", "dtrace", r"dtrace +ERROR"),
        ("-m", "pid$target:a.out", r"chain +launch entry"),
        ("-f", "syscall::openat", r"syscall .*openat return"),
        ("-i", "2", r"^ +2 +dtrace +END"),
    ]:
        found(expected, box.trace("-l", flag, description, "-c", "chain")[0])


def test_listing(box: Box) -> None:
    out, err = box.trace("-ln", "pid$target:a.out:t*:entry", "-n", "nosuch:::", "-c", "chain")
    found(r"\A   ID   PROVIDER {12}MODULE {26}FUNCTION NAME\n", out)
    need(sorted(re.findall(r"pid\d+ +chain +(\w+) entry", out)) == ["three", "two"], "rows", out)
    same(err, ["udtrace: failed to match nosuch:::: No probe matches description"])


def test_listing_with_types(box: Box) -> None:
    found(r"(?s)BEGIN\n.*Argument Types\n\t\tNone", box.trace("-lvn", "BEGIN")[0])


def test_compile_only_runs_nothing(box: Box) -> None:
    need(box.trace("-en", HELLO, "-c", "touch ran") == ("", ""), "-e printed something")
    need(not (box.dir / "ran").exists(), "the command ran")


def test_stability_report(box: Box) -> None:
    out, _ = box.trace("-evn", HELLO)
    found(r"(?s)Stability attributes for description BEGIN :.*Statement.*:::BEGIN", out)


def test_bytecode_goes_to_stderr_and_the_run_goes_on(box: Box) -> None:
    out, err = box.trace("-qSn", "BEGIN { trace(pid > 0); exit(0); }")
    same(out, ["1"])
    found(r"(?s)BEGIN.*\bpid\b", err)


def test_output_file_is_appended_to(box: Box) -> None:
    for _ in range(2):
        out, _ = box.trace("-qo", "log", "-n", r'END { printf("end\n"); }', "-c", "echo own")
        same(out, ["own"])
    same(box.read("log"), ["end", "end"])


def test_output_file_is_replaced_by_a_whole_document(box: Box) -> None:
    for _ in range(2):
        box.trace("-xoformat=dot", "-o", "graph", "-n", "pid$target:a.out::entry", "-c", "chain")
    need(box.read("graph").count("digraph") == 1, "expected one graph", box.read("graph"))


def test_zdefs_allows_no_match(box: Box) -> None:
    argv = ["-qn", "pid$target::nosuch:entry", "-n", HELLO, "-c", "true"]
    box.trace(*argv, status=1)
    same(box.trace("-Z", *argv)[0], ["hello"])


def test_destructive_actions_need_permission(box: Box) -> None:
    script = 'BEGIN { system("echo %d", 6 * 7); exit(0); }'
    found("(?i)destructive", box.trace("-qn", script, status=1)[1])
    same(box.trace("-qwn", script)[0], ["42"])


def test_library_folder(box: Box) -> None:
    box.write("answer.d", "inline int ANSWER = 42;")
    same(box.trace("-qL", ".", "-n", "BEGIN { trace(ANSWER); exit(0); }")[0], ["42"])


def test_preprocessor_flags(box: Box) -> None:
    box.write("own.h", "#define FROM_HEADER 3")
    script = box.write("use.d", """#include <own.h>
        #ifndef GONE
        BEGIN { trace(FROM_HEADER * FROM_FLAG); exit(0); }
        #endif""")
    out, err = box.trace("-qCH", "-I.", "-DFROM_FLAG=7", "-DGONE", "-UGONE", "-Xa", "-s", script)
    same(out, ["21"])
    found(r"own\.h", err)


def test_options_come_from_environment_then_flags_then_pragmas(box: Box) -> None:
    script = 'BEGIN { s = "abcdefgh"; trace(s); exit(0); }'
    env = {"DTRACE_OPT_QUIET": "yes", "DTRACE_OPT_STRSIZE": "2", "DTRACE_OPT_NSPEC": "bad"}
    same(box.trace("-n", script, env=env)[0], ["ab"])
    same(box.trace("-xstrsize=3", "-n", script, env=env)[0], ["abc"])
    script = f"#pragma D option strsize=4\n{script}"
    same(box.trace("-xstrsize=3", "-n", script, env=env)[0], ["abcd"])


def test_exit_gives_the_status(box: Box) -> None:
    box.trace("-n", "BEGIN { exit(259); }", status=3)


def test_status_of_the_command_is_passed_on_when_asked(box: Box) -> None:
    argv = ["-qn", "syscall:::entry { calls++; }", "-c"]
    box.trace(*argv, "sh -c 'exit 7'")
    box.trace("-x", "exitstatus", *argv, "sh -c 'exit 7'", status=7)
    box.trace("-x", "exitstatus", *argv, "sh -c 'kill -TERM $$'", status=143)
