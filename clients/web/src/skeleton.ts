import { Matrix4, Object3D } from "three";

import { SinewError } from "./error.js";
import { countEach, fileNameOf, labelOf } from "./labels.js";
import type { BoneDefinition } from "./messages.js";
import { ownMatrix, TRANSFORM_FLOATS, writeTransform } from "./transforms.js";

/** The loader gives a node one nameless child for each material of its mesh. */
export function isMeshPart(object: Object3D): boolean {
  const inFileNode = object.parent !== null && fileNameOf(object.parent) !== undefined;
  const isLeafMesh = "isMesh" in object && object.children.length === 0;
  return inFileNode && isLeafMesh && fileNameOf(object) === undefined;
}

/** Names from a file come first. One that is missing or shared gets `@` and its place. */
function distinctNames(objects: Object3D[]): string[] {
  const fromFile = objects.map(fileNameOf);
  const wanted = objects.map((object, index) => fromFile[index] ?? object.name);
  const [inFile, inAll] = [countEach(fromFile), countEach(wanted)];
  return wanted.map((name, index) => {
    const rivals = fromFile[index] === undefined ? inAll : inFile;
    return name && rivals.get(name) === 1 ? name : `${name}@${index}`;
  });
}

/** Whether its position, quaternion and scale say all. */
function isPlain(object: Object3D, overridden: number): boolean {
  return (overridden === 1 || object.matrixAutoUpdate) && !object.pivot;
}

/** An object and its descendants as the bones of a rig. Their present pose is its rest pose. */
export class Skeleton {
  readonly objects: Object3D[] = [];
  readonly bones: BoneDefinition[];
  /** Each bone in the world. */
  readonly restMatrices: Matrix4[] = [];
  readonly indexOf: Map<Object3D, number>;
  /** 1 for a bone whose `matrixAutoUpdate` is off only because it shows a result. */
  readonly overridden: Uint8Array;
  readonly #scratch = new Object3D();

  constructor(root: Object3D) {
    for (const waiting = [root]; waiting.length > 0;) {
      const object = waiting.pop() as Object3D;
      this.objects.push(object);
      const bones = object.children.filter((child) => !isMeshPart(child) && !labelOf(child).ignore);
      for (const bone of bones.reverse()) waiting.push(bone);
    }
    this.overridden = new Uint8Array(this.objects.length);
    this.indexOf = new Map(this.objects.map((object, index) => [object, index]));
    const names = distinctNames(this.objects);
    this.bones = this.objects.map((object, index) => {
      const { position, quaternion, scale } = this.#transformOf(index);
      const parent = (object.parent && this.indexOf.get(object.parent)) ?? -1;
      const matrix = new Matrix4().compose(position, quaternion, scale);
      this.restMatrices.push(parent < 0 ? matrix : matrix.premultiply(this.restMatrices[parent]));
      return {
        name: names[index],
        parent,
        translation: position.toArray(),
        rotation: [quaternion.x, quaternion.y, quaternion.z, quaternion.w],
        scale: scale.toArray(),
        tail: labelOf(object).tail,
      };
    });
  }

  nameOf(object: Object3D): string {
    const bone = this.indexOf.get(object);
    if (bone !== undefined) return this.bones[bone].name;
    throw new SinewError("invalid_params", `"${object.name}" is outside the rig's root`);
  }

  /** An object whose position, quaternion and scale are the bone's: the root's in the world. */
  #transformOf(bone: number): Object3D {
    const object = this.objects[bone];
    const above = bone === 0 ? object.parent : null;
    if (isPlain(object, this.overridden[bone]) && !above) return object;
    const scratch = this.#scratch;
    const matrix = ownMatrix(object, scratch.matrix);
    if (above) {
      above.updateWorldMatrix(true, false);
      matrix.premultiply(above.matrixWorld);
    }
    matrix.decompose(scratch.position, scratch.quaternion, scratch.scale);
    return scratch;
  }

  /** The root's place travels as the origin, in doubles, so that a large world stays exact. */
  readPose(pose: Float32Array, origin: Float64Array | number[]): void {
    const root = this.#transformOf(0);
    writeTransform(root, pose, 0);
    origin[0] = root.position.x;
    origin[1] = root.position.y;
    origin[2] = root.position.z;
    pose[0] = pose[1] = pose[2] = 0;
    const { objects, overridden } = this;
    for (let bone = 1; bone < objects.length; bone++) {
      const object = objects[bone];
      const source = isPlain(object, overridden[bone]) ? object : this.#transformOf(bone);
      writeTransform(source, pose, TRANSFORM_FLOATS * bone);
    }
  }
}
