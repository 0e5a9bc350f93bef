"""The `sinew.*` operators. Their names and properties are public, for scripts."""

from . import files, lists, playback, setup

CLASSES = (*setup.CLASSES, *lists.CLASSES, *playback.CLASSES, *files.CLASSES)
