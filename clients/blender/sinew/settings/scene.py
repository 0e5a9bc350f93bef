"""The settings that all armatures of a scene share."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from .fields import NOT_KEYABLE, SIZE, choice, flag, hidden, integer, number, vector

PREFIX_MODES = (
    ("GROUPED", "Grouped", "Bones that follow each other make one chain"),
    ("INDIVIDUAL", "Individual", "Each bone is a chain of its own"),
)
SELECTION_MODES = (
    ("AUTO", "Automatic", "Selected bones that follow each other make one chain"),
    ("ACTIVE", "To Active", "One chain reaches the active bone, with all bones in between"),
    ("INDIVIDUAL", "Individual", "Each bone is a chain of its own"),
)


class SinewScene(bpy.types.PropertyGroup):
    version: hidden(IntProperty)

    enabled: flag("Simulate", "Simulate the chains of this scene", False, options=NOT_KEYABLE)

    solver_substeps: integer(
        "Substeps", "Steps a frame. More give smoother contact", 4, min=1, max=64
    )
    solver_iterations: integer(
        "Iterations", "Passes a substep. More give firmer links", 3, min=1, max=32
    )
    solver_time_scale: number(
        "Time Scale", "2 runs the physics twice as fast", 1, min=0, max=10, soft_max=2
    )
    teleport_distance: number(
        "Distance", "An anchor that moves more reference lengths in a frame has jumped", 30, min=0
    )
    teleport_angle: number(
        "Angle", "An anchor that turns more degrees in a frame has jumped", 150, min=0, max=180
    )
    teleport_mode: choice(
        "After a Jump",
        "What a chain does when its anchor jumps",
        {
            "KEEP": ("Keep", "Carry the chain along as it is"),
            "RESET": ("Reset", "Lay the chain on the pose"),
        },
    )
    warn_inter_bone_dummies: integer(
        "Along Bones", "More dummies along bones draw a warning; 0 is silent", 100, min=0
    )
    warn_bridge_dummies: integer(
        "Bridges", "More dummies between chains draw a warning; 0 is silent", 200, min=0
    )

    gravity_mode: choice(
        "Gravity",
        "Where gravity comes from",
        {
            "CUSTOM": ("Custom", "Scaled to the reference length: a rig moves alike at any size"),
            "SCENE": ("Scene", "The scene's gravity, in the scene's units"),
            "NONE": ("None", "No gravity"),
        },
    )
    gravity_vector: vector(
        "Vector", "In m/s², as if the reference length were 10 cm", (0, 0, -9.81), subtype="XYZ"
    )
    wind_strength: number("Wind", "6 to 10 is plain to see", 0, min=0, max=1000, soft_max=30)
    wind_direction: vector("Direction", "Where the wind blows to", (1, 0, 0), subtype="XYZ")
    wind_turbulence: number(
        "Turbulence", "The strength of gusts; 0 is steady", 0.3, min=0, max=10, soft_max=1
    )
    wind_noise_scale: number(
        "Noise Scale", "Low gives broad waves, high gives flutter", 1, min=0, max=1000, soft_max=10
    )
    wind_seed: integer("Seed", "The same seed gives the same gusts", 0, soft_min=0, soft_max=100)
    wind_period: number(
        "Period", "Seconds after which gusts repeat; 0 is never", 0, min=0, max=1e6, soft_max=10
    )
    use_fields: flag(
        "Force Fields",
        "Chains feel the scene's Wind, Force, Vortex and Turbulence fields",
        True,
        options=NOT_KEYABLE,
    )
    field_scale: number(
        "Field Scale", "At 1, a field of strength 8 is like a wind of 8", 1, min=0, soft_max=2
    )
    touch: flag(
        "Armatures Touch",
        "Each armature's chains meet the colliders of all the others",
        False,
        options=NOT_KEYABLE,
    )

    reference_mode: choice(
        "Reference",
        "The bone length to which gravity and wind are scaled",
        {
            "AUTO": ("Automatic", "Each armature's own length, or its median simulated bone"),
            "MANUAL": ("Manual", "One length for all armatures"),
        },
    )
    reference_length: number(
        "Length", "A typical bone, in the world", 0.1, min=1e-9, precision=4, subtype="DISTANCE"
    )

    preroll: number(
        "Preroll",
        "Seconds in which the chains settle before the first frame, in playback and in the bake",
        2,
        min=0,
        max=60,
        soft_max=5,
        options=NOT_KEYABLE,
    )
    loop: BoolProperty(
        name="Loop",
        description="Bake a cycle whose end runs into its start",
        options=NOT_KEYABLE,
    )
    freeze_after: BoolProperty(
        name="Freeze After",
        description="Play the baked action and stop simulating. Off: only store the action",
        default=True,
        options=NOT_KEYABLE,
    )
    key_tolerance: FloatProperty(
        name="Reduce Keys",
        description="Drop keys, moving no tip farther than this. 0 keys every frame",
        options=NOT_KEYABLE,
        **SIZE | {"precision": 4, "step": 0.01},
    )
    check_cuts: BoolProperty(
        name="Find Cuts After",
        description="After a bake, look for frames in which the body cuts a garment",
        default=True,
        options=NOT_KEYABLE,
    )
    use_part: BoolProperty(
        name="Some Frames", description="Bake only these, and leave the rest", options=NOT_KEYABLE
    )
    part_start: IntProperty(name="From", default=1, options=NOT_KEYABLE)
    part_end: IntProperty(name="To", default=24, options=NOT_KEYABLE)
    blend_frames: IntProperty(
        name="Blend",
        description="Frames at each end of a partial bake, over which it joins what is there",
        default=4,
        min=0,
        options=NOT_KEYABLE,
    )

    prefix: StringProperty(name="Prefix", description="How the names begin", default="dyn_")
    prefix_mode: EnumProperty(name="Chains", items=PREFIX_MODES, options=NOT_KEYABLE)
    selection_mode: EnumProperty(name="Chains", items=SELECTION_MODES, options=NOT_KEYABLE)
    single_bones: BoolProperty(
        name="Single Bones", description="Also detect chains of one bone", options=NOT_KEYABLE
    )
