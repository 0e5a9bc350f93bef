"""One humanoid, in any naming, rest pose, size and bone axes, and one dance for it to do."""

import numpy as np
from character import matrix
from scene import TAIL, Scene, X, Y, Z, turn

TRUNK = ["hips", "spine", "chest", "neck", "head"]
LIMBS = ["UpperLeg", "LowerLeg", "Foot", "Toes", "Shoulder", "UpperArm", "LowerArm", "Hand"]
# The trunk's names, and then each limb's, where {} is the side.
NAMINGS = {
    "unity": "Hips Spine Chest Neck Head " + " ".join("{Side}" + limb for limb in LIMBS),
    "mixamo": "Hips Spine Spine2 Neck Head {Side}UpLeg {Side}Leg {Side}Foot {Side}ToeBase "
    "{Side}Shoulder {Side}Arm {Side}ForeArm {Side}Hand",
    "unreal": "pelvis spine_01 spine_03 neck_01 head thigh_{s} calf_{s} foot_{s} ball_{s} "
    "clavicle_{s} upperarm_{s} lowerarm_{s} hand_{s}",
    "rigify": "DEF-spine DEF-spine.001 DEF-spine.003 DEF-spine.004 DEF-spine.006 DEF-thigh.{S} "
    "DEF-shin.{S} DEF-foot.{S} DEF-toe.{S} DEF-shoulder.{S} DEF-upper_arm.{S} DEF-forearm.{S} "
    "DEF-hand.{S}",
    "vroid": "J_Bip_C_Hips J_Bip_C_Spine J_Bip_C_Chest J_Bip_C_Neck J_Bip_C_Head "
    + " ".join("J_Bip_{S}_" + limb.replace("Toes", "ToeBase") for limb in LIMBS),
    "mmd": "センター 上半身 上半身2 首 頭 "
    "{側}足 {側}ひざ {側}足首 {側}つま先 {側}肩 {側}腕 {側}ひじ {側}手首",
    "cmu": "root lowerback thorax lowerneck head {s}femur {s}tibia {s}foot {s}toes {s}clavicle "
    "{s}humerus {s}radius {s}wrist",
    "nameless": " ".join(f"n{i}" for i in range(5))
    + " "
    + " ".join(f"m{i}{{n}}" for i in range(8)),
}
SIDES = {
    "left": {"Side": "Left", "S": "L", "s": "l", "側": "左", "n": 0},
    "right": {"Side": "Right", "S": "R", "s": "r", "側": "右", "n": 1},
}
FRAMES = 16
TIMES = np.arange(FRAMES) / 30


def rotation(axis, degrees):
    return matrix([0, 0, 0], turn(axis, degrees), [1, 1, 1])[:3, :3]


def quaternion(m):
    skew = np.array([m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]])
    trace = np.trace(m)
    form = np.block([[m + m.T - trace * np.eye(3), skew[:, None]], [skew, trace]])
    return np.linalg.eigh(form)[1][:, -1]


def skeleton():
    """By role: the parent, and the offset from it in the T-pose."""
    heights = [1.0, 0.1, 0.2, 0.2, 0.1]
    bones = {
        role: (parent, height * Y)
        for role, parent, height in zip(TRUNK, [None, *TRUNK], heights, strict=False)
    }
    for side, out in (("left", X), ("right", -X)):
        offsets = [0.1 * out - 0.05 * Y, -0.45 * Y, -0.42 * Y, 0.12 * Z - 0.08 * Y]
        offsets += [0.03 * out + 0.15 * Y, 0.12 * out, 0.28 * out, 0.25 * out]
        roles = [side + limb for limb in LIMBS]
        parents = ["hips", *roles[:3], "chest", *roles[4:7]]
        bones |= dict(zip(roles, zip(parents, offsets, strict=True), strict=True))
    return bones


SKELETON = skeleton()


def names_in(naming):
    words = NAMINGS[naming].split()
    if naming == "mixamo":
        words = ["mixamorig:" + word for word in words]
    limbs = [word.format(**side) for side in SIDES.values() for word in words[len(TRUNK) :]]
    return dict(zip(SKELETON, words[: len(TRUNK)] + limbs, strict=True))


