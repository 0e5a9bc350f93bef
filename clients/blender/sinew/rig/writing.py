"""Writes to Blender's data from a render's thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

_PATIENCE_SECONDS = 10


def when_allowed(write: Callable[..., object], *arguments: object) -> None:
    """While the main thread draws a panel, Blender refuses writes from every thread."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            write(*arguments)
            return
        except AttributeError:
            if threading.current_thread() is threading.main_thread() or time.monotonic() > deadline:
                raise
            time.sleep(0.001)
