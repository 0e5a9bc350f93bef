// The debug overlay of the viewer and the preview: a picture of what rig.inspect returns.
import {
  across,
  add,
  boundsOf,
  clamp,
  cross,
  distance,
  dot,
  mix,
  rotationAxes,
  scaled,
  subtract,
  unit,
} from "./space.js";

/** @import { Collider, Inspection, ParticleKind, Tie, Volume } from "./inspection.js" */
/** @import { Pen } from "./pen.js" */
/** @import { Vector } from "./space.js" */

export const LAYERS = {
  character: { label: "Character", color: "#e8e4dc" },
  skeleton: { label: "Skeleton", color: "#9aa5b8" },
  volumes: { label: "Bone volumes", color: "#ffb454" },
  colliders: { label: "Colliders", color: "#5fe0a0" },
  ties: { label: "Ties", color: "#8fa8ff" },
  real: { label: "Real", color: "#ffe34d" },
  inter_bone: { label: "Inter-bone", color: "#35e0f0" },
  tip: { label: "Tip", color: "#ff4d4d" },
  bridge: { label: "Bridge", color: "#e07bff" },
  contacts: { label: "Contacts", color: "#ffffff" },
};

/** @typedef {keyof typeof LAYERS} Layer */

/** @type {ParticleKind[]} */
export const PARTICLE_KINDS = ["bridge", "inter_bone", "real", "tip"];

const BAND_OPACITIES = [0.25, 0.25, 0.3, 0.4, 0.55, 0.8, 1, 1, 1];
const PLANE_CELLS = 8;

/**
 * Outlines the context's path.
 * @param {CanvasRenderingContext2D} context
 * @param {string} color
 * @param {{line?: number, fill?: number, width?: number}} ink opacities, and a width in pixels
 */
export function paint(context, color, { line = 0, fill = 0, width = 1 }) {
  context.fillStyle = context.strokeStyle = color;
  context.lineWidth = width;
  context.lineJoin = context.lineCap = "round";
  context.globalAlpha = fill;
  if (fill > 0) context.fill();
  context.globalAlpha = line;
  if (line > 0) context.stroke();
  context.globalAlpha = 1;
  context.beginPath();
}

/**
 * @param {Pen} pen
 * @param {Volume} volume
 */
export function traceVolume(pen, { shape, a, b, side, radius }) {
  if (shape === "sphere") pen.sphere(b, radius);
  else if (shape === "cylinder") pen.cylinder(a, b, radius);
  else if (shape === "capsule") pen.capsule(a, b, radius, radius);
  else {
    const along = scaled(subtract(b, a), 0.5);
    const other = unit(cross(along, side));
    pen.box(mix(a, b, 0.5), [scaled(side, radius), along, scaled(other, radius)]);
  }
}

/**
 * A plane has no edge, so this is the patch of it that is nearest to the chains.
 * @param {Pen} pen
 * @param {Collider} plane
 * @param {{center: Vector, size: number}} chains
 */
function tracePlane(pen, { a: point, b: normal }, { center, size }) {
  const middle = add(center, normal, dot(subtract(point, center), normal));
  const [u, v] = across(normal);
  for (let cell = 0; cell <= PLANE_CELLS; cell++) {
    for (const [along, aside] of [
      [u, v],
      [v, u],
    ]) {
      const through = add(middle, aside, size * (cell / PLANE_CELLS - 0.5));
      pen.line(add(through, along, -size / 2), add(through, along, size / 2));
    }
  }
}

/**
 * @param {Pen} pen
 * @param {Collider} collider
 * @param {{center: Vector, size: number}} chains
 */
function traceCollider(pen, collider, chains) {
  const { shape, a, b, radius } = collider;
  /** @type {(axes: Vector[], sizes: Vector) => Vector[]} */
  const sized = (axes, sizes) => axes.map((axis, index) => scaled(axis, sizes[index]));
  if (shape === "sphere") pen.sphere(a, radius);
  else if (shape === "capsule") pen.capsule(a, b, radius, collider.radius_b);
  else if (shape === "cylinder") pen.cylinder(a, b, radius);
  else if (shape === "plane") tracePlane(pen, collider, chains);
  else if (shape === "box") {
    pen.box(a, sized(collider.axes ?? rotationAxes(collider.rotation), collider.half_extents));
  } else if (shape === "mesh") {
    pen.box(mix(a, b, 0.5), sized(rotationAxes([0, 0, 0, 1]), scaled(subtract(b, a), 0.5)));
  }
}

