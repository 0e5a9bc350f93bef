// Between objects and the protocol's transforms: translation, rotation and scale as 10 floats.
import { type Matrix4, Object3D, Vector3 } from "three";

export const TRANSFORM_FLOATS = 10;

const scratch = new Object3D();

/** For each overridden object: its own matrix if it was placed by that, else null. */
const ownMatrices = new WeakMap<Object3D, Matrix4 | null>();

/** A copy, since a `bin` may lie at any alignment. */
export function floatsOf(bin: Uint8Array): Float32Array {
  return new Float32Array(new Uint8Array(bin).buffer);
}

/** In the world, as of the last update of its matrices. */
export function placeOf(object: Object3D): Vector3 {
  return new Vector3().setFromMatrixPosition(object.matrixWorld);
}

/** Where the program puts the object in its parent, whatever result it shows. */
export function ownMatrix(object: Object3D, into: Matrix4): Matrix4 {
  const own = ownMatrices.get(object);
  if (own) return into.copy(own);
  if (own === undefined && !object.matrixAutoUpdate) return into.copy(object.matrix);
  scratch.position.copy(object.position);
  scratch.scale.copy(object.scale);
  scratch.quaternion.copy(object.quaternion);
  scratch.pivot = object.pivot;
  scratch.updateMatrix();
  return into.copy(scratch.matrix);
}

// The next two run for every bone in every frame. They are spelled out because three.js's own
// `toArray` and `compose` serve every kind of array and object, and so compile to slower code.

export function writeTransform(object: Object3D, floats: Float32Array, at: number): void {
  const { position, quaternion, scale } = object;
  floats[at] = position.x;
  floats[at + 1] = position.y;
  floats[at + 2] = position.z;
  floats[at + 3] = quaternion.x;
  floats[at + 4] = quaternion.y;
  floats[at + 5] = quaternion.z;
  floats[at + 6] = quaternion.w;
  floats[at + 7] = scale.x;
  floats[at + 8] = scale.y;
  floats[at + 9] = scale.z;
}

/** Into the `matrix` of an object that is overridden. */
export function showTransform(floats: Float32Array, at: number, object: Object3D): void {
  const x = floats[at + 3];
  const y = floats[at + 4];
  const z = floats[at + 5];
  const w = floats[at + 6];
  const scaleX = floats[at + 7];
  const scaleY = floats[at + 8];
  const scaleZ = floats[at + 9];
  const { elements } = object.matrix;
  elements[0] = (1 - 2 * (y * y + z * z)) * scaleX;
  elements[1] = 2 * (x * y + w * z) * scaleX;
  elements[2] = 2 * (x * z - w * y) * scaleX;
  elements[4] = 2 * (x * y - w * z) * scaleY;
  elements[5] = (1 - 2 * (x * x + z * z)) * scaleY;
  elements[6] = 2 * (y * z + w * x) * scaleY;
  elements[8] = 2 * (x * z + w * y) * scaleZ;
  elements[9] = 2 * (y * z - w * x) * scaleZ;
  elements[10] = (1 - 2 * (x * x + y * y)) * scaleZ;
  elements[12] = floats[at];
  elements[13] = floats[at + 1];
  elements[14] = floats[at + 2];
  object.matrixWorldNeedsUpdate = true;
}

/**
 * Poses objects through their `matrix` alone. Their `position`, `quaternion` and `scale` stay the
 * animation's, so neither a mixer nor the next frame can mistake a result for animation.
 */
export class Overrides {
  readonly #held = new Set<Object3D>();

  /** The matrix to write to. */
  take(object: Object3D): Matrix4 {
    if (!ownMatrices.has(object)) {
      ownMatrices.set(object, object.matrixAutoUpdate ? null : object.matrix.clone());
      this.#held.add(object);
    }
    object.matrixAutoUpdate = false;
    return object.matrix;
  }

  release(): void {
    for (const object of this.#held) {
      ownMatrix(object, object.matrix);
      object.matrixAutoUpdate = ownMatrices.get(object) === null;
      object.matrixWorldNeedsUpdate = true;
      ownMatrices.delete(object);
    }
    this.#held.clear();
  }
}
