"""The poses in a file, as Sinew's asset library reads them."""

import json
import subprocess

import numpy as np


def as_matrices(columns):
    """From 4 columns of 3 numbers each."""
    columns = np.array(columns, float)
    shape = columns.shape[:-1] if columns.shape[-1] == 12 else columns.shape[:-2]
    rows = columns.reshape(*shape, 4, 3).swapaxes(-1, -2)
    return np.concatenate([rows, np.broadcast_to([0, 0, 0, 1], (*shape, 1, 4))], axis=-2)


def axes_of(matrices):
    return matrices[..., :3, :3] / np.linalg.norm(matrices[..., :3, :3], axis=-2, keepdims=True)


def assert_same_poses(ours, theirs, degrees=0.01, share=1e-4):
    """`share` is of the scene's size."""
    chord = np.linalg.norm(axes_of(ours) - axes_of(theirs), axis=-2).max()
    assert np.degrees(chord) < degrees
    assert np.abs(ours - theirs)[..., 3].max() <= share * np.abs(theirs[..., :3, 3]).max() + 1e-9


class Poses:
    """World matrices, in metres with Y up: `rest` by node, and `clips` by name, frame and node."""

    def __init__(self, program, path):
        done = subprocess.run([program, path], capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        self.text, self.json = done.stdout, json.loads(done.stdout)
        self.index = {name: i for i, name in enumerate(self.json["names"])}
        self.rest = as_matrices(self.json["rest"])
        self.clips = {clip["name"]: as_matrices(clip["frames"]) for clip in self.json["clips"]}
        self.times = {clip["name"]: clip["times"] for clip in self.json["clips"]}
        self.skin = np.reshape(self.json["skin"], (-1, 3))

    def of(self, clip, names):
        return self.clips[clip][:, [self.index[name] for name in names]]
