"""Bakes a .blend or FBX file without a window.

blender -b --python-exit-code 1 --python sinew/bake_file.py -- INPUT -o OUTPUT [OPTION]...
"""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import math
import os
import sys
from pathlib import Path
from typing import Any

import bpy

_OUTPUTS = (".blend", ".fbx", ".glb")
_SHORTEST_CUT_NAME = 59  # bytes: 63, less a number such as .001


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bake_file.py", description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="a .blend or .fbx file")
    add("-o", "--output", type=Path, required=True, help="a .blend, .fbx or .glb file")
    add("--physics", type=Path, help="a physics document, in place of the file's own settings")
    add("--prefix", help="adds chains of the bones whose names begin so")
    add("--detect", action="store_true", help="adds the chains that detection finds")
    add("--set-up", action="store_true", help="adds chains, links and colliders, as Set Up does")
    add("--armature", help="the one object to bake; otherwise all")
    add("--preroll", type=float, metavar="SECONDS", help="otherwise the file's own")
    add("--loop", action="store_true", help="bakes a cycle whose end runs into its start")
    add("--simplify", type=float, metavar="DISTANCE", help="drops keys; no tip moves farther")
    words = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else sys.argv[1:]
    arguments = parser.parse_args(words)
    if arguments.input.suffix.lower() not in (".blend", ".fbx"):
        parser.error(f"{arguments.input} is not a .blend or .fbx file")
    if arguments.output.suffix.lower() not in _OUTPUTS:
        parser.error(f"{arguments.output} is not a .blend, .fbx or .glb file")
    return arguments


