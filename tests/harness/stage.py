"""A copy of what the tests use, where any user can read it: the checkout may be closed to them."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
STAGED_SOURCES = ("tests", "examples", "toolkit", "docs", "README.md", "cmd/completion.bash")
OPEN_TO_ALL = 0o444


def _place(source: Path, destination: Path) -> None:
    if source.is_symlink():
        destination.symlink_to(os.readlink(source))
    elif source.is_dir():
        destination.mkdir(parents=True, exist_ok=True)
        for entry in source.iterdir():
            if entry.suffix not in (".o", ".dep") or source.parts[-2:] != ("tests", "unit"):
                _place(entry, destination / entry.name)
    elif source.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        _place_file(source, destination)


def _place_file(source: Path, destination: Path) -> None:
    mode = source.stat().st_mode
    if mode & OPEN_TO_ALL == OPEN_TO_ALL:
        with suppress(OSError):
            return os.link(source, destination)
    shutil.copyfile(source, destination)
    destination.chmod(0o755 if mode & 0o100 else 0o644)


@dataclass(frozen=True)
class Stage:
    """It is laid out like a checkout that was built in build/."""

    root: Path

    @property
    def build(self) -> Path:
        return self.root / "build"

    @property
    def targets(self) -> Path:
        return self.build / "targets"

    def fill(self, build: Path, targets: Path) -> None:
        self.root.chmod(0o755)
        for name in STAGED_SOURCES:
            _place(CHECKOUT / name, self.root / name)
        for name in ("udtrace", "examples", "tests/unit"):
            _place(build.resolve() / name, self.build / name)
        _place(targets.resolve(), self.targets)
