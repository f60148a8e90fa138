"""What a test written in Python imports."""

from .box import Box, Process
from .checks import Failure, found, need, rows, same
from .marks import only_on, searches, timeout
from .proc import code_of, state_of, status_field, wait_until
from .terminal import Terminal

__all__ = [
    "Box", "Failure", "Process", "Terminal", "code_of", "found", "need", "only_on", "rows",
    "same", "searches", "state_of", "status_field", "timeout", "wait_until",
]
