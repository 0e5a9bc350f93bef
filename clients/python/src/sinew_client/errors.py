"""What the client raises."""

from __future__ import annotations


class SinewError(Exception):
    """A refused request, or a failed connection.

    `code` is the daemon's (`invalid_params`, `not_found`, ...), or `io` where the connection
    itself failed. `message` names the culprit.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class SinewTimeoutError(SinewError, TimeoutError):
    """Nothing came in time. Its code is `io`."""
