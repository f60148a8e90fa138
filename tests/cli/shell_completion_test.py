"""Completion in a real bash."""

from harness import Box, Terminal


def test_flags_options_commands_and_files(box: Box) -> None:
    box.write("some-script.d", "")
    bash = Terminal(box, "bash", "--norc", env={"PS1": "ready> "})
    bash.expect("ready> ")
    bash.type("source $ROOT/cmd/completion.bash; echo loaded $?\n")
    bash.expect("loaded 0\nready> ")
    bash.type("udtrace --rep\t-x flowind\t-c sha256s\t-s some\t")
    bash.expect("udtrace --repl -x flowindent -c sha256sum -s some-script.d")
