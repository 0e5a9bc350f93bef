"""What all operators share: finding the armature, and reporting failures plainly."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import bpy

from .. import daemon, edits
from ..client import SinewError
from ..errors import UserError
from ..rig import renames
from ..settings import version
from ..settings.tuning import group_of


def armature_of(context: bpy.types.Context) -> Any:
    """The active armature, or the one that deforms the active mesh, or None."""
    obj = context.view_layer.objects.active
    if obj and obj.type == "MESH":
        obj = obj.find_armature()
    return obj if obj and obj.type == "ARMATURE" and obj.pose else None


def active_item(obj: bpy.types.Object, kind: str) -> Any:
    """The active chain, collider, link, pin or force, or None."""
    items, index = getattr(obj.sinew, f"{kind}s"), getattr(obj.sinew, f"active_{kind}")
    return items[index] if 0 <= index < len(items) else None


def active_group(obj: bpy.types.Object) -> Any:
    """That of the active chain, or None."""
    chain = active_item(obj, "chain")
    return group_of(chain) if chain else None


def group_or_chain(obj: bpy.types.Object, group: str) -> Any:
    """The group of that name, or without a name, the active chain."""
    if group and group not in obj.sinew.groups:
        raise UserError(f"There is no group {group}")
    return obj.sinew.groups[group] if group else active_item(obj, "chain")


def armatures_of(context: bpy.types.Context, every: bool) -> list[bpy.types.Object]:
    """The active armature, or if it has no chains, all that have."""
    active = armature_of(context)
    if not every and active and active.sinew.chains:
        return [active]
    found = [obj for obj in context.scene.objects if obj.type == "ARMATURE" and obj.sinew.chains]
    if not found:
        raise UserError("No armature has chains yet")
    return found


@contextmanager
def progress_of(context: bpy.types.Context) -> Iterator[Callable[[float], None]]:
    context.window_manager.progress_begin(0, 1)
    try:
        yield context.window_manager.progress_update
    finally:
        context.window_manager.progress_end()


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


class SceneOperator(bpy.types.Operator):
    bl_options: ClassVar[set[str]] = {"REGISTER", "UNDO"}

    def run(self, context: bpy.types.Context) -> str | None:
        """Returns what to tell the user, or raises UserError."""
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            if refusal := version.refusal(context.scene):
                raise UserError(refusal)
            news = self.run(context)
        except SinewError as error:
            daemon.note_failure(error)
            self.report({"ERROR"}, error.message)
        except UserError as error:
            self.report({"ERROR"}, str(error))
        else:
            for area in context.screen.areas if context.screen else ():
                area.tag_redraw()
            if news:
                self.report({"INFO"}, news)
            return {"FINISHED"}
        return {"CANCELLED"}


class ArmatureOperator(SceneOperator):
    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str | None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = armature_of(context)
        if obj is None:
            cls.poll_message_set("Select an armature")
        elif obj.library:
            cls.poll_message_set("The armature is linked. Make a library override first")
        elif refusal := version.refusal(obj):
            cls.poll_message_set(refusal)
        else:
            return True
        return False

    def run(self, context: bpy.types.Context) -> str | None:
        obj: bpy.types.Object = armature_of(context)
        if obj.mode == "EDIT":
            # Bones and their selection reach the rest of Blender only on leaving Edit Mode.
            bpy.ops.object.mode_set(mode="POSE")
        with edits.together():
            renames.follow(obj)
            return self.edit(obj, context.scene)


class ChainOperator(ArmatureOperator):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not super().poll(context):
            return False
        if active_item(armature_of(context), "chain") is None:
            cls.poll_message_set("Add a chain first")
            return False
        return True
