"""Draws the wireframes, and the sign that a pose is approximate, in the 3D viewport."""

from __future__ import annotations

import blf
import bpy
import gpu
from gpu_extras.batch import batch_for_shader

from .. import compat, daemon
from ..live import stage
from . import wireframes

# Colour and width in pixels, from the back to the front.
_STYLES = {
    "collider": ((0.3, 0.6, 1.0, 0.7), 1.2),
    "volume": ((0.9, 0.9, 0.9, 0.2), 1.0),
    "active_volume": ((1.0, 0.6, 0.15, 0.9), 1.2),
    "tie": ((0.3, 0.9, 0.4, 0.8), 1.2),
    "bridge": ((0.85, 0.4, 1.0, 1.0), 1.5),
    "inter_bone": ((0.0, 0.9, 1.0, 1.0), 1.5),
    "tip": ((1.0, 0.15, 0.15, 1.0), 1.5),
    "real": ((1.0, 0.9, 0.1, 1.0), 1.5),
    "contact": ((1.0, 0.2, 0.5, 1.0), 2.5),
}
_SIGN_COLOR = (1.0, 0.75, 0.2, 1.0)
_SIGN_HEIGHT = 44  # pixels, above the redo panel

_handles: list[object] = []


def _draw_shapes() -> None:
    context = bpy.context
    scene = context.scene
    if not (scene.sinew.enabled and context.space_data.overlay.show_overlays):
        return
    shader = gpu.shader.from_builtin(compat.line_shader_name())
    shader.bind()
    shader.uniform_float("viewportSize", (context.region.width, context.region.height))
    gpu.state.blend_set("ALPHA")
    for obj in stage.armatures(scene):
        settings = obj.sinew
        shown = settings.enabled and settings.show_shapes and obj.mode != "EDIT"
        if not (shown and obj.visible_get(viewport=context.space_data)):
            continue
        lines = wireframes.lines_of(obj, scene)
        for kind, (color, width) in _STYLES.items():
            if kind in lines:
                shader.uniform_float("color", color)
                shader.uniform_float("lineWidth", width * context.preferences.system.ui_scale)
                batch_for_shader(shader, "LINES", {"pos": lines[kind]}).draw(shader)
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
    for draw, when in ((_draw_shapes, "POST_VIEW"), (_draw_sign, "POST_PIXEL")):
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", when))


def uninstall() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
