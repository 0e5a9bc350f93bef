"""The one connection to the daemon: made when first needed, and made again when it breaks."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any

import bpy

from . import compat, preferences
from .client import Client, SinewError, SinewTimeoutError, connect

_BUNDLED = Path(__file__).parent / "bin" / ("sinewd.exe" if os.name == "nt" else "sinewd")
_RETRY_SECONDS = 5.0

_client: Client | None = None
_presets: dict[str, dict[str, Any]] = {}
_failure = ""
_next_attempt = 0.0


def client() -> Client:
    """Raises SinewError, at once if the last attempt failed a moment ago."""
    global _client, _failure
    if _client is None or _client.closed:
        if time.monotonic() < _next_attempt:
            raise SinewError("io", _failure)
        try:
            _client = _connect()
        except SinewError as error:
            _give_up(error)
            raise SinewError("io", _failure) from None
        _failure = ""
    return _client


def note_failure(error: SinewError) -> None:
    """A daemon that died is started again by the next call. One that hangs is not."""
    if isinstance(error, SinewTimeoutError):
        _give_up(error)


def disconnect() -> None:
    """The next use connects afresh."""
    global _client, _failure, _next_attempt
    if _client:
        _client.close()
    _client, _failure, _next_attempt = None, "", 0.0
    _presets.clear()


def failure() -> str:
    return _failure


def status() -> str:
    if _client is None or _client.closed:
        return _failure or "The daemon starts when it is needed"
    hello = _client.hello
    place = preferences.current().address or "private"
    return f"{hello['server']} ({place}), {hello['threads']} threads, {hello['simd']}"


def preset_values(name: str) -> dict[str, Any]:
    """Presets come from the daemon, so that they mean the same here and on the farm."""
    if not _presets:
        _presets.update({each["name"]: each["values"] for each in client().describe()["presets"]})
    return _presets.get(name, {})


def _give_up(error: SinewError) -> None:
    global _failure, _next_attempt
    _failure = re.sub(r"^(?!sinewd).", lambda first: first[0].upper(), error.message)
    # Each attempt at a silent daemon would freeze Blender for the whole timeout.
    wait = float("inf") if isinstance(error, SinewTimeoutError) else _RETRY_SECONDS
    _next_attempt = time.monotonic() + wait


def _connect() -> Client:
    chosen = preferences.current()
    if address := chosen.address.strip():
        if _is_remote(address) and not compat.may_go_online():
            raise SinewError(
                "io",
                f"{address} is on another machine: tick Allow Online Access, "
                "in Preferences > System > Network",
            )
        token_file = bpy.path.abspath(chosen.token_file) or None
        token = chosen.token.strip() or None
        return connect(address, token=token, token_file=token_file, timeout=chosen.timeout)
    errors = []
    for program in _programs(chosen.sinewd):
        try:
            return connect(sinewd=program, timeout=chosen.timeout)
        except SinewError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    raise SinewError("io", "cannot find sinewd: set its path in the add-on's preferences")


def _is_remote(address: str) -> bool:
    if not address.startswith("tcp:"):
        return False
    host = address.removeprefix("tcp:").rpartition(":")[0].strip("[]")
    try:
        return not ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() != "localhost"


def _programs(chosen: str) -> list[str]:
    if named := bpy.path.abspath(chosen) or os.environ.get("SINEWD"):
        return [named]
    return _installed(_BUNDLED)


def commands() -> list[str]:
    """Where the `sinew` command may be, best first."""
    return _installed(_BUNDLED.with_stem("sinew"))


def _installed(bundled: Path) -> list[str]:
    programs = []
    if bundled.is_file():
        if not os.access(bundled, os.X_OK):
            with contextlib.suppress(OSError):  # starting it will say what is wrong
                bundled.chmod(0o755)  # Blender unzips without file modes
        programs.append(str(bundled))
    # The bundled one may be built for another system.
    if on_path := shutil.which(bundled.stem):
        programs.append(on_path)
    return programs
