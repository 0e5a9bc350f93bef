// Where a skeleton is, as last rendered.
import { Box3, type Object3D } from "three";

import { placeOf } from "../../src/transforms.js";

/** A line to each joint from its parent. The top of the tree stands for the scene, and has none. */
export function boneLines(root: Object3D): { a: number[]; b: number[] }[] {
  const lines: { a: number[]; b: number[] }[] = [];
  root.traverse((object) => {
    const { parent } = object;
    if (object === root || !parent || parent === root || "isMesh" in object) return;
    lines.push({ a: placeOf(parent).toArray(), b: placeOf(object).toArray() });
  });
  return lines;
}

export function boneBounds(root: Object3D): Box3 {
  const bounds = new Box3();
  root.traverse((object) => {
    if (object !== root) bounds.expandByPoint(placeOf(object));
  });
  return bounds;
}
