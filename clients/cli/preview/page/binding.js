// Pins an inspection of the rest pose to the bones, so that any pose can be inspected without the
// daemon. The overlay thus shows what was baked, and costs a clip nothing. Dummies that are full
// particles leave no trace in the bones, and are shown on them.
import { PARTICLE_KINDS } from "../../../web/overlay/overlay.js";
import {
  axesOf,
  clamp,
  cross,
  distance,
  dot,
  invert,
  mix,
  movePoint,
  multiply,
  originOf,
  rotationAxes,
  subtract,
  turnVector,
  unit,
} from "../../../web/overlay/space.js";

/** @import { Skeleton } from "./bake.js" */
/** @import { Collider, Inspection, Particle, Tie } from "../../../web/overlay/inspection.js" */
/** @import { Matrix, Vector } from "../../../web/overlay/space.js" */
/**
 * Takes each bone's move from rest.
 * @typedef {(moves: Matrix[]) => Vector} Pin
 */
/** @typedef {{rest: Tie, bones: number[], a: Pin, b: Pin}} PinnedTie */

/** @param {Matrix} move */
function growth(move) {
  const [x, y, z] = axesOf(move);
  return Math.cbrt(Math.abs(dot(x, cross(y, z))));
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} gap
 */
const nearest = (items, gap) => items.reduce((best, item) => (gap(item) < gap(best) ? item : best));

/**
 * A bone's far end goes with the next bone, which differs where the bone stretches.
 * @param {Skeleton} skeleton
 * @param {number} bone
 * @param {Vector} point
 * @returns {Pin}
 */
function pinToBone({ children, restPose }, bone, point) {
  const slack = 1e-3 * distance(originOf(restPose[bone]), point);
  const next = children[bone].find((child) => distance(originOf(restPose[child]), point) < slack);
  return (moves) => movePoint(moves[next ?? bone], point);
}

/**
 * @param {Skeleton} skeleton
 * @param {Inspection} rest
 * @returns {PinnedTie[]}
 */
function pinTies(skeleton, { particles, ties }) {
  const ends = [...particles.inter_bone, ...particles.tip, ...particles.real];
  const byPlace = new Map(ends.map((particle) => [particle.position.join(), particle]));
  return ties.map((rest) => {
    const bones = [rest.a, rest.b].map(
      (end) => (byPlace.get(end.join()) ?? nearest(ends, (at) => distance(at.position, end))).bone,
    );
    const [a, b] = [rest.a, rest.b].map((end, side) => pinToBone(skeleton, bones[side], end));
    return { rest, bones, a, b };
  });
}

/**
 * @param {Tie} tie
 * @param {Vector} point
 */
function shareAlong({ a, b }, point) {
  const along = subtract(b, a);
  return clamp(dot(subtract(point, a), along) / (dot(along, along) || 1), 0, 1);
}

/**
 * @param {Particle[]} bridges
 * @param {PinnedTie[]} ties
 * @returns {Pin[]}
 */
function pinBridges(bridges, ties) {
  /** @type {Map<number, PinnedTie[]>} */
  const tiesOf = new Map();
  for (const tie of ties) {
    for (const bone of tie.bones) tiesOf.set(bone, [...(tiesOf.get(bone) ?? []), tie]);
  }
  return bridges.map(({ bone, position }) => {
    const tie = nearest(tiesOf.get(bone) ?? ties, ({ rest }) =>
      distance(mix(rest.a, rest.b, shareAlong(rest, position)), position),
    );
    const share = shareAlong(tie.rest, position);
    return (moves) => mix(tie.a(moves), tie.b(moves), share);
  });
}

/**
 * @param {Collider} collider
 * @param {Matrix} move
 * @returns {Collider}
 */
function moveCollider(collider, move) {
  const { shape, a, b, radius, radius_b, rotation } = collider;
  return {
    ...collider,
    a: movePoint(move, a),
    b: shape === "plane" ? unit(turnVector(move, b)) : movePoint(move, b),
    radius: radius * growth(move),
    radius_b: radius_b * growth(move),
    axes: rotationAxes(rotation).map((axis) => turnVector(move, axis)),
  };
}

/**
 * @param {Inspection} rest
 * @param {(string | null)[]} colliderBones
 * @param {Skeleton} skeleton
 * @returns {(pose: Matrix[]) => Inspection}
 */
export function bindInspection(rest, colliderBones, skeleton) {
  const unrest = skeleton.restPose.map(invert);
  const ties = pinTies(skeleton, rest);
  const volumeEnds = rest.volumes.map(({ bone, b }) => pinToBone(skeleton, bone, b));
  const boneByName = new Map(skeleton.names.map((name, bone) => [name, bone]));
  const carriers = colliderBones.map((name) => (name === null ? undefined : boneByName.get(name)));
  const pins = PARTICLE_KINDS.map((kind) =>
    kind === "bridge"
      ? pinBridges(rest.particles.bridge, ties)
      : rest.particles[kind].map(({ bone, position }) => pinToBone(skeleton, bone, position)),
  );

  return (pose) => {
    const moves = pose.map((matrix, bone) => multiply(matrix, unrest[bone]));
    const growths = moves.map(growth);
    const particles = { ...rest.particles };
    PARTICLE_KINDS.forEach((kind, slot) => {
      particles[kind] = rest.particles[kind].map(({ bone, radius }, index) => ({
        bone,
        position: pins[slot][index](moves),
        radius: radius * growths[bone],
      }));
    });
    const volumes = rest.volumes.map((volume, index) => ({
      ...volume,
      a: movePoint(moves[volume.bone], volume.a),
      b: volumeEnds[index](moves),
      side: unit(turnVector(moves[volume.bone], volume.side)),
      radius: volume.radius * growths[volume.bone],
    }));
    // Of a mesh only the bounds at rest are known; the character shows the mesh itself.
    const colliders = rest.colliders.flatMap((collider, index) => {
      const carrier = carriers[index];
      if (collider.shape === "mesh") return [];
      return [carrier === undefined ? collider : moveCollider(collider, moves[carrier])];
    });
    const posedTies = ties.map(({ a, b }) => ({ a: a(moves), b: b(moves) }));
    return { particles, volumes, colliders, ties: posedTies, contacts: [] };
  };
}
