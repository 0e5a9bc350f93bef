"""Draws every panel and the overlay in a real window, plays, and saves a picture of it."""

import os
import sys
import threading
import traceback
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d

sys.path += [str(Path(__file__).parent), os.environ["SINEW_PYTEST_PATH"]]

import installing
import scenes


def open_every_panel(addon, drawn):
    """A script cannot choose the sidebar's tab or open a panel, so they move to the first tab."""
    panels = [cls for cls in addon.ui.CLASSES if issubclass(cls, bpy.types.Panel)]
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
    for panel in panels:
        panel.bl_category, panel.bl_options = "Item", set()
        panel.draw = noting(panel.draw, panel, drawn)
        bpy.utils.register_class(panel)
    return set(panels)


def noting(draw, panel, drawn):
    def draw_and_note(self, context):
        draw(self, context)
        drawn.add(panel)

    return draw_and_note


def colors_on_screen(path):
    bpy.ops.screen.screenshot(filepath=path)
    pixels = np.array(bpy.data.images.load(path).pixels[:]).reshape(-1, 4)[:, :3]
    colors = {"yellow": (1, 0.9, 0.1), "cyan": (0, 0.9, 1), "violet": (0.85, 0.4, 1)}
    return {
        name for name, rgb in colors.items() if (abs(pixels - rgb).max(axis=1) < 0.12).sum() > 9
    }


def write_while_a_panel_draws(addon):
    """As a render's thread may."""
    obj, writers = bpy.data.objects["Rig"], []

    def draw(_header, _context):
        if not writers:
            writers.append(threading.Thread(target=addon.rig.channels.release, args=[obj]))
            writers[0].start()
            writers[0].join(0.2)

    assert obj.sinew.held
    bpy.types.VIEW3D_HT_header.append(draw)
    for area in bpy.context.screen.areas:
        area.tag_redraw()
    while not writers:
        yield
    writers[0].join()
    assert not obj.sinew.held


def drag_a_handle(addon, area):
    """With the pointer, as a user would."""
    obj, window = bpy.data.objects["Rig"], bpy.context.window_manager.windows[0]
    collider, view = obj.sinew.colliders[obj.sinew.active_collider], area.spaces[0].region_3d
    region = next(each for each in area.regions if each.type == "WINDOW")

    def pixel():
        places = addon.rig.handles.in_the_world(collider, np.array(view.view_matrix)[2, :3])
        return np.add(location_3d_to_region_2d(region, view, places["A"]), (region.x, region.y))

    start = np.round(pixel())
    moves = [("MOUSEMOVE", "NOTHING", offset) for offset in (-2, -1, 0)]
    for ending, moved in (("ESC", 0), ("LEFTMOUSE", 30)):
        press = [
            ("LEFTMOUSE", "PRESS", 0),
            ("MOUSEMOVE", "NOTHING", 15),
            ("MOUSEMOVE", "NOTHING", 30),
        ]
        end = [("ESC", "PRESS", 30)] * (ending == "ESC") + [("LEFTMOUSE", "RELEASE", 30)]
        for kind, value, offset in moves + press + end:
            window.event_simulate(kind, value, x=int(start[0]) + offset, y=int(start[1]))
            yield from range(2)
        assert np.allclose(pixel() - start, (moved, 0), atol=1.5), pixel() - start


def steps():
    installing.install(Path(os.environ["SINEW_DIST"]))
    addon, drawn = sys.modules[installing.MODULE], set()
    bpy.context.preferences.addons[installing.MODULE].preferences.timeout = 120
    panels = open_every_panel(addon, drawn)
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    view = area.spaces[0]
    view.show_region_ui = True
    view.region_3d.view_location, view.region_3d.view_distance = (0.2, 0, 0.9), 1
    scene = bpy.context.scene
    scene.frame_end = 24
    for number, _ in enumerate(scenes.every_state()):
        yield from range(2)
        if number == 1:
            assert colors_on_screen(sys.argv[-1]) == {"yellow", "cyan", "violet"}
            yield from drag_a_handle(addon, area)
            bpy.ops.sinew.shake()
            while scene.frame_current == 9:
                yield
            bpy.ops.screen.animation_cancel()
            yield from range(2)
            yield from write_while_a_panel_draws(addon)
    assert drawn == panels


def advance(remaining):
    try:
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            next(remaining)
        return 0.05
    except StopIteration:
        print("The window passed")
    except Exception:
        traceback.print_exc()
    sys.stdout.flush()
    os._exit(0)


remaining = steps()
bpy.context.preferences.view.show_splash = False
bpy.app.timers.register(lambda: advance(remaining), first_interval=0.5)
