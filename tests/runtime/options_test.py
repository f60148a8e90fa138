"""The reference of options keeps up with the program."""

from harness import Box, need


def test_every_option_is_documented(box: Box) -> None:
    page = (box.root / "docs/options.md").read_text()
    names = box.trace("--list-options")[0].split()
    missing = [name for name in names if f"`{name}`" not in page]
    need("strsize" in names and not missing, "docs/options.md lacks", missing)
