// Where a skeleton is, as last rendered.
import { Box3, type Object3D } from "three";

import { labelOf } from "../../src/labels.js";
import { placeOf } from "../../src/transforms.js";

function bonesUnder({ children }: Object3D): Object3D[] {
  return children.flatMap((child) => (labelOf(child).ignore ? [] : [child, ...bonesUnder(child)]));
}

/** A line to each joint from its parent. The top of the tree stands for the scene, and has none. */
export function boneLines(root: Object3D): { a: number[]; b: number[] }[] {
  const lines: { a: number[]; b: number[] }[] = [];
  for (const object of bonesUnder(root)) {
    const { parent } = object;
    if (!parent || parent === root || "isMesh" in object) continue;
    lines.push({ a: placeOf(parent).toArray(), b: placeOf(object).toArray() });
  }
  return lines;
}

export function boneBounds(root: Object3D): Box3 {
  return new Box3().setFromPoints(bonesUnder(root).map(placeOf));
}
