"""What a test asks of the runner, and the decorators with which a function asks it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., None])


@dataclass(frozen=True)
class Marks:
    timeout_s: int = 60
    searches: bool = False
    arch: str | None = None


def marks_of(function: Callable[..., None]) -> Marks:
    return getattr(function, "marks", Marks())


def _mark(function: Function, **changes: Any) -> Function:
    setattr(function, "marks", replace(marks_of(function), **changes))
    return function


def searches(function: Function) -> Function:
    """The tracer will look for processes, so it must find none but the test's."""
    return _mark(function, searches=True)


def timeout(seconds: int) -> Callable[[Function], Function]:
    return lambda function: _mark(function, timeout_s=seconds)


def only_on(arch: str) -> Callable[[Function], Function]:
    return lambda function: _mark(function, arch=arch)
