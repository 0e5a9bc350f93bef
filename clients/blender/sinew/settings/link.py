"""The settings of one link, which ties chains into a cloth."""

import bpy

from .fields import FACTOR, NOT_KEYABLE, flag, integer, number, text


class SinewLink(bpy.types.PropertyGroup):
    chains: text("Chains", "The chains in order, separated by commas")
    bones: text("Bones", "In place of chains: two bones to tie, separated by a comma")
    closed: flag("Closed", "Tie the last chain to the first too", False, options=NOT_KEYABLE)
    stiffness: number("Stiffness", "How firmly a tie resists stretching", 1, **FACTOR)
    compression: number("Compression", "How firmly a tie resists squeezing", 0, **FACTOR)
    surface: flag("Surface", "The cloth between chains collides, with no gaps", False)
    subdivision: integer(
        "Bridges", "Dummies along each tie, which keep legs from slipping through", 0, min=0, max=10
    )
    feedback: number("Feedback", "How much of a bridge's push reaches the chains", 1, min=0, max=2)
    exclude: text("Exclude", "Bones, two by two, whose ties get no bridges, separated by commas")
