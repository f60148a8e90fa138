"""What a test written in Python imports."""

from .box import Box, Process
from .checks import Failure, found, need, rows, same
from .marks import only_on, searches, timeout
from .proc import code_of, state_of, status_field, wait_until

__all__ = [
    "Box", "Failure", "Process", "code_of", "found", "need", "only_on", "rows", "same",
    "searches", "state_of", "status_field", "timeout", "wait_until",
]
