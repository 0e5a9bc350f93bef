"""The version of the settings in a .blend file. 0 means that none were ever stored."""

from __future__ import annotations

import bpy

VERSION = 2


def refusal(*owners: bpy.types.ID) -> str:
    """Why these settings must be left alone, or ""."""
    for owner in owners:
        if owner.sinew.version > VERSION:
            return (
                f"{owner.name} has Sinew settings of version {owner.sinew.version}, and this "
                f"add-on reads up to version {VERSION}. Install a newer one"
            )
    return ""
