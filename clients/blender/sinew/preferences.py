"""Where the daemon is. These stay on the user's machine, out of the .blend file."""

from types import SimpleNamespace
from typing import Any

import bpy
from bpy.props import FloatProperty, StringProperty

_DEFAULTS = SimpleNamespace(sinewd="", address="", token="", token_file="", timeout=10.0)


def current() -> Any:
    """The defaults stand in where a script registered the add-on without enabling it."""
    addon = bpy.context.preferences.addons.get(__package__)
    return addon.preferences if addon and addon.preferences else _DEFAULTS


def _reconnect(_preferences: object, _context: object) -> None:
    from . import daemon  # it imports this module

    daemon.disconnect()


class SinewPreferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    sinewd: StringProperty(
        name="Program",
        description="The sinewd to start. Empty: the one that came with the add-on, or one on PATH",
        subtype="FILE_PATH",
        update=_reconnect,
    )
    address: StringProperty(
        name="Address",
        description="A running daemon, as unix:PATH or tcp:HOST:PORT. Empty: start a private one",
        update=_reconnect,
    )
    token: StringProperty(
        name="Token",
        description="The daemon's token. It is saved in your preferences, as plain text",
        subtype="PASSWORD",
        update=_reconnect,
    )
    token_file: StringProperty(
        name="Token File",
        description="A file that holds the token. Empty: the one that SINEW_TOKEN_FILE names",
        subtype="FILE_PATH",
        update=_reconnect,
    )
    timeout: FloatProperty(
        name="Timeout",
        description="Seconds to wait for an answer before giving the daemon up",
        default=_DEFAULTS.timeout,
        min=0.1,
        max=600,
        update=_reconnect,
    )

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "address")
        for name in ("token", "token_file") if self.address else ("sinewd",):
            self.layout.prop(self, name)
        self.layout.prop(self, "timeout")
        self.layout.operator("sinew.restart")
