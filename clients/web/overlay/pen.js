// Draws solids of the world as outlines on a 2D canvas. Unlike WebGL's lines these are smooth and
// of any width, and one pen serves any renderer that can give its camera's matrix.
import { across, add, subtract } from "./space.js";

/** @import { Matrix, Vector } from "./space.js" */
/** @typedef {{x: number, y: number, depth: number}} Spot */
/** @typedef {{left: number, width: number, height: number}} Pane */

const RIM_POINTS = 20;

/**
 * Andrew's monotone chain.
 * @param {Spot[]} spots
 */
function convexHull(spots) {
  /** @param {Spot[]} sorted */
  const half = (sorted) => {
    /** @type {Spot[]} */
    const kept = [];
    for (const c of sorted) {
      while (kept.length > 1) {
        const [a, b] = kept.slice(-2);
        if ((b.x - a.x) * (c.y - a.y) > (b.y - a.y) * (c.x - a.x)) break;
        kept.pop();
      }
      kept.push(c);
    }
    return kept.slice(0, -1);
  };
  const sorted = [...spots].sort((a, b) => a.x - b.x || a.y - b.y);
  return [...half(sorted), ...half(sorted.reverse())];
}

/** Each method adds to the context's path. What is behind the camera is left out. */
export class Pen {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Matrix} camera from the world to clip space, in perspective
   * @param {Pane} pane
   */
  constructor(context, camera, pane) {
    this.context = context;
    this.camera = camera;
    this.pane = pane;
    this.focalLength = (Math.hypot(camera[1], camera[5], camera[9]) * pane.height) / 2;
  }

  /**
   * @param {Vector} point
   * @returns {Spot}
   */
  project([x, y, z]) {
    const { camera: m, pane } = this;
    const depth = m[3] * x + m[7] * y + m[11] * z + m[15];
    return {
      x: pane.left + (pane.width / 2) * (1 + (m[0] * x + m[4] * y + m[8] * z + m[12]) / depth),
      y: (pane.height / 2) * (1 - (m[1] * x + m[5] * y + m[9] * z + m[13]) / depth),
      depth,
    };
  }

  /** @param {Spot[]} spots */
  #trace(spots) {
    if (!spots.every((spot) => spot.depth > 0)) return;
    spots.forEach(({ x, y }, index) => this.context[index ? "lineTo" : "moveTo"](x, y));
  }

  /** @param {Vector[]} points */
  line(...points) {
    this.#trace(points.map((point) => this.project(point)));
  }

  /**
   * @param {Vector} point
   * @param {number} pixels
   */
  disc(point, pixels) {
    const { x, y, depth } = this.project(point);
    if (depth <= 0) return;
    this.context.moveTo(x + pixels, y);
    this.context.arc(x, y, pixels, 0, 2 * Math.PI);
  }

  /**
   * How large a length looks at a point.
   * @param {Vector} point
   * @param {number} length
   */
  pixels(point, length) {
    return Math.abs((length * this.focalLength) / this.project(point).depth);
  }

  /**
   * @param {Vector} center
   * @param {number} radius
   */
  sphere(center, radius) {
    this.disc(center, this.pixels(center, radius));
  }

  /**
   * @param {Vector} a
   * @param {Vector} b
   * @param {number} radiusA
   * @param {number} radiusB
   */
  capsule(a, b, radiusA, radiusB) {
    const [from, to] = [this.project(a), this.project(b)];
    if (from.depth <= 0 || to.depth <= 0) return;
    const [first, second] = [this.pixels(a, radiusA), this.pixels(b, radiusB)];
    const span = Math.hypot(to.x - from.x, to.y - from.y);
    if (span <= Math.abs(first - second)) {
      this.disc(first > second ? a : b, Math.max(first, second));
      return;
    }
    const heading = Math.atan2(to.y - from.y, to.x - from.x);
    const tangent = Math.acos((first - second) / span);
    const start = heading + tangent;
    this.context.moveTo(from.x + first * Math.cos(start), from.y + first * Math.sin(start));
    this.context.arc(from.x, from.y, first, start, heading - tangent);
    this.context.arc(to.x, to.y, second, heading - tangent, start);
    this.context.closePath();
  }

  /**
   * A convex solid between two rings of corners.
   * @param {Vector} a
   * @param {Vector} b
   * @param {Vector[]} ring offsets from `a` and from `b`
   */
  #prism(a, b, ring) {
    const ends = [a, b].map((end) => ring.map((offset) => this.project(add(end, offset))));
    const hull = convexHull(ends.flat());
    this.#trace([...hull, ...hull.slice(0, 1)]);
    // Edges are traced singly, so that filling the path fills the hull alone.
    for (const end of ends) {
      end.forEach((spot, index) => this.#trace([spot, end[(index + 1) % end.length]]));
    }
  }

  /**
   * @param {Vector} a
   * @param {Vector} b
   * @param {number} radius
   */
  cylinder(a, b, radius) {
    const [u, v] = across(subtract(b, a));
    const ring = Array.from({ length: RIM_POINTS }, (_, index) => {
      const angle = (2 * Math.PI * index) / RIM_POINTS;
      return add(add([0, 0, 0], u, radius * Math.cos(angle)), v, radius * Math.sin(angle));
    });
    this.#prism(a, b, ring);
  }

  /**
   * @param {Vector} center
   * @param {Vector[]} halfAxes from the center to three faces
   */
  box(center, [x, y, z]) {
    const ring = [add(x, z), subtract(x, z), subtract([0, 0, 0], add(x, z)), subtract(z, x)];
    const [a, b] = [subtract(center, y), add(center, y)];
    this.#prism(a, b, ring);
    for (const offset of ring) this.line(add(a, offset), add(b, offset));
  }
}
