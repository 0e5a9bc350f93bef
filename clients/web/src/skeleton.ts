import { Matrix4, Object3D } from "three";

import { countEach, fileNameOf, labelOf } from "./labels.js";
import type { BoneDefinition } from "./messages.js";
import { TRANSFORM_FLOATS, writeTransform } from "./transforms.js";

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

/** An object and its descendants as the bones of a rig. Their present pose is its rest pose. */
export class Skeleton {
  readonly objects: Object3D[] = [];
  readonly bones: BoneDefinition[];
  /** Each bone in the world. */
  readonly restMatrices: Matrix4[] = [];
  readonly indexOf: Map<Object3D, number>;
  /** The root's transform in the world. */
  readonly #placed = new Object3D();

  constructor(root: Object3D) {
    root.traverse((object) => {
      if (object === root || !isMeshPart(object)) this.objects.push(object);
    });
    this.indexOf = new Map(this.objects.map((object, index) => [object, index]));
    const names = distinctNames(this.objects);
    this.#place();
    this.bones = this.objects.map((object, index) => {
      const { position, quaternion, scale } = index === 0 ? this.#placed : object;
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

  #place(): void {
    const [root, placed] = [this.objects[0], this.#placed];
    placed.matrix.compose(root.position, root.quaternion, root.scale);
    if (root.parent) {
      root.parent.updateWorldMatrix(true, false);
      placed.matrix.premultiply(root.parent.matrixWorld);
    }
    placed.matrix.decompose(placed.position, placed.quaternion, placed.scale);
  }

  /** The root's place travels as the origin, in doubles, so that a large world stays exact. */
  readPose(): { pose: Float32Array; origin: number[] } {
    this.#place();
    const pose = new Float32Array(TRANSFORM_FLOATS * this.objects.length);
    this.objects.forEach((object, index) => {
      writeTransform(index === 0 ? this.#placed : object, pose, index);
    });
    return { pose: pose.fill(0, 0, 3), origin: this.#placed.position.toArray() };
  }
}