def dance(time):
    """Each role's turn against its parent, from the T-pose, and the hips' place."""
    axes = np.random.default_rng(7).normal(size=(len(SKELETON), 3))
    turns = {
        role: rotation(axis / np.linalg.norm(axis), 40 * np.sin(6 * time + i))
        for i, (role, axis) in enumerate(zip(SKELETON, axes, strict=True))
    }
    return turns, np.array([time, 0.9 + 0.1 * time, -2 * time])


def joints(turns, hips):
    """By role: the turn in the world, and the place."""
    world = {None: (np.eye(3), hips - Y)}
    for role, (parent, offset) in SKELETON.items():
        above, place = world[parent]
        world[role] = above @ turns.get(role, np.eye(3)), place + above @ offset
    return world


def dance_places():
    return np.array([[joints(*dance(time))[role][1] for role in SKELETON] for time in TIMES])


def body(naming, arms_down=0, size=1.0, seed=None, dances=False, rests_at=None):
    """With a seed, each bone has axes of its own. `rests_at` is a time in the dance."""
    scene, names = Scene(), names_in(naming)
    random = np.random.default_rng(seed)
    axes = {None: np.eye(3)} | {
        role: np.eye(3) if seed is None else matrix(0, random.normal(size=4), 1)[:3, :3]
        for role in SKELETON
    }

    def local(role, turns, hips):
        parent, offset = SKELETON[role]
        place = axes[parent].T @ (offset if parent else hips) * size
        return place, quaternion(axes[parent].T @ turns.get(role, np.eye(3)) @ axes[role])

    rest = {"leftUpperArm": rotation(Z, -arms_down), "rightUpperArm": rotation(Z, arms_down)}
    scene.node("armature")
    for role, (parent, _) in SKELETON.items():
        place, turned = local(role, *((rest, Y) if rests_at is None else dance(rests_at)))
        scene.node(names[role], names.get(parent, "armature"), translation=place, rotation=turned)
        if dances:
            places, turns = zip(*(local(role, *dance(time)) for time in TIMES), strict=True)
            scene.track("dance", names[role], "rotation", TIMES, turns)
            if not parent:
                scene.track("dance", names[role], "translation", TIMES, places)
    scene.chain(TAIL, names["head"], axes["head"].T @ [0, -0.08, -0.06] * size)
    return scene


def angles_of(m, order):
    """In degrees, for channels in this order, of which the first is outermost."""
    i, j, k = map("XYZ".index, order)
    sign = 1 if (i + 1) % 3 == j else -1
    first, last = np.arctan2(-sign * m[j, k], m[k, k]), np.arctan2(-sign * m[i, j], m[i, i])
    return np.degrees([first, np.arcsin(sign * m[i, k]), last])


def bvh(naming="unity", order="ZXY", unit=100.0, z_up=False, all_positions=False):
    names, lines = names_in(naming), ["HIERARCHY"]
    frame = rotation(X, 90 if z_up else 0)

    def numbers(values):
        return " ".join(f"{value:.6f}" for value in values)

    def has_position(role):
        return all_positions or role == "hips"

    def write(role, indent):
        parent, offset = SKELETON[role]
        channels = [f"{axis}position" for axis in "XYZ" if has_position(role)]
        channels += [f"{axis}rotation" for axis in order]
        lines.extend([f"{indent}{'JOINT' if parent else 'ROOT'} {names[role]}", indent + "{"])
        lines.append(f"{indent}\tOFFSET {numbers(frame @ offset * unit * bool(parent))}")
        lines.append(f"{indent}\tCHANNELS {len(channels)} {' '.join(channels)}")
        children = [each for each in SKELETON if SKELETON[each][0] == role]
        if not children:
            lines.extend(f"{indent}\t{text}" for text in ("End Site", "{", "OFFSET 0 0 0", "}"))
        below = [each for child in children for each in write(child, indent + "\t")]
        lines.append(indent + "}")
        return [role, *below]

    roles = write("hips", "")
    lines += ["MOTION", f"Frames: {FRAMES}", "Frame Time: .0333333"]
    for turns, hips in map(dance, TIMES):
        row = []
        for role in roles:
            if has_position(role):
                row.extend(frame @ (hips if role == "hips" else SKELETON[role][1]) * unit)
            row.extend(angles_of(frame @ turns[role] @ frame.T, order))
        lines.append(numbers(row))
    return "\n".join(lines) + "\n"