def _register_addon() -> None:
    """From this folder, whatever it is called, unless the user has the add-on enabled."""
    if hasattr(bpy.types.Object, "sinew"):
        return
    spec = importlib.util.spec_from_file_location("sinew", Path(__file__).with_name("__init__.py"))
    assert spec and spec.loader
    addon = sys.modules["sinew"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(addon)
    addon.register()


def _set_up(arguments: argparse.Namespace) -> list[bpy.types.Object]:
    """Returns the armatures to bake."""
    objects = bpy.context.view_layer.objects
    armatures = [obj for obj in objects if obj.type == "ARMATURE" and not obj.library]
    if arguments.armature:
        names = ", ".join(obj.name for obj in armatures)
        if not (armatures := [obj for obj in armatures if obj.name == arguments.armature]):
            raise RuntimeError(f"no armature is called {arguments.armature}; there are: {names}")
    for obj in armatures:
        objects.active = obj
        try:
            _add_chains(arguments)
        except RuntimeError as error:
            if len(armatures) == 1:
                raise
            print(f"{obj.name}: {error}", file=sys.stderr)
    if armatures := [obj for obj in armatures if obj.sinew.chains and obj.sinew.enabled]:
        return armatures
    raise RuntimeError("no armature has chains; give --physics, --set-up, --prefix or --detect")


def _add_chains(arguments: argparse.Namespace) -> None:
    if arguments.physics:
        bpy.ops.sinew.import_settings(filepath=str(arguments.physics.resolve()))
    if arguments.prefix:
        bpy.ops.sinew.chains_from_prefix(prefix=arguments.prefix)
    if arguments.detect:
        bpy.ops.sinew.detect_chains()
    if arguments.set_up:
        bpy.ops.sinew.set_up()


def _bake(obj: bpy.types.Object) -> None:
    bpy.context.view_layer.objects.active = obj
    bpy.ops.sinew.bake()


def _part(name: str) -> Any:
    """A module of the add-on, under whichever name that was registered."""
    package = type(bpy.context.scene.sinew).__module__.removesuffix(".settings.scene")
    return importlib.import_module(f"{package}.{name}")


def _take_names(path: str) -> list[str]:
    """The importer keeps them only as parts of its actions' names."""
    root, _ = importlib.import_module("io_scene_fbx.parse_fbx").parse(path)
    items = (item for part in root.elems if part.id == b"Objects" for item in part.elems)
    stacks = (item.props[1] for item in items if item.id == b"AnimationStack")
    return [name.partition(b"\0")[0].decode(errors="replace") for name in stacks]


def _actions_by_take(names: list[str]) -> dict[str, dict[bpy.types.ID, bpy.types.Action]]:
    """The importer calls them OWNER|TAKE or OWNER|TAKE|LAYER, cut to the length of a name."""
    takes: dict[str, dict[bpy.types.ID, bpy.types.Action]] = {name: {} for name in names}
    free = list(bpy.data.actions)
    for owner in (*bpy.data.objects, *bpy.data.shape_keys):
        for name in sorted(names, key=len, reverse=True):
            wanted = f"{owner.name}|{name}|"
            for action in free:
                stem = action.name.encode()[:_SHORTEST_CUT_NAME]
                is_cut = len(stem) == _SHORTEST_CUT_NAME and wanted.encode().startswith(stem)
                if f"{action.name}|".startswith(wanted) or is_cut:
                    takes[name][owner] = action
                    free.remove(action)
                    break
    return {name: actions for name, actions in takes.items() if actions}


def _bake_takes(source: str, armatures: list[bpy.types.Object]) -> list[Any]:
    """Each take of an FBX file, over its own frames. Returns the clips."""
    scene, compat, clips = bpy.context.scene, _part("compat"), []
    takes = _actions_by_take(_take_names(source)) or {scene.name: {}}
    owners = {owner for actions in takes.values() for owner in actions}
    for name, actions in takes.items():
        for obj in armatures:
            obj.sinew.freeze = False
        for owner in owners:
            compat.assign_action(owner.animation_data_create(), actions.get(owner), "")
        if ends := [end for action in actions.values() for end in action.frame_range]:
            scene.frame_start, scene.frame_end = math.floor(min(ends)), math.ceil(max(ends))
        for obj in armatures:
            _bake(obj)
            _take_the_place_of_the_source(obj, name)
        datas = {owner: owner.animation_data for owner in (*armatures, *actions)}
        played = {owner: (data.action, compat.slot_of(data)) for owner, data in datas.items()}
        clips.append(_part("files.clips").Clip(name, scene.frame_start, scene.frame_end, played))
    return clips


def _take_the_place_of_the_source(obj: bpy.types.Object, name: str) -> None:
    source = _part("baking.actions").playing_bake(obj).source
    obj.sinew.bakes.clear()
    if source:
        bpy.data.actions.remove(source)
    obj.animation_data.action.name = name


def _current_clip() -> Any:
    """All that the scene plays, named after the first armature's action."""
    scene, compat, playing = bpy.context.scene, _part("compat"), _part("baking.actions")
    owners = (*scene.objects, *bpy.data.shape_keys)
    datas = {each: each.animation_data for each in owners if each.animation_data}
    played = {owner: (d.action, compat.slot_of(d)) for owner, d in datas.items() if d.action}
    bakes = (playing.playing_bake(obj) for obj in scene.objects if obj.type == "ARMATURE")
    name = playing.clip_name(next(filter(None, bakes)))
    frames = _part("live.stage").playback_range(scene)
    return _part("files.clips").Clip(name, frames[0], frames[-1], played)


def _save(path: Path, takes: list[Any]) -> None:
    if path.suffix.lower() != ".blend":
        objects = list(bpy.context.view_layer.objects)
        _part("files.clips").export_clips(path, objects, takes or [_current_clip()])
        return
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)


def _run(arguments: argparse.Namespace) -> None:
    _register_addon()
    source, is_fbx = str(arguments.input.resolve()), arguments.input.suffix.lower() == ".fbx"
    if is_fbx:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.import_scene.fbx(filepath=source)
    else:
        bpy.ops.wm.open_mainfile(filepath=source)
    shared = bpy.context.scene.sinew
    shared.freeze_after = True
    shared.loop |= arguments.loop
    if arguments.preroll is not None:
        shared.preroll = arguments.preroll
    if arguments.simplify is not None:
        shared.key_tolerance = arguments.simplify
    armatures, takes = _set_up(arguments), []
    if is_fbx:
        takes = _bake_takes(source, armatures)
    else:
        for obj in armatures:
            _bake(obj)
    _save(arguments.output.resolve(), takes)


def _main() -> int:
    try:
        _run(_arguments())
    except (RuntimeError, OSError) as failure:
        print(f"sinew: {str(failure).strip().removeprefix('Error: ')}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    code = _main()
    if not bpy.app.binary_path:  # the bpy package of 4.2 crashes while Python shuts down
        sys.stdout.flush()
        os._exit(code)
    sys.exit(code)
