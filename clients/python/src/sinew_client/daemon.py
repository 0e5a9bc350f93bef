"""A private daemon: `sinewd --stdio`, which ends when its one connection does."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence

from .errors import SinewError

_EXIT_SECONDS = 1.0
_LAST_WORDS_BYTES = 1000


def find_sinewd() -> str:
    beside_python = os.path.dirname(sys.executable or "")
    found = (
        os.environ.get("SINEWD")
        or shutil.which("sinewd", path=beside_python)
        or shutil.which("sinewd")
    )
    if not found:
        raise SinewError("io", "sinewd was not found: put it on PATH, or set SINEWD to it")
    return found


class PrivateDaemon:
    def __init__(self, program: str, flags: Sequence[str]) -> None:
        # A socket rather than two pipes, so that both kinds of connection time out alike.
        self.stream, theirs = socket.socketpair()
        # A file rather than a pipe, which would fill up and block the daemon.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            with theirs:
                # Its own session keeps Ctrl-C in a terminal from ending it under the caller.
                self.process = subprocess.Popen(
                    [program, "--stdio", *flags],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=self._log,
                    start_new_session=True,
                )
        except OSError as error:
            self.stream.close()
            self._log.close()
            raise SinewError("io", f"cannot start {program}: {error.strerror}") from None

    def stop(self) -> str:
        """Waits for the daemon, whose socket is closed. Says how it ended, if it failed."""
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
