// The character's meshes, unpacked, and the matrices that skin them.
import { unpackTable } from "./columns.js";
import { add, movePoint, multiply } from "../../../web/overlay/space.js";

/** @import { PackedCharacter, PackedSurface } from "./bake.js" */
/** @import { Matrix, Vector } from "../../../web/overlay/space.js" */
/** @typedef {ReturnType<typeof unpackSurface>} Surface */

const OUTLINE_POINTS = 600;
const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];

/**
 * @param {PackedSurface} packed
 * @param {number} firstMatrix of its skin, among those of all skins
 */
function unpackSurface(packed, firstMatrix) {
  const vertexCount = packed.positions.rows;
  /** @type {(name: "normals" | "texels" | "colors" | "joints" | "weights", usual: number[]) => Float32Array} */
  const attribute = (name, usual) =>
    packed[name]
      ? unpackTable(packed[name])
      : unpackTable({ rows: vertexCount, width: usual.length, columns: "" }, usual);
  return {
    vertexCount,
    color: packed.color,
    cutoff: packed.cutoff,
    image: packed.image,
    placement: packed.placement ?? [0, 0, 1, 1],
    triangles: packed.triangles
      ? Uint32Array.from(unpackTable(packed.triangles))
      : new Uint32Array(vertexCount).map((_, vertex) => vertex),
    attributes: {
      position: unpackTable(packed.positions),
      normal: attribute("normals", [0, 0, 0]),
      texel: attribute("texels", [0, 0]),
      tint: attribute("colors", [1, 1, 1]),
      joints: attribute("joints", [0, 0, 0, 0]).map((joint) => joint + firstMatrix),
      weights: attribute("weights", [1, 0, 0, 0]),
    },
  };
}

export class Character {
  /** @type {{bone: number, inverseBind: Matrix}[]} */
  joints = [];

  /** @param {PackedCharacter} packed */
  constructor({ skins, surfaces, images }) {
    const firstMatrices = skins.map(({ bones, inverse_binds }) => {
      const first = this.joints.length;
      const matrices = unpackTable(inverse_binds);
      bones.forEach((bone, index) => {
        const given = matrices.subarray(16 * index, 16 * index + 16);
        this.joints.push({ bone, inverseBind: given.length ? given : IDENTITY });
      });
      return first;
    });
    this.images = images;
    this.surfaces = surfaces.map((packed) => unpackSurface(packed, firstMatrices[packed.skin]));
  }

  /** @param {Matrix[]} pose */
  matrices(pose) {
    return this.joints.map(({ bone, inverseBind }) => multiply(pose[bone], inverseBind));
  }

  /**
   * Some of its vertices, enough to tell where it is.
   * @param {Matrix[]} pose
   */
  outline(pose) {
    const matrices = this.matrices(pose);
    const total = this.surfaces.reduce((sum, { vertexCount }) => sum + vertexCount, 0);
    const stride = Math.ceil(total / OUTLINE_POINTS);
    /** @type {Vector[]} */
    const points = [];
    for (const { vertexCount, attributes } of this.surfaces) {
      for (let vertex = 0; vertex < vertexCount; vertex += stride) {
        const position = Array.from(attributes.position.subarray(3 * vertex, 3 * vertex + 3));
        let [sum, weight] = [[0, 0, 0], 0];
        for (let at = 4 * vertex; at < 4 * vertex + 4; at++) {
          const matrix = matrices[attributes.joints[at]];
          if (!matrix) continue;
          sum = add(sum, movePoint(matrix, position), attributes.weights[at]);
          weight += attributes.weights[at];
        }
        if (weight > 0) points.push(add([0, 0, 0], sum, 1 / weight));
      }
    }
    return points;
  }
}
