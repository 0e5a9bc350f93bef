"""The `sinew.*` operators. Their names and properties are public, for scripts."""

from . import baking, colliders, files, groups, lists, playback, setup

CLASSES = tuple(
    cls
    for module in (setup, groups, lists, colliders, playback, baking, files)
    for cls in module.CLASSES
)
