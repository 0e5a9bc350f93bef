"""Bakes a .blend or FBX file without a window.

blender -b --python-exit-code 1 --python sinew/bake_file.py -- INPUT -o OUTPUT [OPTION]...
"""

from __future__ import annotations

import argparse
import importlib.util
import math
import os
import sys
import tempfile
from pathlib import Path

import bpy

_OUTPUTS = (".blend", ".fbx", ".glb")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bake_file.py", description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="a .blend or .fbx file")
    add("-o", "--output", type=Path, required=True, help="a .blend, .fbx or .glb file")
    add("--physics", type=Path, help="a physics document, in place of the file's own settings")
    add("--prefix", help="adds chains of the bones whose names begin so")
    add("--detect", action="store_true", help="adds the chains that detection finds")
    add("--armature", help="the one object to bake; otherwise all")
    add("--preroll", type=float, metavar="SECONDS", help="otherwise the file's own")
    add("--loop", action="store_true", help="bakes a cycle whose end runs into its start")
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
    raise RuntimeError("no armature has chains; give --physics, --prefix or --detect")


def _add_chains(arguments: argparse.Namespace) -> None:
    if arguments.physics:
        bpy.ops.sinew.import_settings(filepath=str(arguments.physics.resolve()))
    if arguments.prefix:
        bpy.ops.sinew.chains_from_prefix(prefix=arguments.prefix)
    if arguments.detect:
        bpy.ops.sinew.detect_chains()


def _bake(obj: bpy.types.Object) -> None:
    bpy.context.view_layer.objects.active = obj
    bpy.ops.sinew.bake()


def _bake_takes(obj: bpy.types.Object) -> None:
    """Each take of an FBX file, over its own frames. The bake takes the take's place and name."""
    scene, prefix = bpy.context.scene, f"{obj.name}|"
    takes = [action for action in bpy.data.actions if action.name.startswith(prefix)]
    if not takes:
        _bake(obj)
    for take in takes:
        obj.sinew.freeze = False
        obj.animation_data_create().action = take
        if slots := getattr(take, "slots", None):
            obj.animation_data.action_slot = slots[0]
        scene.frame_start = math.floor(take.frame_range[0])
        scene.frame_end = math.ceil(take.frame_range[1])
        _bake(obj)
        name = take.name.removeprefix(prefix)
        obj.sinew.bakes.clear()
        bpy.data.actions.remove(take)
        obj.animation_data.action.name = name


def _save(path: Path, every_take: bool) -> None:
    """A failure leaves no half-written file."""
    if path.suffix.lower() == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        return
    handle, partial = tempfile.mkstemp(path.suffix.lower(), path.stem, path.parent)
    os.close(handle)
    os.remove(partial)  # the exporter makes it again, with the usual permissions
    try:
        if path.suffix.lower() == ".glb":
            bpy.ops.export_scene.gltf(filepath=partial)
        else:
            bpy.ops.export_scene.fbx(
                filepath=partial,
                add_leaf_bones=False,
                bake_anim_use_all_actions=every_take,
                bake_anim_use_nla_strips=False,
                bake_anim_simplify_factor=0,
            )
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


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
    for obj in _set_up(arguments):
        (_bake_takes if is_fbx else _bake)(obj)
    _save(arguments.output.resolve(), is_fbx)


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
