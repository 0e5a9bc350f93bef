// Between objects and the protocol's transforms: translation, rotation and scale as 10 floats.
import { type Matrix4, type Object3D, Quaternion, Vector3 } from "three";

export const TRANSFORM_FLOATS = 10;

const position = new Vector3();
const rotation = new Quaternion();
const scale = new Vector3();

/** A copy, since a `bin` may lie at any alignment. */
export function floatsOf(bin: Uint8Array): Float32Array {
  return new Float32Array(new Uint8Array(bin).buffer);
}

/** In the world, as of the last update of its matrices. */
export function placeOf(object: Object3D): Vector3 {
  return new Vector3().setFromMatrixPosition(object.matrixWorld);
}

export function writeTransform(object: Object3D, transforms: Float32Array, index: number): void {
  const at = TRANSFORM_FLOATS * index;
  object.position.toArray(transforms, at);
  object.quaternion.toArray(transforms, at + 3);
  object.scale.toArray(transforms, at + 7);
}

export function readMatrix(transforms: ArrayLike<number>, index: number, matrix: Matrix4): Matrix4 {
  const at = TRANSFORM_FLOATS * index;
  position.fromArray(transforms, at);
  rotation.set(transforms[at + 3], transforms[at + 4], transforms[at + 5], transforms[at + 6]);
  return matrix.compose(position, rotation, scale.fromArray(transforms, at + 7));
}

/**
 * Poses objects through their `matrix` alone. Their `position`, `quaternion` and `scale` stay the
 * animation's, so neither a mixer nor the next frame can mistake a result for animation.
 */
export class Overrides {
  /** Each object's own `matrixAutoUpdate`. */
  readonly #held = new Map<Object3D, boolean>();

  /** The matrix to write to. */
  take(object: Object3D): Matrix4 {
    if (!this.#held.has(object)) this.#held.set(object, object.matrixAutoUpdate);
    object.matrixAutoUpdate = false;
    object.matrixWorldNeedsUpdate = true;
    return object.matrix;
  }

  release(): void {
    for (const [object, automatic] of this.#held) {
      object.matrixAutoUpdate = automatic;
      object.updateMatrix();
    }
    this.#held.clear();
  }
}
