"""The lock on a file that the engine takes too. It lasts until the file is closed."""

from __future__ import annotations

import errno
import sys
from typing import BinaryIO

if sys.platform == "win32":
    import msvcrt

    def lock(file: BinaryIO, waits: bool = False) -> None:
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if waits else msvcrt.LK_NBLCK, 1)
        except OSError:
            raise BlockingIOError(errno.EAGAIN, "it is locked") from None

else:
    import fcntl

    def lock(file: BinaryIO, waits: bool = False) -> None:
        """Raises `BlockingIOError` if another has it."""
        fcntl.flock(file, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