/**
 * Nothing hides the overlay, so depth shows as fading: the far side of a skirt is fainter. Items
 * are sorted into a few bands, far ones first, since one path paints much faster than hundreds.
 * @param {Pen} pen
 * @param {Vector[]} points that span the depths
 * @param {number} size
 * @returns {<Item>(items: Item[], place: (item: Item) => Vector) => [Item[], number][]}
 */
function depthBands(pen, points, size) {
  const { low, high } = boundsOf(points.map((point) => [pen.project(point).depth]));
  const range = Math.max(high[0] - low[0], size / 3) || 1;
  const last = BAND_OPACITIES.length - 1;
  return (items, place) => {
    const bands = BAND_OPACITIES.map(() => items.slice(0, 0));
    for (const item of items) {
      const nearness = 1 - (pen.project(place(item)).depth - low[0]) / range;
      bands[clamp(Math.round(nearness * last), 0, last) || 0].push(item);
    }
    return bands.map((band, index) => [band, BAND_OPACITIES[index]]);
  };
}

/**
 * @param {Pen} pen
 * @param {Inspection} inspection
 * @param {ReadonlySet<Layer>} shown
 */
export function drawOverlay(pen, inspection, shown) {
  const { context } = pen;
  const joints = inspection.volumes.flatMap(({ a, b }) => [a, b]);
  const { low, high } = boundsOf(joints);
  const chains = { center: mix(low, high, 0.5), size: distance(low, high) };
  const banded = depthBands(pen, joints, chains.size);
  /** @type {<Item>(layer: Layer, items: Item[]) => Item[]} */
  const visible = (layer, items) => (shown.has(layer) ? items : []);

  context.beginPath();
  for (const collider of visible("colliders", inspection.colliders)) {
    traceCollider(pen, collider, chains);
    const solid = !collider.inside && collider.shape !== "mesh";
    context.setLineDash(solid ? [] : [5, 4]);
    paint(context, LAYERS.colliders.color, { line: 0.7, fill: solid ? 0.07 : 0 });
  }
  context.setLineDash([]);
  for (const [ties, opacity] of banded(visible("ties", inspection.ties), ({ a }) => a)) {
    for (const { a, b } of ties) pen.line(a, b);
    paint(context, LAYERS.ties.color, { line: 0.6 * opacity });
  }
  for (const [volumes, opacity] of banded(visible("volumes", inspection.volumes), ({ b }) => b)) {
    for (const volume of volumes) traceVolume(pen, volume);
    paint(context, LAYERS.volumes.color, { line: 0.7 * opacity, fill: 0.08 * opacity });
  }
  for (const kind of PARTICLE_KINDS) {
    const share = kind === "real" || kind === "tip" ? 0.4 : 0.22;
    const all = visible(kind, inspection.particles[kind]);
    for (const [particles, opacity] of banded(all, ({ position }) => position)) {
      for (const { position, radius } of particles) {
        pen.disc(position, clamp(pen.pixels(position, radius * share), 6 * share, 4));
      }
      paint(context, LAYERS[kind].color, { fill: opacity });
    }
  }
  for (const { point, normal } of visible("contacts", inspection.contacts)) {
    pen.disc(point, 2);
    pen.line(point, add(point, normal, chains.size / 30));
  }
  paint(context, LAYERS.contacts.color, { line: 0.9, width: 1.5 });
}

/**
 * @param {Pen} pen
 * @param {Tie[]} bones
 */
export function drawSkeleton(pen, bones) {
  pen.context.beginPath();
  for (const { a, b } of bones) {
    pen.line(a, b);
    pen.disc(b, 1.5);
  }
  paint(pen.context, LAYERS.skeleton.color, { line: 0.85, width: 1.75 });
}
