"""Draws every panel on a layout that checks names, as a `bpy` package has no window."""

from types import SimpleNamespace

import bpy
import scenes

ICONS = bpy.types.UILayout.bl_rna.functions["label"].parameters["icon"].enum_items.keys()


class Layout:
    def __init__(self, part):
        self.part, self.properties, self.operators = part, set(), set()

    def __getattr__(self, name):
        assert name in ("row", "column", "box", "separator", "split", "grid_flow")
        return lambda **_: self

    def label(self, icon="NONE", **_):
        assert icon in ICONS

    def prop(self, owner, name, *_, **options):
        self.label(**options)
        self.properties.add((owner.bl_rna.identifier, owner.bl_rna.properties[name].identifier))

    prop_search = prop

    def operator(self, name, **options):
        self.label(**options)
        self.operators.add(name)
        return bpy.context.window_manager.operator_properties_last(name)

    def template_list(self, kind, _list_id, owner, name, _active_owner, active, **_):
        (rows,) = (cls for cls in self.part("ui").CLASSES if cls.__name__ == kind)
        self.properties |= {(owner.bl_rna.identifier, each) for each in (name, active)}
        for index, item in enumerate(getattr(owner, name)):
            arguments = (None, bpy.context, self, owner, item, 0, owner, active, index)
            rows.draw_item(*arguments[: rows.draw_item.__code__.co_argcount])


def stand_in(panel, layout):
    """A panel cannot be made outside a window, so this has its methods."""
    members = {}
    for base in reversed(panel.__mro__):
        members |= vars(base) if "sinew" in base.__module__ else {}
    instance = SimpleNamespace(layout=layout)
    for name, member in members.items():
        if not name.startswith("__"):
            setattr(instance, name, member.__get__(instance) if callable(member) else member)
    return instance


def draw_all(part, layout):
    for panel in part("ui").CLASSES:
        if issubclass(panel, bpy.types.Panel) and panel.poll(bpy.context):
            for name in ("draw_header", "draw"):
                getattr(stand_in(panel, layout), name, lambda _: None)(bpy.context)


def test_every_setting_and_operator_can_be_reached(part, scene):
    layout = Layout(part)
    draw_all(part, layout)
    for _ in scenes.every_state():
        draw_all(part, layout)
    by_handles = {"sinew.drag_handle"}
    assert layout.operators | by_handles == {cls.bl_idname for cls in part("operators").CLASSES}
    registry = part("settings.registry")
    lists = {"ramps", "points", "follow", "bakes", "groups", "colliders", "shape_clips"}
    for group in registry.CLASSES:
        is_tuned = group in (registry.SinewChain, registry.SinewGroup)
        owners = {group.__name__, *["SinewChain", "SinewGroup"] * is_tuned}
        shown = {name for owner, name in layout.properties if owner in owners}
        wanted = {each.identifier for each in group.bl_rna.properties if not each.is_hidden}
        assert wanted - shown <= {"rna_type", "name", *lists}
