"""The Blender live link: poses go to a Sinew daemon, and simulated bones come back."""

import bpy

from . import daemon, operators, preferences, ui
from .live import handlers
from .settings import registry
from .ui import overlay

# Read by Blender 3.4. Later versions read blender_manifest.toml.
bl_info = {
    "name": "Sinew",
    "description": "Live physics for hair, tails, skirts and jiggle bones",
    "author": "The Sinew project",
    "version": (0, 1, 0),
    "blender": (3, 4, 0),
    "location": "3D Viewport > Sidebar > Sinew",
    "category": "Animation",
}

_CLASSES = (preferences.SinewPreferences, *registry.CLASSES, *operators.CLASSES, *ui.CLASSES)


def _draw_export_entry(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
    menu.layout.operator("sinew.export_clips", text="Sinew Clips (.fbx, .glb)")


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    registry.attach()
    handlers.install()
    overlay.install()
    bpy.types.TOPBAR_MT_file_export.append(_draw_export_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_draw_export_entry)
    overlay.uninstall()
    handlers.uninstall()
    daemon.disconnect()
    registry.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
