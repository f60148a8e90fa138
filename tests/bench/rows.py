"""What is measured, against what, and how well udtrace has to do: each subject has a file."""

import platform

from . import jump_rows, size_rows, tool_rows, trap_rows

# With traps alone, these would take hours.
NEED_JUMPS = [*jump_rows.CLAUSES, *jump_rows.SYSCALLS, *jump_rows.SITES, *tool_rows.TOOLS,
              *size_rows.GROWTH]

ROWS = [*trap_rows.STOPS, *(NEED_JUMPS if platform.machine() == "x86_64" else []),
        *tool_rows.PROFILES, *size_rows.START, *size_rows.MEMORY]
