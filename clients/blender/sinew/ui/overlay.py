"""Draws the marks and the sign of an approximate pose in the viewport, and cuts in the timeline."""

from __future__ import annotations

from typing import Any

import blf
import bpy
import gpu
from gpu_extras.batch import batch_for_shader

from .. import compat, daemon
from ..baking import cuts
from ..live import stage
from ..operators.base import armature_of
from . import wireframes

# Colour and width in pixels, from the back to the front.
_STYLES = {
    "zone": ((0.6, 1.0, 0.9, 0.5), 1.0),
    "collider": ((0.3, 0.6, 1.0, 0.7), 1.2),
    "active_collider": ((1.0, 0.6, 0.15, 1.0), 1.8),
    "volume": ((0.9, 0.9, 0.9, 0.18), 1.0),
    "active_volume": ((1.0, 0.6, 0.15, 0.7), 1.2),
    "tie": ((0.3, 0.9, 0.4, 0.6), 1.0),
    "bone": ((0.45, 1.0, 0.55, 0.9), 1.6),
    "active_bone": ((1.0, 0.6, 0.15, 1.0), 2.5),
    "correction": ((1.0, 0.9, 0.1, 1.0), 4.0),
    "pin": ((1.0, 1.0, 1.0, 1.0), 2.0),
    "bridge": ((0.85, 0.4, 1.0, 1.0), 1.5),
    "inter_bone": ((0.0, 0.9, 1.0, 1.0), 1.5),
    "tip": ((1.0, 0.15, 0.15, 1.0), 1.5),
    "real": ((1.0, 0.9, 0.1, 1.0), 1.5),
    "contact": ((1.0, 0.2, 0.5, 1.0), 2.5),
    "cut": ((1.0, 0.1, 0.1, 1.0), 2.5),
}
_CLOTH_COLOR = (0.3, 0.9, 0.4, 0.2)
_CUT_COLOR = (1.0, 0.15, 0.15, 0.9)
_BAR_PIXELS = 4, 12  # the height of the timeline's mark for the least cut, and for the worst
_SIGN_COLOR = (1.0, 0.75, 0.2, 1.0)
_SIGN_HEIGHT = 44  # pixels, above the redo panel

_handles: list[tuple[Any, object]] = []


def _draw_shapes() -> None:
    context = bpy.context
    scene = context.scene
    if not (scene.sinew.enabled and context.space_data.overlay.show_overlays):
        return
    gpu.state.blend_set("ALPHA")
    for obj in stage.armatures(scene):
        settings = obj.sinew
        shown = settings.enabled and settings.show_shapes and obj.mode != "EDIT"
        if not (shown and obj.visible_get(viewport=context.space_data)):
            continue
        lines = wireframes.lines_of(obj, scene)
        if "cloth" in lines:
            _fill(lines["cloth"], _CLOTH_COLOR)
        shader = gpu.shader.from_builtin(compat.shader_name("POLYLINE_UNIFORM_COLOR"))
        shader.bind()
        shader.uniform_float("viewportSize", (context.region.width, context.region.height))
        for kind, (color, width) in _STYLES.items():
            if kind in lines:
                shader.uniform_float("color", color)
                shader.uniform_float("lineWidth", width * context.preferences.system.ui_scale)
                batch_for_shader(shader, "LINES", {"pos": lines[kind]}).draw(shader)
    gpu.state.blend_set("NONE")


def _fill(corners: Any, color: tuple[float, ...]) -> None:
    shader = gpu.shader.from_builtin(compat.shader_name("UNIFORM_COLOR"))
    shader.bind()
    shader.uniform_float("color", color)
    batch_for_shader(shader, "TRIS", {"pos": corners}).draw(shader)


def _draw_cut_frames() -> None:
    """A bar at each, as long as its cut. They hang in the ruler, which shows in any timeline."""
    context = bpy.context
    obj = armature_of(context)
    survey = cuts.survey_of(obj) if obj and obj.sinew.show_shapes and obj.sinew.show_cuts else None
    if survey is None or (worst := survey.worst()) is None:
        return
    scale, (least, most) = context.preferences.system.ui_scale, _BAR_PIXELS
    to_pixels, top = context.region.view2d.view_to_region, context.region.height
    corners = []
    for cut in survey.cuts:
        left, right = (to_pixels(cut.frame + side, 0, clip=False)[0] for side in (-0.4, 0.4))
        right = max(right, left + 1)
        foot = top - (least + (most - least) * cut.length / worst.length) * scale
        a, b, c, d = ((x, y, 0) for x in (left, right) for y in (foot, top))
        corners += [a, b, c, b, d, c]
    gpu.state.blend_set("ALPHA")
    _fill(corners, _CUT_COLOR)
    gpu.state.blend_set("NONE")


def sign(scene: bpy.types.Scene) -> str:
    if not scene.sinew.enabled:
        return ""
    if daemon.failure() or stage.has_failed(scene):
        return "Sinew: not simulating. See the sidebar"
    if stage.is_approximate(scene):
        return "Sinew: approximate. Play from the first frame, or Catch Up"
    return ""


def _draw_sign() -> None:
    context = bpy.context
    if context.space_data.overlay.show_overlays and (text := sign(context.scene)):
        scale = context.preferences.system.ui_scale
        blf.size(0, 13 * scale)
        left = (context.region.width - blf.dimensions(0, text)[0]) / 2
        blf.position(0, left, _SIGN_HEIGHT * scale, 0)
        blf.color(0, *_SIGN_COLOR)
        blf.draw(0, text)


def install() -> None:
    for space, draw, when in (
        (bpy.types.SpaceView3D, _draw_shapes, "POST_VIEW"),
        (bpy.types.SpaceView3D, _draw_sign, "POST_PIXEL"),
        (bpy.types.SpaceDopeSheetEditor, _draw_cut_frames, "POST_PIXEL"),
    ):
        _handles.append((space, space.draw_handler_add(draw, (), "WINDOW", when)))


def uninstall() -> None:
    while _handles:
        space, handle = _handles.pop()
        space.draw_handler_remove(handle, "WINDOW")
