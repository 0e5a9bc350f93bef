// What preview.c writes into the page, and the poses in it.
import { unpackTable } from "./columns.js";
import { compose, mix, multiply, originOf } from "../../../web/overlay/space.js";

/** @import { Table } from "./columns.js" */
/** @import { InspectResult } from "../../../web/overlay/inspection.js" */
/** @import { Matrix, Vector } from "../../../web/overlay/space.js" */
/**
 * @typedef {object} PackedClip
 * @property {string} name
 * @property {number} fps
 * @property {number} deepest penetration, in U
 * @property {number} deepest_frame
 * @property {Table} animation a transform for each bone
 * @property {Table} simulation a transform for each output
 * @property {Table} penetration depth and bone
 * @property {number} [longest_cut] in metres
 * @property {number} [longest_cut_frame]
 * @property {Table} [cuts] length, garment, bone and place of each frame's longest
 */
/**
 * @typedef {object} PackedSurface
 * @property {number} skin
 * @property {Table} positions
 * @property {Table} [triangles]
 * @property {Table} [normals]
 * @property {Table} [texels]
 * @property {Table} [colors]
 * @property {Table} [joints] indices into the skin
 * @property {Table} [weights]
 * @property {number[]} color
 * @property {number} cutoff alpha below which nothing is drawn
 * @property {number} [image]
 * @property {number[]} [placement] of the image: offset and scale
 */
/** @typedef {{bones: number[], inverse_binds: Table}} PackedSkin */
/**
 * @typedef {object} PackedCharacter
 * @property {PackedSurface[]} surfaces
 * @property {PackedSkin[]} skins
 * @property {string[]} images data URLs
 * @property {boolean} faces_back along -Z
 * @property {string} [omission] why something is not shown
 */
/**
 * @typedef {object} Bake
 * @property {string} title
 * @property {string[]} names
 * @property {number[]} parents
 * @property {Table} rest
 * @property {number[]} outputs
 * @property {InspectResult} inspection of the rest pose
 * @property {(string | null)[]} collider_bones
 * @property {PackedClip[]} clips
 * @property {string[]} [garments]
 * @property {PackedCharacter} [character]
 */

// In metres.
export const LEAST_CUT = 0.0005;

const TRANSFORM_SIZE = 10;
const CUT_SIZE = 6;

export class Skeleton {
  /** @param {Bake} bake */
  constructor({ names, parents, outputs, rest }) {
    this.names = names;
    this.parents = parents;
    this.outputs = outputs;
    this.rest = unpackTable(rest);
    this.children = parents.map(() => /** @type {number[]} */ ([]));
    /** @type {number[]} */
    this.parentsFirst = [];
    parents.forEach((parent, bone) => (this.children[parent] ?? this.parentsFirst).push(bone));
    for (const bone of this.parentsFirst) this.parentsFirst.push(...this.children[bone]);
    this.restPose = this.pose((bone) => transformAt(this.rest, bone));
  }

  /**
   * Each bone's matrix in the world.
   * @param {(bone: number) => number[]} transformOf
   */
  pose(transformOf) {
    /** @type {Matrix[]} */
    const world = this.parents.map(() => []);
    for (const bone of this.parentsFirst) {
      const local = compose(transformOf(bone));
      world[bone] = this.parents[bone] < 0 ? local : multiply(world[this.parents[bone]], local);
    }
    return world;
  }

  /**
   * A line to each bone from its parent. Parentless nodes stand for the scene, and have none.
   * @param {Matrix[]} pose
   */
  lines(pose) {
    return this.parents.flatMap((parent, bone) =>
      parent < 0 || this.parents[parent] < 0
        ? []
        : [{ a: originOf(pose[parent]), b: originOf(pose[bone]) }],
    );
  }
}

/**
 * @param {Float32Array} transforms
 * @param {number} index
 */
function transformAt(transforms, index) {
  return Array.from(transforms.subarray(index * TRANSFORM_SIZE, (index + 1) * TRANSFORM_SIZE));
}

/**
 * @param {Float32Array} frames
 * @param {number} count of transforms in a frame
 * @param {number} index of one of them
 * @param {number} frame which may lie between two
 */
function sample(frames, count, index, frame) {
  const from = transformAt(frames, Math.floor(frame) * count + index);
  const to = transformAt(frames, Math.ceil(frame) * count + index);
  const rotation = [3, 4, 5, 6];
  if (rotation.reduce((sum, at) => sum + from[at] * to[at], 0) < 0) {
    for (const at of rotation) to[at] = -to[at];
  }
  return mix(from, to, frame % 1);
}

export class Clip {
  /**
   * @param {PackedClip} packed
   * @param {Skeleton} skeleton
   */
  constructor(packed, skeleton) {
    const { rest, outputs } = skeleton;
    this.skeleton = skeleton;
    this.fps = packed.fps;
    this.lastFrame = packed.animation.rows - 1;
    this.animation = unpackTable(packed.animation, rest);
    const restOfOutputs = outputs.flatMap((bone) => transformAt(rest, bone));
    this.simulation = unpackTable(packed.simulation, restOfOutputs);
    this.outputOf = new Map(outputs.map((bone, output) => [bone, output]));
    const penetration = unpackTable(packed.penetration);
    this.depths = penetration.filter((_, index) => index % 2 === 0);
    this.deepestBones = penetration.filter((_, index) => index % 2 === 1);
    this.cuts = packed.cuts && unpackTable(packed.cuts);
    this.cutLengths = this.cuts?.filter((_, index) => index % CUT_SIZE === 0);
  }

  /**
   * Where the body cuts a garment most, if it does.
   * @param {number} frame a whole one
   */
  cut(frame) {
    if (!this.cuts || this.cuts[frame * CUT_SIZE] < LEAST_CUT) return undefined;
    const [length, garment, bone, x, y, z] = this.cuts.subarray(frame * CUT_SIZE);
    return { length, garment, bone, at: /** @type {Vector} */ ([x, y, z]) };
  }

  /**
   * @param {number} frame
   * @param {"animation" | "simulation"} side
   */
  pose(frame, side) {
    return this.skeleton.pose((bone) => {
      const output = side === "simulation" ? this.outputOf.get(bone) : undefined;
      return output === undefined
        ? sample(this.animation, this.skeleton.parents.length, bone, frame)
        : sample(this.simulation, this.outputOf.size, output, frame);
    });
  }
}
