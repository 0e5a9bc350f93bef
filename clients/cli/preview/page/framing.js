// Where the camera looks during a clip.
import {
  add,
  boundsOf,
  distance,
  mix,
  originOf,
  scaled,
  subtract,
} from "../../../web/overlay/space.js";

/** @import { Clip } from "./bake.js" */
/** @import { Matrix, Vector } from "../../../web/overlay/space.js" */

const SAMPLED_FRAMES = 12;

/**
 * A clip that stays in place gets a still camera. One that travels is followed.
 * @param {Clip} clip
 * @param {(pose: Matrix[]) => Vector[]} outline points on the character in a pose
 * @returns {(animated: Matrix[]) => {center: Vector, radius: number}}
 */
export function frameClip(clip, outline) {
  const { outputs } = clip.skeleton;
  /** @param {Matrix[]} pose */
  const place = (pose) =>
    scaled(
      outputs.reduce((sum, bone) => add(sum, originOf(pose[bone])), [0, 0, 0]),
      1 / (outputs.length || 1),
    );
  const samples = Array.from({ length: SAMPLED_FRAMES + 1 }, (_, index) => {
    const frame = Math.round((clip.lastFrame * index) / SAMPLED_FRAMES);
    return {
      points: outline(clip.pose(frame, "simulation")),
      place: place(clip.pose(frame, "animation")),
    };
  });
  /** @param {Vector[]} points */
  const ball = (points) => {
    const { low, high } = boundsOf(points);
    const center = mix(low, high, 0.5);
    const reach = points.reduce((most, point) => Math.max(most, distance(point, center)), 0);
    return { center, radius: 1.15 * reach || 1 };
  };

  const still = ball(samples.flatMap(({ points }) => points));
  const following = ball(
    samples.flatMap((sample) => sample.points.map((point) => subtract(point, sample.place))),
  );
  if (still.radius < 1.5 * following.radius) return () => still;
  return (animated) => ({ ...following, center: add(following.center, place(animated)) });
}
