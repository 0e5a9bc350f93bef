// Vectors, and 4x4 matrices in column order, as plain arrays.

/** @typedef {number[]} Vector */
/** @typedef {ArrayLike<number>} Matrix */

/** @type {(a: Vector, b: Vector, scale?: number) => Vector} */
export const add = (a, b, scale = 1) => a.map((value, axis) => value + b[axis] * scale);

/** @type {(a: Vector, b: Vector) => Vector} */
export const subtract = (a, b) => add(a, b, -1);

/** @type {(a: Vector, scale: number) => Vector} */
export const scaled = (a, scale) => a.map((value) => value * scale);

/** @type {(a: Vector, b: Vector, share: number) => Vector} */
export const mix = (a, b, share) => a.map((value, axis) => value + (b[axis] - value) * share);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** @type {(a: Vector, b: Vector) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** @type {(a: Vector) => Vector} */
export const unit = (a) => scaled(a, 1 / (Math.hypot(...a) || 1));

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(m: Matrix, v: Vector) => Vector} */
export const turnVector = (m, v) =>
  [0, 1, 2].map((row) => m[row] * v[0] + m[4 + row] * v[1] + m[8 + row] * v[2]);

/** @type {(m: Matrix) => Vector} */
export const originOf = (m) => [m[12], m[13], m[14]];

/** @type {(m: Matrix, point: Vector) => Vector} */
export const movePoint = (m, [x, y, z]) =>
  [0, 1, 2].map((row) => m[row] * x + m[4 + row] * y + m[8 + row] * z + m[12 + row]);

/** @type {(m: Matrix) => Vector[]} */
export const axesOf = (m) => [0, 4, 8].map((at) => [m[at], m[at + 1], m[at + 2]]);

/**
 * Two unit vectors at right angles to `axis` and to each other.
 * @param {Vector} axis
 */
export function across(axis) {
  const first = unit(cross(axis, Math.abs(unit(axis)[0]) < 0.9 ? [1, 0, 0] : [0, 0, 1]));
  return [first, unit(cross(axis, first))];
}

/**
 * @param {Matrix} a
 * @param {Matrix} b
 */
export function multiply(a, b) {
  /** @type {number[]} */
  const product = [];
  for (let at = 0; at < 16; at += 4) {
    for (let row = 0; row < 4; row++) {
      const turned = a[row] * b[at] + a[4 + row] * b[at + 1] + a[8 + row] * b[at + 2];
      product.push(turned + a[12 + row] * b[at + 3]);
    }
  }
  return product;
}

/**
 * @param {Vector[]} axes
 * @param {Vector} origin
 */
export function fromAxes([x, y, z], origin) {
  return [...x, 0, ...y, 0, ...z, 0, ...origin, 1];
}

/**
 * The inverse of an affine matrix.
 * @param {Matrix} m
 */
export function invert(m) {
  const [x, y, z] = axesOf(m);
  const volume = dot(x, cross(y, z)) || 1;
  const rows = [cross(y, z), cross(z, x), cross(x, y)];
  const axes = [0, 1, 2].map((axis) => rows.map((row) => row[axis] / volume));
  return fromAxes(
    axes,
    rows.map((row) => -dot(row, originOf(m)) / volume),
  );
}

/**
 * The axes of a rotation xyzw, which need not be of unit length.
 * @param {Vector} rotation
 */
export function rotationAxes(rotation) {
  const [x, y, z, w] = unit(rotation);
  return [
    [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)],
    [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)],
    [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)],
  ];
}

/** @param {Vector} transform translation, rotation and scale: 10 numbers */
export function compose(transform) {
  const axes = rotationAxes(transform.slice(3, 7));
  return fromAxes(
    axes.map((axis, index) => scaled(axis, transform[7 + index])),
    transform.slice(0, 3),
  );
}

/**
 * The lowest and highest corner of the box around some points.
 * @param {Vector[]} points
 */
export function boundsOf(points) {
  const [low, high] = [Math.min, Math.max].map((pick) =>
    points.reduce(
      (corner, point) => corner.map((value, axis) => pick(value, point[axis])),
      points[0] ?? [0, 0, 0],
    ),
  );
  return { low, high };
}
