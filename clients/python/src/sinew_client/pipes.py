"""Windows' named pipes, with timeouts. They are driven as `multiprocessing` drives its own."""

from __future__ import annotations

import _winapi
import contextlib
import math
import msvcrt
import os
import sys
import time
from asyncio import windows_utils

assert sys.platform == "win32"  # so that type checkers pass over it elsewhere

_BUFFER_BYTES = 1 << 20
_BUSY_WAIT_MS = 50
# The pipe's owner may learn who we are, but may not act as us.
_IDENTIFY_ONLY = 0x00100000 | 0x00010000


class PipeStream:
    def __init__(self, reading: int, writing: int) -> None:
        """Takes overlapped handles over. They may be the same."""
        self._reading, self._writing = reading, writing
        self._handles = [windows_utils.PipeHandle(each) for each in {reading, writing}]
        self._timeout_ms = 0
        self._read: _winapi.Overlapped | None = None  # it outlasts a timeout, so no byte is lost

    def settimeout(self, seconds: float, /) -> None:
        self._timeout_ms = math.ceil(seconds * 1000)

    def sendall(self, data: bytes, /) -> None:
        write, _ = _winapi.WriteFile(self._writing, data, overlapped=True)
        try:
            self._await(write)
        except BaseException:
            _abandon(write)
            raise
        write.GetOverlappedResult(True)

    def recv(self, most: int, /) -> bytes:
        try:
            self._read = self._read or _winapi.ReadFile(self._reading, most, overlapped=True)[0]
            self._await(self._read)
            read, self._read = self._read, None
            read.GetOverlappedResult(True)
        except BrokenPipeError:
            return b""
        return read.getbuffer() or b""

    def close(self) -> None:
        if self._read:
            _abandon(self._read)
            self._read = None
        for handle in self._handles:
            handle.close()

    def _await(self, call: _winapi.Overlapped) -> None:
        # Unlike the wait for a single object, this one gives way to Ctrl-C.
        outcome = _winapi.WaitForMultipleObjects([call.event], False, self._timeout_ms)
        if outcome == _winapi.WAIT_TIMEOUT:
            raise TimeoutError


def _abandon(call: _winapi.Overlapped) -> None:
    with contextlib.suppress(OSError):
        call.cancel()
        call.GetOverlappedResult(True)


def open_pipe(name: str, timeout: float) -> PipeStream:
    path, deadline = rf"\\.\pipe\{name}", time.monotonic() + timeout
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    flags = _winapi.FILE_FLAG_OVERLAPPED | _IDENTIFY_ONLY
    while time.monotonic() < deadline:
        try:
            handle = _winapi.CreateFile(path, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0)
            return PipeStream(handle, handle)
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
        with contextlib.suppress(OSError):
            _winapi.WaitNamedPipe(path, _BUSY_WAIT_MS)
    raise TimeoutError


def child_streams() -> tuple[PipeStream, int, int]:
    """Our end, and descriptors for a child's standard input and output."""
    their_input, writing = windows_utils.pipe(duplex=True, bufsize=_BUFFER_BYTES)
    their_output, reading = windows_utils.pipe(duplex=True, bufsize=_BUFFER_BYTES)
    return (
        PipeStream(reading, writing),
        msvcrt.open_osfhandle(their_input, os.O_RDONLY),
        msvcrt.open_osfhandle(their_output, os.O_WRONLY),
    )
