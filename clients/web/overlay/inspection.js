// Turns the tables in the result of rig.inspect into objects.

/** @import { Vector } from "./space.js" */
/** @typedef {"real" | "inter_bone" | "tip" | "bridge"} ParticleKind */
/** @typedef {{bone: number, position: Vector, radius: number}} Particle */
/**
 * @typedef {object} Volume
 * @property {string} shape
 * @property {number} bone
 * @property {Vector} a
 * @property {Vector} b
 * @property {Vector} side
 * @property {number} radius
 */
/** @typedef {{a: Vector, b: Vector}} Tie */
/**
 * @typedef {object} Collider
 * @property {string} shape
 * @property {boolean} inside
 * @property {Vector} a
 * @property {Vector} b
 * @property {number} radius
 * @property {number} radius_b
 * @property {Vector} half_extents
 * @property {Vector} rotation
 * @property {Vector[]} [axes] of a box, in place of its rotation
 */
/**
 * @typedef {object} Inspection
 * @property {Record<ParticleKind, Particle[]>} particles
 * @property {Volume[]} volumes
 * @property {Tie[]} ties
 * @property {Collider[]} colliders
 * @property {{point: Vector, normal: Vector}[]} contacts
 */
/** @typedef {ArrayLike<number>} Bytes */
/**
 * @typedef {object} InspectResult
 * @property {Record<ParticleKind, Bytes>} particles
 * @property {Record<string, Bytes>} volumes
 * @property {Bytes} ties
 * @property {Bytes} contacts
 * @property {Collider[]} colliders
 */

/**
 * @param {Bytes} bytes
 * @param {number} width
 */
function rowsOf(bytes, width) {
  const values = new Float32Array(new Uint8Array(bytes).buffer);
  return Array.from({ length: values.length / width }, (_, row) =>
    Array.from(values.subarray(row * width, (row + 1) * width)),
  );
}

/**
 * @param {InspectResult} result
 * @returns {Inspection}
 */
export function readInspection({ particles, volumes, ties, contacts, colliders }) {
  /** @param {Bytes} table */
  const points = (table) =>
    rowsOf(table, 6).map((row) => ({ position: row.slice(0, 3), radius: row[3], bone: row[5] }));
  /** @param {number[]} row */
  const ends = (row) => ({ a: row.slice(0, 3), b: row.slice(3, 6) });
  return {
    particles: {
      real: points(particles.real),
      inter_bone: points(particles.inter_bone),
      tip: points(particles.tip),
      bridge: points(particles.bridge),
    },
    volumes: Object.entries(volumes).flatMap(([shape, table]) =>
      rowsOf(table, 12).map((row) => ({
        shape,
        ...ends(row),
        side: row.slice(6, 9),
        radius: row[9],
        bone: row[11],
      })),
    ),
    ties: rowsOf(ties, 6).map(ends),
    contacts: rowsOf(contacts, 9).map((row) => ({
      point: row.slice(0, 3),
      normal: row.slice(3, 6),
    })),
    colliders,
  };
}
