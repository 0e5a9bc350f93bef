"""Properties that tell the live link when they change, and that a library override may change."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
from bpy import props

from .. import edits
from . import name_lists

OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}
NOT_KEYABLE: set[str] = set()
FACTOR = {"min": 0, "max": 1, "subtype": "FACTOR"}
PLACE = {"subtype": "TRANSLATION", "precision": 3, "step": 1}
SIZE = {"subtype": "DISTANCE", "min": 0, "precision": 3, "step": 1}


def _field(kind: Callable[..., Any], name: str, description: str, **more: Any) -> Any:
    options = {"update": edits.changed, "override": OVERRIDABLE, **more}
    return kind(name=name, description=description, **options)


def flag(name: str, description: str, default: bool, **more: Any) -> Any:
    return _field(props.BoolProperty, name, description, default=default, **more)


def integer(name: str, description: str, default: int, **more: Any) -> Any:
    return _field(props.IntProperty, name, description, default=default, **more)


def number(name: str, description: str, default: float, **more: Any) -> Any:
    return _field(props.FloatProperty, name, description, default=default, **more)


def vector(name: str, description: str, default: tuple[float, ...], **more: Any) -> Any:
    kind = props.FloatVectorProperty
    return _field(kind, name, description, default=default, size=len(default), **more)


def text(name: str, description: str, **more: Any) -> Any:
    return _field(props.StringProperty, name, description, **more)


def choice(name: str, description: str, items: dict[str, tuple[str, str]], **more: Any) -> Any:
    """The first item is the default. Files store positions, so new items go at the end."""
    rows = [(key, label, tip, index) for index, (key, (label, tip)) in enumerate(items.items())]
    return _field(props.EnumProperty, name, description, items=rows, **more)


def mesh_object(name: str, description: str) -> Any:
    kind = props.PointerProperty
    return _field(kind, name, description, type=bpy.types.Object, poll=_is_mesh)


def _is_mesh(_owner: object, obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and not obj.sinew.stands_for


def items_of(kind: type) -> Any:
    return props.CollectionProperty(type=kind, override={*OVERRIDABLE, "USE_INSERTION"})


def hidden(kind: Callable[..., Any], **more: Any) -> Any:
    """The add-on's own book-keeping."""
    return kind(options={"HIDDEN"}, override=OVERRIDABLE, **more)


def renamed(item: Any, siblings: Any, fallback: str) -> str:
    """For the `update` of a name: keeps it unique, and returns the one before, if it had one."""
    others = [other.name for other in siblings if other != item]
    name = name_lists.unused(item.name or fallback, others)
    if name != item.name:
        item.name = name  # calls the update again
        return ""
    former, item.former_name = item.former_name, name
    edits.changed(item)
    return str(former)


def switch(name: str, description: str, default: bool) -> Any:
    """One that changes what is shown, and not the motion."""
    return flag(name, description, default, options=NOT_KEYABLE, update=_redraw)


def _redraw(_settings: object, context: bpy.types.Context) -> None:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()
