"""Tells the live link that the user changed a setting. Animated values do not come this way."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import bpy

listeners: list[Callable[[bpy.types.ID], None]] = []
viewers: list[Callable[[], None]] = []  # hear of changes that leave the simulation as it is
_waiting: list[bpy.types.ID] | None = None
revision = 0  # rises with each edit, undo and loaded file


def revise() -> None:
    global revision
    revision += 1


def show_again() -> None:
    for viewer in viewers:
        viewer()


def changed(settings: bpy.types.bpy_struct, _context: object = None) -> None:
    """Also a property's `update`. `settings` is a scene, an object, or a part of one."""
    owner = settings.id_data
    revise()
    with together():
        if _waiting is not None and owner not in _waiting:
            _waiting.append(owner)


@contextmanager
def together() -> Iterator[None]:
    """Holds the news back, so that listeners hear once of each owner, and see no half-made edit."""
    global _waiting
    if _waiting is not None:
        yield
        return
    _waiting = []
    try:
        yield
    finally:
        try:
            # The list grows if a listener edits another owner.
            for owner in _waiting:
                for listener in listeners:
                    listener(owner)
        finally:
            _waiting = None


@contextmanager
def quietly() -> Iterator[None]:
    """For changes that the live link makes itself, and knows of."""
    global _waiting
    outer, _waiting = _waiting, []
    try:
        yield
    finally:
        _waiting = outer
