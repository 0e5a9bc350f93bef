"""Brings the settings of an older file up to this version."""

from __future__ import annotations

import bpy

from .. import edits
from ..baking import corrections
from .version import VERSION


def migrate_file() -> None:
    """What is linked is read as it is, and its overrides are migrated."""
    for owner in (*bpy.data.scenes, *bpy.data.objects):
        # Reading `sinew` would store an empty group on each of the user's objects.
        if not owner.library and owner.is_property_set("sinew") and owner.sinew.version:
            migrate(owner)


def migrate(owner: bpy.types.ID) -> None:
    """Also stamps settings that are new."""
    settings = owner.sinew
    if settings.version >= VERSION:
        return
    was_version_1, settings.version = settings.version == 1, VERSION
    if not was_version_1:
        return
    with edits.quietly():
        if isinstance(owner, bpy.types.Scene):
            settings.use_fields = False  # its fields were meant for something else
            if not settings.is_property_set("solver_substeps"):
                settings.solver_substeps = 8  # the default that it was tuned with
            return
        settings.show_all_groups = True  # it has no groups yet
        for collider in settings.colliders:
            collider.former_name = collider.name
        corrections.collect_all(owner)
