"""A private daemon: `sinewd --stdio`, which ends when its one connection does."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .errors import SinewError

_EXIT_SECONDS = 1.0
_LAST_WORDS_BYTES = 1000

# The daemon is kept from the terminal's Ctrl-C, which would end it under the caller.
if sys.platform == "win32":
    from .pipes import child_streams

    _PROGRAM = "sinewd.exe"
    _APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    _PROGRAM = "sinewd"
    _APART: dict[str, Any] = {"start_new_session": True}

    def child_streams() -> tuple[socket.socket, int, int]:
        # A socket rather than two pipes, so that both kinds of connection time out alike.
        ours, theirs = socket.socketpair()
        return ours, os.dup(theirs.fileno()), theirs.detach()


def find_sinewd() -> str:
    if named := os.environ.get("SINEWD"):
        return named
    folders = [
        os.path.dirname(sys.executable or ""),
        sysconfig.get_path("scripts"),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
        str(Path(__file__).parents[1] / "bin"),  # after pip install --target
        *os.get_exec_path(),
    ]
    for folder in filter(None, folders):
        if found := shutil.which(os.path.join(folder, _PROGRAM)):
            return found
    raise SinewError(
        "io",
        "sinewd was not found: install the wheel that carries it, put it on PATH, or set SINEWD",
    )


class PrivateDaemon:
    def __init__(self, program: str, flags: Sequence[str]) -> None:
        # A file rather than a pipe, which would fill up and block the daemon.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.stream, their_input, their_output = child_streams()
        try:
            self.process = subprocess.Popen(
                [program, "--stdio", *flags],
                stdin=their_input,
                stdout=their_output,
                stderr=self._log,
                **_APART,
            )
        except OSError as error:
            self.stream.close()
            self._log.close()
            raise SinewError("io", f"cannot start {program}: {error.strerror}") from None
        finally:
            os.close(their_input)
            os.close(their_output)

    def stop(self) -> str:
        """Waits for the daemon, whose stream is closed. Says how it ended, if it failed."""
        with self._log:
            try:
                code = self.process.wait(_EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                self.process.kill()
                self.process.wait()
                return ""
            if code == 0:
                return ""
            if code < 0:
                return f"sinewd was ended by signal {-code}"
            self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
            last_words = self._log.read().decode(errors="replace").strip()
            return f"sinewd exited with {code}" + (f": {last_words}" if last_words else "")
