"""The list of groups, each of which opens to its chains, and the plainest sliders."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy

from ..operators.base import active_group, active_item
from ..settings import tuning
from .widgets import ChainsPanel, group_name, sliders, tuned_of

_LOOSE = "loose"  # the id of the list of chains that have no group
_MOST_ROWS = 5


def _eye(layout: bpy.types.UILayout, tuned: Any) -> None:
    icon = "HIDE_ON" if tuned.mute else "HIDE_OFF"
    layout.prop(tuned, "mute", text="", icon=icon, emboss=False)


def _list_id(settings: Any, chain: Any) -> str:
    index = settings.groups.find(chain.group) if chain.group else -1
    return str(index) if index >= 0 else _LOOSE


class SINEW_UL_chains(bpy.types.UIList):
    def draw_item(
        self,
        _context: bpy.types.Context,
        layout: bpy.types.UILayout,
        settings: Any,
        chain: Any,
        _icon: int,
        _active_data: Any,
        _active_property: str,
        _index: int,
    ) -> None:
        bones = settings.id_data.pose.bones
        whole = all(name in bones for name in (chain.start, chain.end or chain.start))
        row = layout.row(align=True)
        row.active = tuning.is_enabled(chain)
        row.prop(chain, "name", text="", emboss=False, icon="NONE" if whole else "ERROR")
        _eye(row, chain)

    def filter_items(
        self, _context: bpy.types.Context, settings: Any, _name: str
    ) -> tuple[list[int], list[int]]:
        wanted, chains = self.filter_name.casefold(), settings.chains
        shown = [
            _list_id(settings, c) == self.list_id and wanted in c.name.casefold() for c in chains
        ]
        order = (
            bpy.types.UI_UL_list.sort_items_by_name(chains) if self.use_filter_sort_alpha else []
        )
        return [self.bitflag_filter_item * each for each in shown], order


class SINEW_PT_groups(ChainsPanel):
    bl_label = "Groups"
    bl_options: ClassVar[set[str]] = set()

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        layout, settings = self.layout, obj.sinew
        column = layout.column(align=True)
        for index, group in enumerate(settings.groups):
            self._draw_group(column, obj, group, str(index))
        if loose := [chain for chain in settings.chains if not tuning.group_of(chain)]:
            self._draw_chains(column, settings, _LOOSE, len(loose))
            if loose[1:]:
                column.operator("sinew.make_groups", text="Group by Preset", icon="GROUP_BONE")
        if tuned := tuned_of(obj):
            self._draw_sliders(obj, tuned)

    def _draw_group(
        self, layout: bpy.types.UILayout, obj: bpy.types.Object, group: Any, list_id: str
    ) -> None:
        row, count = layout.row(align=True), len(tuning.chains_in(group))
        icon = "DISCLOSURE_TRI_DOWN" if group.is_open else "DISCLOSURE_TRI_RIGHT"
        row.prop(group, "is_open", text="", icon=icon, emboss=False)
        name = row.row(align=True)
        name.active = group.enabled
        text, is_active = f"{group.name}  ({count})", group == active_group(obj)
        button = name.operator("sinew.select_group", text=text, depress=is_active, translate=False)
        button.group = group.name
        _eye(row, group)
        if group.is_open:
            self._draw_chains(layout, obj.sinew, list_id, count)

    def _draw_chains(
        self, layout: bpy.types.UILayout, settings: Any, list_id: str, count: int
    ) -> None:
        rows = min(count, _MOST_ROWS)
        where = (settings, "chains", settings, "active_chain")
        layout.template_list("SINEW_UL_chains", list_id, *where, rows=rows, maxrows=rows)

    def _draw_sliders(self, obj: bpy.types.Object, tuned: Any) -> None:
        layout = self.layout
        if active_group(obj):
            layout.row().prop(obj.sinew, "scope", expand=True)
        if not group_name(tuned):
            layout.label(text=active_item(obj, "chain").name, icon="BONE_DATA", translate=False)
        if tuning.value_of(tuned, "motion") == "VRM":
            sliders(layout, tuned, "vrm.stiffness", "vrm.drag", "vrm.gravity_power", "influence")
            return
        column = sliders(layout, tuned, "stiffness", "damping", "drag", "influence")
        if group_name(tuned):
            column.prop(tuned, "thickness")


CLASSES = (SINEW_UL_chains, SINEW_PT_groups)
