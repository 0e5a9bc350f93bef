"""VRMC_springBone 1.0's reference algorithm, written plainly, for springs without scale."""

from dataclasses import dataclass, field

import numpy as np
from character import matrix


@dataclass
class Joint:
    node: int
    tail: np.ndarray  # in its own space
    stiffness: float
    drag: float
    gravity: np.ndarray
    radius: float
    colliders: list = field(default_factory=list)  # (node, kind, shape), as VRM 1.0 has them
    center: int | None = None
    limit: dict | None = None  # as VRMC_springBone_limit has it


def unit(vector):
    return vector / np.linalg.norm(vector)


def place(transform, point):
    return transform[:3, :3] @ point + transform[:3, 3]


def shortest_arc(start, end):
    x, y, z = np.cross(start, end)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + cross + cross @ cross / (1 + start @ end)


def clearance(transform, kind, shape, point):
    """How far the point is from the collider's surface, and the way out."""
    nearest = place(transform, shape["offset"])
    if kind == "plane":
        normal = transform[:3, :3] @ shape["normal"]
        return (point - nearest) @ normal, normal
    if kind == "capsule":
        axis = place(transform, shape["tail"]) - nearest
        nearest = nearest + axis * np.clip((point - nearest) @ axis / (axis @ axis), 0, 1)
    side = -1 if shape.get("inside") else 1
    return side * (np.linalg.norm(point - nearest) - shape["radius"]), side * unit(point - nearest)


def limited(joint, rest, direction):
    """`rest` is the joint's rotation in the world before its spring turns it."""
    if not joint.limit:
        return direction
    ((kind, shape),) = joint.limit.items()
    own = matrix(0, shape.get("rotation", [0, 0, 0, 1]), 1)[:3, :3]
    axes = rest @ shortest_arc(np.array([0, 1, 0]), unit(joint.tail)) @ own
    x, y, z = axes.T @ direction
    if kind == "cone":
        angle, side = min(np.arccos(np.clip(y, -1, 1)), shape["angle"]), np.arctan2(z, x)
        return axes @ [np.sin(angle) * np.cos(side), np.cos(angle), np.sin(angle) * np.sin(side)]
    widest = np.array([shape["angle"], 0] if kind == "hinge" else [shape["pitch"], shape["yaw"]])
    pitch, yaw = np.clip([np.arctan2(z, y), np.arcsin(x)], -widest, widest)
    return axes @ [np.sin(yaw), np.cos(yaw) * np.cos(pitch), np.cos(yaw) * np.sin(pitch)]


def simulate(character, clip, joints, frames):
    """The world matrices of each frame at 60 fps, and the number of contacts."""
    tails, poses, contacts = {}, [], 0
    by_node = {joint.node: joint for joint in joints}
    for frame in range(frames):
        world = character.world(clip, frame / 60)
        for node in range(len(world)):  # the test's nodes come parents first
            if node in character.parent:
                local = character.local(node, clip, frame / 60)
                world[node] = world[character.parent[node]] @ local
            if node not in by_node:
                continue
            joint = by_node[node]
            center = np.eye(4) if joint.center is None else world[joint.center]
            head, aim = world[node, :3, 3], unit(world[node, :3, :3] @ joint.tail)
            length = np.linalg.norm(joint.tail)
            if frame == 0:
                tails[node] = [place(np.linalg.inv(center), head + aim * length)] * 2
                continue
            before, now = (place(center, tail) for tail in tails[node])
            push = (aim * joint.stiffness + joint.gravity) / 60
            swung = unit(now + (now - before) * (1 - joint.drag) + push - head)
            tail = head + limited(joint, world[node, :3, :3], swung) * length
            for carrier, kind, shape in joint.colliders:
                gap, way_out = clearance(world[carrier], kind, shape, tail)
                if gap < joint.radius:
                    pushed = unit(tail + way_out * (joint.radius - gap) - head)
                    tail = head + limited(joint, world[node, :3, :3], pushed) * length
                    contacts += 1
            tails[node] = [tails[node][1], place(np.linalg.inv(center), tail)]
            world[node, :3, :3] = shortest_arc(aim, unit(tail - head)) @ world[node, :3, :3]
        poses.append(world)
    return np.array(poses), contacts
